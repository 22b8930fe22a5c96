"""What only shows once homes fill several pages of text and several blocks of an index."""

from copy import deepcopy
from random import Random

import numpy as np
import pytest

from rankdesk.store.packed_calendars import pack_calendar, unpack_calendar
from strategies.index.calendar import CalendarBatch
from strategies.index.catalog import Catalog
from strategies.index.homes import BLOCK_SIZE, Blocks, columns_of
from strategies.index.text import label_index, tokenize, word_index

NAMES = [None, "", "Café Loft", "Villa ☀ \0 Sol", "Big loft", "x" * 300]
TAGS = ["Pool", "Hot tub", "Wifi", "Küche"]


def home(random, home_id):
    return {
        "id": home_id,
        "latitude": random.uniform(30, 31),
        "longitude": random.uniform(-87, -86),
        "name": random.choice(NAMES),
        "photo_url": random.choices([f"https://é.example/{home_id}", None, "https", ""], [300, 9, 1, 1])[0],
        "tags": tuple(random.sample(TAGS, random.randrange(3))),
    }


def test_texts_ids_and_indexes_follow_edits_moves_and_additions():
    random = Random(1)
    stored = {str(number): home(random, str(number)) for number in range(2 * BLOCK_SIZE + 9)}
    homes = Catalog().with_changes(homes=columns_of(list(stored.values()))).homes
    steps = [
        [{"id": "7", "name": "Only loft"}, {"id": "4000", "name": None}],
        [{"id": "8", "tags": ("pool", "Sauna")}],
        [home(random, "a much longer ïd") | {"name": "New loft"}, home(random, "9")],
        [home(random, f"n{number}") for number in range(BLOCK_SIZE)],
    ]
    for news in [[], *steps]:
        homes = homes.with_changes(columns_of(news))
        for one in news:
            stored[one["id"]] = stored.get(one["id"], {}) | one
        expected, rows = [stored[home_id] for home_id in homes["id"]], np.arange(len(stored))
        assert homes.rows_of([one["id"] for one in expected]).tolist() == rows.tolist()
        assert homes["id"][homes.id_order.argsort()].tolist() == sorted(stored)
        for name in ("name", "tags", "photo_url"):
            values = [one[name] for one in expected]
            assert list(homes[name]) == values
            assert (
                homes[name][rows[::50]].tolist() == [homes[name][row] for row in rows[::50]] == values[::50]
            )
        assert word_index(homes).has("loft", Blocks(homes, rows)).tolist() == [
            "loft" in tokenize(one["name"] or "") for one in expected
        ]
        assert label_index(homes, "tags").has("pool", Blocks(homes, rows)).tolist() == [
            not {"Pool", "pool"}.isdisjoint(one["tags"]) for one in expected
        ]


@pytest.mark.parametrize("near_miss", ["", "1", "123", "12\0", "12 ", "\ud800"])
def test_only_the_whole_id_finds_a_home(near_miss):
    homes = Catalog().with_changes(homes=columns_of([home(Random(1), "12")])).homes
    assert homes.rows_of([near_miss, "12"]).tolist() == [-1, 0]


def columns_in(catalog):
    calendar, minimums = catalog.calendar, catalog.calendar.rules["min_nights"]
    return calendar.first_night, calendar.blocked, minimums.changes, minimums.firsts, minimums.values


def test_each_night_is_as_its_latest_calendar_says():
    random, start, stop = np.random.default_rng(1), 20_000, 20_700
    catalog, stored = Catalog(), {}
    for size in (5, 5, 40, 1100, 1100):
        added = [home(Random(number), str(number)) for number in range(len(catalog.homes), size)]
        news = {}
        for number in random.choice(size, 4, replace=False):
            nights = random.integers(0, 200)
            minimums = random.choice([0, 2, 1125], nights) if number % 3 else None
            news[str(number)] = pack_calendar(
                start + random.integers(9, 480), random.random(nights) < 0.3, None, minimums
            )
        old, old_columns = catalog, deepcopy(columns_in(catalog))
        batches = (CalendarBatch.of({home_id: one}) for home_id, one in news.items())
        catalog = catalog.with_changes(homes=columns_of(added), calendars=batches)
        np.testing.assert_equal(columns_in(old), old_columns)
        stored |= news
        slots = catalog.homes["slot"][catalog.homes.rows_of(list(stored))]
        blocked, minimums = map(
            np.array, zip(*(unpack_calendar(one, start, stop) for one in stored.values()), strict=True)
        )
        for place, night in enumerate(range(start, stop)):
            assert (catalog.calendar.rules["min_nights"].on(slots, night) == minimums[:, place]).all()
            assert (catalog.calendar.is_free(slots, night, night + 1) != blocked[:, place]).all()


def test_a_booking_shares_the_minimum_stays_and_other_months():
    free, minimums = np.arange(200) == 0, np.arange(200) % 7
    before = Catalog().with_changes(
        homes=columns_of([home(Random(1), "a")]), calendars={"a": pack_calendar(19_968, free, None, minimums)}
    )
    after = before.with_changes(
        calendars={"a": pack_calendar(19_968, free | (np.arange(200) == 150), None, minimums)}
    )
    assert after.calendar.rules["min_nights"] is before.calendar.rules["min_nights"]
    assert after.calendar.blocked[312] is before.calendar.blocked[312]
    assert after.calendar.blocked_nights(0, 19_000, 21_000) == [19_968, 20_118]

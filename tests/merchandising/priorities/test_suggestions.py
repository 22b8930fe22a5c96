from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest

from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.priorities.edits import save_priorities
from rankdesk.merchandising.priorities.needs import homes_in_need
from rankdesk.merchandising.priorities.suggestions import suggest
from rankdesk.merchandising.priorities.what_if import with_edits
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.features.similar import similar_homes
from tests.strategies.builders import NOW, catalog_of, home
from tests.support.stock import query_of

ONION = BUILT_IN["onion"][1]


def booked(home_id, nights, miles=1, **fields):
    """An established home that sleeps 4, with so many of the next 60 nights booked."""
    blocked = [NOW.date() + timedelta(night) for night in range(nights)]
    usual = {
        "capacity": 4,
        "reviews": 30,
        "rating": 4.8,
        "price": 100,
        "area": "Centre",
        "last_night": date(2026, 12, 31),
    }
    return home(home_id, miles, blocked=blocked, **usual | fields)


def needs_of(homes):
    catalog = catalog_of(homes)
    found = homes_in_need(catalog, catalog.markets[1], NOW)
    return {catalog.homes["id"][need.row]: need for need in found}


def test_homes_in_need_are_the_new_and_those_far_behind_similar_ones():
    needs = needs_of(
        [
            *(booked(f"usual{number}", 36) for number in range(30)),
            booked("behind", 6, 1.1, price=200),
            booked("a bit behind", 27, 1.1),
            booked("new", 0, 1.1, reviews=0, rating=None),
            booked("new but full", 55, 1.1, reviews=0),
            booked("no similar size", 0, 1.1, capacity=12),
            booked("let by the month", 0, 1.1, min_nights=30),
            booked("nobody near", 0, 12),
            booked("lowered", 0, 1.1, priority=20),
            booked("poorly rated", 0, 1.1, rating=3.1),
            booked("off", 0, 1.1, active=False),
            booked("boosted", 0, 1.1, dated=[{"priority": 70, "last_day": date(2026, 4, 1), "set_at": 1}]),
        ]
    )
    assert {name: need.kind for name, need in needs.items()} == {"behind": "under-booked", "new": "new"}
    assert needs["behind"].evidence == (
        "10% booked over the next 60 days, against 60% for similar homes nearby. "
        "Check its price too: $200 against their $100."
    )


def test_a_home_is_not_similar_to_itself_even_on_a_shared_spot():
    catalog = catalog_of([booked(f"h{number}", 0) for number in range(30)])
    rows = np.arange(30)
    similar = similar_homes(catalog, catalog.markets[1], rows)
    assert (similar >= 0).all()
    assert (similar != rows[:, None]).all()


def test_a_ring_keeps_half_its_places_for_homes_that_earn_them():
    homes = [booked(f"old{n}", 36, 0.1) for n in range(60)] + [
        booked(f"far{n}", 36, 3, area="Out") for n in range(99)
    ]
    homes += [booked(f"new{n}", 0, 0.1, reviews=0) for n in range(15)]
    catalog = catalog_of(homes)
    found = suggest(catalog, catalog.markets[1], ONION, NOW)
    page = rank(
        with_edits(catalog, [one.edit() for one in found.proposed]), ONION, found.proposed[0].search, 50
    )
    core = [home_id[:3] for home_id, ring in zip(page.home_ids, page.rings, strict=True) if ring == 0]
    assert found.in_need == 15
    assert Counter(core) == {"old": 6, "new": 6}


def test_a_plain_sort_gets_a_reason_instead_of_suggestions():
    catalog = catalog_of([booked("new", 0, reviews=0)])
    found = suggest(catalog, catalog.markets[1], BUILT_IN["distance"][1], NOW)
    assert not found.proposed
    assert "no points for priority" in found.note


def test_no_suggestions_are_put_down_to_an_ended_calendar_only_if_it_has_ended():
    def note(**fields):
        catalog = catalog_of([booked("new", 0, reviews=0, **fields)])
        return suggest(catalog, catalog.markets[1], ONION, NOW).note

    assert "Import a newer calendar" in note(last_night=NOW.date() - timedelta(1))
    assert note(priority=10).startswith("No home needs a boost")


def test_each_suggestion_keeps_its_promise_alone_and_together(desk, actor, demo):
    query = query_of(desk, market="Nashville (demo)")
    catalog = query.snapshot.catalog
    proposed = suggest(catalog, query.search.market, ONION, query.search.now).proposed
    assert {one.need.kind for one in proposed} == {"new", "under-booked", "unseen"}
    assert desk.snapshot().revision == query.snapshot.revision
    save_priorities(desk, actor, [one.edit(query.snapshot.revision) for one in proposed], "Monday")
    for one in proposed:
        assert rank(catalog, ONION, one.search).home_ids.index(one.home_id) + 1 == one.rank_before > 50
        assert one.home_id in rank(with_edits(catalog, [one.edit()]), ONION, one.search, 50).home_ids
        assert (
            rank(desk.snapshot().catalog, ONION, one.search, 50).home_ids.index(one.home_id) + 1
            == one.rank_after
        )
        assert one.priority.live_until > query.search.today


@pytest.mark.slow
def test_suggestions_aim_at_the_markets_own_page_one(desk, actor, demo):
    edit_market(desk, actor, "Nashville (demo)", {"page_size": 12})
    query = query_of(desk, market="Nashville (demo)")
    proposed = suggest(query.snapshot.catalog, query.search.market, ONION, query.search.now).proposed
    assert proposed and all(0 < one.rank_after <= 12 < one.rank_before for one in proposed)

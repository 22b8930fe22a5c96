"""Figures and orders worked out without the engine."""

from datetime import UTC, date, datetime, timedelta
from itertools import groupby

import numpy as np
import pytest
from pydantic import ValidationError

from strategies.base.geo import median_point
from strategies.rings import Onion, Ring
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import Condition, FieldSignal
from strategies.strategy import Strategy
from strategies.values import is_new
from tests.strategies.builders import NOW, catalog_of, home, ranked


def points(*signals, miles=1, **fields):
    return ranked([home("a", miles, **fields)], Strategy(signals=signals)).scores[0]


@pytest.mark.parametrize(
    ("modifier", "expected"),
    [
        ("none", 1800),
        ("log", 3.2552725),
        ("log1p", 3.2555137),
        ("log2p", 3.2557548),
        ("ln", 7.4955419),
        ("ln1p", 7.4960973),
        ("ln2p", 7.4966524),
        ("square", 3_240_000),
        ("sqrt", 42.4264069),
        ("reciprocal", 0.0005556),
    ],
)
def test_modifiers(modifier, expected):
    signal = FieldSignal(field="reviews", factor=1.5, modifier=modifier)
    assert points(signal, reviews=1200) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("settings", "value", "expected"),
    [
        ({"shape": "gauss", "origin": 1000, "scale": 800}, 16, 0.35040614),
        ({"shape": "exp", "origin": 20, "offset": 5, "scale": 10}, 16, 1),
        ({"shape": "exp", "origin": 20, "offset": 5, "scale": 10}, 5, 0.5),
        ({"shape": "exp", "origin": 20, "offset": 5, "scale": 10}, 3, 0.4352753),
        ({"shape": "linear", "scale": 10, "decay": 0.2}, 5, 0.6),
        ({"shape": "linear", "scale": 10}, 21, 0),
    ],
)
def test_decay_curves(settings, value, expected):
    signal = DecaySignal(field="reviews", weight=1, **settings)
    assert points(signal, reviews=value) == pytest.approx(expected, abs=1e-7)


def test_a_date_decays_in_days_from_today():
    assert points(DecaySignal(scale=30), listed_on=NOW.date() - timedelta(days=30)) == pytest.approx(5)


def test_signals_add_up_and_conditions_choose_between_them():
    few = Condition(test="below", or_unknown=True)
    signals = (
        FieldSignal(field="revenue", factor=0.0001, modifier="log1p", weight=200),
        FieldSignal(field="bookings", factor=0.001, modifier="log1p", weight=100),
        FieldSignal(field="rating", factor=50, when=Condition()),
        FieldSignal(field="external_rating", factor=50, when=few),
        ClosenessSignal(weight=150),
    )
    fields = {"miles": 5, "revenue": 100_000, "bookings": 2000, "rating": 4.5, "external_rating": 3}
    others = 208.2785 + 47.7121 + 75
    for reviews, rating_points in ((5, 225), (4, 150), (None, 150)):
        assert points(*signals, reviews=reviews, **fields) == pytest.approx(others + rating_points, abs=1e-4)


def test_an_attribute_counts_where_it_is_a_number():
    signal = FieldSignal(field="attributes.margin", weight=2)
    assert [points(signal, attributes={"margin": value}) for value in (7, "7.5", "high", "nan")] == [
        14,
        15,
        0,
        0,
    ]


def test_the_best_home_scores_150_and_a_couple_counts_four_beds():
    best = [home("a", 0, priority=100, capacity=30, five_star_reviews=500)]
    assert ranked(best).scores[0] == pytest.approx(150)
    assert ranked(best, guests=2).scores[0] == pytest.approx(125 + 25 * 4 / 16)


def test_a_rating_of_0_is_no_rating():
    homes = [home("zero", 2, rating=0, reviews=0), home("unknown", 1), home("poor", 3, rating=1, reviews=1)]
    assert ranked(homes, "reviews").home_ids == ["poor", "unknown", "zero"]


def test_rings_take_turns_and_nothing_is_borrowed():
    rings = {"A": (4, 0.1), "B": (25, 3), "C": (12, 7)}
    homes = [home(f"{ring}{n}", miles) for ring, (size, miles) in rings.items() for n in range(size)]
    runs = groupby(ranked(homes, "onion").home_ids, key=lambda home_id: home_id[0])
    assert (
        ", ".join(f"{len(list(run))} {ring}" for ring, run in runs) == "3 A, 10 B, 10 C, 1 A, 10 B, 2 C, 5 B"
    )


def test_an_edge_belongs_to_the_ring_inside_it():
    homes = [home(str(miles), miles, 77) for miles in (0.25, 0.250001, 5, 15, 15.000001)]
    assert ranked(homes, "onion", radius=20).rings.tolist() == [0, 1, 1, 3, 4]
    assert ranked(homes, "onion").total == 4


def test_rings_can_scale_with_the_area():
    onion = Onion(rings=[Ring(edge_miles=5), Ring(edge_miles=15)], scale_with_area=True)
    strategy, homes = Strategy(sort="distance", onion=onion), [home("a", 0.9), home("b", 1.1), home("c", 3)]
    assert ranked(homes, strategy, radius=3).rings.tolist() == [0, 1, 1]
    assert ranked(homes, strategy, market="Nashville").rings.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("day", "starts", "hours"),
    [
        (date(2026, 3, 8), datetime(2026, 3, 8, 6, tzinfo=UTC), 23),
        (date(2026, 11, 1), datetime(2026, 11, 1, 5, tzinfo=UTC), 25),
    ],
)
def test_a_one_day_priority_lasts_the_whole_local_day_when_the_clocks_change(day, starts, hours):
    homes = [home("a", 0, dated=[{"priority": 90, "set_at": 1, "first_day": day, "last_day": day}])]
    ends, second = starts + timedelta(hours=hours), timedelta(seconds=1)
    moments = (starts - second, starts, ends - second, ends)
    assert [round(ranked(homes, now=now).scores[0]) for now in moments] == [60, 100, 100, 60]


@pytest.mark.parametrize(
    "area",
    [
        {"box": (-1, 179, 1, 180)},
        {"box": (-1, -180, 1, -179)},
        {"polygon": [(-1, 179), (-1, 180), (1, 180), (1, 179)]},
        {"polygon": [(-1, -179), (-1, -180), (1, -180), (1, -179)]},
        {"radius": 1},
    ],
)
def test_180_east_and_180_west_are_one_meridian(area):
    homes = [home("east", latitude=0, longitude=180), home("west", latitude=0, longitude=-180)]
    assert ranked(homes, centre=(0, 180), **area).home_ids == ["east", "west"]


@pytest.mark.parametrize(
    ("name", "keyword", "matches"),
    [
        ("Café Straße", "cafe strasse", True),
        ("Treehouse™ with view", "treehouse", True),
        ("Ｌｏｆｔ★downtown", "loft", True),
        ("Poolside", "pool", False),
        ("समुद्र किनारा", "किनारा", True),
        ("समुद्र किनारा", "कि", False),
    ],
)
def test_keywords_match_whole_words(name, keyword, matches):
    assert ranked([home("a", name=name)], keyword=keyword).total == matches


def test_new_homes():
    today = NOW.date()
    homes = [
        home("new: 90 days", listed_on=today - timedelta(days=90), reviews=9),
        home("old: 91 days", listed_on=today - timedelta(days=91), reviews=0),
        home("new: no reviews", reviews=0),
        home("old: reviewed", reviews=1),
    ]
    table = catalog_of(homes).homes
    assert is_new(table, np.arange(4), today).tolist() == [name.startswith("new") for name in table["id"]]


def test_occupancy_counts_only_the_nights_a_calendar_covers():
    first = date(2026, 3, 1)
    blocked = {first, first + timedelta(days=1)}
    catalog = catalog_of(
        [
            home("ends", blocked=blocked, last_night=date(2026, 3, 4)),
            home("open", blocked=blocked),
            home("none"),
        ]
    )
    slots = catalog.homes["slot"][catalog.homes.rows_of(["ends", "open", "none"])]
    start = (first - date(1970, 1, 1)).days
    np.testing.assert_equal(catalog.calendar.occupancy(slots, start, start + 10), [0.5, 0.2, np.nan])
    np.testing.assert_equal(catalog.calendar.occupancy(slots, start + 4, start + 10), [np.nan, 0, np.nan])


def test_a_market_across_the_date_line_has_its_centre_there():
    assert median_point(np.zeros(4), np.array([179, 179.5, -179, -178])) == (0, -179.75)


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({}, "either a plain sort or at least one signal"),
        ({"sort": "price", "signals": [{"kind": "priority"}]}, "not both"),
        ({"sort": "price", "onion": {"rings": [{"edge_miles": 5}, {"edge_miles": 5}]}}, "further out"),
        ({"signals": [{"kind": "field", "field": "name"}]}, "not a number that homes have"),
    ],
)
def test_contradictory_settings_are_refused(settings, rule):
    with pytest.raises(ValidationError, match=rule):
        Strategy.model_validate(settings)

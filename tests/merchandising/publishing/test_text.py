"""Differences, notes on missing values, curves, and drafts."""

from dataclasses import replace

import numpy as np
import pytest

from rankdesk.merchandising.publishing.drafts import Draft, describe_first_page_change
from rankdesk.merchandising.publishing.files import read_file
from rankdesk.merchandising.publishing.gaps import data_gap_warnings, value_names
from rankdesk.merchandising.publishing.settings import settings_of
from rankdesk.merchandising.publishing.text import description_of, diff_strategies
from strategies.builtin import BUILT_IN
from strategies.rings import Ring
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import FieldSignal
from strategies.strategy import Strategy
from tests.merchandising.publishing.changes import with_setting
from tests.strategies.builders import CENTRE, catalog_of, home, ranked

ONION = BUILT_IN["onion"][1]
OTHER_TEXT = {"field": "bedrooms", "shape": "gauss", "modifier": "ln1p", "test": "at_least"}


def changes(before, after, unit="mi"):
    return [str(one) for one in diff_strategies(before, after, unit)]


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, step))
    elif path[-1] not in ("kind", "sort"):
        yield path, value


def test_a_change_to_any_one_setting_shows_however_small(example):
    strategy = read_file(example.read_bytes()).settings
    assert changes(strategy, strategy) == []
    for path, value in leaves(strategy.model_dump(mode="json")):
        match value:
            case str():
                other = OTHER_TEXT[path[-1]]
            case bool():
                other = not value
            case float():
                other = value + 1e-7
            case _:
                other = (value or 0) + 1
        assert changes(strategy, with_setting(strategy, *path, other)), path


def test_differences_read_as_plain_words():
    assert changes(ONION, with_setting(ONION, "signals", 3, "scale", 10), "km") == [
        "Closeness, fades over: 8.047 km → 16.093 km"
    ]
    assert changes(ONION, with_setting(ONION, "signals", 2, "when", {"or_unknown": True})) == [
        "Good reviews, only when: none → reviews at least 5 or is unknown"
    ]
    assert changes(ONION, BUILT_IN["onion-classic"][1])[0] == (
        "Rings, outer edge: 0.25 mi, 5 mi, 10 mi, 15 mi → 5 mi, 10 mi, 15 mi"
    )
    assert changes(ONION, ONION.model_copy(update={"signals": ONION.signals[1:]})) == [
        "Removed Priority (weight: 1)"
    ]
    assert changes(ONION, ONION.model_copy(update={"signals": ONION.signals[::-1]}))[0].startswith(
        "Signals, listed as"
    )


def test_notes_name_the_values_that_a_market_lacks():
    catalog = catalog_of(
        [home("a", capacity=2, price=9), home("b", price=9), home("c"), home("d", active=False)]
    )
    assert data_gap_warnings(catalog, ONION, catalog.markets.values()) == [
        "“Sleeps” is known for only 1 of 3 homes in Nashville. The others get no points for it.",
        "No home in Nashville has a value for “Good reviews”, so it does not tell homes apart.",
    ]
    assert data_gap_warnings(catalog, BUILT_IN["price"][1], catalog.markets.values()) == []
    (note,) = data_gap_warnings(catalog_of([home("a")]), ONION, catalog.markets.values())
    assert "a value for “Sleeps” or “Good reviews”, so they do not" in note


def test_signals_are_offered_the_attributes_that_hold_numbers():
    names = value_names(catalog_of([home("a", attributes={"margin": "0.2", "view": "sea"})]))
    assert [name for name in names if name.startswith("attributes.")] == ["attributes.margin"]


@pytest.mark.parametrize(
    ("signal", "title", "value", "points"),
    [
        (ClosenessSignal(), "Distance from the centre (km)", 8.04672, 5),
        (DecaySignal(scale=30, origin=-10), "Listed on, days ago", 40, 5),
        (DecaySignal(field="price", origin=200, scale=50), "Price (USD)", 150, 5),
        (FieldSignal(field="reviews", cap=8, weight=2), "Reviews", 10, 16),
    ],
)
def test_a_curve_is_in_the_units_of_the_market(signal, title, value, points):
    catalog = catalog_of([home("a")], {"Nashville": {"centre": CENTRE, "distance_unit": "km"}})
    curve = signal.sample_curve(catalog, catalog.markets[1])
    assert curve.title == title
    assert np.interp(value, curve.values, curve.points) == pytest.approx(points, abs=0.01)


def test_a_draft_keeps_its_last_valid_state_and_places_each_problem(summer):
    draft = Draft(summer, summer)
    draft.values["has_rings"] = True
    draft.check()
    assert draft.strategy == ONION
    draft.values["signals"][3]["decay"] = 1
    draft.values["onion"]["rings"][2]["edge_miles"] = 1
    draft.check()
    assert draft.strategy == ONION
    assert draft.problems == {
        ("signals", 3, "decay"): None,
        ("onion", "rings", 2, "edge_miles"): "should be further out than the ring before",
    }


def test_trying_a_plain_sort_loses_no_signals(summer):
    draft = Draft(summer, summer)
    for is_sorted, expected in ((True, Strategy(sort="distance")), (False, summer.strategy)):
        draft.values["is_sorted"] = is_sorted
        draft.check()
        assert (draft.strategy, draft.is_edited) == (expected, is_sorted)


@pytest.mark.parametrize(
    ("raised", "sentence"),
    [
        (0, "Page one is the same as live."),
        (2, "The draft keeps the homes of page one, and moves 3 of them."),
        (55, "The draft replaces 1 home on page one and moves 49 more."),
    ],
)
def test_the_change_to_page_one_in_a_sentence(raised, sentence):
    homes = [home(str(n), n / 10, priority=100 if n == raised else 50) for n in range(60)]
    assert describe_first_page_change(ranked(homes, "distance"), ranked(homes, "priority")) == sentence


def test_page_one_is_as_long_as_the_markets():
    homes = [home(str(n), n / 10, priority=100 if n == 7 else 50) for n in range(60)]
    live, draft = ranked(homes, "distance"), ranked(homes, "priority")
    search = replace(live.search, market=replace(live.search.market, page_size=5))
    change = describe_first_page_change(replace(live, search=search), replace(draft, search=search))
    assert change == "The draft replaces 1 home on page one and moves 4 more."


def test_a_strategy_without_a_description_is_described_by_its_parts(desk):
    balanced = replace(desk.snapshot().registry.find("balanced"), description="")
    assert description_of(balanced) == (
        "Points for priority, capacity, good reviews and closeness, taken ring by ring, with 4 page rules"
    )


def test_limits_are_given_in_the_markets_unit():
    edge, take = settings_of(Ring)
    assert edge.describe_range("km") == "a number, at least 0.017 and at most 20,116.8"
    assert take.describe_range("km") == "a whole number, at least 1 and at most 500"

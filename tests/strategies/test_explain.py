from datetime import date

import pytest

from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.explain import RingPlace, explain, why_empty
from tests.strategies.builders import CENTRE, MARKETS, catalog_of, home, ranked, search_of

STAY = {"check_in": date(2026, 3, 6), "check_out": date(2026, 3, 9)}
# A home's fields, a search that it fails, the filter, why the home is missing, and why none is left.
FAILURES = [
    ({"miles": 20}, {}, "area", "20 mi from the centre", "No home is within the 15 mi radius."),
    ({"active": False}, {}, "active", "Deactivated", "none is active"),
    ({"capacity": 4}, {"guests": 6}, "guests", "Sleeps 4; the search was for 6", "to sleep 6 guests"),
    ({}, {"guests": 2}, "guests", "How many it sleeps is unknown", "to sleep 2 guests"),
    ({"bedrooms": 1}, {"bedrooms": 2}, "bedrooms", "Has 1 bedroom;", "at least 2 bedrooms"),
    ({"price": 1250}, {"max_price": 99.5}, "price", "Costs $1,250", "at most $99.50"),
    ({}, {"min_price": 5, "max_price": 9}, "price", "Has no price in USD", "$5 to $9"),
    ({"last_night": date(2026, 3, 7)}, STAY, "calendar_end", "ends on 7 March 2026", "ends on 7 March 2026"),
    (
        {"first_night": date(2026, 3, 7), "last_night": date(2026, 4, 1)},
        STAY,
        "calendar_start",
        "starts on 7 March 2026",
        "starts on 7 March 2026",
    ),
    (
        {},
        {"check_in": date(2026, 3, 1), "check_out": date(2026, 3, 4)},
        "past",
        "1 March 2026, is in the past",
        "it is 2 March 2026 in Nashville.",
    ),
    (
        {"blocked": {date(2026, 3, day) for day in (5, 7, 8, 9)}},
        STAY,
        "dates",
        "on 7 March 2026 and 1 more night",
        "free from 6 March 2026 to 9 March 2026",
    ),
    (
        {"min_nights": 1, "minimums": {STAY["check_in"]: 7}},
        STAY,
        "min_nights",
        "least 7 nights",
        "minimum is 7",
    ),
    ({"home_type": "Room"}, {"home_type": "Villa"}, "home_type", "is Room", "“Villa”"),
    ({}, {"gender": "women"}, "gender", "has no gender rule", "is women-only"),
    ({"tags": ["Pool table", "Wifi"]}, {"tags": ("Pool", "wifi")}, "tags", "Not tagged “Pool”", "“Pool”."),
    ({"name": "Cabin"}, {"keyword": "quiet cabin"}, "keyword", "lack “quiet”", "has “quiet” in"),
    ({"attributes": {"view": "Lake"}}, {"attributes": (("view", "sea"),)}, "attribute", "not “sea”", "“sea”"),
]


def explained(homes, home_id, strategy, **search):
    ranking = ranked(homes, strategy, **search)
    return explain(ranking, ranking.catalog.homes.rows_of([home_id])[0])


def test_each_part_names_its_points_and_evidence():
    explanation = explained(
        [home("a", 5, priority=80, capacity=8, five_star_reviews=9)], "a", "priority", guests=2
    )
    assert [(part.label, round(part.points, 6), part.evidence) for part in explanation.parts] == [
        ("Priority", 80, "80 of 100"),
        ("Capacity", 6.25, "sleeps 8, 4 count"),
        ("Good reviews", 7.5, "9"),
        ("Closeness", 5, "5 mi away"),
    ]


def test_under_onion_a_home_has_a_place_in_its_ring():
    homes = [home(f"core{n}", 0.1, priority=90 - n) for n in range(5)] + [home("outer", 7)]
    explanation = explained(homes, "core3", "onion")
    assert (explanation.rank, explanation.ring) == (5, RingPlace(0, "Within 0.25 mi", 4, 5, 3))
    assert explained(homes, "outer", "onion").ring.name == "5–10 mi"


def test_a_plain_sort_gives_values_in_the_markets_own_units():
    markets = {"Nashville": {"centre": CENTRE, "currency": "EUR", "distance_unit": "km"}}
    explanation = explained([home("a", 1, price=90)], "a", "price", markets=markets)
    assert (explanation.score, explanation.parts) == (None, [])
    assert explanation.sorted_by == [("Price", "€90"), ("Distance", "1.6 km")]


@pytest.mark.parametrize(("fields", "search", "name", "missing", "empty"), FAILURES)
def test_each_filter_says_why(fields, search, name, missing, empty):
    ranking = ranked([home("a", **fields)], **search)
    (exclusion,) = explain(ranking, 0).excluded_by
    cause = why_empty(ranking)
    assert exclusion.filter == cause.filter == name
    assert missing in exclusion.reason
    assert empty in cause.reason


def test_a_missing_home_lists_every_filter_it_fails():
    explanation = explained([home("a", 30, capacity=2, active=False)], "a", "onion", guests=4)
    assert (explanation.rank, explanation.ring) == (None, None)
    assert [one.filter for one in explanation.excluded_by] == ["area", "active", "guests"]


def test_an_empty_result_blames_the_filter_that_took_the_last_homes():
    catalog = catalog_of([home("big", capacity=8, price=900), home("cheap", capacity=2, price=50)])
    cause = why_empty(rank(catalog, BUILT_IN["onion"][1], search_of(catalog, guests=6, max_price=100)))
    assert cause.reason == "Of the homes left by the other filters, none is known to cost at most $100."


def test_a_neighbours_price_in_another_currency_is_unknown():
    markets = MARKETS | {"Abroad": {"centre": (37, -86), "currency": "CAD"}}
    explanation = explained([home("a", market="Abroad", price=5)], "a", "price", markets=markets, max_price=9)
    assert explanation.excluded_by[0].reason.startswith("Has no price in USD")


def test_part_of_an_order_cannot_explain():
    catalog = catalog_of([home("a"), home("b")])
    with pytest.raises(ValueError, match="whole order"):
        explain(rank(catalog, BUILT_IN["onion"][1], search_of(catalog), depth=1), 0)

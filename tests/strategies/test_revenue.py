"""The `revenue` strategy and keyword relevance."""

from datetime import timedelta

import bm25s
import pytest
from pydantic import ValidationError

from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.explain import explain
from strategies.signals.field import FieldSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy
from tests.strategies.builders import MARKETS, NOW, catalog_of, home, ranked, search_of
from tests.strategies.reference import text_of

WORKED = home("a", 5, revenue=100_000, bookings=2_000, reviews=40, rating=4.5, favorites=20)
WORKED |= {"rpv_1d": 1.2, "rpv_7d": 1.0, "rpv_30d": 0.9}
CABINS = [
    home("long", name="Big quiet old cabin by the river", tags=["Wifi", "Hot tub"]),
    home("twice", name="Cabin", tags=["Log cabin", "Hot tub"]),
    home("short", name="CÂBIN hot tub"),
    home("other", name="Loft", tags=["Wifi"]),
    home("nameless"),
]


def parts_of(ranking, place=0):
    return {part.name: part.points for part in explain(ranking, ranking.rows[place]).parts}


def test_the_worked_example():
    ranking = ranked([WORKED], "revenue")
    assert ranking.scores[0] == pytest.approx(874.9058, abs=1e-4)
    points = [208.2785, 47.7121, 104.8455, 225, 0, 52.0696, 90, 45, 27, 75]
    assert list(parts_of(ranking).values()) == pytest.approx(points, abs=1e-4)


def test_a_home_with_nothing_known_has_the_mean_rating_and_a_neutral_revenue_per_view():
    homes = [
        home("new", 0),
        home("b", 90, rating=4),
        home("c", 90, rating=5),
        home("gone", rating=1, active=False),
    ]
    assert ranked(homes, "revenue").scores.tolist() == pytest.approx([50 * 4.5 + 150 + 150])


def test_revenue_per_view_goes_neutral_at_its_end_with_no_change_to_the_catalog():
    catalog = catalog_of([WORKED], {"Nashville": MARKETS["Nashville"] | {"rpv_until": NOW}})
    before, after = (
        rank(catalog, BUILT_IN["revenue"][1], search_of(catalog, now=now)).scores[0]
        for now in (NOW - timedelta(seconds=1), NOW)
    )
    assert before - after == pytest.approx(162 - 150)


@pytest.mark.parametrize("keyword", ["cabin", "Hot CABIN", "wifi"])
def test_relevance_is_the_bm25_of_a_library_and_multiplies_the_score(keyword):
    oracle = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    oracle.index([text_of(one) for one in CABINS], show_progress=False)
    expected = dict(
        zip([one["id"] for one in CABINS], oracle.get_scores(keyword.lower().split()), strict=True)
    )
    ranking = ranked(CABINS, Strategy(signals=[PrioritySignal()], keyword_relevance=True), keyword=keyword)
    assert ranking.total >= 2
    assert ranking.scores.tolist() == pytest.approx(
        [50 * expected[one] for one in ranking.home_ids], rel=1e-5
    )
    assert parts_of(ranking) == pytest.approx({"priority": 50, "keyword": ranking.scores[0] - 50})


def test_without_the_setting_a_keyword_only_filters():
    assert set(ranked(CABINS, Strategy(signals=[PrioritySignal()]), keyword="cabin").scores) == {50}


@pytest.mark.parametrize(
    "settings",
    [
        {"sort": "price"},
        {"signals": [PrioritySignal(weight=-1)]},
        {"signals": [FieldSignal(modifier="log")]},
        {"signals": [FieldSignal(field="attributes.margin")]},
    ],
)
def test_relevance_is_refused_where_a_better_match_could_lose_points(settings):
    with pytest.raises(ValidationError, match="needs points"):
        Strategy(**settings, keyword_relevance=True)

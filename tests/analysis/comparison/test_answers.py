from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from rankdesk.analysis.comparison.answers import answers_of
from rankdesk.analysis.comparison.comparing import Comparison, StrategyResult
from rankdesk.analysis.comparison.figures import equal_exposure_figures
from rankdesk.analysis.comparison.sample import FirstPages
from rankdesk.analysis.comparison.summary import summary_of
from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import build_plan
from rankdesk.analysis.forecast.results import Figures, Outcome, Result, Run
from rankdesk.analysis.forecast.runs import Forecast
from rankdesk.cli.compare import print_comparison
from tests.analysis.comparison.paper import HOMES, sample_of
from tests.strategies.builders import home

FORTY = [{}] * 40


@pytest.fixture(scope="module")
def compared(_shared_desk):
    snapshot = _shared_desk.snapshot()

    def make(names=("distance", "capacity"), homes=HOMES, searches=FORTY):
        sample, versions = sample_of(homes, searches), tuple(map(snapshot.registry.find, names))
        showings = tuple(
            map(StrategyResult.of, FirstPages.for_strategies(sample, [one.strategy for one in versions]))
        )
        return Comparison(
            snapshot, sample, versions, showings, equal_exposure_figures(sample), None, (), None
        )

    return make


def with_forecast(comparison, revenues, owners_booked=(0.5, 0.5)):
    """As if a forecast had found these revenues, run by run."""
    plan = build_plan(comparison.versions)

    def run(revenue, owners):
        shares = {"conversion": 0.1, "new_share": 0.1, "top_share": 0.1, "gini": 0.1}
        return Run(total=Figures(revenue=revenue, owners_booked=owners, **shares), months=())

    outcomes = [
        Outcome(contender=contender, runs=[run(revenue, owners) for revenue in own])
        for contender, own, owners in zip(plan.contenders, revenues, owners_booked, strict=True)
    ]
    result = Result(
        first_day=date(2026, 1, 1),
        homes=4,
        assumptions=Assumptions(),
        sources={},
        notes=(),
        outcomes=outcomes,
    )
    forecast = Forecast("finished", 1, "eve", now := datetime.now(UTC), now, None, 1, 1, plan, 1, result)
    return replace(comparison, forecast=forecast)


def summary(comparison):
    return summary_of(comparison, answers_of(comparison))


def test_without_a_forecast_it_names_the_fairer_and_does_not_guess_at_revenue(compared):
    comparison = compared()
    earning, fairness, new_homes = answers_of(comparison)
    assert (earning.headline, earning.leaders, earning.bars) == ("No forecast yet", (), ())
    assert [(bar.strategy, bar.shown) for bar in fairness.bars] == [
        ("distance", "65.7"),
        ("capacity", "62.3"),
    ]
    assert fairness.sureness == "Clear: ahead in 200 of 200 random samples of the searches."
    assert new_homes.detail == (
        "25% of homes are new. 50% of attention goes to them with “capacity”, against 21% with “distance”."
    )
    assert summary(comparison).headline == (
        "“distance” is fairer to owners. Which earns more is not known until a forecast has run."
    )
    assert summary(comparison).sentences == (
        "In every search, “distance” and “capacity” have the same homes on page one.",
    )


@pytest.mark.parametrize(
    ("revenues", "headline"),
    [
        (
            [(100, 110, 90), (120, 131, 109)],
            "“capacity” earns more in simulation, but “distance” is fairer to owners.",
        ),
        ([(120, 131, 109), (100, 110, 90)], "“distance” earns more in simulation, and is fairer to owners."),
        (
            [(100, 110, 90), (130, 95, 100)],
            "“distance” is fairer to owners. There is no clear difference in simulated revenue between "
            "“capacity” and “distance”.",
        ),
    ],
)
def test_revenue_is_the_forecasts_verdict(compared, revenues, headline):
    comparison = with_forecast(compared(), revenues)
    assert summary(comparison).headline == headline
    assert answers_of(comparison).earning.is_simulated
    assert not answers_of(comparison).fairness.doubt


def test_a_forecast_that_disagrees_about_owners_is_not_hidden(compared, capsys):
    comparison = with_forecast(compared(), [(1, 2, 3)] * 2, owners_booked=(0.2, 0.6))
    assert (
        answers_of(comparison).fairness.doubt
        == "But in simulation, more owners get a booking with “capacity”."
    )
    print_comparison(comparison)
    assert "But in simulation" in " ".join(capsys.readouterr().out.split())


def test_the_same_order_is_no_clear_difference(compared):
    comparison = compared(("distance", "price"))
    assert answers_of(comparison).fairness.sureness == "They are level."
    assert summary(comparison).headline.startswith(
        "There is no clear difference in fairness between “distance” and “price”."
    )


def test_two_that_are_level_can_still_be_ahead_of_a_third(compared):
    assert summary(compared(("capacity", "distance", "price"))).headline.startswith(
        "“distance” and “price” are fairest to owners, with no clear difference between them."
    )


def test_a_lead_that_rests_on_a_few_searches_is_not_clear_until_there_are_more(compared):
    # The new home is first by distance in one kind of search, and by capacity in the other.
    homes = [
        home("new", 2, capacity=4, price=100, reviews=0),
        home("nearer and smaller", 1, capacity=2, price=50, reviews=5),
        home("further and larger", 3, capacity=6, price=200, reviews=5),
    ]
    mix = [{"min_price": 100}] * 22 + [{"max_price": 100}] * 18
    few, many = (answers_of(compared(homes=homes, searches=mix * times)).new_homes for times in (1, 50))
    assert [bar.shown for bar in few.bars] == [bar.shown for bar in many.bars] == ["51%", "49%"]
    assert (few.leaders, few.sureness) == (
        ("distance", "capacity"),
        "Not sure: other searches could turn it round.",
    )
    assert many.leaders == ("distance",)


def test_too_few_searches_or_no_owners_or_prices_are_not_enough_data(compared):
    _, fairness, _ = answers_of(compared(searches=[{}] * 29 + [{"guests": 99}] * 9))
    assert (fairness.headline, fairness.bars) == ("Not enough data", ())
    assert "there are 29" in fairness.detail
    bare = compared(homes=[home("a", 1), home("b", 2)])
    assert [one.headline for one in answers_of(bare)] == ["Not enough data"] * 3
    assert summary(bare).sentences[-1].startswith("Most homes here lack values that matter to “capacity”")


def test_the_summary_names_the_large_differences_on_page_one(compared):
    small = [home(f"small {number}", 1, price=100, capacity=2) for number in range(50)]
    large = [home(f"large {number}", 4, price=105, capacity=8) for number in range(40)]
    assert summary(compared(homes=small + large)).sentences == (
        "Page one is roomiest with “capacity” (sleeps 6.8) and smallest with “distance” (sleeps 2.0).",
        "It is furthest out with “capacity” (3.4 mi) and closest in with “distance” (1 mi).",
        "They have 20% of page one in common.",
    )

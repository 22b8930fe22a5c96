"""A comparison's answers, as plain text: which strategy earns more, which is fairer, and how surely.

Page one cannot say what earns more, so that answer comes from a forecast. The others come from the figures by
a paired bootstrap: all strategies get the same searches in each bootstrap sample, and are judged by their
differences sample by sample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.sample import BOOTSTRAP_SAMPLES
from rankdesk.analysis.forecast import tables
from rankdesk.analysis.forecast.scenario import require_bookable
from rankdesk.analysis.forecast.verdicts import CONFIDENCE, format_percent, judge_outcomes
from rankdesk.core.errors import RankdeskError
from strategies.base.phrases import count_noun, join_with_and, long_date

NOT_ENOUGH = "Not enough data"
NO_FORECAST, FORECAST_RUNNING = "No forecast yet", "A forecast is running"
MIN_SEARCHES = 30
# The minimum effect size: a smaller lead can be statistically certain and still not worth a decision.
MIN_LEAD = {"evenness": 0.005, "new_homes_share": 0.002}


@dataclass(frozen=True)
class Bar:
    """One strategy's bar in an answer's chart. `shown` is the value as text."""

    strategy: str
    value: float
    shown: str


@dataclass(frozen=True)
class Answer:
    """The answer to one question about the strategies.

    `leaders` has the best strategy's label, then those not clearly behind it; it is empty without enough
    data. `sureness` puts the statistical confidence in words, and `doubt` any evidence that points the other
    way.
    """

    question: str
    headline: str
    detail: str
    sureness: str = ""
    leaders: tuple[str, ...] = ()
    measure: str = ""
    bars: tuple[Bar, ...] = ()
    is_simulated: bool = False
    doubt: str = ""

    @property
    def is_clear(self) -> bool:
        return len(self.leaders) == 1


class Answers(NamedTuple):
    earning: Answer
    fairness: Answer
    new_homes: Answer


def answers_of(comparison: Comparison) -> Answers:
    """Answer which strategy earns more, which is fairer to owners, and which does more for new homes."""
    return Answers(_earning(comparison), _fairness(comparison), _new_homes(comparison))


def join_quoted(labels: Sequence[str]) -> str:
    """Join labels into a phrase, in quotes, because names such as distance and reviews are also words."""
    return join_with_and([f"“{label}”" for label in labels])


def format_evenness(evenness: float) -> str:
    """Format an evenness from 0 to 1 as a score out of 100."""
    return f"{100 * evenness:.1f}"


def _earning(comparison: Comparison) -> Answer:
    question, market, forecast = "Which earns more?", comparison.market, comparison.forecast
    if forecast is None:
        try:
            require_bookable(comparison.sample.catalog, market)
        except RankdeskError as error:
            return Answer(question, NOT_ENOUGH, str(error))
        why = "Page one cannot say what earns more. A forecast sends simulated guests through each strategy."
        return Answer(question, FORECAST_RUNNING if comparison.running_forecast else NO_FORECAST, why)
    plan, outcomes = forecast.plan, forecast.outcomes_of(comparison.versions)
    finding = judge_outcomes(outcomes).earning
    # A strategy can have been renamed since.
    labels = {outcome.label: label for outcome, label in zip(outcomes, comparison.labels, strict=True)}
    leaders = tuple(labels[outcome.label] for outcome in finding.leaders)
    start = f" from {long_date(plan.as_of)}" if plan.as_of else ""
    return Answer(
        question,
        _headline(comparison, leaders, "earns more", "earns the most"),
        finding.detail,
        finding.sureness,
        leaders,
        f"Revenue over {count_noun(plan.months, 'month')}{start}, at {plan.searches:,} searches a month",
        _bars(
            comparison,
            [outcome.mean("revenue") for outcome in outcomes],
            lambda value: tables.format_measure(market, "revenue", value),
        ),
        is_simulated=True,
    )


def _fairness(comparison: Comparison) -> Answer:
    question, sample = "Which is fairer to owners?", comparison.sample
    if not sample.has_owners:
        why = f"No home in {sample.market.name} has an owner's id. Import the homes with a column for it."
        return Answer(question, NOT_ENOUGH, why)
    if refusal := _too_few_searches(comparison):
        return Answer(question, NOT_ENOUGH, refusal)
    leaders, best, rival, sureness = _bootstrap_test(comparison, "evenness")
    reached = [
        (comparison.figures[index].owners_reached or 0) / len(sample.homes_per_owner)
        for index in (best, rival)
    ]
    detail = _describe_shares(comparison, best, rival, reached, "of owners reach page one")
    if (
        len(leaders) == 1
        and reached[0] < reached[1]
        and format_percent(reached[0]) != format_percent(reached[1])
    ):
        detail = f"It shares attention more evenly, though only {detail}"
    return Answer(
        question,
        _headline(comparison, leaders, "is fairer to owners", "is fairest to owners"),
        detail,
        sureness,
        leaders,
        "How evenly owners share guests' attention, out of 100",
        _bars(comparison, [figures.evenness or 0 for figures in comparison.figures], format_evenness),
        doubt=_second_opinion(comparison, leaders),
    )


def _second_opinion(comparison: Comparison, leaders: Sequence[str]) -> str:
    """Say so if the forecast, which counts owners with a booking, has none of the same leaders."""
    if not comparison.forecast:
        return ""
    outcomes = comparison.forecast.outcomes_of(comparison.versions)
    forecast_leaders = [
        comparison.labels[outcomes.index(outcome)] for outcome in judge_outcomes(outcomes).owners.leaders
    ]
    if set(forecast_leaders).isdisjoint(leaders):
        return f"But in simulation, more owners get a booking with {join_quoted(forecast_leaders)}."
    return ""


def _new_homes(comparison: Comparison) -> Answer:
    question, even = "Which gives new homes a start?", comparison.even_figures.new_homes_share
    if even is None:
        return Answer(question, NOT_ENOUGH, f"No home in {comparison.market.name} is known to be new.")
    if refusal := _too_few_searches(comparison):
        return Answer(question, NOT_ENOUGH, refusal)
    leaders, best, rival, sureness = _bootstrap_test(comparison, "new_homes_share")
    shares = [figures.new_homes_share or 0 for figures in comparison.figures]
    detail = _describe_shares(
        comparison, best, rival, [shares[best], shares[rival]], "of attention goes to them"
    )
    return Answer(
        question,
        _headline(comparison, leaders, "does more for new homes", "does most for new homes"),
        f"{format_percent(even)} of homes are new. {detail}",
        sureness,
        leaders,
        "New homes' share of guests' attention",
        _bars(comparison, shares, format_percent),
    )


def _too_few_searches(comparison: Comparison) -> str | None:
    pages = comparison.results[0].pages
    found = int(comparison.sample.frequencies[np.unique(pages.search_indexes)].sum())
    if found >= MIN_SEARCHES:
        return None
    return f"It takes {MIN_SEARCHES} searches that find a home to tell, and there are {found}."


def _bootstrap_test(comparison: Comparison, measure: str) -> tuple[tuple[str, ...], int, int, str]:
    """Run the paired bootstrap test on one figure.

    Return the leaders' labels, the indexes of the best strategy and of its nearest rival, and a sentence on
    how sure the lead is.
    """
    values = [getattr(figures, measure) for figures in comparison.figures]
    resampled = [result.bootstrap_figures[measure] for result in comparison.results]
    best, *others = sorted(range(len(values)), key=lambda index: -values[index])
    wins = {index: int((resampled[best] > resampled[index]).sum()) for index in others}
    negligible = [index for index in others if values[best] - values[index] < MIN_LEAD[measure]]
    close = [
        index
        for index in others
        if index in negligible or wins[index] < BOOTSTRAP_SAMPLES * (1 + CONFIDENCE) / 2
    ]
    rival = (close or others)[0]
    if rival in negligible:
        sureness = "They are level." if values[best] == values[rival] else "The gap is too small to matter."
    elif close:
        sureness = "Not sure: other searches could turn it round."
    else:
        sureness = (
            f"Clear: ahead in {min(wins.values())} of {BOOTSTRAP_SAMPLES} random samples of the searches."
        )
    return tuple(comparison.labels[index] for index in (best, *close)), best, rival, sureness


def _headline(comparison: Comparison, leaders: Sequence[str], of_two: str, of_more: str) -> str:
    if len(leaders) > 1:
        return f"No clear difference between {join_quoted(leaders)}"
    return f"{join_quoted(leaders)} {of_two if len(comparison.versions) == 2 else of_more}"


def _describe_shares(
    comparison: Comparison, best: int, rival: int, shares: Sequence[float], what: str
) -> str:
    best_share, rival_share = map(format_percent, shares)
    joining = "the same as" if best_share == rival_share else f"against {rival_share}"
    return (
        f"{best_share} {what} with “{comparison.labels[best]}”, {joining} with “{comparison.labels[rival]}”."
    )


def _bars(comparison: Comparison, values: Sequence[float], show: Callable[[float], str]) -> tuple[Bar, ...]:
    bars = (Bar(label, value, show(value)) for label, value in zip(comparison.labels, values, strict=True))
    return tuple(sorted(bars, key=lambda bar: -bar.value))

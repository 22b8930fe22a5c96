"""Which strategy earns more, which is fairer, and how sure that is. All words here are plain text.

Page one cannot say what earns more, so that answer is the forecast's. The others come from the figures. All
strategies meet the same searches in each redraw, so they are judged by their differences redraw by redraw.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.sample import REDRAWS
from rankdesk.analysis.forecast import tables
from rankdesk.analysis.forecast.stage import require_bookable
from rankdesk.analysis.forecast.verdicts import CONFIDENCE, percent, verdict
from rankdesk.core.errors import RankdeskError
from strategies.base.phrases import count, listing, long_date

NOT_ENOUGH = "Not enough data"
NO_FORECAST, COMING = "No forecast yet", "A forecast is running"
FEWEST_SEARCHES = 30
# A smaller lead can be certain and still not worth a decision.
LEAST_LEAD = {"evenness": 0.005, "new_homes_share": 0.002}


@dataclass(frozen=True)
class Bar:
    strategy: str
    value: float
    shown: str


@dataclass(frozen=True)
class Answer:
    """`leaders` has the best, then any that cannot be told from it; none where there is nothing to go on.

    `doubt` is any evidence that points the other way.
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
    return Answers(_earning(comparison), _fairness(comparison), _new_homes(comparison))


def named(labels: Sequence[str]) -> str:
    """In quotes, because names such as distance and reviews are also words."""
    return listing([f"“{label}”" for label in labels])


def score(evenness: float) -> str:
    """Out of 100."""
    return f"{100 * evenness:.1f}"


def _earning(comparison: Comparison) -> Answer:
    question, market, forecast = "Which earns more?", comparison.market, comparison.forecast
    if forecast is None:
        try:
            require_bookable(comparison.sample.catalog, market)
        except RankdeskError as error:
            return Answer(question, NOT_ENOUGH, str(error))
        why = "Page one cannot say what earns more. A forecast sends simulated guests through each strategy."
        return Answer(question, COMING if comparison.coming_forecast else NO_FORECAST, why)
    plan, outcomes = forecast.plan, forecast.outcomes_of(comparison.versions)
    finding = verdict(outcomes).earning
    # A strategy can have been renamed since.
    labels = {one.label: label for one, label in zip(outcomes, comparison.labels, strict=True)}
    leaders = tuple(labels[one.label] for one in finding.leaders)
    start = f" from {long_date(plan.as_of)}" if plan.as_of else ""
    return Answer(
        question,
        _headline(comparison, leaders, "earns more", "earns the most"),
        finding.detail,
        finding.sureness,
        leaders,
        f"Revenue over {count(plan.months, 'month')}{start}, at {plan.searches:,} searches a month",
        _bars(
            comparison,
            [one.mean("revenue") for one in outcomes],
            lambda value: tables.shown(market, "revenue", value),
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
    leaders, best, rival, sureness = _judge(comparison, "evenness")
    reached = [(comparison.figures[one].owners_reached or 0) / len(sample.holdings) for one in (best, rival)]
    detail = _against(comparison, best, rival, reached, "of owners reach page one")
    if len(leaders) == 1 and reached[0] < reached[1] and percent(reached[0]) != percent(reached[1]):
        detail = f"It shares attention more evenly, though only {detail}"
    return Answer(
        question,
        _headline(comparison, leaders, "is fairer to owners", "is fairest to owners"),
        detail,
        sureness,
        leaders,
        "How evenly owners share guests' attention, out of 100",
        _bars(comparison, [one.evenness or 0 for one in comparison.figures], score),
        doubt=_second_opinion(comparison, leaders),
    )


def _second_opinion(comparison: Comparison, leaders: Sequence[str]) -> str:
    """The forecast counts owners with a booking, and can come out otherwise."""
    if not comparison.forecast:
        return ""
    outcomes = comparison.forecast.outcomes_of(comparison.versions)
    booked = [comparison.labels[outcomes.index(one)] for one in verdict(outcomes).owners.leaders]
    if set(booked).isdisjoint(leaders):
        return f"But in simulation, more owners get a booking with {named(booked)}."
    return ""


def _new_homes(comparison: Comparison) -> Answer:
    question, even = "Which gives new homes a start?", comparison.even.new_homes_share
    if even is None:
        return Answer(question, NOT_ENOUGH, f"No home in {comparison.market.name} is known to be new.")
    if refusal := _too_few_searches(comparison):
        return Answer(question, NOT_ENOUGH, refusal)
    leaders, best, rival, sureness = _judge(comparison, "new_homes_share")
    shares = [one.new_homes_share or 0 for one in comparison.figures]
    detail = _against(comparison, best, rival, [shares[best], shares[rival]], "of attention goes to them")
    return Answer(
        question,
        _headline(comparison, leaders, "does more for new homes", "does most for new homes"),
        f"{percent(even)} of homes are new. {detail}",
        sureness,
        leaders,
        "New homes' share of guests' attention",
        _bars(comparison, shares, percent),
    )


def _too_few_searches(comparison: Comparison) -> str | None:
    pages = comparison.showings[0].pages
    found = int(comparison.sample.times[np.unique(pages.searches)].sum())
    if found >= FEWEST_SEARCHES:
        return None
    return f"It takes {FEWEST_SEARCHES} searches that find a home to tell, and there are {found}."


def _judge(comparison: Comparison, measure: str) -> tuple[tuple[str, ...], int, int, str]:
    """The leaders, the places of the best and of its nearest rival, and how sure its lead is."""
    values = [getattr(one, measure) for one in comparison.figures]
    redrawn = [one.redrawn[measure] for one in comparison.showings]
    best, *others = sorted(range(len(values)), key=lambda one: -values[one])
    ahead = {one: int((redrawn[best] > redrawn[one]).sum()) for one in others}
    slight = [one for one in others if values[best] - values[one] < LEAST_LEAD[measure]]
    close = [one for one in others if one in slight or ahead[one] < REDRAWS * (1 + CONFIDENCE) / 2]
    rival = (close or others)[0]
    if rival in slight:
        sureness = "They are level." if values[best] == values[rival] else "The gap is too small to matter."
    elif close:
        sureness = "Not sure: other searches could turn it round."
    else:
        sureness = f"Clear: ahead in {min(ahead.values())} of {REDRAWS} random samples of the searches."
    return tuple(comparison.labels[one] for one in (best, *close)), best, rival, sureness


def _headline(comparison: Comparison, leaders: Sequence[str], of_two: str, of_more: str) -> str:
    if len(leaders) > 1:
        return f"No clear difference between {named(leaders)}"
    return f"{named(leaders)} {of_two if len(comparison.versions) == 2 else of_more}"


def _against(comparison: Comparison, best: int, rival: int, shares: Sequence[float], what: str) -> str:
    own, theirs = map(percent, shares)
    joining = "the same as" if own == theirs else f"against {theirs}"
    return f"{own} {what} with “{comparison.labels[best]}”, {joining} with “{comparison.labels[rival]}”."


def _bars(comparison: Comparison, values: Sequence[float], show: Callable[[float], str]) -> tuple[Bar, ...]:
    bars = (Bar(label, value, show(value)) for label, value in zip(comparison.labels, values, strict=True))
    return tuple(sorted(bars, key=lambda bar: -bar.value))

"""Power analysis: how long an experiment takes, before and while it runs, by the test that judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil

from rankdesk.analysis.experiments.contrasts import MIN_BOOKERS, value_of, variance_of
from rankdesk.analysis.experiments.measures import MEASURES
from rankdesk.analysis.experiments.tallies import EVERYONE, RECENT, Tallies, Tally, tally_market
from rankdesk.analysis.experiments.verdicts import Verdict
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.core.sequential import ALPHA, POWER, information_to_detect, information_to_settle
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.desk import Desk
from strategies.base.phrases import count_noun, format_figure

TRAFFIC_WINDOW = timedelta(days=28)
DAY = timedelta(days=1)
LONG_DAYS = 56
MIN_BOOKERS_TO_PLAN = 5  # booking visitors


@dataclass(frozen=True)
class Traffic:
    """A market's baseline: its visitors' tally, and distinct visitors per day. `source` says so in words."""

    tally: Tally
    visitors_per_day: float
    source: str


@dataclass(frozen=True)
class DurationEstimate:
    """How many more visitors to enrol, and the days that takes at the present enrolment and with everyone.

    The days are None when no visitors are arriving.
    """

    visitors: int
    days: int | None
    days_with_everyone: int | None


def traffic_of(desk: Desk, actor: Actor, market_id: int) -> Traffic | None:
    """Return a market's traffic in the last four weeks, or None if it has too few bookings to plan by."""
    actor.require(Right.SEE_INSIDE)
    now = datetime.now(UTC)
    with desk.read() as session:
        tallies = tally_market(session, market_id, now - TRAFFIC_WINDOW, now)
    tally = tallies.arms.get(EVERYONE, Tally())
    if tallies.first is None or tally.total("converted") < MIN_BOOKERS_TO_PLAN:
        return None
    days = max((now - tallies.first) / DAY, 1)
    source = (
        f"In the last {count_noun(round(days), 'day')} {count_noun(tally.visitors, 'visitor')} came, "
        f"and {tally.total('converted') / tally.visitors:.1%} of them booked."
    )
    return Traffic(tally, tally.visitors / days, source)


def assumed_traffic(visitors_a_day: float, conversion: float) -> Traffic:
    """Build the traffic that a person states, with `conversion` in percent.

    It can plan only for conversion.
    """
    if not (1 <= visitors_a_day <= 1e9 and 0.001 <= conversion < 100):
        raise RankdeskError("Give at least one visitor a day, and a conversion from 0.001% to under 100%.")
    size = 10**9
    tally = Tally(size, dict.fromkeys(("converted", "converted*converted"), size * conversion / 100))
    source = (
        f"It assumes {count_noun(visitors_a_day, 'visitor')} a day, of whom {format_figure(conversion)}% "
        "book."
    )
    return Traffic(tally, visitors_a_day, source)


def planned_duration(experiment: Experiment, traffic: Traffic) -> DurationEstimate | None:
    """Estimate the visitors and days to detect the planned change. None if the traffic lacks the measure."""
    needed = _visitors_needed(experiment, traffic.tally, information_to_detect(_alpha_per_arm(experiment)))
    return _estimate(experiment, needed, traffic.visitors_per_day) if needed else None


def describe_duration(experiment: Experiment, traffic: Traffic | None) -> tuple[str, str]:
    """Return a headline on how long the experiment will take, and sentences on what that rests on."""
    wait = planned_duration(experiment, traffic) if traffic else None
    aim = f"a {format_figure(experiment.change)}% change in {MEASURES[experiment.measure].phrase}"
    if not (traffic and wait):
        return (
            "How long it takes is not known yet",
            f"The market's last four weeks hold too few bookings to say how soon {aim} would show.",
        )
    sentences = [
        f"With about {count_noun(round_to_two_digits(wait.visitors), 'visitor')} enrolled, it finds such a "
        f"change {POWER:.0%} of the time.",
        traffic.source,
    ]
    if wait.days_with_everyone != wait.days:
        sentences.append(f"With every visitor enrolled it takes {format_days(wait.days_with_everyone or 1)}.")
    if (wait.days_with_everyone or 0) > LONG_DAYS:
        sentences.append("A change twice as large shows in about a quarter of the time.")
    return f"It takes {format_days(wait.days or 1)} to detect {aim}", " ".join(sentences)


def remaining_duration(
    experiment: Experiment, arms: Sequence[Tally], tallies: Tallies, verdict: Verdict, now: datetime
) -> DurationEstimate | None:
    """Estimate the time until the planned change would show or, past that, until a verdict is near certain.

    Return None if there are too few bookings to plan by.
    """
    names = {name for tally in arms for name in tally.sums}
    everyone = Tally(tallies.visitors, {name: sum(tally.total(name) for tally in arms) for name in names})
    if everyone.total("converted") < MIN_BOOKERS_TO_PLAN:
        return None
    alpha = _alpha_per_arm(experiment)
    for information in (information_to_detect(alpha), information_to_settle(alpha)):
        pending = [
            verdict.contrasts[index]
            for index, outcome in enumerate(verdict.outcomes)
            if outcome == "too_early"
        ]
        if all(pending):
            needed = (
                everyone.visitors
                * information
                / min(contrast.information for contrast in pending if contrast)
            )
        else:
            needed = _visitors_needed(experiment, everyone, information)
        if needed > everyone.visitors:
            break
    if not needed:
        return None
    more = max(needed - everyone.visitors, everyone.visitors / 20)
    return _estimate(experiment, more, _visitors_per_day(experiment, tallies, now))


def round_to_two_digits(number: int) -> int:
    """Round a positive number to two significant digits."""
    return round(number, 2 - len(str(number)))


def format_days(days: int, more: str = "") -> str:
    """Format a number of days, such as "about 3 more weeks" when `more` is "more "."""
    if days > 730:
        return f"over 2 {more}years"
    number, unit = (
        (days, "day") if days <= 28 else (days / 7, "week") if days < 120 else (days / 30.4, "month")
    )
    return f"about {count_noun(round(number), more + unit)}"


def _alpha_per_arm(experiment: Experiment) -> float:
    return ALPHA / (len(experiment.arms) - 1)


def _visitors_needed(experiment: Experiment, tally: Tally, information: float) -> float:
    """Return the visitors in all arms that it takes for the smallest arm to reach `information`."""
    measure = MEASURES[experiment.measure]
    if not (value := value_of(tally, measure)):
        return 0
    control, *rivals = (arm.weight / sum(arm.weight for arm in experiment.arms) for arm in experiment.arms)
    # An arm that books more also varies more.
    variance = variance_of(tally, measure) * (1 / control + (1 + experiment.change / 100) / min(rivals))
    minimum = MIN_BOOKERS * tally.visitors / tally.total("converted") / min(control, *rivals)
    return max(information * variance / (value * experiment.change / 100) ** 2, minimum)


def _visitors_per_day(experiment: Experiment, tallies: Tallies, now: datetime) -> float:
    """Estimate the market's new visitors per day, from the last week's enrolments and ramps."""
    if experiment.state != "running":
        return 0
    ends = [*(at for at, _ in experiment.ramps[1:]), now]
    days = sum(
        max((end - max(start, now - RECENT)) / DAY, 0) * share / 100
        for (start, share), end in zip(experiment.ramps, ends, strict=True)
    )
    return tallies.recent_visitors / days if days else 0


def _estimate(experiment: Experiment, visitors: float, visitors_per_day: float) -> DurationEstimate:
    if not visitors_per_day:
        return DurationEstimate(ceil(visitors), None, None)
    days = visitors / visitors_per_day
    return DurationEstimate(ceil(visitors), ceil(days * 100 / experiment.enrolment), ceil(days))

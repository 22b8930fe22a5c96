"""How long an experiment takes, before it starts and while it runs, by the method that gives its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil

from rankdesk.analysis.experiments.contrasts import FEWEST_BOOKERS, value_of, variance_of
from rankdesk.analysis.experiments.measures import MEASURES
from rankdesk.analysis.experiments.tallies import EVERYONE, RECENT, Tallies, Tally, tally_market
from rankdesk.analysis.experiments.verdicts import Verdict
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.core.sequential import ALPHA, POWER, information_to_detect, information_to_settle
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.desk import Desk
from strategies.base.phrases import count, figure

USUAL_TRAFFIC = timedelta(days=28)
DAY = timedelta(days=1)
LONG_DAYS = 56
FEWEST_TO_PLAN = 5  # booking visitors


@dataclass(frozen=True)
class Traffic:
    """A market's visitors, and how many different ones come a day. `source` says so in words."""

    tally: Tally
    visitors_a_day: float
    source: str


@dataclass(frozen=True)
class Wait:
    """More visitors to enrol, and the days that takes at the present enrolment and with everyone."""

    visitors: int
    days: int | None
    days_with_everyone: int | None


def traffic_of(desk: Desk, actor: Actor, market_id: int) -> Traffic | None:
    """The last four weeks, or None where they hold too few bookings to plan by."""
    actor.require(Right.SEE_INSIDE)
    now = datetime.now(UTC)
    with desk.read() as session:
        tallies = tally_market(session, market_id, now - USUAL_TRAFFIC, now)
    tally = tallies.arms.get(EVERYONE, Tally())
    if tallies.first is None or tally.total("converted") < FEWEST_TO_PLAN:
        return None
    days = max((now - tallies.first) / DAY, 1)
    source = (
        f"In the last {count(round(days), 'day')} {count(tally.visitors, 'visitor')} came, "
        f"and {tally.total('converted') / tally.visitors:.1%} of them booked."
    )
    return Traffic(tally, tally.visitors / days, source)


def assumed_traffic(visitors_a_day: float, conversion: float) -> Traffic:
    """Traffic as a person states it, with `conversion` in percent. It can plan for conversion alone."""
    if not (1 <= visitors_a_day <= 1e9 and 0.001 <= conversion < 100):
        raise RankdeskError("Give at least one visitor a day, and a conversion from 0.001% to under 100%.")
    size = 10**9
    tally = Tally(size, dict.fromkeys(("converted", "converted*converted"), size * conversion / 100))
    source = f"It assumes {count(visitors_a_day, 'visitor')} a day, of whom {figure(conversion)}% book."
    return Traffic(tally, visitors_a_day, source)


def planned_wait(experiment: Experiment, traffic: Traffic) -> Wait | None:
    """None where the traffic says nothing of the experiment's measure."""
    needed = _visitors_needed(experiment, traffic.tally, information_to_detect(_alpha(experiment)))
    return _wait(experiment, needed, traffic.visitors_a_day) if needed else None


def plan_words(experiment: Experiment, traffic: Traffic | None) -> tuple[str, str]:
    """A headline, and what it rests on."""
    wait = planned_wait(experiment, traffic) if traffic else None
    aim = f"a {figure(experiment.change)}% change in {MEASURES[experiment.measure].words}"
    if not (traffic and wait):
        return (
            "How long it takes is not known yet",
            f"The market's last four weeks hold too few bookings to say how soon {aim} would show.",
        )
    sentences = [
        f"With about {count(roughly(wait.visitors), 'visitor')} enrolled, it finds such a change "
        f"{POWER:.0%} of the time.",
        traffic.source,
    ]
    if wait.days_with_everyone != wait.days:
        sentences.append(f"With every visitor enrolled it takes {span(wait.days_with_everyone or 1)}.")
    if (wait.days_with_everyone or 0) > LONG_DAYS:
        sentences.append("A change twice as large shows in about a quarter of the time.")
    return f"It takes {span(wait.days or 1)} to detect {aim}", " ".join(sentences)


def remaining_wait(
    experiment: Experiment, arms: Sequence[Tally], tallies: Tallies, verdict: Verdict, now: datetime
) -> Wait | None:
    """Until the planned change would show or, past that, until some verdict is all but certain."""
    names = {name for one in arms for name in one.sums}
    everyone = Tally(tallies.visitors, {name: sum(one.total(name) for one in arms) for name in names})
    if everyone.total("converted") < FEWEST_TO_PLAN:
        return None
    alpha = _alpha(experiment)
    for information in (information_to_detect(alpha), information_to_settle(alpha)):
        pending = [verdict.contrasts[at] for at, own in enumerate(verdict.outcomes) if own == "too_early"]
        if all(pending):
            needed = everyone.visitors * information / min(one.information for one in pending if one)
        else:
            needed = _visitors_needed(experiment, everyone, information)
        if needed > everyone.visitors:
            break
    if not needed:
        return None
    more = max(needed - everyone.visitors, everyone.visitors / 20)
    return _wait(experiment, more, _visitors_a_day(experiment, tallies, now))


def roughly(number: int) -> int:
    return round(number, 2 - len(str(number)))


def span(days: int, more: str = "") -> str:
    """Such as "about 3 more weeks"."""
    if days > 730:
        return f"over 2 {more}years"
    number, unit = (
        (days, "day") if days <= 28 else (days / 7, "week") if days < 120 else (days / 30.4, "month")
    )
    return f"about {count(round(number), more + unit)}"


def _alpha(experiment: Experiment) -> float:
    return ALPHA / (len(experiment.arms) - 1)


def _visitors_needed(experiment: Experiment, tally: Tally, information: float) -> float:
    """In all arms together, for the smallest of them to reach `information` against the control."""
    measure = MEASURES[experiment.measure]
    if not (value := value_of(tally, measure)):
        return 0
    control, *rivals = (arm.weight / sum(arm.weight for arm in experiment.arms) for arm in experiment.arms)
    # An arm that books more also varies more.
    spread = variance_of(tally, measure) * (1 / control + (1 + experiment.change / 100) / min(rivals))
    to_judge = FEWEST_BOOKERS * tally.visitors / tally.total("converted") / min(control, *rivals)
    return max(information * spread / (value * experiment.change / 100) ** 2, to_judge)


def _visitors_a_day(experiment: Experiment, tallies: Tallies, now: datetime) -> float:
    """New visitors to the market, from those enrolled in the last week and the enrolments then in force."""
    if experiment.state != "running":
        return 0
    ends = [*(at for at, _ in experiment.ramps[1:]), now]
    days = sum(
        max((end - max(start, now - RECENT)) / DAY, 0) * share / 100
        for (start, share), end in zip(experiment.ramps, ends, strict=True)
    )
    return tallies.recent / days if days else 0


def _wait(experiment: Experiment, visitors: float, visitors_a_day: float) -> Wait:
    if not visitors_a_day:
        return Wait(ceil(visitors), None, None)
    days = visitors / visitors_a_day
    return Wait(ceil(visitors), ceil(days * 100 / experiment.enrolment), ceil(days))

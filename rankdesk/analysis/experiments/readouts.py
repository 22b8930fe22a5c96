"""An experiment's read-out: its tallies, verdict and guardrails at one moment."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

from sqlalchemy.orm import Session

from rankdesk.analysis.experiments.complaints import Complaint, complaints_between
from rankdesk.analysis.experiments.contrasts import Contrast, sequential_contrast, value_of
from rankdesk.analysis.experiments.durations import DurationEstimate, remaining_duration
from rankdesk.analysis.experiments.guardrails import Guardrail, guardrails_of
from rankdesk.analysis.experiments.lookup import find_experiment
from rankdesk.analysis.experiments.measures import MEASURES, Measure
from rankdesk.analysis.experiments.tallies import (
    ServingStats,
    Tallies,
    Tally,
    serving_stats,
    tally_experiment,
)
from rankdesk.analysis.experiments.verdicts import Verdict, judge_arms
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.experiments import Arm, Experiment
from rankdesk.store.catalog.loading import load_markets
from rankdesk.store.desk import Desk
from strategies.base.markets import Market

CONTROL_NAME = re.compile(r"control|ctrl|baseline|holdout|^(a|0|base|old|live|current|default)$", re.I)


@dataclass(frozen=True)
class Readout:
    """The results of one experiment. Arms are indexed from 0, the control.

    `experiment` has every arm that was planned or seen; one that was only seen has no weight.
    `is_plan_assumed` says that an imported experiment has no plan, so its split and control are guesses.
    """

    experiment: Experiment
    market: Market
    tallies: Tallies
    served: tuple[ServingStats, ...]
    complaints: tuple[Complaint, ...]
    complaints_before: int
    is_plan_assumed: bool
    has_one_currency: bool
    now: datetime

    @cached_property
    def arms(self) -> list[Tally]:
        return [self.tallies.arms.get(arm.name, Tally()) for arm in self.experiment.arms]

    @property
    def measure(self) -> Measure:
        return MEASURES[self.experiment.measure]

    @cached_property
    def verdict(self) -> Verdict:
        weights, change = [arm.weight for arm in self.experiment.arms], self.experiment.change / 100
        return judge_arms(self.arms, weights, self.measure, change, self.tallies.mixed_visitors)

    @property
    def winner(self) -> Arm | None:
        return None if self.verdict.winner is None else self.experiment.arms[self.verdict.winner]

    @cached_property
    def remaining(self) -> DurationEstimate | None:
        """How much longer it needs. None unless it is too early to tell and that can be estimated."""
        if self.verdict.outcome != "too_early":
            return None
        return remaining_duration(self.experiment, self.arms, self.tallies, self.verdict, self.now)

    @cached_property
    def guardrails(self) -> tuple[Guardrail, ...]:
        return guardrails_of(self.arms, self.served)

    def value(self, index: int, measure: Measure) -> float | None:
        """Return a measure's value in an arm. None without data, or for money in several currencies."""
        return value_of(self.arms[index], measure) if self.has_one_currency or not measure.is_money else None

    def contrast(self, index: int, measure: Measure) -> Contrast | None:
        """Test an arm against the control. None for the control, too little data or a withheld verdict."""
        if not index or self.verdict.outcome == "withheld" or self.value(index, measure) is None:
            return None
        change, rivals = self.experiment.change / 100, len(self.arms) - 1
        return sequential_contrast(self.arms[0], self.arms[index], measure, change, rivals)


def read_out(desk: Desk, actor: Actor, name: str) -> Readout:
    """Read out the experiment of this name as of now."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _read_out(session, find_experiment(session, name), datetime.now(UTC))


def _read_out(session: Session, planned: Experiment, now: datetime) -> Readout:
    tallies = tally_experiment(session, planned, now)
    markets = load_markets(session)
    seen_markets = [
        markets[market_id] for market_id, _ in tallies.markets.most_common() if market_id in markets
    ]
    if not (
        market := seen_markets[0]
        if seen_markets and planned.is_imported
        else markets.get(planned.market_id or 0)
    ):
        raise RankdeskError(f"The market of {planned.name} has been removed.")
    has_one_currency = all(other.currency == market.currency for other in seen_markets)
    if MEASURES[planned.measure].is_money and not has_one_currency:
        raise RankdeskError(f"{planned.name} spans several currencies, so revenue cannot decide it.")
    experiment = replace(planned, arms=_arms(planned, tallies))
    start, end = planned.started_at or tallies.first, planned.stopped_at or now
    end = tallies.last or end if planned.is_imported else end
    during = complaints_between(session, market.id, start, end) if start else []
    before = complaints_between(session, market.id, start - (end - start), start) if start else []
    return Readout(
        experiment=experiment,
        market=market,
        tallies=tallies,
        served=tuple(serving_stats(session, experiment, now).values()),
        complaints=tuple(during),
        complaints_before=len(before),
        is_plan_assumed=not planned.arms,
        has_one_currency=has_one_currency,
        now=now,
    )


def _arms(experiment: Experiment, tallies: Tallies) -> tuple[Arm, ...]:
    """Return the planned arms, then those only seen in the log, any with a control's usual name first."""
    unplanned = tallies.arms.keys() - {arm.name for arm in experiment.arms}
    names = sorted(unplanned, key=lambda name: (not CONTROL_NAME.search(name), name.casefold(), name))
    arms = (*experiment.arms, *(Arm(experiment.name, name, 0 if experiment.arms else 1) for name in names))
    if not arms:
        raise RankdeskError(
            f"{experiment.name} cannot be read out, because it has no visitor who stayed in one arm: "
            f"{tallies.anonymous_searches:,} searches have no visitor id, and {tallies.mixed_visitors:,} "
            "visitors met several."
        )
    return arms

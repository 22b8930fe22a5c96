"""The search for a better strategy: random search over weights and rings, and its Pareto frontier.

The best strategies tried are then judged on held-out runs, whose guests the search never met.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.random import Generator

from rankdesk.analysis.forecast.plans import Contender
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.scenario import Scenario
from rankdesk.analysis.forecast.verdicts import CONFIDENCE, estimate_mean, format_percent, paired_difference
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and
from strategies.rings import Onion, Ring
from strategies.signals import Signal
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import FieldSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy

BASELINE_STRATEGY = "reviews"
TARGET_SHARE_RATIO = 2
DIMENSIONS = 9
EXPLORATION_SHARE = 0.6  # of the tries; the rest are mutations of the best so far
MUTATION_SIGMA = 0.15
PRICE_CAP_GUESTS = 51
# Doubling a tiny share is easy, so the verdict warns when the baseline's is below this.
NEGLIGIBLE_SHARE = 0.01


def baseline_versions(registry: StrategyRegistry, market: Market, now: datetime) -> list[Version]:
    """Return the baselines for the strategies tried: the review sort, then any other live one."""
    return list(
        {
            version.id: version
            for version in (registry.find(BASELINE_STRATEGY), registry.live(market.id, now))
        }.values()
    )


def _price_cap(scenario: Scenario) -> float:
    """Return the price that nine homes in ten are at or below, in the search of a typical guest."""
    population = scenario.population
    guests = population.draw_guests(np.random.default_rng(0), [scenario.now] * PRICE_CAP_GUESTS)
    caps = [
        population.norms.price_quantile(0.9, guest.search.guests, guest.search.priced_stay)
        for guest in guests
    ]
    return float(np.ceil(np.median(caps)))


def strategy_at(point: Floats, price_cap: float) -> Strategy:
    """Build the strategy at a point of the search space: nine coordinates from 0 to 1.

    A price beyond `price_cap` earns no more points. Priority keeps its default weight, so that staff can
    steer whatever is found.
    """
    size, reviews, closeness, reach, newness, price, rings, core, take = point.tolist()
    signals: list[Signal] = [
        PrioritySignal(),
        CapacitySignal(weight=round(50 * size)),
        FieldSignal(field="good_reviews", weight=round(15 * reviews, 1), modifier="log1p", cap=99),
        ClosenessSignal(weight=round(40 * closeness), scale=round(1 + 7 * reach, 1)),
        DecaySignal(field="listed_on", weight=round(25 * newness**2, 1), offset=60, scale=30),
        FieldSignal(field="price", weight=round(30 * price), modifier="log1p", cap=price_cap),
    ]
    onion = None
    if rings >= 0.5:
        width = round(1 + 8 * (rings - 0.5), 1)
        inner = Ring(edge_miles=round(0.2 + 0.7 * core, 2), take=round(2 + 13 * take))
        onion = Onion(rings=(inner, *(Ring(edge_miles=round(width * step, 1)) for step in (1, 2, 3))))
    return Strategy(signals=tuple(signal for signal in signals if signal.weight), onion=onion)


def describe_settings(strategy: Strategy, market: Market) -> list[str]:
    """Describe a tried strategy's weights and rings, one line each."""
    lines = []
    for signal in strategy.signals:
        if isinstance(signal, ClosenessSignal):
            lines.append(
                f"Closeness: weight {signal.weight:g}, halved at {market.format_distance(signal.scale)}"
            )
        else:
            label = {"listed_on": "Newly listed", "price": "Higher price"}.get(signal.name, signal.label)
            lines.append(f"{label}: weight {signal.weight:g}")
    if not strategy.onion:
        return [*lines, "No rings"]
    edges = join_with_and([market.format_distance(ring.edge_miles) for ring in strategy.onion.rings])
    return [*lines, f"Rings at {edges}, with {strategy.onion.rings[0].take} a turn from the first"]


class RandomSearch:
    """A random search that first covers the space evenly, then mutates the points that did best."""

    def __init__(self, scenario: Scenario, tries: int, random: Generator) -> None:
        self.tries, self.random = tries, random
        self.price_cap = _price_cap(scenario)

    def explore(self, simulate: Callable[[Contender], Outcome], baseline: Outcome) -> list[Outcome]:
        """Run `tries` strategies through `simulate`, and return their outcomes in order."""
        initial_count = round(self.tries * EXPLORATION_SHARE)
        # A Latin hypercube: every dimension visits each of its strata once.
        strata = self.random.permuted(np.tile(np.arange(initial_count), (DIMENSIONS, 1)), axis=1).T
        points = list((strata + self.random.random(strata.shape)) / initial_count)
        outcomes: list[Outcome] = []
        for number in range(self.tries):
            if number >= initial_count:
                best = pick_finalists([baseline, *outcomes])
                parent = points[outcomes.index(best[number % len(best)])]
                points.append(np.clip(parent + self.random.normal(0, MUTATION_SIGMA, DIMENSIONS), 0, 1))
            label = f"Try {number + 1}"
            strategy = strategy_at(points[number], self.price_cap)
            outcomes.append(simulate(Contender(name=label, label=label, strategy=strategy)))
        return outcomes


def pareto_frontier(outcomes: Sequence[Outcome], spread: Measure) -> list[Outcome]:
    """Return the outcomes that no other beats on both revenue and `spread`, the highest revenue first."""
    found: list[Outcome] = []
    for outcome in sorted(outcomes, key=lambda outcome: (-outcome.mean("revenue"), -_mean(outcome, spread))):
        if not found or _mean(outcome, spread) > _mean(found[-1], spread):
            found.append(outcome)
    return found


def pick_finalists(tried: Sequence[Outcome]) -> list[Outcome]:
    """Return the tries worth confirming on held-out runs. `tried` starts with the baseline.

    They are: the top earner of those that give new homes the share aimed at; of those that earn what the
    baseline does, the best for new homes and the best for owners; and, as a compromise, the best for new
    homes of those that keep half of the top earner's gain.
    """
    baseline, tries = tried[0], [outcome for outcome in tried if outcome.contender.version_id is None]

    def best(objective: Measure, constraint: Measure, minimum: float) -> Outcome:
        feasible = [outcome for outcome in tries if _mean(outcome, constraint) >= minimum]
        return max(
            feasible or tries, key=lambda outcome: _mean(outcome, objective if feasible else constraint)
        )

    revenue = baseline.mean("revenue")
    chosen = [
        best("revenue", "new_share", TARGET_SHARE_RATIO * _mean(baseline, "new_share")),
        best("new_share", "revenue", revenue),
        best("owners_booked", "revenue", revenue),
        best("new_share", "revenue", (revenue + max(outcome.mean("revenue") for outcome in tries)) / 2),
    ]
    return list({outcome.label: outcome for outcome in chosen}.values())


@dataclass(frozen=True)
class AimVerdict:
    """Whether a finalist earns what the baseline does, with twice its share of bookings for new homes."""

    state: Literal["reached", "unsure", "missed"]
    pick: Outcome
    headline: str
    detail: str


def judge_aim(result: Result) -> AimVerdict:
    """Judge the finalists on the held-out runs, with a Bonferroni correction for their number."""
    baseline = result.outcomes[0]
    finalists = [outcome for outcome in result.outcomes if outcome.contender.version_id is None]
    confidence = 1 - (1 - CONFIDENCE) / len(finalists)

    def merit(outcome: Outcome) -> tuple[int, float]:
        """Return a sort key: 2 if the aim is clearly reached, 1 if on average, else 0; then a tie-break."""
        revenue = paired_difference(outcome, baseline, "revenue", confidence)
        share = estimate_mean(
            outcome.totals("new_share") - TARGET_SHARE_RATIO * baseline.totals("new_share"), confidence
        )
        is_clear, is_likely = revenue.low >= 0 and share.low > 0, revenue.mean >= 0 and share.mean > 0
        # Of those that reach it, the best for new homes; of those that miss it, the nearest.
        return is_clear + is_likely, share.mean if is_likely else revenue.mean if share.mean > 0 else -np.inf

    pick = max(finalists, key=merit)
    if not (baseline.totals("conversion").all() and pick.totals("conversion").all()):
        return AimVerdict(
            "unsure", pick, "Not enough bookings to tell", "In some runs no guest found a home to book."
        )
    gain = paired_difference(pick, baseline, "revenue", confidence).relative_to(baseline.mean("revenue"))
    detail = (
        f"{pick.label} earns {format_percent(abs(gain.mean))} {'less' if gain.mean < 0 else 'more'} than "
        f"the review sort (most likely {gain.low:+.0%} to {gain.high:+.0%}), and gives new homes "
        f"{format_percent(pick.mean('new_share'))} of bookings against "
        f"{format_percent(baseline.mean('new_share'))}."
    )
    if baseline.mean("new_share") < NEGLIGIBLE_SHARE:
        detail += " The review sort gives new homes next to nothing, so twice its share is a low bar."
    aim = "the review sort's revenue with twice its share for new homes"
    if merit(pick)[0] == 2:
        return AimVerdict("reached", pick, f"{pick.label} reaches the aim: {aim}", detail)
    if merit(pick)[0] == 1:
        return AimVerdict(
            "unsure", pick, f"Too close to tell whether {pick.label} reaches the aim: {aim}", detail
        )
    return AimVerdict("missed", pick, f"Nothing tried reaches the aim: {aim}", detail)


def _mean(outcome: Outcome, measure: Measure) -> float:
    return float(np.nan_to_num(outcome.mean(measure)))

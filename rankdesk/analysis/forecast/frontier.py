"""Finding a better strategy: trying weights and rings, and judging the best on guests they never met."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.random import Generator

from rankdesk.analysis.forecast.plans import Contender
from rankdesk.analysis.forecast.results import Measure, Outcome, Result
from rankdesk.analysis.forecast.stage import Stage
from rankdesk.analysis.forecast.verdicts import CONFIDENCE, estimate, lead, percent
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.catalog.versions import Version
from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.base.phrases import listing
from strategies.rings import Onion, Ring
from strategies.signals import Signal
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import FieldSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy

YARDSTICK = "reviews"
TIMES_THE_SHARE = 2
DIALS = 9
SPREAD_OUT = 0.6  # of the tries; the rest are steps from the best so far
STEP = 0.15
# Twice next to nothing is easy to reach, so below this share the verdict says so.
NEXT_TO_NOTHING = 0.01


def yardsticks(library: Library, market: Market, now: datetime) -> list[Version]:
    """What a search is measured against: the review sort first, then what guests get."""
    return list({one.id: one for one in (library.find(YARDSTICK), library.live(market.id, now))}.values())


def strategy_at(dials: Floats, dear: float) -> Strategy:
    """The strategy that nine dials from 0 to 1 stand for. A price beyond `dear` earns no more points.

    Priority keeps its usual weight, so that staff can steer whatever is found.
    """
    size, reviews, closeness, reach, newness, price, rings, core, take = dials.tolist()
    signals: list[Signal] = [
        PrioritySignal(),
        CapacitySignal(weight=round(50 * size)),
        FieldSignal(field="good_reviews", weight=round(15 * reviews, 1), modifier="log1p", cap=99),
        ClosenessSignal(weight=round(40 * closeness), scale=round(1 + 7 * reach, 1)),
        DecaySignal(field="listed_on", weight=round(25 * newness**2, 1), offset=60, scale=30),
        FieldSignal(field="price", weight=round(30 * price), modifier="log1p", cap=dear),
    ]
    onion = None
    if rings >= 0.5:
        width = round(1 + 8 * (rings - 0.5), 1)
        inner = Ring(edge_miles=round(0.2 + 0.7 * core, 2), take=round(2 + 13 * take))
        onion = Onion(rings=(inner, *(Ring(edge_miles=round(width * step, 1)) for step in (1, 2, 3))))
    return Strategy(signals=tuple(one for one in signals if one.weight), onion=onion)


def main_settings(strategy: Strategy, market: Market) -> list[str]:
    """A tried strategy in a few lines."""
    lines = []
    for signal in strategy.signals:
        if isinstance(signal, ClosenessSignal):
            lines.append(f"Closeness: weight {signal.weight:g}, halved at {market.distance(signal.scale)}")
        else:
            label = {"listed_on": "Newly listed", "price": "Higher price"}.get(signal.name, signal.label)
            lines.append(f"{label}: weight {signal.weight:g}")
    if not strategy.onion:
        return [*lines, "No rings"]
    edges = listing([market.distance(ring.edge_miles) for ring in strategy.onion.rings])
    return [*lines, f"Rings at {edges}, with {strategy.onion.rings[0].take} a turn from the first"]


class Explorer:
    """Tries spread evenly over the dials first, then steps away from those that did best."""

    def __init__(self, stage: Stage, tries: int, random: Generator) -> None:
        self.tries, self.random = tries, random
        prices = stage.catalog.homes["price"][stage.rows]
        self.dear = float(np.ceil(np.quantile(prices[prices > 0], 0.9)))

    def explore(self, try_out: Callable[[Contender], Outcome], yardstick: Outcome) -> list[Outcome]:
        first = round(self.tries * SPREAD_OUT)
        # A Latin hypercube: every dial visits each of its stretches once.
        stretches = self.random.permuted(np.tile(np.arange(first), (DIALS, 1)), axis=1).T
        settings = list((stretches + self.random.random(stretches.shape)) / first)
        outcomes: list[Outcome] = []
        for number in range(self.tries):
            if number >= first:
                best = picks([yardstick, *outcomes])
                parent = settings[outcomes.index(best[number % len(best)])]
                settings.append(np.clip(parent + self.random.normal(0, STEP, DIALS), 0, 1))
            label = f"Try {number + 1}"
            strategy = strategy_at(settings[number], self.dear)
            outcomes.append(try_out(Contender(name=label, label=label, strategy=strategy)))
        return outcomes


def frontier(outcomes: Sequence[Outcome], spread: Measure) -> list[Outcome]:
    """Those that no other beats on both revenue and spread, from the most revenue to the most spread."""
    found: list[Outcome] = []
    for one in sorted(outcomes, key=lambda one: (-one.mean("revenue"), -_mean(one, spread))):
        if not found or _mean(one, spread) > _mean(found[-1], spread):
            found.append(one)
    return found


def picks(tried: Sequence[Outcome]) -> list[Outcome]:
    """The tries worth confirming, given the yardstick first.

    They are: the top earner of those that give new homes the share aimed at; of those that earn what the
    yardstick does, the best for new homes and the best for owners; and, as a middle way, the best for new
    homes of those that keep half of the top earner's gain.
    """
    yardstick, tries = tried[0], [one for one in tried if one.contender.version_id is None]

    def best(wanted: Measure, needed: Measure, least: float) -> Outcome:
        enough = [one for one in tries if _mean(one, needed) >= least]
        return max(enough or tries, key=lambda one: _mean(one, wanted if enough else needed))

    revenue = yardstick.mean("revenue")
    chosen = [
        best("revenue", "new_share", TIMES_THE_SHARE * _mean(yardstick, "new_share")),
        best("new_share", "revenue", revenue),
        best("owners_booked", "revenue", revenue),
        best("new_share", "revenue", (revenue + max(one.mean("revenue") for one in tries)) / 2),
    ]
    return list({one.label: one for one in chosen}.values())


@dataclass(frozen=True)
class Aim:
    """Whether a pick earns what the yardstick does, with twice its share of bookings for new homes."""

    state: Literal["reached", "unsure", "missed"]
    pick: Outcome
    headline: str
    detail: str


def aim_of(result: Result) -> Aim:
    """Judged only on the runs that the search did not see, and allowing for there being several picks."""
    yardstick = result.outcomes[0]
    chosen = [one for one in result.outcomes if one.contender.version_id is None]
    confidence = 1 - (1 - CONFIDENCE) / len(chosen)

    def standing(one: Outcome) -> tuple[int, float]:
        revenue = lead(one, yardstick, "revenue", confidence)
        share = estimate(
            one.totals("new_share") - TIMES_THE_SHARE * yardstick.totals("new_share"), confidence
        )
        is_clear, is_likely = revenue.low >= 0 and share.low > 0, revenue.mean >= 0 and share.mean > 0
        # Of those that reach it, the best for new homes; of those that miss it, the nearest.
        return is_clear + is_likely, share.mean if is_likely else revenue.mean if share.mean > 0 else -np.inf

    pick = max(chosen, key=standing)
    if not (yardstick.totals("conversion").all() and pick.totals("conversion").all()):
        return Aim(
            "unsure", pick, "Not enough bookings to tell", "In some runs no guest found a home to book."
        )
    gain = lead(pick, yardstick, "revenue", confidence).over(yardstick.mean("revenue"))
    detail = (
        f"{pick.label} earns {percent(abs(gain.mean))} {'less' if gain.mean < 0 else 'more'} than the review "
        f"sort (most likely {gain.low:+.0%} to {gain.high:+.0%}), and gives new homes "
        f"{percent(pick.mean('new_share'))} of bookings against {percent(yardstick.mean('new_share'))}."
    )
    if yardstick.mean("new_share") < NEXT_TO_NOTHING:
        detail += " The review sort gives new homes next to nothing, so twice its share is a low bar."
    aim = "the review sort's revenue with twice its share for new homes"
    if standing(pick)[0] == 2:
        return Aim("reached", pick, f"{pick.label} reaches the aim: {aim}", detail)
    if standing(pick)[0] == 1:
        return Aim("unsure", pick, f"Too close to tell whether {pick.label} reaches the aim: {aim}", detail)
    return Aim("missed", pick, f"Nothing tried reaches the aim: {aim}", detail)


def _mean(outcome: Outcome, measure: Measure) -> float:
    return float(np.nan_to_num(outcome.mean(measure)))

"""Guardrail metrics, which a winner must not harm.

They warn sooner than a verdict: false alarms are cheap.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from rankdesk.analysis.experiments.contrasts import fixed_horizon_test, value_of
from rankdesk.analysis.experiments.measures import CANCELLED, NEW_HOMES, Measure
from rankdesk.analysis.experiments.tallies import ServingStats, Tally
from rankdesk.core.fairness import top_share

GUARDRAIL_ALPHA = 0.05
BREACH_RATIO = 1.25
TOP_HOMES, MIN_BOOKINGS, SUBSAMPLES = 10, 30, 20
SLOWER_MS, MIN_SEARCHES = 10, 500


@dataclass(frozen=True)
class Guardrail:
    """One guardrail metric, with a value for each arm, the control first, or None with too little data.

    `harm` is the phrase that follows an arm's name when the arm breaches it.
    """

    name: str
    title: str
    harm: str
    values: tuple[float | None, ...]
    breached: tuple[bool, ...]

    def format_value(self, index: int) -> str:
        if (value := self.values[index]) is None:
            return "Not enough data"
        return f"{value:,.1f} ms" if self.name == "p99_latency_ms" else f"{value:.1%}"


def guardrails_of(arms: Sequence[Tally], served: Sequence[ServingStats]) -> tuple[Guardrail, ...]:
    """Check new homes' share, the concentration of bookings, cancellations and latency in each arm."""
    return (
        _ratio_guardrail("new_homes_share", NEW_HOMES, "starves new homes", arms, more_is_worse=False),
        _concentration(arms),
        _ratio_guardrail(
            "cancelled_in_7_days", CANCELLED, "brings more cancellations", arms, more_is_worse=True
        ),
        _latency(served),
    )


def complaints_rose(during: int, before: int) -> bool:
    """Return whether complaints rose significantly, by a one-sided binomial test.

    Owners are in no arm, so this sets the experiment's time against as long a time before it.
    """
    return (
        during > before and binomtest(during, during + before, alternative="greater").pvalue < GUARDRAIL_ALPHA
    )


def _ratio_guardrail(
    name: str, measure: Measure, harm: str, arms: Sequence[Tally], more_is_worse: bool
) -> Guardrail:
    """Check a ratio metric. A breach is both large and significant in the fixed-horizon test."""
    values, breached = tuple(value_of(tally, measure) for tally in arms), []
    for arm, value in zip(arms, values, strict=True):
        larger, smaller = (value, values[0]) if more_is_worse else (values[0], value)
        test = (
            fixed_horizon_test(arms[0], arm, measure)
            if (larger or 0) > BREACH_RATIO * (smaller or 0)
            else None
        )
        # With a handful of bookings, an arm with none of a kind seems not to vary at all.
        expected = max(value or 0, values[0] or 0) * min(
            tally.total(measure.denominator) for tally in (arms[0], arm)
        )
        breached.append(test is not None and test.p < GUARDRAIL_ALPHA and expected >= 3)
    return Guardrail(name, measure.title, harm, values, tuple(breached))


def _concentration(arms: Sequence[Tally]) -> Guardrail:
    """Check the top homes' share of bookings.

    Fewer bookings always look more concentrated, so every arm is subsampled to the same number.
    """
    size = min((total for tally in arms if (total := sum(tally.by_home)) >= MIN_BOOKINGS), default=None)
    random = np.random.default_rng(0)

    def share(by_home: list[int]) -> float | None:
        if size is None or sum(by_home) < size:
            return None
        draws = random.multivariate_hypergeometric(by_home, size, SUBSAMPLES).astype(float)
        return float(np.mean([top_share(draw, min(TOP_HOMES / len(draw), 1)) for draw in draws]))

    base, *_ = values = tuple(share(tally.by_home) for tally in arms)
    breached = tuple(
        bool(base and value and value > max(BREACH_RATIO * base, base + 0.05)) for value in values
    )
    title = f"Top {TOP_HOMES} homes' share of bookings"
    return Guardrail("top_homes_share", title, "crowds bookings onto a few homes", values, breached)


def _latency(served: Sequence[ServingStats]) -> Guardrail:
    base = served[0].p99 if served[0].searches >= MIN_SEARCHES else None
    breached = tuple(
        base is not None
        and stats.searches >= MIN_SEARCHES
        and (stats.p99 or 0) > max(BREACH_RATIO * base, base + SLOWER_MS)
        for stats in served
    )
    values = tuple(stats.p99 for stats in served)
    return Guardrail("p99_latency_ms", "Slowest 1% of searches (p99)", "is slower", values, breached)

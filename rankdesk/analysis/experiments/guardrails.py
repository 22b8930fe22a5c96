"""What a winner must not break. These warn sooner than a verdict decides: a false alarm costs little."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from rankdesk.analysis.experiments.contrasts import ordinary, value_of
from rankdesk.analysis.experiments.measures import CANCELLED, NEW_HOMES, Measure
from rankdesk.analysis.experiments.tallies import Served, Tally
from rankdesk.core.fairness import top_share

ALARM = 0.05
WORSE_BY = 1.25
TOP_HOMES, FEWEST_BOOKINGS, DRAWS = 10, 30, 20
SLOWER_MS, FEWEST_SEARCHES = 10, 500


@dataclass(frozen=True)
class Guardrail:
    """A value for each arm, the control first, or None with too little data. `harm` follows an arm's name."""

    name: str
    title: str
    harm: str
    values: tuple[float | None, ...]
    breached: tuple[bool, ...]

    def shown(self, place: int) -> str:
        if (value := self.values[place]) is None:
            return "Not enough data"
        return f"{value:,.1f} ms" if self.name == "p99_latency_ms" else f"{value:.1%}"


def guardrails_of(arms: Sequence[Tally], served: Sequence[Served]) -> tuple[Guardrail, ...]:
    return (
        _share("new_homes_share", NEW_HOMES, "starves new homes", arms, more_is_worse=False),
        _concentration(arms),
        _share("cancelled_in_7_days", CANCELLED, "brings more cancellations", arms, more_is_worse=True),
        _latency(served),
    )


def complaints_rose(during: int, before: int) -> bool:
    """Owners are in no arm, so this sets the experiment's time against as long a time before it."""
    return during > before and binomtest(during, during + before, alternative="greater").pvalue < ALARM


def _share(name: str, measure: Measure, harm: str, arms: Sequence[Tally], more_is_worse: bool) -> Guardrail:
    values, breached = tuple(value_of(one, measure) for one in arms), []
    for arm, value in zip(arms, values, strict=True):
        larger, smaller = (value, values[0]) if more_is_worse else (values[0], value)
        test = ordinary(arms[0], arm, measure) if (larger or 0) > WORSE_BY * (smaller or 0) else None
        # With a handful of bookings, an arm with none of a kind seems not to vary at all.
        expected = max(value or 0, values[0] or 0) * min(one.total(measure.per) for one in (arms[0], arm))
        breached.append(test is not None and test.p < ALARM and expected >= 3)
    return Guardrail(name, measure.title, harm, values, tuple(breached))


def _concentration(arms: Sequence[Tally]) -> Guardrail:
    """Fewer bookings always look more concentrated, so every arm is thinned to the same number."""
    size = min((total for one in arms if (total := sum(one.by_home)) >= FEWEST_BOOKINGS), default=None)
    random = np.random.default_rng(0)

    def share(by_home: list[int]) -> float | None:
        if size is None or sum(by_home) < size:
            return None
        draws = random.multivariate_hypergeometric(by_home, size, DRAWS).astype(float)
        return float(np.mean([top_share(one, min(TOP_HOMES / len(one), 1)) for one in draws]))

    base, *_ = values = tuple(share(one.by_home) for one in arms)
    breached = tuple(bool(base and one and one > max(WORSE_BY * base, base + 0.05)) for one in values)
    title = f"Top {TOP_HOMES} homes' share of bookings"
    return Guardrail("top_homes_share", title, "crowds bookings onto a few homes", values, breached)


def _latency(served: Sequence[Served]) -> Guardrail:
    base = served[0].p99 if served[0].searches >= FEWEST_SEARCHES else None
    breached = tuple(
        base is not None
        and one.searches >= FEWEST_SEARCHES
        and (one.p99 or 0) > max(WORSE_BY * base, base + SLOWER_MS)
        for one in served
    )
    values = tuple(one.p99 for one in served)
    return Guardrail("p99_latency_ms", "Slowest 1% of searches (p99)", "is slower", values, breached)

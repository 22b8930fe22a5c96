"""One arm against the control on one measure. tea-tasting gives variances and the ordinary test."""

from dataclasses import dataclass
from math import inf, isfinite, sqrt

from tea_tasting import RatioOfMeans
from tea_tasting.aggr import Aggregates

from rankdesk.analysis.experiments.measures import Measure
from rankdesk.analysis.experiments.tallies import Tally
from rankdesk.core import sequential

# Below this many booking visitors expected in the smaller arm, the normal approximation is not trusted.
FEWEST_BOOKERS = 20


@dataclass(frozen=True)
class Contrast:
    """`change`, `low` and `high` are shares of the control's value, and infinite where nothing bounds them.

    The interval and `p` are always valid, and allow for the number of arms.
    """

    change: float
    low: float
    high: float
    p: float
    information: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Ordinary:
    """The fixed-horizon test, which holds only for one look that was planned beforehand."""

    low: float | None
    high: float | None
    p: float


def value_of(tally: Tally, measure: Measure) -> float | None:
    return tally.total(measure.of) / per if (per := tally.total(measure.per)) else None


def variance_of(tally: Tally, measure: Measure) -> float:
    """What one visitor adds, by the delta method for a ratio. It takes two visitors or more."""
    return max(_aggregates(tally, measure).ratio_var(measure.of, measure.per), 0)


def expected_bookers(control: Tally, arm: Tally) -> float:
    """In the smaller arm, if both convert alike. So an arm that nobody books in is still judged."""
    bookers = control.total("converted") + arm.total("converted")
    return bookers and bookers * min(control.visitors, arm.visitors) / (control.visitors + arm.visitors)


def contrast(control: Tally, arm: Tally, measure: Measure, change: float, rivals: int) -> Contrast | None:
    """None while there is too little to go on. `change` is the share worth detecting."""
    if expected_bookers(control, arm) < FEWEST_BOOKERS:
        return None
    base, own = value_of(control, measure) or 0, value_of(arm, measure) or 0
    spreads, part = (variance_of(control, measure), variance_of(arm, measure)), _part(control, arm)
    # A small arm that happens to lack bookings also seems to vary little, which would pass for certainty.
    pooled = (1 - part) * spreads[0] + part * spreads[1]
    if not pooled:
        return None
    of_base, of_own = max(spreads[0], pooled) / control.visitors, max(spreads[1], pooled) / arm.visitors
    information = (change * (base + part * (own - base))) ** 2 / (of_base + of_own)
    reach = sequential.boundary(information, sequential.ALPHA / rivals) ** 2
    low, high = _ratios(base, own, reach * of_base, reach * of_own)
    p = sequential.p_value((own - base) / sqrt(of_base + of_own), information)
    return Contrast(own / base - 1 if base else inf, low - 1, high - 1, min(1, p * rivals), information)


def ordinary(control: Tally, arm: Tally, measure: Measure) -> Ordinary | None:
    """Pooled for conversion, as in the usual test of two proportions, and Welch's for the others."""
    if any(one.visitors < 2 or not one.total(measure.per) for one in (control, arm)):
        return None
    if not variance_of(control, measure) + variance_of(arm, measure):
        return None
    test = RatioOfMeans(measure.of, measure.per, equal_var=measure.of == "converted")
    result = test.analyze_aggregates(_aggregates(control, measure), _aggregates(arm, measure))
    low, high = finite(result.rel_effect_size_ci_lower), finite(result.rel_effect_size_ci_upper)
    return Ordinary(low, high, result.pvalue) if isfinite(result.pvalue) else None


def finite(number: float) -> float | None:
    return float(number) if isfinite(number) else None


def _part(control: Tally, arm: Tally) -> float:
    return arm.visitors / (control.visitors + arm.visitors)


def _ratios(base: float, own: float, base_reach: float, own_reach: float) -> tuple[float, float]:
    """Fieller's interval: each r for which (own - r base)² is within own_reach + r² base_reach."""
    square, middle, rest = base * base - base_reach, base * own, own * own - own_reach
    root = sqrt(max(middle * middle - square * rest, 0))
    return rest / (middle + root) if rest > 0 else 0, (middle + root) / square if square > 0 else inf


def _aggregates(tally: Tally, measure: Measure) -> Aggregates:
    size, of, per = tally.visitors, measure.of, measure.per

    def covariance(a: str, b: str) -> float:
        return (tally.total(f"{a}*{b}") - tally.total(a) * tally.total(b) / size) / (size - 1)

    names = (of, per) if per else (of,)
    return Aggregates(
        size,
        {name: tally.total(name) / size for name in names},
        {name: max(covariance(name, name), 0) for name in names},
        {(of, per): covariance(of, per)} if per else {},
    )

"""Compare one arm with the control on one measure. tea-tasting gives variances and the fixed-horizon test."""

from dataclasses import dataclass
from math import inf, isfinite, sqrt

from tea_tasting import RatioOfMeans
from tea_tasting.aggr import Aggregates

from rankdesk.analysis.experiments.measures import Measure
from rankdesk.analysis.experiments.tallies import Tally
from rankdesk.core import sequential

# Below this many booking visitors expected in the smaller arm, the normal approximation is not trusted.
MIN_BOOKERS = 20


@dataclass(frozen=True)
class Contrast:
    """An arm's relative lift over the control, by the sequential test.

    `change`, `low` and `high` are shares of the control's value, and infinite where nothing bounds them. The
    interval and `p` are always valid, and Bonferroni-corrected for the number of arms. `information` is the
    square of the z-score that the minimum detectable effect would have by now.
    """

    change: float
    low: float
    high: float
    p: float
    information: float

    @property
    def is_significant(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class FixedHorizonResult:
    """The relative interval and p-value of the fixed-horizon test, valid only for one planned look."""

    low: float | None
    high: float | None
    p: float


def value_of(tally: Tally, measure: Measure) -> float | None:
    """Return the measure's value in an arm, or None if its denominator is zero."""
    return tally.total(measure.numerator) / per if (per := tally.total(measure.denominator)) else None


def variance_of(tally: Tally, measure: Measure) -> float:
    """Return the measure's variance per visitor, by the delta method for a ratio. It needs two visitors."""
    return max(_aggregates(tally, measure).ratio_var(measure.numerator, measure.denominator), 0)


def expected_bookers(control: Tally, arm: Tally) -> float:
    """Return how many visitors of the smaller arm would book if both arms converted alike.

    Unlike the observed count, it lets an arm in which nobody books be judged.
    """
    bookers = control.total("converted") + arm.total("converted")
    return bookers and bookers * min(control.visitors, arm.visitors) / (control.visitors + arm.visitors)


def sequential_contrast(
    control: Tally, arm: Tally, measure: Measure, change: float, rivals: int
) -> Contrast | None:
    """Run the sequential test of `arm` against the control, or return None while there is too little data.

    `change` is the minimum detectable effect, as a share, and `rivals` the number of arms besides the
    control.
    """
    if expected_bookers(control, arm) < MIN_BOOKERS:
        return None
    base, value = value_of(control, measure) or 0, value_of(arm, measure) or 0
    variances, arm_share = (
        (variance_of(control, measure), variance_of(arm, measure)),
        _arm_share(control, arm),
    )
    # The pooled variance is a floor: a small arm that happens to lack bookings would otherwise seem certain.
    pooled = (1 - arm_share) * variances[0] + arm_share * variances[1]
    if not pooled:
        return None
    base_variance, arm_variance = (
        max(variances[0], pooled) / control.visitors,
        max(variances[1], pooled) / arm.visitors,
    )
    information = (change * (base + arm_share * (value - base))) ** 2 / (base_variance + arm_variance)
    z_squared = sequential.critical_z(information, sequential.ALPHA / rivals) ** 2
    low, high = _fieller_interval(base, value, z_squared * base_variance, z_squared * arm_variance)
    p = sequential.p_value((value - base) / sqrt(base_variance + arm_variance), information)
    return Contrast(value / base - 1 if base else inf, low - 1, high - 1, min(1, p * rivals), information)


def fixed_horizon_test(control: Tally, arm: Tally, measure: Measure) -> FixedHorizonResult | None:
    """Run the fixed-horizon test, or return None without enough data.

    The variance is pooled for conversion, as in the usual test of two proportions; the others use Welch's
    test.
    """
    if any(tally.visitors < 2 or not tally.total(measure.denominator) for tally in (control, arm)):
        return None
    if not variance_of(control, measure) + variance_of(arm, measure):
        return None
    test = RatioOfMeans(measure.numerator, measure.denominator, equal_var=measure.numerator == "converted")
    result = test.analyze_aggregates(_aggregates(control, measure), _aggregates(arm, measure))
    low, high = (
        finite_or_none(result.rel_effect_size_ci_lower),
        finite_or_none(result.rel_effect_size_ci_upper),
    )
    return FixedHorizonResult(low, high, result.pvalue) if isfinite(result.pvalue) else None


def finite_or_none(number: float) -> float | None:
    return float(number) if isfinite(number) else None


def _arm_share(control: Tally, arm: Tally) -> float:
    return arm.visitors / (control.visitors + arm.visitors)


def _fieller_interval(base: float, value: float, base_bound: float, arm_bound: float) -> tuple[float, float]:
    """Return Fieller's interval: each r for which (value - r base)² is within arm_bound + r² base_bound."""
    square, middle, rest = base * base - base_bound, base * value, value * value - arm_bound
    root = sqrt(max(middle * middle - square * rest, 0))
    return rest / (middle + root) if rest > 0 else 0, (middle + root) / square if square > 0 else inf


def _aggregates(tally: Tally, measure: Measure) -> Aggregates:
    size, numerator, denominator = tally.visitors, measure.numerator, measure.denominator

    def covariance(a: str, b: str) -> float:
        return (tally.total(f"{a}*{b}") - tally.total(a) * tally.total(b) / size) / (size - 1)

    names = (numerator, denominator) if denominator else (numerator,)
    return Aggregates(
        size,
        {name: tally.total(name) / size for name in names},
        {name: max(covariance(name, name), 0) for name in names},
        {(numerator, denominator): covariance(numerator, denominator)} if denominator else {},
    )

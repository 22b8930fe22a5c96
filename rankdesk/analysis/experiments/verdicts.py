"""Judge an experiment from its arms' tallies. Nothing here reads a database or a clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import chdtrc
from scipy.stats import binomtest

from rankdesk.analysis.experiments.contrasts import Contrast, sequential_contrast
from rankdesk.analysis.experiments.measures import Measure
from rankdesk.analysis.experiments.tallies import Tally

SPLIT_ALPHA = 0.001
MIN_EXPECTED_FOR_CHI_SQUARE = 10
MAX_MIXED_SHARE = 0.01

Outcome = Literal["better", "worse", "level", "too_early", "withheld"]


@dataclass(frozen=True)
class Verdict:
    """An experiment's overall outcome. `split_p` is the p-value of the sample ratio mismatch test.

    `contrasts` and `outcomes` are of the arms after the control. `lead` is the index among those of the arm
    that the verdict is about.
    """

    outcome: Outcome
    lead: int
    outcomes: tuple[Outcome, ...]
    contrasts: tuple[Contrast | None, ...]
    split_p: float

    @property
    def winner(self) -> int | None:
        """The index of the arm to publish, where the control is 0, or None."""
        return {"better": self.lead + 1, "worse": 0}.get(self.outcome)


def judge_arms(
    arms: Sequence[Tally], weights: Sequence[int], measure: Measure, change: float, mixed: int = 0
) -> Verdict:
    """Return "better" once any arm beats the control, and "worse" once all lose to it.

    It is "level" when no arm is better or undecided, and for some arm a change as large as `change`, a share,
    is ruled out. It is "withheld" on a sample ratio mismatch, too many `mixed` visitors, or a single arm.
    """
    control, *rivals = arms
    visitors = [tally.visitors for tally in arms]
    p = sample_ratio_p_value(visitors, weights)
    if p < SPLIT_ALPHA or mixed > MAX_MIXED_SHARE * sum(visitors) or not rivals:
        withheld: Outcome = "withheld"
        return Verdict(withheld, 0, (withheld,) * len(rivals), (None,) * len(rivals), p)
    contrasts = tuple(sequential_contrast(control, rival, measure, change, len(rivals)) for rival in rivals)
    outcomes = tuple(_outcome(result, change) for result in contrasts)
    precedence: tuple[Outcome, ...] = ("better", "too_early", "level", "worse")
    outcome = next(candidate for candidate in precedence if candidate in outcomes)
    changes = [result.change if result else -1 for result in contrasts]
    lead = max(
        (index for index, arm_outcome in enumerate(outcomes) if arm_outcome == outcome),
        key=changes.__getitem__,
    )
    return Verdict(outcome, lead, outcomes, contrasts, p)


def sample_ratio_p_value(visitors: Sequence[int], weights: Sequence[int]) -> float:
    """Test for a sample ratio mismatch: return the chance of a split this far from the weights.

    Empty arms count. It is a chi-square test, or exact binomial tests where an arm expects few visitors.
    """
    if any(seen and not weight for seen, weight in zip(visitors, weights, strict=True)):
        return 0
    total, total_weight = sum(visitors), sum(weights)
    arms = [(seen, weight / total_weight) for seen, weight in zip(visitors, weights, strict=True) if weight]
    if not total or len(arms) < 2:
        return 1
    if total * min(share for _, share in arms) < MIN_EXPECTED_FOR_CHI_SQUARE:
        least = min(binomtest(seen, total, share).pvalue for seen, share in arms)
        return min(1.0, float(least) * (len(arms) if len(arms) > 2 else 1))
    return float(
        chdtrc(len(arms) - 1, sum((seen - total * share) ** 2 / (total * share) for seen, share in arms))
    )


def _outcome(result: Contrast | None, change: float) -> Outcome:
    if result is None:
        return "too_early"
    if result.is_significant:
        return "better" if result.low > 0 else "worse"
    return "level" if -change < result.low and result.high < change else "too_early"

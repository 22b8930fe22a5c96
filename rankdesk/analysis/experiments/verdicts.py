"""From the arms' tallies to a verdict. Nothing here reads a database or a clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import chdtrc
from scipy.stats import binomtest

from rankdesk.analysis.experiments.contrasts import Contrast, contrast
from rankdesk.analysis.experiments.measures import Measure
from rankdesk.analysis.experiments.tallies import Tally

SPLIT_ALPHA = 0.001
FEWEST_FOR_CHI_SQUARE = 10
MOST_MIXED = 0.01

Outcome = Literal["better", "worse", "level", "too_early", "withheld"]


@dataclass(frozen=True)
class Verdict:
    """`contrasts` and `outcomes` are of the arms after the control. `lead` is the one the verdict is of."""

    outcome: Outcome
    lead: int
    outcomes: tuple[Outcome, ...]
    contrasts: tuple[Contrast | None, ...]
    split_p: float

    @property
    def winner(self) -> int | None:
        """The place of the arm to publish, where the control is 0."""
        return {"better": self.lead + 1, "worse": 0}.get(self.outcome)


def judge(
    arms: Sequence[Tally], weights: Sequence[int], measure: Measure, change: float, mixed: int = 0
) -> Verdict:
    """Better once any arm beats the control, and worse once all lose to it. `change` is a share.

    Level is where no arm is different, and a change as large as `change` is ruled out.
    """
    control, *rivals = arms
    visitors = [one.visitors for one in arms]
    p = split_p(visitors, weights)
    if p < SPLIT_ALPHA or mixed > MOST_MIXED * sum(visitors) or not rivals:
        withheld: Outcome = "withheld"
        return Verdict(withheld, 0, (withheld,) * len(rivals), (None,) * len(rivals), p)
    contrasts = tuple(contrast(control, one, measure, change, len(rivals)) for one in rivals)
    outcomes = tuple(_outcome(one, change) for one in contrasts)
    order: tuple[Outcome, ...] = ("better", "too_early", "level", "worse")
    outcome = next(one for one in order if one in outcomes)
    changes = [one.change if one else -1 for one in contrasts]
    lead = max((place for place, own in enumerate(outcomes) if own == outcome), key=changes.__getitem__)
    return Verdict(outcome, lead, outcomes, contrasts, p)


def split_p(visitors: Sequence[int], weights: Sequence[int]) -> float:
    """The chance of a split this far from the weights, with empty arms counted."""
    if any(seen and not weight for seen, weight in zip(visitors, weights, strict=True)):
        return 0
    total, whole = sum(visitors), sum(weights)
    arms = [(seen, weight / whole) for seen, weight in zip(visitors, weights, strict=True) if weight]
    if not total or len(arms) < 2:
        return 1
    if total * min(share for _, share in arms) < FEWEST_FOR_CHI_SQUARE:
        least = min(binomtest(seen, total, share).pvalue for seen, share in arms)
        return min(1.0, float(least) * (len(arms) if len(arms) > 2 else 1))
    return float(chdtrc(len(arms) - 1, sum((seen - total * s) ** 2 / (total * s) for seen, s in arms)))


def _outcome(one: Contrast | None, change: float) -> Outcome:
    if one is None:
        return "too_early"
    if one.is_clear:
        return "better" if one.low > 0 else "worse"
    return "level" if -change < one.low and one.high < change else "too_early"

"""A forecast's verdicts in plain words: which strategy earns more, which books more owners, and how surely.

Strategies get the same guests in each run, so they are judged by a paired t-test over the runs. "Fairer" is
the comparison's word, for evenness among owners, so no finding here uses it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rankdesk.analysis.forecast.results import Measure, Outcome
from strategies.base.arrays import Floats
from strategies.base.phrases import join_with_and

CONFIDENCE = 0.95
CAVEAT = (
    "All of this is simulated. “Clear” means that luck does not explain it; "
    "real guests may still choose differently from the assumed ones."
)


@dataclass(frozen=True)
class Estimate:
    """A mean and the bounds of its confidence interval."""

    mean: float
    low: float
    high: float

    def relative_to(self, base: float) -> "Estimate":
        return Estimate(self.mean / base, self.low / base, self.high / base)


def estimate_mean(values: Floats, confidence: float = CONFIDENCE) -> Estimate:
    """Return the mean of one value a run, with its Student's t confidence interval."""
    from scipy.special import stdtrit

    error = values.std(ddof=1) / np.sqrt(len(values))
    mean, half_width = float(values.mean()), float(stdtrit(len(values) - 1, (1 + confidence) / 2) * error)
    return Estimate(mean, mean - half_width, mean + half_width)


def paired_difference(
    outcome: Outcome, other: Outcome, measure: Measure, confidence: float = CONFIDENCE
) -> Estimate:
    """Estimate how far `outcome` is ahead of `other`, from their differences run by run."""
    return estimate_mean(outcome.totals(measure) - other.totals(measure), confidence)


@dataclass(frozen=True)
class Finding:
    """The answer to one question, in plain text. `sureness` puts the statistical confidence in words.

    `leaders` has the best outcome on average, then those that are not significantly behind it.
    """

    question: str
    leaders: tuple[Outcome, ...]
    headline: str
    detail: str
    sureness: str

    @property
    def is_clear(self) -> bool:
        return len(self.leaders) == 1


@dataclass(frozen=True)
class Verdict:
    """A forecast's findings on revenue, on owners with a booking and on new homes."""

    earning: Finding
    owners: Finding
    new_homes: Finding

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.earning, self.owners, self.new_homes


def judge_outcomes(outcomes: Sequence[Outcome], *, is_what_if: bool = False) -> Verdict:
    """Judge two or more outcomes of one forecast. A what-if's leads are never called clear."""
    judge = partial(_finding, outcomes, "If these assumptions hold" if is_what_if else "Clear")
    return Verdict(
        judge("revenue", "Which earns more?", "earns the most"),
        judge("owners_booked", "Which gets more owners a booking?", "gets the most owners a booking"),
        judge(
            "new_share",
            "Which gets new homes booked?",
            "gives new homes the largest share of bookings",
        ),
    )


def format_percent(share: float) -> str:
    """Format a share as a percentage, with a decimal below 10%. NaN is "no bookings"."""
    if np.isnan(share):
        return "no bookings"
    return f"{share:.0%}" if abs(share) >= 0.0995 or share == 0 else f"{share:.1%}"


def _finding(
    outcomes: Sequence[Outcome], clear_word: str, measure: Measure, question: str, win_phrase: str
) -> Finding:
    best, *others = sorted(outcomes, key=lambda outcome: -np.nan_to_num(outcome.mean(measure)))
    if not all(outcome.totals("conversion").all() for outcome in outcomes):
        why = "In some runs no guest found a home to book."
        return Finding(question, (best, *others), "Not enough bookings to tell", why, "Try more searches.")
    # The best must beat every other in its own test, which also allows for its being picked after the fact.
    close = [other for other in others if not paired_difference(best, other, measure).low > 0]
    rival = (close or others)[0]
    runs, ahead = len(best.runs), int((best.totals(measure) > rival.totals(measure)).sum())
    detail = _detail(best, rival, measure)
    if not close:
        sureness = f"{clear_word}: ahead in {ahead} of {runs} runs."
        return Finding(question, (best,), f"“{best.label}” {win_phrase}", detail, sureness)
    names = join_with_and([f"“{outcome.label}”" for outcome in (best, *close)])
    if np.array_equal(best.totals(measure), rival.totals(measure)):
        sureness = f"Level in all {runs} runs."
    else:
        sureness = "Not sure: luck could explain the gap. More runs may tell."
    return Finding(question, (best, *close), f"Too close to tell: {names}", detail, sureness)


def _detail(best: Outcome, rival: Outcome, measure: Measure) -> str:
    if np.array_equal(best.totals(measure), rival.totals(measure)):
        return f"“{best.label}” and “{rival.label}” come out the same."
    if measure == "revenue":
        gain = paired_difference(best, rival, measure).relative_to(rival.mean(measure))
        low = f"{format_percent(-gain.low)} less" if gain.low < 0 else format_percent(gain.low)
        return (
            f"“{best.label}” earns {format_percent(gain.mean)} more than “{rival.label}”, "
            f"most likely between {low} and {format_percent(gain.high)} more."
        )
    shares = [best.mean(measure), rival.mean(measure)]
    alike = format_percent(shares[0]) == format_percent(shares[1])
    best_share, rival_share = (f"{share:.1%}" if alike else format_percent(share) for share in shares)
    what = "of owners get a booking" if measure == "owners_booked" else "of bookings go to new homes"
    return f"{best_share} {what} with “{best.label}”, against {rival_share} with “{rival.label}”."

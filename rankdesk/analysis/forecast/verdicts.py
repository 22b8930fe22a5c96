"""Which strategy earns more, which gets more owners a booking, and how sure that is, in plain words.

Strategies meet the same guests in each run, so they are judged by their differences run by run. "Fairer" is
the comparison's word, for evenness among owners, so no finding here uses it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rankdesk.analysis.forecast.results import Measure, Outcome
from strategies.base.arrays import Floats
from strategies.base.phrases import listing

CONFIDENCE = 0.95
CAVEAT = (
    "All of this is simulated. “Clear” means that luck does not explain it; "
    "real guests may still choose differently from the assumed ones."
)


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float

    def over(self, base: float) -> "Estimate":
        return Estimate(self.mean / base, self.low / base, self.high / base)


def estimate(values: Floats, confidence: float = CONFIDENCE) -> Estimate:
    """The mean of one value a run, with Student's interval."""
    from scipy.special import stdtrit

    error = values.std(ddof=1) / np.sqrt(len(values))
    mean, reach = float(values.mean()), float(stdtrit(len(values) - 1, (1 + confidence) / 2) * error)
    return Estimate(mean, mean - reach, mean + reach)


def lead(one: Outcome, other: Outcome, measure: Measure, confidence: float = CONFIDENCE) -> Estimate:
    return estimate(one.totals(measure) - other.totals(measure), confidence)


@dataclass(frozen=True)
class Finding:
    """`leaders` has the best on average, then any that cannot be told from it. Words are plain text."""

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
    earning: Finding
    owners: Finding
    new_homes: Finding

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.earning, self.owners, self.new_homes


def verdict(outcomes: Sequence[Outcome], *, is_what_if: bool = False) -> Verdict:
    """On two or more outcomes of one forecast. A what-if's leads are never called clear."""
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


def percent(share: float) -> str:
    """With a decimal below 10%, and "no bookings" for a share of nothing."""
    if np.isnan(share):
        return "no bookings"
    return f"{share:.0%}" if abs(share) >= 0.0995 or share == 0 else f"{share:.1%}"


def _finding(outcomes: Sequence[Outcome], clear: str, measure: Measure, question: str, wins: str) -> Finding:
    best, *others = sorted(outcomes, key=lambda one: -np.nan_to_num(one.mean(measure)))
    if not all(one.totals("conversion").all() for one in outcomes):
        why = "In some runs no guest found a home to book."
        return Finding(question, (best, *others), "Not enough bookings to tell", why, "Try more searches.")
    # The best must clear every other by itself, which also allows for its being picked after the fact.
    close = [other for other in others if not lead(best, other, measure).low > 0]
    rival = (close or others)[0]
    runs, ahead = len(best.runs), int((best.totals(measure) > rival.totals(measure)).sum())
    detail = _detail(best, rival, measure)
    if not close:
        sureness = f"{clear}: ahead in {ahead} of {runs} runs."
        return Finding(question, (best,), f"“{best.label}” {wins}", detail, sureness)
    names = listing([f"“{one.label}”" for one in (best, *close)])
    if np.array_equal(best.totals(measure), rival.totals(measure)):
        sureness = f"Level in all {runs} runs."
    else:
        sureness = "Not sure: luck could explain the gap. More runs may tell."
    return Finding(question, (best, *close), f"Too close to tell: {names}", detail, sureness)


def _detail(best: Outcome, rival: Outcome, measure: Measure) -> str:
    if np.array_equal(best.totals(measure), rival.totals(measure)):
        return f"“{best.label}” and “{rival.label}” come out the same."
    if measure == "revenue":
        gain = lead(best, rival, measure).over(rival.mean(measure))
        low = f"{percent(-gain.low)} less" if gain.low < 0 else percent(gain.low)
        return (
            f"“{best.label}” earns {percent(gain.mean)} more than “{rival.label}”, "
            f"most likely between {low} and {percent(gain.high)} more."
        )
    shares = [best.mean(measure), rival.mean(measure)]
    alike = percent(shares[0]) == percent(shares[1])
    own, theirs = (f"{share:.1%}" if alike else percent(share) for share in shares)
    what = "of owners get a booking" if measure == "owners_booked" else "of bookings go to new homes"
    return f"{own} {what} with “{best.label}”, against {theirs} with “{rival.label}”."

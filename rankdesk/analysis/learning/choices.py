"""Which home of a list a guest chooses, as a conditional logit: a linear model that knows how sure it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from rankdesk.analysis.learning.log import Lists
from strategies.base.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Choices:
    """`gain` is the log-likelihood above that of choosing at random."""

    slopes: Floats
    covariance: Floats
    gain: float


def fit_choices(
    columns: Sequence[Floats | Mask], chosen: Floats, lists: Lists, doubts: Floats | float = 1.0
) -> Choices:
    """Fit a slope to each of `columns`, which may be blocks of several. They are never copied whole.

    `chosen` is how much each row counts as chosen. A slope's prior is normal, with precision `doubts`.
    """
    width = np.column_stack([block[:0] for block in columns]).shape[1]
    totals, prior = lists.sums(chosen), np.diag(np.broadcast_to(doubts, width)).astype(float)

    @lru_cache(maxsize=2)
    def derivatives(at: tuple[float, ...]) -> tuple[float, Floats, Floats]:
        """The log-likelihood, and the gradient and curvature of the loss."""
        slopes = np.array(at)
        likelihood, gradient, curvature = 0.0, prior @ slopes, prior.copy()
        for numbers, places, own in lists.chunks():
            table = np.column_stack([block[places] for block in columns])
            taken, own_totals = chosen[places], totals[numbers]
            logs = table @ slopes
            logs -= own.spread(own.highest(logs))
            logs -= own.spread(np.log(own.sums(np.exp(logs))))
            chances, each = np.exp(logs), own.spread(own_totals)
            likelihood += float(taken @ logs)
            gradient += (each * chances - taken) @ table
            weighed = table * chances[:, None]
            means = own.sums(weighed)
            weighed *= each[:, None]
            curvature += weighed.T @ table - (means.T * own_totals) @ means
        return likelihood, gradient, curvature

    def loss(slopes: Floats) -> tuple[float, Floats]:
        likelihood, gradient, _ = derivatives(tuple(slopes))
        return float(slopes @ prior @ slopes / 2 - likelihood), gradient

    def hessian(slopes: Floats) -> Floats:
        return derivatives(tuple(slopes))[2]

    slopes = minimize(loss, np.zeros(width), jac=True, hess=hessian, method="trust-exact", tol=0.01).x
    gain = derivatives(tuple(slopes))[0] + totals @ np.log(lists.sizes)
    return Choices(slopes, np.linalg.inv(hessian(slopes)).astype(float), float(gain))


def clear_slopes(choices: Choices, groups: list[list[int]], sureness: float) -> list[int]:
    """Which of some groups of columns hold a slope that is `sureness` standard errors from 0. At least one.

    The weakest goes first and the others are judged without it, so of two that say the same, one stays.
    """
    slopes, covariance, kept = choices.slopes, choices.covariance, list(range(len(groups)))

    def strength(group: int) -> float:
        return max(abs(slopes[column]) / np.sqrt(covariance[column, column]) for column in groups[group])

    while len(kept) > 1 and strength(weakest := min(kept, key=strength)) < sureness:
        kept.remove(weakest)
        for column in groups[weakest]:
            passed_on = covariance[column] / covariance[column, column]
            slopes = slopes - passed_on * slopes[column]
            covariance = covariance - np.outer(passed_on, covariance[column])
    return kept

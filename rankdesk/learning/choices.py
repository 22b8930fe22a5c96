"""Which home of a list a guest chooses, as a conditional logit: a linear model that knows how sure it is."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from rankdesk.learning.log import Lists
from strategies.arrays import Floats


@dataclass(frozen=True, eq=False)
class Choices:
    """`gain` is the log-likelihood above that of choosing at random."""

    slopes: Floats
    covariance: Floats
    gain: float


def fit_choices(table: Floats, chosen: Floats, lists: Lists, doubts: Floats | float = 1.0) -> Choices:
    """`chosen` is how much each row counts as chosen. A slope's prior is normal, with precision `doubts`."""
    totals, prior = lists.sums(chosen), np.diag(np.broadcast_to(doubts, table.shape[1]))
    each, seen = lists.spread(totals), chosen @ table

    @lru_cache(maxsize=1)
    def log_chances(slopes: tuple[float, ...]) -> Floats:
        appeal = table @ np.array(slopes)
        appeal -= lists.spread(lists.highest(appeal))
        return appeal - lists.spread(np.log(lists.sums(np.exp(appeal))))

    def loss(slopes: Floats) -> tuple[float, Floats]:
        logs = log_chances(tuple(slopes))
        value = slopes @ prior @ slopes / 2 - chosen @ logs
        return float(value), (each * np.exp(logs)) @ table - seen + prior @ slopes

    def curvature(slopes: Floats) -> Floats:
        weighed = table * np.exp(log_chances(tuple(slopes)))[:, None]
        means = lists.sums(weighed)
        weighed *= each[:, None]
        return weighed.T @ table - (means.T * totals) @ means + prior

    start = np.zeros(table.shape[1])
    slopes = minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=0.01).x
    gain = chosen @ log_chances(tuple(slopes)) + totals @ np.log(lists.sizes)
    return Choices(slopes, np.linalg.inv(curvature(slopes)).astype(float), float(gain))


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

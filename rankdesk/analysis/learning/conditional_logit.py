"""A conditional logit: a linear model, with standard errors, of which home in a list a guest chooses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from rankdesk.analysis.learning.log import QueryGroups
from strategies.base.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class LogitFit:
    """A fitted conditional logit. `gain` is its log-likelihood above that of choosing at random."""

    coefficients: Floats
    covariance: Floats
    gain: float


def fit_conditional_logit(
    columns: Sequence[Floats | Mask], chosen: Floats, lists: QueryGroups, precisions: Floats | float = 1.0
) -> LogitFit:
    """Fit a coefficient to each of `columns`, which may be blocks of several and are never copied whole.

    `chosen` is how much each row counts as chosen. Each coefficient has a normal prior around 0, with the
    precision given in `precisions`.
    """
    width = np.column_stack([block[:0] for block in columns]).shape[1]
    totals, prior = lists.sums(chosen), np.diag(np.broadcast_to(precisions, width)).astype(float)

    @lru_cache(maxsize=2)
    def derivatives(at: tuple[float, ...]) -> tuple[float, Floats, Floats]:
        """Return the log-likelihood, and the gradient and Hessian of the loss, at these coefficients."""
        coefficients = np.array(at)
        likelihood, gradient, curvature = 0.0, prior @ coefficients, prior.copy()
        for numbers, impressions, chunk in lists.chunks():
            table = np.column_stack([block[impressions] for block in columns])
            chunk_chosen, chunk_totals = chosen[impressions], totals[numbers]
            log_chances = table @ coefficients
            log_chances -= chunk.broadcast(chunk.maxima(log_chances))
            log_chances -= chunk.broadcast(np.log(chunk.sums(np.exp(log_chances))))
            chances, row_totals = np.exp(log_chances), chunk.broadcast(chunk_totals)
            likelihood += float(chunk_chosen @ log_chances)
            gradient += (row_totals * chances - chunk_chosen) @ table
            weighted = table * chances[:, None]
            means = chunk.sums(weighted)
            weighted *= row_totals[:, None]
            curvature += weighted.T @ table - (means.T * chunk_totals) @ means
        return likelihood, gradient, curvature

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        likelihood, gradient, _ = derivatives(tuple(coefficients))
        return float(coefficients @ prior @ coefficients / 2 - likelihood), gradient

    def hessian(coefficients: Floats) -> Floats:
        return derivatives(tuple(coefficients))[2]

    coefficients = minimize(loss, np.zeros(width), jac=True, hess=hessian, method="trust-exact", tol=0.01).x
    gain = derivatives(tuple(coefficients))[0] + totals @ np.log(lists.sizes)
    return LogitFit(coefficients, np.linalg.inv(hessian(coefficients)).astype(float), float(gain))


def significant_groups(fit: LogitFit, groups: list[list[int]], min_z: float) -> list[int]:
    """Return the indexes of the column groups with a coefficient at least `min_z` standard errors from 0.

    This is backward elimination: the weakest group goes first and the others are judged without it, so one of
    two collinear groups stays. At least one group is always returned.
    """
    coefficients, covariance, remaining = fit.coefficients, fit.covariance, list(range(len(groups)))

    def strength(group: int) -> float:
        return max(
            abs(coefficients[column]) / np.sqrt(covariance[column, column]) for column in groups[group]
        )

    while len(remaining) > 1 and strength(weakest := min(remaining, key=strength)) < min_z:
        remaining.remove(weakest)
        for column in groups[weakest]:
            loadings = covariance[column] / covariance[column, column]
            coefficients = coefficients - loadings * coefficients[column]
            covariance = covariance - np.outer(loadings, covariance[column])
    return remaining

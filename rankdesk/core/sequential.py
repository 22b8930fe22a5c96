"""The always-valid method: Robbins' normal mixture, which is also the mixture sequential ratio test.

All of it is in terms of `information`: the squared ratio of the change worth detecting to the standard error
of the difference between two arms. It grows in step with the number of visitors.
"""

from collections.abc import Callable
from functools import cache
from math import exp, log, log1p, sqrt
from statistics import NormalDist

from scipy.optimize import brentq

ALPHA, POWER = 0.05, 0.8


def boundary(information: float, alpha: float) -> float:
    """The standard errors that luck alone ever exceeds, however often one looks, with chance `alpha`."""
    return sqrt((1 + 1 / information) * (log1p(information) - 2 * log(alpha)))


def p_value(z: float, information: float) -> float:
    """The smallest `alpha` at whose boundary a difference of `z` standard errors stands."""
    return min(1.0, sqrt(1 + information) * exp(-z * z * information / (1 + information) / 2))


@cache
def information_to_detect(alpha: float) -> float:
    """That at which a true change of the size worth detecting is beyond the boundary with chance `POWER`."""
    margin = NormalDist().inv_cdf(POWER)
    return _solved(lambda information: sqrt(information) - boundary(information, alpha) - margin)


@cache
def information_to_settle(alpha: float) -> float:
    """That at which an interval is too narrow to hold both no change and the change worth detecting."""
    return _solved(lambda information: sqrt(information) - 2 * boundary(information, alpha))


def _solved(gap: Callable[[float], float]) -> float:
    return float(brentq(gap, 1, 1000))

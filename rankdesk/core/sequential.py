"""Always-valid inference for experiments: the mixture sequential probability ratio test (mSPRT).

It uses Robbins' normal mixture. Everything is in terms of `information`: the squared ratio of the minimum
detectable effect to the standard error of the difference between two arms. It grows in step with the number
of visitors.
"""

from collections.abc import Callable
from functools import cache
from math import exp, log, log1p, sqrt
from statistics import NormalDist

from scipy.optimize import brentq

ALPHA, POWER = 0.05, 0.8


def critical_z(information: float, alpha: float) -> float:
    """Return the critical z-score, which chance alone exceeds with probability at most `alpha`.

    That holds however often the results are looked at.
    """
    return sqrt((1 + 1 / information) * (log1p(information) - 2 * log(alpha)))


def p_value(z: float, information: float) -> float:
    """Return the always-valid p-value: the smallest `alpha` whose critical z-score `z` reaches."""
    return min(1.0, sqrt(1 + information) * exp(-z * z * information / (1 + information) / 2))


@cache
def information_to_detect(alpha: float) -> float:
    """Return the information at which the minimum detectable effect is significant with chance `POWER`."""
    margin = NormalDist().inv_cdf(POWER)
    return _find_root(lambda information: sqrt(information) - critical_z(information, alpha) - margin)


@cache
def information_to_settle(alpha: float) -> float:
    """Return the information at which an interval cannot hold both 0 and the minimum detectable effect."""
    return _find_root(lambda information: sqrt(information) - 2 * critical_z(information, alpha))


def _find_root(function: Callable[[float], float]) -> float:
    return float(brentq(function, 1, 1000))

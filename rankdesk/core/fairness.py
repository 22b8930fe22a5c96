"""Position bias, and measures of how evenly exposure or revenue is shared among homes or owners."""

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.index.homes import Homes

DEFAULT_BIAS_EXPONENT = 0.8
TOP_FRACTION = 0.1


def position_bias(position_count: int, exponent: float = DEFAULT_BIAS_EXPONENT) -> Floats:
    """Return the chance that a guest examines each of the first positions: 1 / position ** exponent."""
    return np.arange(1.0, position_count + 1) ** -exponent


def lorenz_curve(amounts: Floats) -> tuple[Floats, Floats]:
    """Return the Lorenz curve of `amounts`, from (0, 0) to (1, 1).

    The first array holds shares of the holders, poorest first, and the second the share of the total that
    they hold together. The second is all NaN if the total is zero.
    """
    cumulative = np.concatenate([[0.0], np.sort(amounts).cumsum()])
    return np.linspace(0, 1, len(cumulative)), cumulative / cumulative[-1] if cumulative[-1] > 0 else np.full(
        len(cumulative), np.nan
    )


def gini(amounts: Floats, sizes: Ints | None = None) -> float:
    """Return the Gini coefficient: 0 when all hold the same, 1 - 1 / n when one of n holds everything.

    It is NaN if the total is zero. With `sizes`, each amount is shared out equally among that many holders.
    """
    sizes = np.ones(len(amounts), np.int64) if sizes is None else sizes
    nonzero = amounts.nonzero()[0]  # the others add no area under the Lorenz curve
    if not len(nonzero):
        return np.nan
    nonzero = nonzero[np.argsort(amounts[nonzero] / sizes[nonzero])]
    cumulative = amounts[nonzero].cumsum()
    return float(
        1 - (sizes[nonzero] * (2 * cumulative - amounts[nonzero])).sum() / (sizes.sum() * cumulative[-1])
    )


def top_share(amounts: Floats, top: float = TOP_FRACTION) -> float:
    """Return the share of the total held by the `top` fraction of holders, interpolating within a holder."""
    return float(1 - np.interp(1 - top, *lorenz_curve(amounts)))


def owner_numbers(homes: Homes, rows: Ints) -> Ints:
    """Return a number from 0 up for the owner of each of `rows`. A home with no owner gets its own."""
    numbers: dict[str | int, int] = {}
    owners = zip(homes["owner_id"][rows].tolist(), rows.tolist(), strict=True)
    return np.array([numbers.setdefault(owner or row, len(numbers)) for owner, row in owners], np.int64)

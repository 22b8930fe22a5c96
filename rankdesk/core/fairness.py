"""How guests' attention falls down a list, and how evenly anything is shared among homes or owners."""

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.index.homes import Homes

USUAL_FADE = 0.8
TOP = 0.1


def attention(places: int, fade: float = USUAL_FADE) -> Floats:
    """The chance that a guest looks at each of the first places: 1 / rank ** fade."""
    return np.arange(1.0, places + 1) ** -fade


def lorenz(amounts: Floats) -> tuple[Floats, Floats]:
    """Shares of the holders, least first, and the share that they hold together: from (0, 0) to (1, 1).

    Where there is nothing to share, the held shares are NaN.
    """
    held = np.concatenate([[0.0], np.sort(amounts).cumsum()])
    return np.linspace(0, 1, len(held)), held / held[-1] if held[-1] > 0 else np.full(len(held), np.nan)


def gini(amounts: Floats, sizes: Ints | None = None) -> float:
    """0 when all hold the same, and 1 - 1 / n when one of n holds everything; NaN if there is nothing.

    With `sizes`, each amount is shared out equally among that many holders.
    """
    sizes = np.ones(len(amounts), np.int64) if sizes is None else sizes
    having = amounts.nonzero()[0]  # the others add no area under the Lorenz curve
    if not len(having):
        return np.nan
    having = having[np.argsort(amounts[having] / sizes[having])]
    held = amounts[having].cumsum()
    return float(1 - (sizes[having] * (2 * held - amounts[having])).sum() / (sizes.sum() * held[-1]))


def top_share(amounts: Floats, top: float = TOP) -> float:
    """The share held by the top tenth of holders, counting a part of one where the tenth ends inside it."""
    return float(1 - np.interp(1 - top, *lorenz(amounts)))


def owner_numbers(homes: Homes, rows: Ints) -> Ints:
    """A number from 0 up for the owner of each of `rows`. A home with no owner counts as its own."""
    numbers: dict[str | int, int] = {}
    owners = zip(homes["owner_id"][rows].tolist(), rows.tolist(), strict=True)
    return np.array([numbers.setdefault(owner or row, len(numbers)) for owner, row in owners], np.int64)

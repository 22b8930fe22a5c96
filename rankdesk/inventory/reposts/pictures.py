"""Telling which photos show the same picture, by their perceptual hashes."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Ints

Hashes = NDArray[np.uint64]
MOST_BITS_APART = 6  # of 64, which leaves at least two of the eight bytes equal


def pictures_of(streets: Ints, hashes: Hashes) -> Ints:
    """A number for each photo, which it shares with those like it at the same street, and with no other."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    order = np.lexsort([hashes, streets])
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(streets[order]) != 0) | (np.diff(hashes[order]) != 0)
    distinct = order[is_new]
    pairs = np.hstack([np.zeros((2, 0), np.int64), *_near_pairs(streets[distinct], hashes[distinct])])
    graph = coo_array((np.ones(pairs.shape[1], bool), (pairs[0], pairs[1])), (len(distinct), len(distinct)))
    pictures = np.empty(len(order), np.int64)
    pictures[order] = connected_components(graph, directed=False)[1][is_new.cumsum() - 1]
    return pictures


def _near_pairs(streets: Ints, hashes: Hashes) -> Iterator[Ints]:
    """Only photos that agree in two bytes are compared, which sorting brings together."""
    octets = hashes.view(np.uint8).reshape(-1, 8).T.astype(np.int64, order="C")
    for high, low in combinations(octets, 2):
        keys = streets << 16 | high << 8 | low
        order = keys.argsort()
        keys, own = np.append(keys[order], -1), hashes[order]
        places, gap = np.flatnonzero(keys[:-1] == keys[1:]), 1
        while len(places):
            near = places[np.bitwise_count(own[places] ^ own[places + gap]) <= MOST_BITS_APART]
            yield order[np.stack([near, near + gap])]
            gap += 1
            places = places[keys[places] == keys[places + gap]]

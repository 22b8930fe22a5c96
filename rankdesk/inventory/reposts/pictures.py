"""Group the photos that show the same picture, by the Hamming distance of their perceptual hashes."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Ints

Hashes = NDArray[np.uint64]
MAX_HAMMING_DISTANCE = 6  # out of 64 bits, which leaves at least two of the eight bytes equal


def cluster_photos(streets: Ints, hashes: Hashes) -> Ints:
    """Return a picture number for each photo, shared only with similar photos at the same street.

    The pictures are the connected components of the graph of near pairs.
    """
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
    """Yield the pairs of photos whose hashes are near, as arrays of two rows of indexes.

    This is multi-index hashing: only photos that agree in some two bytes are compared, and sorting by each
    pair of bytes brings them together.
    """
    octets = hashes.view(np.uint8).reshape(-1, 8).T.astype(np.int64, order="C")
    for high, low in combinations(octets, 2):
        keys = streets << 16 | high << 8 | low
        order = keys.argsort()
        keys, sorted_hashes = np.append(keys[order], -1), hashes[order]
        indexes, gap = np.flatnonzero(keys[:-1] == keys[1:]), 1
        while len(indexes):
            near = indexes[
                np.bitwise_count(sorted_hashes[indexes] ^ sorted_hashes[indexes + gap])
                <= MAX_HAMMING_DISTANCE
            ]
            yield order[np.stack([near, near + gap])]
            gap += 1
            indexes = indexes[keys[indexes] == keys[indexes + gap]]

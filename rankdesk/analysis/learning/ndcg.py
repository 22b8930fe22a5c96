"""Normalised discounted cumulative gain: how near the top an order puts what guests wanted."""

import numpy as np

from rankdesk.analysis.learning.log import Lists
from strategies.base.arrays import Floats, Ints

DEPTH = 10


def dcg(gains: Floats, ranks: Ints, lists: Lists) -> Floats:
    """Of each list. Ranks count from 1, and 0 is for a home that the order leaves out."""
    counts = (ranks > 0) & (ranks <= DEPTH)
    return lists.sums(gains * counts / np.log2(ranks.clip(1) + 1))


def ranks_by(keys: Floats | Ints, lists: Lists) -> Ints:
    """Each place's rank in its list, the lowest key first."""
    numbers, ranks = np.arange(len(lists)).repeat(lists.sizes), np.empty(len(keys), np.int64)
    ranks[np.lexsort([keys, numbers])] = np.arange(len(keys)) - lists.starts[numbers] + 1
    return ranks


def ndcg(gains: Floats, ranks: Ints, lists: Lists) -> Floats:
    """Of each list, from 0 to 1. Each needs some gain."""
    return dcg(gains, ranks, lists) / dcg(gains, ranks_by(-gains, lists), lists)

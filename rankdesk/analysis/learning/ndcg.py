"""Normalised discounted cumulative gain: how near the top an order puts what guests wanted."""

import numpy as np

from rankdesk.analysis.learning.log import QueryGroups
from strategies.base.arrays import Floats, Ints

CUTOFF = 10


def dcg(gains: Floats, ranks: Ints, lists: QueryGroups) -> Floats:
    """Return each list's DCG@10. Ranks count from 1, and 0 is for a home that the order leaves out."""
    in_top = (ranks > 0) & (ranks <= CUTOFF)
    return lists.sums(gains * in_top / np.log2(ranks.clip(1) + 1))


def ranks_by(keys: Floats | Ints, lists: QueryGroups) -> Ints:
    """Return each impression's rank from 1 in its list, the lowest key first."""
    numbers, ranks = np.arange(len(lists)).repeat(lists.sizes), np.empty(len(keys), np.int64)
    ranks[np.lexsort([keys, numbers])] = np.arange(len(keys)) - lists.starts[numbers] + 1
    return ranks


def ndcg(gains: Floats, ranks: Ints, lists: QueryGroups) -> Floats:
    """Return each list's NDCG@10, from 0 to 1. Every list must have some gain."""
    return dcg(gains, ranks, lists) / dcg(gains, ranks_by(-gains, lists), lists)

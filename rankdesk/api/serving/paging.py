"""Stable pagination: homes keep the ranks that earlier pages gave them, and the others follow.

A cursor holds a fingerprint of the home at each rank so far. However the order has changed since, the next
page is then the best results that have no rank yet.
"""

from functools import cache
from hashlib import shake_128
from zlib import crc32

import numpy as np

from strategies.base.arrays import Column, Ints, find_sorted
from strategies.engine import Ranking

# Among 1,000 homes, one matches another's fingerprint in under one search in a million.
FINGERPRINT_BYTES = 5
FINGERPRINT_DTYPE = np.dtype(f"S{FINGERPRINT_BYTES}")
MAX_PINNED = 600  # 4,000 characters of a cursor; proxies often allow a request line 8,000


def fingerprints(ranking: Ranking, rows: Ints) -> Column:
    """Hash each of a ranking's `rows` to `FINGERPRINT_BYTES`, from its id and the search's seed.

    The hash is the top of a weighted sum of the id's bytes. The zeros that pad an id add nothing to that, so
    it is the same in every catalog and process. The seed keeps two homes from colliding in more than one
    search.
    """
    ids = ranking.catalog.homes.encoded_ids(rows)
    sums = ids.view(np.uint8).reshape(-1, ids.itemsize).dot(_weights(ids.itemsize))
    salt = crc32(str(ranking.search.seed).encode())
    sums *= (salt << 32) | salt | 1
    sums >>= 64 - 8 * FINGERPRINT_BYTES
    return sums


@cache
def _weights(count: int) -> Column:
    """Return fixed random numbers of 64 bits. A longer list starts with the shorter ones."""
    return np.frombuffer(shake_128(b"rankdesk fingerprints").digest(8 * count), "<u8")


def pack_fingerprints(numbers: Column) -> bytes:
    """Pack fingerprints into the bytes that a cursor holds."""
    return numbers.astype("<u8", copy=False).view("S8").astype(FINGERPRINT_DTYPE).tobytes()


def pinned_count(pinned: bytes) -> int:
    """Count packed fingerprints, each of which stands for one rank."""
    return len(pinned) // FINGERPRINT_BYTES


def with_pinned(ranking: Ranking, pinned: bytes) -> tuple[Ranking, Ints]:
    """Reorder a ranking to put the `pinned` homes first. Also returns each home's rank.

    A pinned home that the ranking lacks leaves a gap in the ranks.
    """
    known = np.frombuffer(pinned, FINGERPRINT_DTYPE).astype("S8").view("<u8")
    by_value = known.argsort()
    indexes, is_pinned = find_sorted(known.take(by_value), fingerprints(ranking, ranking.rows))
    ranks = len(known) + (~is_pinned).cumsum()
    ranks[is_pinned] = by_value.take(indexes[is_pinned]) + 1
    order = ranks.argsort(kind="stable")
    return ranking.take(order), ranks.take(order)

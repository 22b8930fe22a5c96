"""A market's search log as columns: what each search showed, and what came of each home."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
from sqlalchemy import text
from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import batches
from rankdesk.tracking.attribution import (
    is_interaction,
    is_search,
    join_cancellation,
    known_at,
    last_touch_credits,
)
from rankdesk.tracking.impressions import pages_json, positions_by_home
from strategies.base.arrays import Column, Floats, Ints, Mask, spans
from strategies.base.markets import Market
from strategies.index.catalog import Catalog

# How far a guest went with a home. A booking that was cancelled counts as a visit request.
GRADES = {"long_view": 1, "owner_contact": 2, "visit_request": 3, "booking": 4}
BOOKED = GRADES["booking"]
PERIOD = timedelta(365)  # back from the latest search
MOST_TELLING = 100_000  # searches with a graded event or a shuffle; a log with more is read from later on
MOST_OTHERS = 100_000  # beyond this, a sample stands for the other searches
CHUNK_PLACES = 50_000
# Of a log's rows, positions, grades, click times and booking times, of which it has millions.
PLACE_TYPES = (np.int32, np.int32, np.int8, np.float64, np.float64)

LOG = f"""
    WITH logged AS (
        SELECT id, searched_at, randomized, version_id FROM searches
        WHERE market_id = :market AND {is_search()} AND searched_at >
            (SELECT max(searched_at) FROM searches WHERE market_id = :market) - :period
    ), deeds AS (
        SELECT credited.search_id, bool_or(event.type = ANY(:graded)) AS is_graded,
            json_agg(json_build_array(
                event.home_id, event.type, cancellation.id IS NOT NULL,
                date_part('epoch', {known_at("event")})
            )) AS done
        FROM {last_touch_credits(":market", "SELECT id FROM logged")} AS credited
        JOIN events AS event ON event.id = credited.event_id {join_cancellation("event")}
        WHERE {is_interaction("event")} GROUP BY 1
    ), marked AS (
        SELECT logged.*, done, randomized OR coalesce(is_graded, false) AS is_telling
        FROM logged LEFT JOIN deeds ON search_id = id
    ), recent AS (
        SELECT *, CASE WHEN is_telling THEN 1
            ELSE greatest(count(*) OVER (PARTITION BY is_telling) / {MOST_OTHERS}::float8, 1) END AS weight
        FROM marked WHERE searched_at >= coalesce((
            SELECT searched_at FROM marked WHERE is_telling
            ORDER BY searched_at DESC OFFSET {MOST_TELLING} LIMIT 1
        ), '-infinity')
    )
    SELECT id, date_part('epoch', searched_at), weight, randomized, coalesce(version_id, 0), done,
        {pages_json("recent.id")}
    FROM recent WHERE (hashtextextended(id, 0) & 1048575) * weight < 1048576
    ORDER BY searched_at, id
"""


@dataclass(frozen=True, eq=False)
class Lists:
    """Lists laid end to end in columns. List n has the places from `starts[n]` up to `starts[n + 1]`."""

    starts: Ints

    @classmethod
    def of(cls, sizes: Ints) -> "Lists":
        return cls(np.append(0, sizes.cumsum()))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def places(self, chosen: Ints) -> Ints:
        return spans(self.starts[chosen], self.sizes[chosen])

    def chunks(self) -> Iterator[tuple[slice, slice, "Lists"]]:
        """Runs of whole lists, small enough to work on at once, each after its numbers and its places."""
        firsts = self.starts.searchsorted(np.arange(self.starts[0], self.starts[-1], CHUNK_PLACES))
        for first, stop in pairwise(np.unique([*firsts, len(self)]).tolist()):
            starts = self.starts[first : stop + 1]
            yield slice(first, stop), slice(starts[0], starts[-1]), Lists(starts - starts[0])

    def sums(self, values: Floats | Mask) -> Floats:
        """No list may be empty."""
        return np.add.reduceat(values, self.starts[:-1], dtype=float)

    def highest(self, values: Floats | Ints) -> Floats:
        return np.maximum.reduceat(values, self.starts[:-1]).astype(float)

    def spread(self, each: Floats) -> Floats:
        """One value a list, as one a place."""
        return each.repeat(self.sizes, axis=0)

    def centred(self, table: Floats) -> Floats:
        """Each row less the mean of its list."""
        return table - self.spread(self.sums(table) / self.sizes[:, None])


@dataclass(frozen=True, eq=False)
class Log:
    """Searches in order of time, each standing for `weights` searches, and the stored homes that they showed.

    `rows` and the columns after it have a place for each home shown, in ascending rows within a search.
    Times are in Unix seconds. Those of deeds say when they became known, and are infinite for none.
    """

    market: Market
    ids: list[str]
    seconds: Floats
    weights: Floats
    is_shuffled: Mask
    version_ids: Ints  # 0 where unknown
    lists: Lists
    rows: Ints
    positions: Ints
    grades: Ints
    clicked_at: Floats
    booked_at: Floats


def read_log(session: Session, catalog: Catalog, market: Market, pulse: Callable[[], object]) -> Log:
    """Searches that showed no stored home are left out. `pulse` is called now and then."""
    query = text(LOG).bindparams(market=market.id, period=PERIOD, graded=[*GRADES])
    ids: list[str] = []
    searches, sizes = [np.zeros((0, 4))], [np.zeros(0, np.int64)]
    pieces: list[list[Column]] = [[np.zeros(0, kind)] for kind in PLACE_TYPES]
    for batch in batches(session, query):
        pulse()
        numbers, *columns = _shown(catalog, batch).T
        kept, own_sizes = np.unique(numbers.astype(np.int64), return_counts=True)
        ids += [batch[number][0] for number in kept.tolist()]
        searches.append(np.array([search[1:5] for search in batch], float)[kept])
        sizes.append(own_sizes)
        for piece, column, kind in zip(pieces, columns, PLACE_TYPES, strict=True):
            piece.append(column.astype(kind))
        batch.clear()  # before the next is fetched
    rows, positions, grades, clicked_at, booked_at = (np.concatenate(pieces.pop(0)) for _ in PLACE_TYPES)
    seconds, weights, shuffled, version_ids = np.concatenate(searches).T
    return Log(
        market=market,
        ids=ids,
        seconds=seconds.copy(),
        weights=weights,
        is_shuffled=shuffled > 0,
        version_ids=version_ids.astype(np.int64),
        lists=Lists.of(np.concatenate(sizes)),
        rows=rows,
        positions=positions,
        grades=grades,
        clicked_at=clicked_at,
        booked_at=booked_at,
    )


def _shown(catalog: Catalog, searches: list[tuple[Any, ...]]) -> Floats:
    """For each stored home that was shown: its search's number, its row and position, and `_outcomes`."""
    home_ids: list[str] = []
    positions: list[int] = []
    deeds: list[Any] = []
    sizes = []
    for *_, done, pages in searches:
        own = positions_by_home(pages)
        if done:
            places = dict(zip(own, count(len(home_ids))))
            deeds += [(places[home_id], *rest) for home_id, *rest in done if home_id in places]
        home_ids += own
        positions += own.values()
        sizes.append(len(own))
    numbers, rows = np.arange(len(searches)).repeat(sizes), catalog.homes.rows_of(home_ids)
    order = np.lexsort([rows, numbers])
    table: Floats = np.column_stack([numbers, rows, np.array(positions, float), _outcomes(len(rows), deeds)])
    return table[order[rows[order] >= 0]]


def _outcomes(size: int, deeds: list[tuple[int, str, bool, float]]) -> Floats:
    """For each place its grade, and the times of its first click and its first booking."""
    table = np.tile([0, np.inf, np.inf], (size, 1))
    for place, kind, is_cancelled, seconds in deeds:
        table[place, 0] = max(table[place, 0], GRADES.get(kind, 0) - is_cancelled)
        if column := {"click": 1, "booking": 2}.get(kind):
            table[place, column] = min(table[place, column], seconds)
    return table

"""A market's search log as columns: the impressions of each search, and their relevance grades."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
from sqlalchemy import text
from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import fetch_in_batches
from rankdesk.tracking.attribution import (
    is_interaction,
    is_search,
    join_cancellation,
    known_at,
    last_touch_credits,
)
from rankdesk.tracking.impressions import pages_json, positions_by_home
from strategies.base.arrays import Column, Floats, Ints, Mask, concat_ranges
from strategies.base.markets import Market
from strategies.index.catalog import Catalog

# Relevance grades, by how far a guest went with a home. A cancelled booking counts as a visit request.
GRADES = {"long_view": 1, "owner_contact": 2, "visit_request": 3, "booking": 4}
BOOKED = GRADES["booking"]
PERIOD = timedelta(365)  # back from the latest search
MAX_LABELLED = 100_000  # searches with a graded event or a shuffle; older ones are not read
MAX_UNLABELLED = 100_000  # beyond this, the other searches are sampled and weighted
CHUNK_IMPRESSIONS = 50_000
# For rows, positions, grades, click times and booking times. They are narrow, as a log has millions.
IMPRESSION_DTYPES = (np.int32, np.int32, np.int8, np.float64, np.float64)

LOG_SQL = f"""
    WITH logged AS (
        SELECT id, searched_at, randomized, version_id FROM searches
        WHERE market_id = :market AND {is_search()} AND searched_at >
            (SELECT max(searched_at) FROM searches WHERE market_id = :market) - :period
    ), interactions AS (
        SELECT credited.search_id, bool_or(event.type = ANY(:graded)) AS is_graded,
            json_agg(json_build_array(
                event.home_id, event.type, cancellation.id IS NOT NULL,
                date_part('epoch', {known_at("event")})
            )) AS event_list
        FROM {last_touch_credits(":market", "SELECT id FROM logged")} AS credited
        JOIN events AS event ON event.id = credited.event_id {join_cancellation("event")}
        WHERE {is_interaction("event")} GROUP BY 1
    ), marked AS (
        SELECT logged.*, event_list, randomized OR coalesce(is_graded, false) AS has_label
        FROM logged LEFT JOIN interactions ON search_id = id
    ), recent AS (
        SELECT *, CASE WHEN has_label THEN 1
            ELSE greatest(count(*) OVER (PARTITION BY has_label) / {MAX_UNLABELLED}::float8, 1) END AS weight
        FROM marked WHERE searched_at >= coalesce((
            SELECT searched_at FROM marked WHERE has_label
            ORDER BY searched_at DESC OFFSET {MAX_LABELLED} LIMIT 1
        ), '-infinity')
    )
    SELECT id, date_part('epoch', searched_at), weight, randomized, coalesce(version_id, 0), event_list,
        {pages_json("recent.id")}
    FROM recent WHERE (hashtextextended(id, 0) & 1048575) * weight < 1048576
    ORDER BY searched_at, id
"""


@dataclass(frozen=True, eq=False)
class QueryGroups:
    """The boundaries of result lists laid end to end in flat columns, one list for each search.

    List n has the impressions from `starts[n]` up to `starts[n + 1]`.
    """

    starts: Ints

    @classmethod
    def from_sizes(cls, sizes: Ints) -> "QueryGroups":
        return cls(np.append(0, sizes.cumsum()))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def impressions_of(self, chosen: Ints) -> Ints:
        """Return the column indexes of the impressions of the `chosen` lists."""
        return concat_ranges(self.starts[chosen], self.sizes[chosen])

    def chunks(self) -> Iterator[tuple[slice, slice, "QueryGroups"]]:
        """Split into chunks of whole lists, small enough to work on at once.

        Yield each chunk's slice of the lists, its slice of the impressions, and its own boundaries from 0.
        """
        firsts = self.starts.searchsorted(np.arange(self.starts[0], self.starts[-1], CHUNK_IMPRESSIONS))
        for first, stop in pairwise(np.unique([*firsts, len(self)]).tolist()):
            starts = self.starts[first : stop + 1]
            yield slice(first, stop), slice(starts[0], starts[-1]), QueryGroups(starts - starts[0])

    def sums(self, values: Floats | Mask) -> Floats:
        """Return the sum of `values` in each list. No list may be empty."""
        return np.add.reduceat(values, self.starts[:-1], dtype=float)

    def maxima(self, values: Floats | Ints) -> Floats:
        """Return the maximum of `values` in each list."""
        return np.maximum.reduceat(values, self.starts[:-1]).astype(float)

    def broadcast(self, values: Floats) -> Floats:
        """Repeat each list's value for every one of its impressions."""
        return values.repeat(self.sizes, axis=0)

    def centred(self, table: Floats) -> Floats:
        """Subtract from each row the mean of its list."""
        return table - self.broadcast(self.sums(table) / self.sizes[:, None])


@dataclass(frozen=True, eq=False)
class SearchLog:
    """Searches in order of time, with the stored homes that they showed.

    `weights` are sampling weights: how many searches each represents. `rows` and the columns after it have an
    entry for each impression, in ascending rows within a search. Times are in Unix seconds. Those of events
    say when they became known, and are infinite for none.
    """

    market: Market
    ids: list[str]
    seconds: Floats
    weights: Floats
    is_shuffled: Mask
    version_ids: Ints  # 0 where unknown
    lists: QueryGroups
    rows: Ints
    positions: Ints
    grades: Ints
    clicked_at: Floats
    booked_at: Floats


def read_log(
    session: Session, catalog: Catalog, market: Market, heartbeat: Callable[[], object]
) -> SearchLog:
    """Read the last year of a market's log, leaving out searches that showed no stored home.

    `heartbeat` is called for each batch.
    """
    query = text(LOG_SQL).bindparams(market=market.id, period=PERIOD, graded=[*GRADES])
    ids: list[str] = []
    searches, sizes = [np.zeros((0, 4))], [np.zeros(0, np.int64)]
    pieces: list[list[Column]] = [[np.zeros(0, dtype)] for dtype in IMPRESSION_DTYPES]
    for batch in fetch_in_batches(session, query):
        heartbeat()
        numbers, *columns = _impressions(catalog, batch).T
        nonempty, batch_sizes = np.unique(numbers.astype(np.int64), return_counts=True)
        ids += [batch[number][0] for number in nonempty.tolist()]
        searches.append(np.array([search[1:5] for search in batch], float)[nonempty])
        sizes.append(batch_sizes)
        for piece, column, dtype in zip(pieces, columns, IMPRESSION_DTYPES, strict=True):
            piece.append(column.astype(dtype))
        batch.clear()  # free it before the next is fetched
    rows, positions, grades, clicked_at, booked_at = (
        np.concatenate(pieces.pop(0)) for _ in IMPRESSION_DTYPES
    )
    seconds, weights, shuffled, version_ids = np.concatenate(searches).T
    return SearchLog(
        market=market,
        ids=ids,
        seconds=seconds.copy(),
        weights=weights,
        is_shuffled=shuffled > 0,
        version_ids=version_ids.astype(np.int64),
        lists=QueryGroups.from_sizes(np.concatenate(sizes)),
        rows=rows,
        positions=positions,
        grades=grades,
        clicked_at=clicked_at,
        booked_at=booked_at,
    )


def _impressions(catalog: Catalog, searches: list[tuple[Any, ...]]) -> Floats:
    """Return a row for each impression of a stored home: search index, row, position and `_outcomes`."""
    home_ids: list[str] = []
    positions: list[int] = []
    events: list[Any] = []
    sizes = []
    for *_, search_events, pages in searches:
        position_of = positions_by_home(pages)
        if search_events:
            index_of = dict(zip(position_of, count(len(home_ids))))
            events += [(index_of[home_id], *rest) for home_id, *rest in search_events if home_id in index_of]
        home_ids += position_of
        positions += position_of.values()
        sizes.append(len(position_of))
    numbers, rows = np.arange(len(searches)).repeat(sizes), catalog.homes.rows_of(home_ids)
    order = np.lexsort([rows, numbers])
    table: Floats = np.column_stack([numbers, rows, np.array(positions, float), _outcomes(len(rows), events)])
    return table[order[rows[order] >= 0]]


def _outcomes(size: int, events: list[tuple[int, str, bool, float]]) -> Floats:
    """Return each impression's grade, and the times of its first click and its first booking."""
    table = np.tile([0, np.inf, np.inf], (size, 1))
    for index, kind, is_cancelled, seconds in events:
        table[index, 0] = max(table[index, 0], GRADES.get(kind, 0) - is_cancelled)
        if column := {"click": 1, "booking": 2}.get(kind):
            table[index, column] = min(table[index, column], seconds)
    return table

"""A market's search log as columns: what each search showed, and what came of each home."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from sqlalchemy import text
from sqlalchemy.orm import Session

from rankdesk.database.bulk import batches
from strategies.arrays import Floats, Ints, Mask, spans
from strategies.catalog import Catalog
from strategies.markets import Market

# How far a guest went with a home. A booking that was cancelled counts as a visit request.
GRADES = {"long_view": 1, "owner_contact": 2, "visit_request": 3, "booking": 4}
BOOKED = GRADES["booking"]
PERIOD = timedelta(365)  # back from the latest search
CREDITED_FOR = timedelta(7)  # to the visitor's last search that showed the home, if an event names none
MOST_TELLING = 100_000  # searches with a graded event or a shuffle; a log with more is read from later on
MOST_OTHERS = 100_000  # beyond this, a sample stands for the other searches

LOG = f"""
    WITH logged AS (
        SELECT id, searched_at, randomized, version_id FROM searches
        WHERE market_id = :market AND source <> 'recommendation' AND searched_at >
            (SELECT max(searched_at) FROM searches WHERE market_id = :market) - :period
    ), credited AS (
        SELECT search_id, id FROM events WHERE search_id IN (SELECT id FROM logged)
        UNION ALL
        SELECT latest.id, event.id FROM events AS event, LATERAL (
            SELECT searches.id FROM searches JOIN search_pages ON search_pages.search_id = searches.id
            WHERE visitor_id = event.visitor_id AND event.home_id = ANY(home_ids)
                AND source <> 'recommendation'
                AND searched_at BETWEEN event.occurred_at - :credited_for AND event.occurred_at
            ORDER BY searched_at DESC LIMIT 1
        ) AS latest
        WHERE event.search_id IS NULL AND event.market_id = :market
    ), deeds AS (
        SELECT credited.search_id, bool_or(event.type = ANY(:graded)) AS is_graded,
            json_agg(json_build_array(
                event.home_id, event.type, undoing.id IS NOT NULL, date_part('epoch',
                CASE event.source WHEN 'sent' THEN event.received_at ELSE event.occurred_at END)
            )) AS done
        FROM credited JOIN events AS event USING (id)
        LEFT JOIN events AS undoing ON undoing.booking_id = event.booking_id AND undoing.type = 'cancellation'
        WHERE event.type <> 'cancellation' GROUP BY 1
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
    SELECT id, date_part('epoch', searched_at), weight, randomized, coalesce(version_id, 0), done, (
        SELECT json_agg(json_build_array(first_position, home_ids) ORDER BY shown_at DESC)
        FROM search_pages WHERE search_id = recent.id
    ) FROM recent WHERE (hashtextextended(id, 0) & 1048575) * weight < 1048576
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
    query = text(LOG).bindparams(market=market.id, period=PERIOD, credited_for=CREDITED_FOR, graded=[*GRADES])
    searches: list[tuple[Any, ...]] = []
    tables: list[Floats] = [np.zeros((0, 6))]
    for batch in batches(session, query):
        pulse()
        tables.append(_shown(catalog, batch, len(searches)))
        searches += [search[:5] for search in batch]
    table = np.concatenate(tables)
    numbers, rows, positions, grades = (column.astype(np.int64) for column in table.T[:4])
    kept, sizes = np.unique(numbers, return_counts=True)
    seconds, weights, shuffled, version_ids = (
        np.array([one[1:] for one in searches], float).reshape(-1, 4)[kept].T
    )
    return Log(
        market=market,
        ids=[searches[number][0] for number in kept.tolist()],
        seconds=seconds.copy(),
        weights=weights,
        is_shuffled=shuffled > 0,
        version_ids=version_ids.astype(np.int64),
        lists=Lists.of(sizes),
        rows=rows,
        positions=positions,
        grades=grades,
        clicked_at=table[:, 4].copy(),
        booked_at=table[:, 5].copy(),
    )


def _shown(catalog: Catalog, searches: list[tuple[Any, ...]], first_number: int) -> Floats:
    """For each stored home that was shown: its search's number, its row and position, and `_outcomes`."""
    home_ids: list[str] = []
    positions: list[int] = []
    deeds: list[Any] = []
    sizes = []
    for *_, done, pages in searches:
        own: dict[str, int] = {}
        for first, page in pages or ():  # the page that was shown first comes last, and counts
            own.update(zip(page, count(first)))
        if done:
            places = dict(zip(own, count(len(home_ids))))
            deeds += [(places[home_id], *rest) for home_id, *rest in done if home_id in places]
        home_ids += own
        positions += own.values()
        sizes.append(len(own))
    numbers, rows = np.arange(len(searches)).repeat(sizes) + first_number, catalog.homes.rows_of(home_ids)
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

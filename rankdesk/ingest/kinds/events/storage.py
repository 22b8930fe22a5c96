"""Comparing a file's searches with the stored ones, and adding what is new, inside Postgres."""

import numpy as np
import pyarrow as pa

from rankdesk.core.database.bulk import driver_connection, shadow_table
from rankdesk.ingest.kinds.events.columns import OPTION_COLUMNS, SEARCH_COLUMNS
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.staging import SQL_TYPES, copy_blocks, copy_column
from rankdesk.store.desk import BulkWrite
from rankdesk.tracking.events.erasures import Deleted, drop_erased
from rankdesk.tracking.impressions import (
    IMPRESSIONS,
    convert_to_totals,
    insert_pages,
    shadow_pages,
    update_prices,
)
from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.phrases import count_noun

MAX_SEARCH_SECONDS = 86_400  # rows further apart in time than this are not of one search

# `search` numbers the file's searches, and `line` its rows.
CREATE_STAGING = f"""
    SET LOCAL work_mem = '128MB';
    SET LOCAL jit = off;
    CREATE TEMPORARY TABLE file_searches (
        search integer, id text COLLATE "C", market_id bigint, seconds float8,
        {", ".join(f"{column.name} {SQL_TYPES.get(column.kind, 'text')}" for column in SEARCH_COLUMNS)}
    ) ON COMMIT DROP;
    CREATE TEMPORARY TABLE file_rows (
        line integer, search integer, position integer, clicked boolean, booked boolean, revenue float8,
        home_id text COLLATE "C", shown_price float8, shown_total float8
    ) ON COMMIT DROP;
    CREATE TEMPORARY TABLE file_stays (search integer, nights integer) ON COMMIT DROP
"""
CLASHING_SEARCHES = f"""
    SELECT search FROM file_searches AS new JOIN searches AS old USING (id)
    WHERE abs(extract(epoch FROM old.searched_at) - new.seconds) > {MAX_SEARCH_SECONDS}
        OR (old.market_id <> new.market_id AND old.source = 'import')
        OR old.visitor_id <> new.visitor_id OR old.member_id <> new.member_id
        OR old.experiment <> new.experiment OR old.arm <> new.arm
"""
STORED_ROWS = f"""
    CREATE TEMPORARY TABLE stored_rows ON COMMIT DROP AS
    SELECT line, shown.home_id = new.home_id AS is_same
    FROM file_searches JOIN {IMPRESSIONS} AS shown ON search_id = id
    JOIN file_rows AS new ON (new.search, new.position) = (file_searches.search, shown.position);
    ANALYZE stored_rows
"""
OPTION_PAIRS = ", ".join(
    f"'{name}', {column.name}"
    for name, column in OPTION_COLUMNS.items()
    if name not in ("place", "flex_days")
)
# A place is another way to give the centre, so a search has only one of the two. Only dates can be flexible.
AS_STORED = f"""(
    SELECT search, id, to_timestamp(seconds) AS searched_at, market_id, 'import' AS source, visitor_id,
        member_id, experiment, arm, strategy, lat AS latitude, lon AS longitude,
        coalesce(randomized, false) AS randomized,
        jsonb_strip_nulls(jsonb_build_object(
            {OPTION_PAIRS},
            'flex_days', CASE WHEN check_in IS NOT NULL THEN flex_days END,
            'place', CASE WHEN lat IS NULL THEN place END
        )) AS options
    FROM file_searches
) AS new"""
# A later file can fill in what an imported search lacks, but replaces nothing.
MERGED = {
    name: f"coalesce(old.{name}, new.{name})"
    for name in ("visitor_id", "member_id", "experiment", "arm", "strategy")
}
MERGED["randomized"] = "old.randomized OR new.randomized"
MERGED |= {
    name: f"CASE old.options WHEN '{{}}' THEN new.{name} ELSE old.{name} END"
    for name in ("latitude", "longitude", "options")
}
FILL_SEARCHES = f"""
    UPDATE searches AS old SET ({", ".join(MERGED)}) = ({", ".join(MERGED.values())}) FROM {AS_STORED}
    WHERE old.id = new.id AND old.source = 'import'
        AND ({", ".join(f"old.{name}" for name in MERGED)}) IS DISTINCT FROM ({", ".join(MERGED.values())})
    RETURNING search
"""
ADD_SEARCHES = f"""
    INSERT INTO searches (id, searched_at, market_id, source, {", ".join(MERGED)})
    SELECT id, searched_at, market_id, source, {", ".join(MERGED)} FROM {AS_STORED} ORDER BY id
    ON CONFLICT DO NOTHING
"""
IS_NIGHTLY = "{}.market_id IN (SELECT id FROM markets WHERE lets_by = 'night')"
# A search that was imported with no options, and now gets its dates, has prices that are for one night.
CONVERT_PRICES = convert_to_totals(f"""
    SELECT id, check_out - check_in FROM file_searches JOIN searches AS old USING (id)
    WHERE old.source = 'import' AND old.options = '{{}}' AND check_in IS NOT NULL
        AND {IS_NIGHTLY.format("old")}
""")
# The nights of the searches whose logged price is a total. The stored dates decide, as they do for a reader.
FIND_STAYS = f"""
    INSERT INTO file_stays
    SELECT search, (options ->> 'check_out')::date - (options ->> 'check_in')::date
    FROM file_searches JOIN searches USING (id)
    WHERE options ? 'check_in' AND {IS_NIGHTLY.format("searches")};
    ANALYZE file_stays
"""
PRICED_ROWS = """(
    SELECT file_rows.*, CASE WHEN nights IS NULL THEN shown_price
        ELSE coalesce(shown_total, round((shown_price * nights)::numeric, 3)) END AS price
    FROM file_rows LEFT JOIN file_stays USING (search)
)"""
# A later file can add or correct the prices of an imported search, but not those that the API logged.
UPDATE_PRICES = update_prices(f"""
    SELECT id, position, price FROM {PRICED_ROWS} AS new JOIN stored_rows USING (line)
    JOIN file_searches USING (search) JOIN searches USING (id) WHERE source = 'import' AND price IS NOT NULL
""")
FILL_PRICES = f"WITH done AS ({UPDATE_PRICES}) SELECT search FROM done JOIN file_searches ON id = search_id"
NEW_PAGES = """
    SELECT id, first, to_timestamp(seconds), NULL, home_ids, prices, NULL
    FROM runs JOIN file_searches USING (search) ORDER BY id
"""
# Consecutive positions make one page; the runs are found by the gaps-and-islands method.
ADD_PAGES = f"""
    WITH runs AS (
        SELECT search, min(position) AS first, array_agg(home_id ORDER BY position) AS home_ids,
            CASE WHEN count(price) > 0 THEN array_agg(price ORDER BY position) END AS prices
        FROM (
            SELECT *, position - row_number() OVER (PARTITION BY search ORDER BY position) AS run
            FROM {PRICED_ROWS} AS new WHERE NOT EXISTS (SELECT FROM stored_rows WHERE line = new.line)
        ) AS fresh GROUP BY search, run
    ), added AS ({insert_pages(NEW_PAGES)})
    SELECT search FROM runs
"""
# What the website has already reported of a search and a home is not counted again.
ADD_EVENTS = """
    WITH done AS (
        SELECT DISTINCT ON (search, home_id, type)
            search, home_id, type, CASE type WHEN 'booking' THEN revenue END AS revenue,
            concat_ws(':', 'import', type, position, id) AS event_id,
            id AS search_id, visitor_id, member_id, market_id, seconds
        FROM file_rows JOIN file_searches USING (search)
        JOIN (VALUES ('click'), ('booking')) AS types (type)
            ON CASE type WHEN 'click' THEN clicked ELSE booked END
        WHERE clicked OR booked ORDER BY search, home_id, type, revenue DESC NULLS LAST, position
    ), written AS (
        INSERT INTO events AS old (id, type, home_id, search_id, visitor_id, member_id, occurred_at,
            revenue, booking_id, market_id, source, sent_by)
        SELECT event_id, type, home_id, search_id, visitor_id, member_id, to_timestamp(seconds), revenue,
            CASE type WHEN 'booking' THEN event_id END,
            coalesce((SELECT market_id FROM homes WHERE id = done.home_id), market_id), 'import', %(sender)s
        FROM done WHERE NOT EXISTS (
            SELECT FROM events
            WHERE (search_id, home_id, type) = (done.search_id, done.home_id, done.type)
                AND id <> done.event_id
        )
        ON CONFLICT (id) DO UPDATE
        SET revenue = coalesce(excluded.revenue, old.revenue),
            visitor_id = coalesce(old.visitor_id, excluded.visitor_id),
            member_id = coalesce(old.member_id, excluded.member_id)
        WHERE (old.revenue, old.visitor_id, old.member_id) IS DISTINCT FROM (
            coalesce(excluded.revenue, old.revenue), coalesce(old.visitor_id, excluded.visitor_id),
            coalesce(old.member_id, excluded.member_id)
        )
        RETURNING id, received_at = now() AS is_new
    )
    SELECT search, type, is_new, event_id FROM written JOIN done ON event_id = written.id
"""


class StagedImpressions:
    """A file's good rows, staged in temporary tables. Nothing from the file is part of the SQL."""

    def __init__(self, write: BulkWrite, table: Table) -> None:
        self._connection, self._sender, self._table = (
            driver_connection(write.session),
            write.change.actor,
            table,
        )
        self._write, self._searches = write, table.texts("search_id")

    def load(
        self,
        leads: dict[str, Ints],
        markets: Ints,
        seconds: Floats,
        positions: Floats,
        booked: Mask,
        prices: dict[str, Floats],
    ) -> None:
        """Copy the searches and their rows into the temporary tables.

        `leads` has the row that gives each field of each search, and `markets` each search's market id. The
        other arrays are by row. A preview also shadows the real tables, so that `store` writes only to
        copies.
        """
        table, codes = self._table, self._searches.codes
        self._staged, self._has_prices = table.good, bool(prices)
        rows = np.flatnonzero(self._staged)
        searches = np.unique(codes[rows])
        earliest = np.full(len(markets), np.inf)
        np.minimum.at(earliest, codes[rows], seconds[rows])
        search_columns = {
            "search": searches,
            "id": self._searches.distinct.take(searches),
            "market_id": markets[searches],
            "seconds": earliest[searches],
        }
        for column in SEARCH_COLUMNS:
            if column.name in leads:
                lead = leads[column.name][searches]
                cells = copy_column(
                    table.values(column.name), SQL_TYPES.get(column.kind, "text"), lead[lead >= 0]
                )
                search_columns[column.name] = cells.take(pa.array((lead >= 0).cumsum() - 1, mask=lead < 0))

        def build_block(block_rows: Ints) -> pa.Table:
            columns = {
                "line": block_rows,
                "search": codes[block_rows],
                "position": positions[block_rows].astype(np.int32),
                "clicked": table.floats("clicked")[block_rows] == 1,
                "booked": booked[block_rows],
                "revenue": copy_column(table.floats("revenue"), "float8", block_rows),
                "home_id": table.texts("id").take(block_rows),
            }
            columns |= {name: copy_column(amounts, "float8", block_rows) for name, amounts in prices.items()}
            return pa.table(columns)

        def report_progress(share: float) -> None:
            table.options.progress("Comparing with what is stored", 0.5 + 0.2 * share)

        self._connection.execute(CREATE_STAGING.encode())
        copy_blocks(
            self._connection, "file_searches", np.arange(len(searches)), pa.table(search_columns).take
        )
        copy_blocks(self._connection, "file_rows", rows, build_block, report_progress)
        self._connection.execute("ANALYZE file_searches (search, id), file_rows (line, search, position)")
        if self._write.is_preview:
            for name, key in (("searches", "id"), ("events", "search_id")):
                shadow_table(self._write.session, name, f"{key} IN (SELECT id FROM file_searches)")
            shadow_pages(self._write.session, "SELECT id FROM file_searches")
            shadow_table(self._write.session, "erasures")

    def refuse_clashes(self) -> None:
        """Refuse the rows that contradict a stored search: taking them for repeats would lose them."""
        table = self._table
        others = np.isin(self._searches.codes, self._fetch_column(CLASHING_SEARCHES))
        cause = "is already the id of a stored search with another day, market, visitor, member or arm"
        table.refuse(others, "search_id", cause)
        self._connection.execute(STORED_ROWS)
        taken = np.isin(
            np.arange(len(table)), self._fetch_column("SELECT line FROM stored_rows WHERE NOT is_same")
        )
        table.refuse(taken & ~others, "position", "is held by another home in the stored search")
        if refused := np.flatnonzero(self._staged & table.bad).tolist():
            self._connection.execute("DELETE FROM file_rows WHERE line IN (SELECT unnest(%s))", [refused])
            self._connection.execute(
                "DELETE FROM file_searches AS staged "
                "WHERE NOT EXISTS (SELECT FROM file_rows WHERE search = staged.search)"
            )

    def store(self) -> dict[str, int]:
        """Write what is new. Return counts of searches by outcome, and of new clicks and bookings."""
        progress = self._table.options.progress
        progress("Storing searches", 0.75)
        stored = set(self._fetch_column("SELECT search FROM file_searches JOIN searches USING (id)"))
        self._connection.execute(CONVERT_PRICES)
        touched = set(self._fetch_column(FILL_SEARCHES))
        added = self._connection.execute(ADD_SEARCHES).rowcount
        progress("Storing positions", 0.8)
        if self._has_prices:
            self._connection.execute(FIND_STAYS)
            touched.update(self._fetch_column(FILL_PRICES))
        touched.update(self._fetch_column(ADD_PAGES))
        progress("Storing clicks and bookings", 0.9)
        events = self._connection.execute(ADD_EVENTS, {"sender": self._sender}).fetchall()
        erased = self._drop_erased()
        changed = len(stored & (touched | {search for search, *_ in events}))
        gone = set(erased.event_ids)
        new = [kind for _, kind, is_new, event_id in events if is_new and event_id not in gone]
        counts = {
            "added": max(added - len(erased.search_ids), 0),
            "changed": changed,
            "unchanged": len(stored) - changed,
        }
        return counts | {"clicks": new.count("click"), "bookings": new.count("booking")}

    def _drop_erased(self) -> Deleted:
        """Delete the imported searches and events of members who have been erased."""
        listed = "IN (SELECT id FROM file_searches)"
        erased = drop_erased(
            self._write.session,
            searches=f"id {listed}",
            events=f"search_id {listed}",
            is_preview=self._write.is_preview,
        )
        if erased.search_ids:
            self._table.notes.append(
                f"Left out as erased members': {count_noun(len(erased.search_ids), 'search', 'searches')}."
            )
        return erased

    def _fetch_column(self, query: str) -> list[int]:
        return [value for (value,) in self._connection.execute(query.encode(), prepare=False)]

"""Write searches to the log in batches from a background thread, so that no request waits for Postgres."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, Self

import orjson
import psycopg

from rankdesk.core.database.bulk import copy_rows, driver_connection
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import Query, SearchRequest
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.erasures import drop_erased, drop_stragglers
from rankdesk.tracking.impressions import array_text, insert_pages
from strategies.base.arrays import Floats

FLUSH_SECONDS = 0.5
CAPACITY = 100_000  # pages, of one or two kilobytes each
BATCH = 5_000
ROWS_PER_GIL_RELEASE = 25
MAX_FAILURES_PER_FLUSH = 16  # single pages that may fail in one flush, which bounds the bisection if all do
CLOSE_SECONDS = 5  # closing gives up after this long without a page written

# The columns of the staging table, in the order of the tuples that `SearchLog.add` queues.
STAGING_COLUMNS = {
    "id": "text",
    "shown_at": "float8",
    "first_position": "integer",
    "home_ids": "text",
    "prices": "float8[]",
    "check_ins": "date[]",
    "options": "jsonb",
    "searched_at": "timestamptz",
    "market_id": "bigint",
    "source": "text",
    "visitor_id": "text",
    "member_id": "text",
    "experiment": "text",
    "arm": "text",
    "randomized": "boolean",
    "personal": "boolean",
    "version_id": "bigint",
    "strategy": "text",
    "revision": "bigint",
    "latitude": "float8",
    "longitude": "float8",
    "total": "integer",
    "latency_ms": "real",
}
SEARCH_COLUMNS = ", ".join(list(STAGING_COLUMNS)[6:])
# COPY fills a staging table, since it cannot skip a row that exists, as after a commit whose answer was lost.
STAGE = f"""
    CREATE TEMPORARY TABLE IF NOT EXISTS arriving_pages
    ({", ".join(f"{name} {kind}" for name, kind in STAGING_COLUMNS.items())}) ON COMMIT DELETE ROWS
"""
LONGEST_PAGES = """
    SELECT DISTINCT ON (id COLLATE "C", first_position)
        id, first_position, to_timestamp(shown_at), latency_ms, string_to_array(home_ids, chr(31)),
        prices, check_ins
    FROM arriving_pages ORDER BY id COLLATE "C", first_position, length(home_ids) DESC, shown_at
"""
# A search is left out if its market has been deleted while it waited.
STORE = f"""
    DELETE FROM arriving_pages WHERE market_id NOT IN (SELECT id FROM markets);
    INSERT INTO searches (id, {SEARCH_COLUMNS})
    SELECT id, {SEARCH_COLUMNS} FROM arriving_pages ORDER BY id COLLATE "C", first_position
    ON CONFLICT DO NOTHING;
    {insert_pages(LONGEST_PAGES)}
"""
IS_STAGED = "id = ANY(ARRAY(SELECT id FROM arriving_pages))"

logger = logging.getLogger(__name__)


def new_search_id() -> str:
    """Return 32 hexadecimal digits that cannot be guessed.

    The time comes first, to keep the index compact.
    """
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


@dataclass(frozen=True)
class LogState:
    """Counts of pages since the log was opened. `problem` says why some cannot be written just now."""

    written: int
    waiting: int
    dropped: int
    problem: str | None


class SearchLog:
    """A buffer of the result pages that guests were shown, which its own thread writes until it is closed.

    While Postgres is down, up to `capacity` pages wait in memory. Later ones are dropped and reported.
    """

    def __init__(self, desk: Desk, capacity: int = CAPACITY) -> None:
        self._desk, self._capacity = desk, capacity
        self._added: deque[tuple[Any, ...]] = deque()
        self._unwritten: deque[tuple[Any, ...]] = deque()
        self._written = self._dropped = self._reported = 0
        self._problem: str | None = None
        # For each page that failed unexpectedly, by search id and time: how many had been written by then.
        self._suspects: dict[tuple[str, float], int] = {}
        self._counting, self._flushing = threading.Lock(), threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_flushing, name="search-log", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(
        self,
        search_id: str,
        query: Query,
        home_ids: Sequence[str],
        *,
        total: int,
        latency_ms: float,
        first_position: int = 1,
        prices: Sequence[float | None] | Floats | None = None,
        check_ins: Sequence[str] | None = None,
        visitor_id: str | None = None,
        member_id: str | None = None,
        experiment: str | None = None,
        arm: str | None = None,
        randomized: bool = False,
        personal: bool = False,
        source: Literal["search", "rerank", "recommendation"] = "search",
    ) -> None:
        """Queue one page, from any thread, without waiting. Later pages give the first one's `search_id`.

        `first_position` is the rank of the page's first home. `prices` and `check_ins` are the homes'
        offers, as `LoggedOffer` describes them, with dates in ISO form. Leave the lists unchanged afterwards.
        """
        if len(self._added) + len(self._unwritten) >= self._capacity:
            self._drop(1)
            return
        # The query itself would keep its whole catalog alive for as long as the page waits.
        search, version = query.search, query.version
        self._added.append(
            (
                search_id,
                time.time(),
                first_position,
                home_ids,
                prices,
                check_ins,
                query.request,
                search.now,
                search.market.id,
                source,
                visitor_id,
                member_id,
                experiment,
                arm,
                randomized,
                personal,
                version.id,
                version.reference,
                query.snapshot.revision,
                *search.centre,
                total,
                latency_ms,
            )
        )

    @property
    def state(self) -> LogState:
        return LogState(self._written, len(self._added) + len(self._unwritten), self._dropped, self._problem)

    def flush(self) -> None:
        """Write what is waiting now. What cannot be written goes on waiting, and `state` says why."""
        with self._flushing:
            try:
                self._encode_added()
                self._write_waiting()
            except Exception as error:
                is_expected = isinstance(error, RankdeskError)
                problem = str(error) if is_expected else f"The log met an unexpected error: {error!r}"
                problem = problem.partition("\n")[0]
                if self._problem is None:
                    message = "Searches wait in memory until they can be logged. %s"
                    logger.warning(message, problem, exc_info=not is_expected)
                self._problem = problem
            else:
                self._problem = None
                self._suspects.clear()
                self._report_drops()

    def close(self) -> None:
        """Write what is waiting, and stop. It gives up on a database that has stopped answering."""
        self._closing.set()
        written = None
        while self._thread.is_alive() and written != self._written:
            written = self._written
            self._thread.join(CLOSE_SECONDS)
        if self._thread.is_alive():
            logger.warning("The database does not answer, so %d pages are not logged.", self.state.waiting)
        self._report_drops()

    def _keep_flushing(self) -> None:
        while not self._closing.wait(FLUSH_SECONDS):
            self.flush()
        self.flush()
        with self._flushing:
            self._drop(len(self._unwritten))
            self._unwritten.clear()

    def _encode_added(self) -> None:
        for _ in _yielding_gil(range(len(self._added))):
            page = self._added.popleft()
            try:
                home_ids, prices, check_ins, request = page[3:7]
                lists = "\x1f".join(home_ids), array_text(prices), array_text(check_ins)
                self._unwritten.append((*page[:3], *lists, _options_json(request), *page[7:]))
            except Exception as error:
                self._drop_page(page, error)

    def _write_waiting(self) -> None:
        """Try each waiting page, oldest first. One that fails is isolated by bisection, and loses no other.

        After an unexpected error the page goes to the back of the queue, and the error is raised in the end.
        The fault may not be its own, so it is dropped only if it fails again after others were written.
        """
        full, rest = divmod(len(self._unwritten), BATCH)
        sizes = [size for size in (rest, *[BATCH] * full) if size]
        failures: list[Exception] = []
        while sizes and len(failures) < MAX_FAILURES_PER_FLUSH:
            size = sizes.pop()
            try:
                self._write(size)
            except RankdeskError:
                raise
            except Exception as error:
                if size > 1:
                    sizes += [size - size // 2, size // 2]
                    continue
                page = self._unwritten.popleft()
                is_unstorable = isinstance(error, _UnstorableError)
                if is_unstorable or self._suspects.setdefault(page[:2], self._written) < self._written:
                    self._drop_page(page, error)
                else:
                    self._unwritten.append(page)
                    failures.append(error)
        if failures:
            raise failures[0]

    def _write(self, count: int) -> None:
        """Write the oldest pages in one transaction, apart from those of members who were erased since."""
        with self._desk.unaudited_transaction() as session:
            try:
                driver_connection(session).execute(STAGE.encode())
                pages = _yielding_gil(list(islice(self._unwritten, count)))
                copy_rows(session, "arriving_pages", list(STAGING_COLUMNS), pages)
                driver_connection(session).execute(STORE.encode(), prepare=False)
            except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded, UnicodeError) as error:
                raise _UnstorableError(str(error)) from None
            erased = drop_erased(session, searches=IS_STAGED)
        drop_stragglers(self._desk, erased)
        for _ in range(count):
            self._unwritten.popleft()
        self._written += count

    def _drop_page(self, page: tuple[Any, ...], error: Exception) -> None:
        logger.warning("Search %r cannot be logged: %s", page[0], str(error).partition("\n")[0])
        self._drop(1)

    def _drop(self, count: int) -> None:
        with self._counting:
            self._dropped += count

    def _report_drops(self) -> None:
        if (dropped := self._dropped) > self._reported:
            logger.warning("The search log dropped %d pages of results.", dropped - self._reported)
            self._reported = dropped


class _UnstorableError(Exception):
    """A batch holds a value that Postgres cannot store."""


def _options_json(request: SearchRequest) -> str:
    """Serialise a search's options, with the guest's sort, which a request leaves out of its dump."""
    options = request.model_dump(mode="json", exclude_defaults=True)
    if sort := getattr(request, "sort", None):
        options["sort"] = sort
    return orjson.dumps(options).decode()


def _yielding_gil(items: Sequence[Any]) -> Iterator[Any]:
    """Iterate over items, releasing the GIL every few so that no search waits for this thread."""
    for start in range(0, len(items), ROWS_PER_GIL_RELEASE):
        yield from items[start : start + ROWS_PER_GIL_RELEASE]
        time.sleep(0)

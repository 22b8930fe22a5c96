"""The OpenSearch backend of an API worker: a snapshot without homes, and a thread that polls the index."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal, Self

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.core.database.revisions import latest_revision
from rankdesk.core.errors import UnavailableError
from rankdesk.search.opensearch.cluster import Cluster
from rankdesk.search.opensearch.ranking import Index
from rankdesk.search.opensearch.servable import SERVING_LOCK, refusals_in_use
from rankdesk.search.opensearch.snapshot import IndexedSnapshot
from rankdesk.search.opensearch.state import IndexState, Lag
from rankdesk.store.catalog.loading import PARTS_BY_ACTION, load_markets, load_renamed_areas
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.desk import Desk, translate_database_errors
from strategies.index.catalog import Catalog

POLL_SECONDS = 0.5
EAGER_POLL_SECONDS = 0.02  # between polls just after a change, since a caller may be waiting to see it
BEHIND_SECONDS = 5
ACTIONS_WITHOUT_SETTINGS = [action for action, parts in PARTS_BY_ACTION.items() if "settings" not in parts]

Condition = Literal["ok", "behind", "unservable", "stale", "missing", "away"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexHealth:
    """The index's health. While it is "stale", "missing" or "away", searches are refused.

    `message` is a sentence, with details for the operator after a colon.
    """

    condition: Condition
    message: str = "The index is current."


@dataclass(frozen=True)
class _Observation:
    """What the last comparison of the index with the database found.

    `state` is None unless the index is this database's. `behind_since` is the time, on the monotonic clock,
    of the first change that the index lacks. `refusals` name the strategies in use that OpenSearch cannot
    run.
    """

    state: IndexState | None = None
    behind_since: float | None = None
    refusals: tuple[str, ...] = ()


class Backend:
    """Holds the markets and strategies that searches on OpenSearch need, and tracks the index's health."""

    def __init__(self, desk: Desk, cluster: Cluster) -> None:
        self._desk, self._cluster = desk, cluster
        self.snapshot = IndexedSnapshot(index=self._index)
        self._observed, self._settings_revision = _Observation(), 0
        self._last_read: IndexState | None = None
        self._outage: str | None = None
        self._woken, self._is_closing = threading.Event(), False

    @classmethod
    @contextmanager
    def polling(cls, desk: Desk) -> Iterator[Self]:
        """Connect to the cluster, and poll its index in a thread until the block ends."""
        with closing(Cluster(desk.settings)) as cluster:
            backend = cls(desk, cluster)
            backend.poll()
            thread = threading.Thread(target=backend._poll_until_closed, name="index watch", daemon=True)
            thread.start()
            try:
                yield backend
            finally:
                backend._is_closing = True
                backend.wake()
                thread.join(BEHIND_SECONDS)

    def wake(self) -> None:
        """Have the thread poll at once, because the database has changed."""
        self._woken.set()

    @property
    def home_count(self) -> int:
        """The number of homes in the index, or 0 if this database has no index."""
        return state.homes if (state := self._observed.state) else 0

    @property
    def health(self) -> IndexHealth:
        observed = self._observed
        if self._outage:
            return IndexHealth("away", self._outage)
        if observed.state is None:
            return IndexHealth(
                "missing", "OpenSearch has no index of these homes: run rankdesk opensearch sync."
            )
        lag = 0 if observed.behind_since is None else time.monotonic() - observed.behind_since
        behind = f"OpenSearch's index is out of date: it lacks a change made {lag:,.0f} s ago."
        if lag > self._desk.settings.opensearch_stale_seconds:
            return IndexHealth("stale", behind)
        if observed.refusals:
            return IndexHealth("unservable", " ".join(observed.refusals))
        return IndexHealth("behind", behind) if lag > BEHIND_SECONDS else IndexHealth("ok")

    def _index(self) -> Index:
        """Return the index to search, or raise `UnavailableError` while it must not be searched."""
        state, health = self._observed.state, self.health
        if state is None or health.condition in ("stale", "missing", "away"):
            raise UnavailableError(health.message)
        return Index(self._cluster, state, self.snapshot.catalog)

    def poll(self, *, has_changed: bool = True) -> None:
        """Read the index's state, and compare it with the database if either has changed."""
        try:
            state, self._outage = self._read_state(), None
        except UnavailableError as error:
            state, self._outage = self._last_read, str(error)
        if has_changed or state != self._last_read:
            with self._desk.read() as session:
                self._compare_with_database(session, state)
            self._last_read = state

    def _read_state(self) -> IndexState | None:
        """Read the index's state, trying twice.

        A failure stops all searches, and the first may only have met the alias moving to a rebuilt index.
        """
        with suppress(UnavailableError):
            if state := IndexState.read(self._cluster):
                return state
        return IndexState.read(self._cluster)

    def _compare_with_database(self, session: Session, state: IndexState | None) -> None:
        """Reload markets and strategies if they have changed, and measure the index's lag."""
        snapshot, latest = self.snapshot, latest_revision(session)
        later = ChangeRow.id > self._settings_revision, ChangeRow.action.not_in(ACTIONS_WITHOUT_SETTINGS)
        if latest < self._settings_revision or session.scalar(select(exists().where(*later))):
            snapshot = replace(
                snapshot,
                catalog=Catalog(load_markets(session)),
                registry=StrategyRegistry.load(session),
                renamed_areas=load_renamed_areas(session),
            )
        refusals = refusals_in_use(snapshot.registry, list(snapshot.catalog.markets), datetime.now(UTC))
        observed = _Observation(refusals=tuple(refusals))
        if state and state.belongs_to(session):
            lag = Lag.of(session, state)
            since = None if lag.seconds is None else time.monotonic() - lag.seconds
            observed, snapshot = (
                _Observation(state, since, observed.refusals),
                replace(snapshot, revision=lag.revision),
            )
        self._observed, self.snapshot, self._settings_revision = observed, snapshot, latest

    def _poll_until_closed(self) -> None:
        """Poll the index and log each change of its health, holding the shared advisory `SERVING_LOCK`."""
        reported: Condition = "ok"
        has_changed, lock_holder = True, None
        while not self._is_closing:
            try:
                self.poll(has_changed=has_changed)
                if has_changed:
                    with translate_database_errors():
                        lock_holder = lock_holder or self._desk.engine.connect()
                        with lock_holder.begin():  # which connects again if the connection was lost
                            lock_holder.execute(select(func.pg_advisory_lock_shared(SERVING_LOCK)))
                has_changed = False
            except Exception as error:
                if not isinstance(error, UnavailableError):
                    log.exception("Looking at OpenSearch's index failed, and will be tried again.")
            if (health := self.health).condition != reported:
                log.warning("%s", health.message)
                reported = health.condition
            is_eager = health.condition == "ok" and self._observed.behind_since is not None
            if self._woken.wait(EAGER_POLL_SECONDS if is_eager else POLL_SECONDS):
                self._woken.clear()
                has_changed = True
        if lock_holder:
            lock_holder.invalidate()  # or the pool would keep the lock
            lock_holder.close()

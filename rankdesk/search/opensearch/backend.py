"""What an API worker holds in place of the homes: markets, strategies, and a watch on the index."""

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
from rankdesk.search.opensearch.state import Lag, State
from rankdesk.store.catalog.loading import TOUCHES, load_markets, load_renamed_areas
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.desk import Desk, database_errors
from strategies.index.catalog import Catalog

LOOK_SECONDS = 0.5
EAGER_SECONDS = 0.02  # between looks just after a change, since a caller may be waiting to see it
BEHIND_SECONDS = 5
NOT_SETTINGS = [action for action, parts in TOUCHES.items() if "settings" not in parts]

Condition = Literal["ok", "behind", "unservable", "stale", "missing", "away"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Standing:
    """In the last three conditions nothing is searched. `why` is a sentence, with details after a colon."""

    condition: Condition
    why: str = "The index is current."


@dataclass(frozen=True)
class _Seen:
    """`state` is None unless the index is this database's. `lacking_since` is on the monotonic clock."""

    state: State | None = None
    lacking_since: float | None = None
    refusals: tuple[str, ...] = ()


class Backend:
    def __init__(self, desk: Desk, cluster: Cluster) -> None:
        self._desk, self._cluster = desk, cluster
        self.snapshot = IndexedSnapshot(index=self._index)
        self._seen, self._settings_revision = _Seen(), 0
        self._last_read: State | None = None
        self._away: str | None = None
        self._due, self._is_closing = threading.Event(), False

    @classmethod
    @contextmanager
    def watching(cls, desk: Desk) -> Iterator[Self]:
        with closing(Cluster(desk.settings)) as cluster:
            backend = cls(desk, cluster)
            backend.look()
            thread = threading.Thread(target=backend._keep_looking, name="index watch", daemon=True)
            thread.start()
            try:
                yield backend
            finally:
                backend._is_closing = True
                backend.wake()
                thread.join(BEHIND_SECONDS)

    def wake(self) -> None:
        """The database has changed."""
        self._due.set()

    @property
    def homes(self) -> int:
        return state.homes if (state := self._seen.state) else 0

    @property
    def standing(self) -> Standing:
        seen = self._seen
        if self._away:
            return Standing("away", self._away)
        if seen.state is None:
            return Standing(
                "missing", "OpenSearch has no index of these homes: run rankdesk opensearch sync."
            )
        lag = 0 if seen.lacking_since is None else time.monotonic() - seen.lacking_since
        behind = f"OpenSearch's index is out of date: it lacks a change made {lag:,.0f} s ago."
        if lag > self._desk.settings.opensearch_stale_seconds:
            return Standing("stale", behind)
        if seen.refusals:
            return Standing("unservable", " ".join(seen.refusals))
        return Standing("behind", behind) if lag > BEHIND_SECONDS else Standing("ok")

    def _index(self) -> Index:
        state, standing = self._seen.state, self.standing
        if state is None or standing.condition in ("stale", "missing", "away"):
            raise UnavailableError(standing.why)
        return Index(self._cluster, state, self.snapshot.catalog)

    def look(self, *, has_changed: bool = True) -> None:
        """Ask the index how it stands, and the database too if either has changed."""
        try:
            state, self._away = self._read(), None
        except UnavailableError as error:
            state, self._away = self._last_read, str(error)
        if has_changed or state != self._last_read:
            with self._desk.read() as session:
                self._compare(session, state)
            self._last_read = state

    def _read(self) -> State | None:
        """It asks again before it stops all searches, as it may only have met a rebuilt index taking over."""
        with suppress(UnavailableError):
            if state := State.read(self._cluster):
                return state
        return State.read(self._cluster)

    def _compare(self, session: Session, state: State | None) -> None:
        snapshot, latest = self.snapshot, latest_revision(session)
        later = ChangeRow.id > self._settings_revision, ChangeRow.action.not_in(NOT_SETTINGS)
        if latest < self._settings_revision or session.scalar(select(exists().where(*later))):
            snapshot = replace(
                snapshot,
                catalog=Catalog(load_markets(session)),
                library=Library.load(session),
                renamed_areas=load_renamed_areas(session),
            )
        refusals = refusals_in_use(snapshot.library, list(snapshot.catalog.markets), datetime.now(UTC))
        seen = _Seen(refusals=tuple(refusals))
        if state and state.is_of(session):
            lag = Lag.of(session, state)
            since = None if lag.seconds is None else time.monotonic() - lag.seconds
            seen, snapshot = _Seen(state, since, seen.refusals), replace(snapshot, revision=lag.revision)
        self._seen, self.snapshot, self._settings_revision = seen, snapshot, latest

    def _keep_looking(self) -> None:
        reported: Condition = "ok"
        has_changed, holder = True, None
        while not self._is_closing:
            try:
                self.look(has_changed=has_changed)
                if has_changed:
                    with database_errors():
                        holder = holder or self._desk.engine.connect()
                        with holder.begin():  # which connects again if the connection was lost
                            holder.execute(select(func.pg_advisory_lock_shared(SERVING_LOCK)))
                has_changed = False
            except Exception as error:
                if not isinstance(error, UnavailableError):
                    log.exception("Looking at OpenSearch's index failed, and will be tried again.")
            if (standing := self.standing).condition != reported:
                log.warning("%s", standing.why)
                reported = standing.condition
            is_eager = standing.condition == "ok" and self._seen.lacking_since is not None
            if self._due.wait(EAGER_SECONDS if is_eager else LOOK_SECONDS):
                self._due.clear()
                has_changed = True
        if holder:
            holder.invalidate()  # or the pool would keep the lock
            holder.close()

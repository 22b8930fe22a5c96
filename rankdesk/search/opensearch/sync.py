"""Syncs the index with the database: by writing the homes that changed, or a new index behind the alias."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import exists, func, or_, select, text, union
from sqlalchemy.orm import Session

from models import CalendarRow, ChangeRow, HomeRow, PriorityRow, QueuedNightsRow
from models.reposts import PhotosRow
from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.core.progress import Progress, ignore_progress
from rankdesk.search.opensearch.cluster import (
    NOT_OPENSEARCH_MESSAGE,
    WRITE_SECONDS,
    Cluster,
    Json,
    translate_cluster_errors,
)
from rankdesk.search.opensearch.documents import CHUNK_HOMES, MAPPING, build_documents
from rankdesk.search.opensearch.state import STATE_ID, IndexState, changed_at, market_states
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.change_listener import ChangeListener
from rankdesk.store.desk import Desk
from strategies.base.arrays import Ints
from strategies.index.catalog import Catalog

SYNC_LOCK = int.from_bytes(b"ossync")
CHECK_SECONDS = 5  # even with no change, `follow_changes` checks this often for the index
MAX_FIELDS = 10_000


@dataclass(frozen=True)
class SyncResult:
    """The outcome of a sync. The index holds `homes` homes as of `revision`, and `written` were sent now."""

    index: str
    revision: int
    homes: int
    written: int
    is_rebuilt: bool


def sync_index(
    desk: Desk, *, rebuild: bool = False, take_over: bool = False, progress: Progress = ignore_progress
) -> SyncResult:
    """Bring the index up to date once. `take_over` replaces an index of another database."""
    with closing(Cluster(desk.settings, WRITE_SECONDS)) as cluster:
        return _Sync(desk, cluster, progress).run(rebuild=rebuild, take_over=take_over)


def follow_changes(desk: Desk) -> Iterator[SyncResult | UnavailableError]:
    """Sync after every change, without end. While the database or cluster is away, yield the error."""
    due = threading.Event()
    with closing(Cluster(desk.settings, WRITE_SECONDS)) as cluster, ChangeListener(desk, due.set):
        while True:
            due.wait(CHECK_SECONDS)
            due.clear()
            try:
                yield _Sync(desk, cluster, ignore_progress).run()
            except UnavailableError as error:
                yield error


@dataclass(frozen=True)
class _Changes:
    """The homes that changed. `has_details` is false if only calendars, priorities or re-posts did."""

    home_ids: list[str]
    has_details: bool


class _Sync:
    """One sync, under an advisory lock that keeps others waiting.

    An index never refreshes by itself, so searches see nothing of a sync before its last step.
    """

    def __init__(self, desk: Desk, cluster: Cluster, progress: Progress) -> None:
        self.desk, self.cluster, self.progress = desk, cluster, progress
        self.indices, self.alias = cluster.client.indices, cluster.alias

    def run(self, *, rebuild: bool = False, take_over: bool = False) -> SyncResult:
        # The lock's transaction reads no table, or a restore would have to wait for a whole rebuild.
        with self.desk.unaudited_transaction() as lock_session, translate_cluster_errors():
            lock_session.execute(select(func.pg_advisory_xact_lock(SYNC_LOCK)))
            snapshot = self.desk.snapshot()
            with self.desk.read() as session:
                database, new = _database_id(session), _state_of(session, snapshot)
            live = self._clean_up(database, take_over)
            old = (
                None if rebuild or take_over or not live else IndexState.read(self.cluster, as_searched=False)
            )
            with self.desk.read() as session:
                changes = old and _changes_since(session, old, snapshot)
            if live and old and changes:
                return self._update(snapshot.catalog, live, old, new, changes)
            return self._rebuild(snapshot.catalog, live, new, database)

    def _clean_up(self, database: str, take_over: bool) -> str | None:
        """Delete the indexes that unfinished syncs left behind, and return the one behind the alias.

        It refuses an alias that is taken by somebody else's index.
        """
        indexes = self.indices.get(index=f"{self.alias},{self.alias}-*", ignore_unavailable=True)
        if not (
            isinstance(indexes, dict)
            and all(isinstance(info, dict) and "aliases" in info for info in indexes.values())
        ):
            raise UnavailableError(NOT_OPENSEARCH_MESSAGE)
        aliased = [name for name, info in indexes.items() if self.alias in (name, *info["aliases"])]
        marks = {name: info["mappings"].get("_meta", {}) for name, info in indexes.items()}
        by_rankdesk = [
            name for name, mark in marks.items() if mark.get("rankdesk") == self._ownership_mark(name)
        ]
        ours = [name for name in by_rankdesk if take_over or marks[name].get("database") == database]
        for name in set(aliased) - set(ours):
            maker = "another Rankdesk database made" if name in by_rankdesk else "Rankdesk did not make"
            hint = " If this database replaces that one, add --take-over." if name in by_rankdesk else ""
            raise RankdeskError(
                f"“{self.alias}” is taken by the index {name}, which {maker}. "
                f"Set RANKDESK_OPENSEARCH_INDEX to another name.{hint}"
            )
        for name in set(ours) - set(aliased[:1]):
            self.indices.delete(index=name)
        return next(iter(aliased), None)

    def _ownership_mark(self, index: str) -> Json:
        """Return the metadata that marks an index as ours. It holds the index's name, so a copy is not."""
        return {"alias": self.alias, "index": index}

    def _rebuild(self, catalog: Catalog, live: str | None, state: IndexState, database: str) -> SyncResult:
        """Write every home to a new index, move the alias to it, and delete the old index."""
        index = f"{self.alias}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        settings = {
            "number_of_shards": self.desk.settings.opensearch_shards,
            "refresh_interval": -1,
            "mapping.total_fields.limit": MAX_FIELDS,
        }
        mappings = MAPPING | {"_meta": {"rankdesk": self._ownership_mark(index), "database": database}}
        self.cluster.create_index(index, settings, mappings=mappings, aliases={_write_alias(index): {}})
        self._write(index, catalog, np.arange(state.homes), state, has_new_state=True)
        swap: list[Json] = [{"remove": {"index": live, "alias": self.alias}}] if live else []
        self.indices.update_aliases(body={"actions": [{"add": {"index": index, "alias": self.alias}}, *swap]})
        if live:  # in a separate request, or searches would still be sent to it while its shards close
            self.indices.delete(index=live)
        return SyncResult(index, state.revision, state.homes, state.homes, is_rebuilt=True)

    def _update(
        self, catalog: Catalog, index: str, old: IndexState, new: IndexState, changes: _Changes
    ) -> SyncResult:
        """Write the homes that changed, and all homes of the markets whose signature did."""
        signatures = {market: state.signature for market, state in old.markets.items()}
        unchanged = {
            market: state
            for market, state in new.markets.items()
            if signatures.get(market) == state.signature
        }
        market_rows = [
            catalog.homes.rows_in_market(market) for market in new.markets.keys() - unchanged.keys()
        ]
        if market_rows:  # so that they are written again if this is cut short, even if their settings go back
            self._write_state(index, old.model_copy(update={"markets": unchanged}))
        elif not changes.has_details:
            new = new.model_copy(update={"areas_revision": old.areas_revision})
        rows = np.unique(np.concatenate([catalog.homes.rows_of(changes.home_ids), *market_rows]))
        rows = rows[rows >= 0]  # a home added since the snapshot is left to the next sync
        self._write(index, catalog, rows, new, has_new_state=new != old)
        return SyncResult(index, new.revision, new.homes, len(rows), is_rebuilt=False)

    def _write(
        self, index: str, catalog: Catalog, rows: Ints, state: IndexState, *, has_new_state: bool
    ) -> None:
        """Write some homes and, if it is new, the state. Then refresh, which makes them visible together."""

        def with_progress() -> Iterator[tuple[str, Json]]:
            for done, document in enumerate(build_documents(catalog, rows)):
                if not done % CHUNK_HOMES:
                    self.progress("Indexing", done / len(rows))
                yield document

        self.cluster.write(_write_alias(index), state.revision, with_progress())
        if has_new_state:
            self._write_state(index, state)
        if self.indices.refresh(index=index)["_shards"]["failed"]:
            raise UnavailableError("OpenSearch could not refresh every shard of the index.")

    def _write_state(self, index: str, state: IndexState) -> None:
        self.cluster.write(
            _write_alias(index), state.revision, [(STATE_ID, {"state": state.model_dump(mode="json")})]
        )


def _write_alias(index: str) -> str:
    return f"{index}-writer"


def _database_id(session: Session) -> str:
    """Return an id that tells this database from any other, even a restored copy. A standby shares it."""
    both = "SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database"
    return str(session.scalar(text(f"{both} WHERE datname = current_database()")))


def _state_of(session: Session, snapshot: Snapshot) -> IndexState:
    if (at := changed_at(session, snapshot.revision)) is None:
        raise UnavailableError("The database was restored during the sync. Run it again.")
    return IndexState(
        revision=snapshot.revision,
        changed_at=at,
        areas_revision=snapshot.revision,
        homes=len(snapshot.catalog.homes),
        markets=market_states(snapshot.catalog),
    )


def _changes_since(session: Session, old: IndexState, snapshot: Snapshot) -> _Changes | None:
    """Find the homes changed since `old`. None if their revisions cannot tell all, as after a removal."""
    since = old.revision
    removal = ChangeRow.id > since, ChangeRow.id <= snapshot.revision, ChangeRow.removes_homes
    if not old.belongs_to(session) or session.scalar(select(exists().where(*removal))):
        return None
    details = select(HomeRow.id).where(HomeRow.revision > since)
    changed = union(
        details,
        select(CalendarRow.home_id).where(CalendarRow.revision > since),
        select(QueuedNightsRow.home_id).where(QueuedNightsRow.revision > since, QueuedNightsRow.is_pending),
        select(PhotosRow.home_id).where(PhotosRow.revision > since),
        select(PriorityRow.home_id).where(or_(PriorityRow.added_in > since, PriorityRow.removed_in > since)),
    )
    return _Changes(list(session.scalars(changed)), bool(session.scalar(select(details.exists()))))

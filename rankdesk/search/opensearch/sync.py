"""Bringing the index up to date: the homes that changed, or a whole new index behind the alias."""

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
from rankdesk.core.progress import Progress, quietly
from rankdesk.search.opensearch.cluster import SOMETHING_ELSE, WRITE_SECONDS, Cluster, Json, cluster_errors
from rankdesk.search.opensearch.documents import HOMES_A_STEP, MAPPING, documents
from rankdesk.search.opensearch.state import STATE_ID, State, changed_at, market_states
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.change_listener import Follower
from rankdesk.store.desk import Desk
from strategies.base.arrays import Ints
from strategies.index.catalog import Catalog

SYNC_LOCK = int.from_bytes(b"ossync")
CHECK_SECONDS = 5  # with no change to hear of, a follower still looks this often whether the index is there
MOST_FIELDS = 10_000


@dataclass(frozen=True)
class Synced:
    index: str
    revision: int
    homes: int
    written: int
    is_rebuilt: bool


def sync(
    desk: Desk, *, rebuild: bool = False, take_over: bool = False, progress: Progress = quietly
) -> Synced:
    """`take_over` replaces an index of another database."""
    with closing(Cluster(desk.settings, WRITE_SECONDS)) as cluster:
        return _Sync(desk, cluster, progress).run(rebuild=rebuild, take_over=take_over)


def follow(desk: Desk) -> Iterator[Synced | UnavailableError]:
    """Sync after every change, without end. It outlasts a database or a cluster that is away."""
    due = threading.Event()
    with closing(Cluster(desk.settings, WRITE_SECONDS)) as cluster, Follower(desk, due.set):
        while True:
            due.wait(CHECK_SECONDS)
            due.clear()
            try:
                yield _Sync(desk, cluster, quietly).run()
            except UnavailableError as error:
                yield error


@dataclass(frozen=True)
class _Changes:
    """`has_details` is false if only calendars, priorities or re-posts are among them."""

    home_ids: list[str]
    has_details: bool


class _Sync:
    """Syncs take turns. An index never refreshes by itself, so nothing is searched before the last step."""

    def __init__(self, desk: Desk, cluster: Cluster, progress: Progress) -> None:
        self.desk, self.cluster, self.progress = desk, cluster, progress
        self.indices, self.alias = cluster.client.indices, cluster.alias

    def run(self, *, rebuild: bool = False, take_over: bool = False) -> Synced:
        # The turn's transaction reads no table, or a restore would have to wait for a whole rebuild.
        with self.desk.unrecorded() as turn, cluster_errors():
            turn.execute(select(func.pg_advisory_xact_lock(SYNC_LOCK)))
            snapshot = self.desk.snapshot()
            with self.desk.read() as session:
                database, new = _database(session), _state(session, snapshot)
            live = self._tidied(database, take_over)
            old = None if rebuild or take_over or not live else State.read(self.cluster, as_searched=False)
            with self.desk.read() as session:
                changes = old and _changes(session, old, snapshot)
            if live and old and changes:
                return self._update(snapshot.catalog, live, old, new, changes)
            return self._rebuild(snapshot.catalog, live, new, database)

    def _tidied(self, database: str, take_over: bool) -> str | None:
        """The index behind the alias, once those that unfinished syncs left behind are deleted."""
        found = self.indices.get(index=f"{self.alias},{self.alias}-*", ignore_unavailable=True)
        if not (
            isinstance(found, dict)
            and all(isinstance(one, dict) and "aliases" in one for one in found.values())
        ):
            raise UnavailableError(SOMETHING_ELSE)
        named = [name for name, one in found.items() if self.alias in (name, *one["aliases"])]
        marks = {name: one["mappings"].get("_meta", {}) for name, one in found.items()}
        made = [name for name, mark in marks.items() if mark.get("rankdesk") == self._mark(name)]
        own = [name for name in made if take_over or marks[name].get("database") == database]
        for name in set(named) - set(own):
            maker = "another Rankdesk database made" if name in made else "Rankdesk did not make"
            raise RankdeskError(
                f"“{self.alias}” is taken by the index {name}, which {maker}. "
                "Set RANKDESK_OPENSEARCH_INDEX to another name."
                + " If this database replaces that one, add --take-over."
                * (name in made)
            )
        for name in set(own) - set(named[:1]):
            self.indices.delete(index=name)
        return next(iter(named), None)

    def _mark(self, index: str) -> Json:
        """With the index's own name in it, so that somebody's copy does not count as ours."""
        return {"alias": self.alias, "index": index}

    def _rebuild(self, catalog: Catalog, live: str | None, state: State, database: str) -> Synced:
        index = f"{self.alias}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        settings = {
            "number_of_shards": self.desk.settings.opensearch_shards,
            "refresh_interval": -1,
            "mapping.total_fields.limit": MOST_FIELDS,
        }
        mappings = MAPPING | {"_meta": {"rankdesk": self._mark(index), "database": database}}
        self.cluster.create_index(index, settings, mappings=mappings, aliases={_writer(index): {}})
        self._write(index, catalog, np.arange(state.homes), state, has_new_state=True)
        swap: list[Json] = [{"remove": {"index": live, "alias": self.alias}}] if live else []
        self.indices.update_aliases(body={"actions": [{"add": {"index": index, "alias": self.alias}}, *swap]})
        if live:  # apart, or searches would still be sent to it while its shards close
            self.indices.delete(index=live)
        return Synced(index, state.revision, state.homes, state.homes, is_rebuilt=True)

    def _update(self, catalog: Catalog, index: str, old: State, new: State, changes: _Changes) -> Synced:
        signatures = {market: one.signature for market, one in old.markets.items()}
        kept = {market: one for market, one in new.markets.items() if signatures.get(market) == one.signature}
        whole = [catalog.homes.rows_in_market(market) for market in new.markets.keys() - kept.keys()]
        if whole:  # so that they are written again if this is cut short, even if their settings go back
            self._put(index, old.model_copy(update={"markets": kept}))
        elif not changes.has_details:
            new = new.model_copy(update={"areas_revision": old.areas_revision})
        rows = np.unique(np.concatenate([catalog.homes.rows_of(changes.home_ids), *whole]))
        rows = rows[rows >= 0]  # one added since the snapshot is for the next round
        self._write(index, catalog, rows, new, has_new_state=new != old)
        return Synced(index, new.revision, new.homes, len(rows), is_rebuilt=False)

    def _write(self, index: str, catalog: Catalog, rows: Ints, state: State, *, has_new_state: bool) -> None:
        def counted() -> Iterator[tuple[str, Json]]:
            for done, one in enumerate(documents(catalog, rows)):
                if not done % HOMES_A_STEP:
                    self.progress("Indexing", done / len(rows))
                yield one

        self.cluster.write(_writer(index), state.revision, counted())
        if has_new_state:
            self._put(index, state)
        if self.indices.refresh(index=index)["_shards"]["failed"]:
            raise UnavailableError("OpenSearch could not refresh every shard of the index.")

    def _put(self, index: str, state: State) -> None:
        self.cluster.write(
            _writer(index), state.revision, [(STATE_ID, {"state": state.model_dump(mode="json")})]
        )


def _writer(index: str) -> str:
    return f"{index}-writer"


def _database(session: Session) -> str:
    """What tells a database from any other, a restored copy of it too. A standby that takes over has it."""
    both = "SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database"
    return str(session.scalar(text(f"{both} WHERE datname = current_database()")))


def _state(session: Session, snapshot: Snapshot) -> State:
    if (at := changed_at(session, snapshot.revision)) is None:
        raise UnavailableError("The database was restored during the sync. Run it again.")
    return State(
        revision=snapshot.revision,
        changed_at=at,
        areas_revision=snapshot.revision,
        homes=len(snapshot.catalog.homes),
        markets=market_states(snapshot.catalog),
    )


def _changes(session: Session, old: State, snapshot: Snapshot) -> _Changes | None:
    """None if the rows stamped since do not tell all, as when homes were removed."""
    since = old.revision
    removal = ChangeRow.id > since, ChangeRow.id <= snapshot.revision, ChangeRow.removes_homes
    if not old.is_of(session) or session.scalar(select(exists().where(*removal))):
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

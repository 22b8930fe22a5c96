"""Restoring a backup, which replaces everything in the database."""

import time
from datetime import UTC
from pathlib import Path

import psycopg
from sqlalchemy.orm import Session

from models import Base
from rankdesk.admin.backups.archive import Manifest, open_archive
from rankdesk.admin.backups.freshness import has_user_data
from rankdesk.admin.backups.revocations import Revocations
from rankdesk.admin.backups.tables import load_tables, lock_tables
from rankdesk.admin.backups.upgrading import upgraded_archive
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock, acquire
from rankdesk.core.errors import ConflictError
from rankdesk.core.progress import Progress, ignore_progress
from rankdesk.store.desk import Desk, begin_change
from rankdesk.store.startup import add_built_in_strategies
from rankdesk.store.tasks.queued import is_abandoned, runs_marked_running
from rankdesk.tracking.events.erasures import load_tombstones, reapply_tombstones

ACTION = "restore"
PAUSE_SECONDS = 1


def restore(
    desk: Desk, actor: Actor, path: Path, *, overwrite: bool = False, progress: Progress = ignore_progress
) -> Manifest:
    """Restore the backup at `path` atomically, and return its manifest.

    The restore is one change, with a later revision than any running process has seen. Erasures and revoked
    access are applied again. A database that is in use is refused without `overwrite`.
    """
    actor.require_write(ACTION)
    progress("Checking the file", 0)
    with open_archive(path) as original:
        with desk.read() as session:
            _require_overwritable(session, overwrite)  # also here, to fail before the slow part
        with upgraded_archive(desk, original, progress) as archive, desk.unaudited_transaction() as session:
            while cause := _try_lock_out_writers(session):
                progress(cause, 0)
                time.sleep(PAUSE_SECONDS)
            _require_overwritable(session, overwrite)
            revocations = Revocations.read(session) if has_user_data(session) else None
            tombstones = load_tombstones(session)
            load_tables(session, Base.metadata.sorted_tables, archive, progress)
            reapply_tombstones(session, tombstones)
            made_at = original.manifest.made_at.astimezone(UTC)
            write = begin_change(session, actor, ACTION, f"Restored a backup of {made_at:%Y-%m-%d %H:%M} UTC")
            write.change.removes_homes = True  # so that every process loads everything again
            if revocations:
                revocations.reapply(write)
            add_built_in_strategies(write)
        return original.manifest


def _require_overwritable(session: Session, overwrite: bool) -> None:
    if not overwrite and has_user_data(session):
        raise ConflictError(
            "This database is in use, and a restore replaces all that it holds. "
            "Back it up if you may want it again, then restore with --overwrite."
        )


def _try_lock_out_writers(session: Session) -> str | None:
    """Lock out all writers until the transaction ends.

    If a writer or a running job is in the way, release the locks and return what to wait for.
    """
    with session.begin_nested() as attempt:
        try:
            for writer_lock in Lock:  # in order, so that bookings go on while it waits for an import
                acquire(session, writer_lock)
            lock_tables(session, Base.metadata.sorted_tables, "EXCLUSIVE", give_way=True)
        except (psycopg.errors.QueryCanceled, psycopg.errors.DeadlockDetected):
            attempt.rollback()
            return "Waiting for other writers"
        for run in runs_marked_running(session):
            if not is_abandoned(session, run):  # it would store results computed from the old data
                cause = f"Waiting for the job {run.job}"
                attempt.rollback()
                return cause
    session.expunge_all()
    return None

"""Our use of procrastinate: one task, which carries out a run."""

from functools import cache
from typing import TYPE_CHECKING

from sqlalchemy import text
from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import driver

if TYPE_CHECKING:
    import procrastinate

TASK = "run"
SILENT_SECONDS = 30  # without a heartbeat, after which a worker counts as dead


def enqueue(session: Session, run_id: int) -> None:
    """Inside the session's transaction, so that a run never exists without its place in the queue."""
    _app().configure_task(TASK, connection=driver(session)).defer(run_id=run_id)


def living_workers(session: Session) -> int:
    alive = "last_heartbeat > now() - make_interval(secs => :seconds)"
    counting = text(f"SELECT count(*) FROM procrastinate_workers WHERE {alive}")
    return session.scalar(counting, {"seconds": SILENT_SECONDS})


@cache
def _app() -> "procrastinate.App":
    """Never opened: it only writes through connections that it is handed."""
    import procrastinate

    return procrastinate.App(connector=procrastinate.SyncPsycopgConnector())

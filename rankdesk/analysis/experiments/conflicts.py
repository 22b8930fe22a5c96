"""Optimistic concurrency for experiments: refuse a write if the experiment has changed since it was seen."""

from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.core.edits import change_since, conflict_error
from rankdesk.store.desk import Write
from strategies.index.text import fold


def begin_step(write: Write, name: str, step: str, seen: int | None) -> str | None:
    """Record that a write takes `step`, such as "ramp 50", in an experiment last seen at revision `seen`.

    Normally return None. If the same person has taken that step since, discard the write and return the
    first one's summary. Any other change to the experiment since then raises a conflict.
    """
    latest = _latest_change(write.session, name, seen)
    if latest is None:
        write.change.details = _details(name, step)
        return None
    if (latest.actor, latest.details) != (write.change.actor, _details(name, step)):
        raise conflict_error(latest)
    write.discard()
    return f"{latest.summary}."


def require_unchanged(session: Session, name: str, seen: int | None) -> None:
    """Refuse a write that depends on another experiment, if that one has changed after revision `seen`."""
    if latest := _latest_change(session, name, seen):
        raise conflict_error(latest)


def _latest_change(session: Session, name: str, seen: int | None) -> ChangeRow | None:
    """Return the last change after revision `seen` to any experiment of this name, even a deleted one."""
    return change_since(session, seen, "experiment", {"experiment": fold(name)})


def _details(name: str, step: str) -> dict[str, str]:
    return {"experiment": fold(name), "step": step}

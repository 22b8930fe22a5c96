"""Refusing a write to an experiment that has changed since the person saw it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.desk import Write
from rankdesk.errors import ConflictError
from strategies.text import fold


def begin_step(write: Write, name: str, step: str, seen: int | None) -> str | None:
    """Record that a write takes `step`, such as "ramp 50", in an experiment last seen at revision `seen`.

    If the same person has taken that step since, the write is discarded and this gives the first one's
    sentence. Any other change to the experiment since then refuses it.
    """
    latest = latest_change(write.session, name, seen)
    if latest is None:
        write.change.details = _details(name, step)
        return None
    if not is_repeat(latest, write.change.actor, name, step):
        raise conflict(latest)
    write.discard()
    return f"{latest.summary}."


def latest_change(session: Session, name: str, seen: int | None) -> ChangeRow | None:
    """The last change after revision `seen` to any experiment of this name, a deleted one included."""
    if seen is None:
        return None
    later = select(ChangeRow).where(ChangeRow.id > seen, ChangeRow.action == "experiment")
    own = later.where(ChangeRow.details.contains({"experiment": fold(name)}))
    return session.scalar(own.order_by(ChangeRow.id.desc()).limit(1))


def is_repeat(change: ChangeRow, actor_name: str, name: str, step: str) -> bool:
    return (change.actor, change.details) == (actor_name, _details(name, step))


def _details(name: str, step: str) -> dict[str, str]:
    return {"experiment": fold(name), "step": step}


def conflict(change: ChangeRow) -> ConflictError:
    done = change.summary[0].lower() + change.summary[1:]
    return ConflictError(f"Nothing was changed, because {change.actor} has since {done}.")

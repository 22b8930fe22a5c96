"""Working out what a form changes, without undoing what someone else saved meanwhile."""

from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.errors import ConflictError
from strategies.phrases import listing


def differences(
    present: Mapping[str, Any],
    wanted: Mapping[str, Any],
    seen: Mapping[str, Any],
    label: Callable[[str], str],
) -> dict[str, Any]:
    """The wanted values that need writing. `seen` holds those that the editor was shown.

    A value left as it was shown is not written, and one that someone else has changed since is refused.
    """
    changed = {
        name: value for name, value in wanted.items() if value not in (present[name], seen.get(name, ...))
    }
    if clashes := [name for name in changed if seen.get(name, present[name]) != present[name]]:
        now = listing(
            [f"{label(name)} to {'unknown' if present[name] is None else present[name]}" for name in clashes]
        )
        raise ConflictError(f"Nothing was saved, because someone has since changed the {now}.")
    return changed


def change_since(
    session: Session, seen: int | None, action: str, details: Mapping[str, Any]
) -> ChangeRow | None:
    """The last change of a kind after revision `seen` whose details contain these. None with no `seen`."""
    if seen is None:
        return None
    later = select(ChangeRow).where(ChangeRow.id > seen, ChangeRow.action == action)
    own = later.where(ChangeRow.details.contains(details))
    return session.scalar(own.order_by(ChangeRow.id.desc()).limit(1))


def conflict(change: ChangeRow) -> ConflictError:
    """The refusal of a write that another change has overtaken, which names who did what."""
    done = change.summary[0].lower() + change.summary[1:]
    return ConflictError(f"Nothing was changed, because {change.actor} has since {done}.")

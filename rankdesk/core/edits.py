"""Working out what a form changes, without undoing what someone else saved meanwhile."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.core.errors import ConflictError
from strategies.base.phrases import listing, long_date


def differences(
    present: Mapping[str, Any],
    wanted: Mapping[str, Any],
    seen: Mapping[str, Any],
    label: Callable[[str], str],
    author: Callable[[str, Any], str | None],
) -> dict[str, Any]:
    """The wanted values that need writing. `seen` holds those that the editor was shown.

    A value left as it was shown is not written, and one that someone else has changed since is refused.
    `author` names who gave a field a value, if that is known.
    """
    changed = {
        name: value for name, value in wanted.items() if value not in (present[name], seen.get(name, ...))
    }
    if clashes := [name for name in changed if seen.get(name, present[name]) != present[name]]:
        who, *others = {author(name, present[name]) for name in clashes}
        done = listing([_change_words(label(name), present[name]) for name in clashes])
        raise ConflictError(
            f"Nothing was saved, because {who if who and not others else 'someone'} has since {done}."
        )
    return changed


def _change_words(label: str, value: Any) -> str:
    """Such as "changed the price to 150"."""
    if value is None:
        return f"cleared the {label}"
    if isinstance(value, bool):
        return f"switched “{label}” {'on' if value else 'off'}"
    if isinstance(value, list):
        return f"changed the {label}"
    if isinstance(value, date):
        value = long_date(value)
    return f"changed the {label} to {f'{value:,.10g}' if isinstance(value, float) else value}"


def as_json(value: Any) -> Any:
    """A field's value as the details of a change hold it."""
    return value.isoformat() if isinstance(value, date) else value


def last_editor(session: Session, kind: str, subject_id: str | int, field: str, value: Any) -> str | None:
    """Who last edited a field of a "home" or a "market", unless it has since had `value` from elsewhere."""
    change = change_since(session, 0, kind, {kind: subject_id, "fields": {field: []}})
    if change and change.details and change.details["fields"][field][1] == as_json(value):
        return change.actor
    return None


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

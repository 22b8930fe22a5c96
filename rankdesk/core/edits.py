"""Optimistic concurrency for edits: find what a form changes, and refuse to overwrite newer changes."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.core.errors import ConflictError
from strategies.base.phrases import join_with_and, long_date


def fields_to_write(
    current: Mapping[str, Any],
    submitted: Mapping[str, Any],
    seen: Mapping[str, Any],
    label: Callable[[str], str],
    author: Callable[[str, Any], str | None],
) -> dict[str, Any]:
    """Return the submitted values that need writing, by a three-way merge with `seen` and `current`.

    `seen` holds the values that the editor was shown. A value left as it was shown is not written, and an
    edit to one that someone else has changed since raises `ConflictError`. For its message, `label` gives a
    field's name on screen, and `author` names who gave a field a value, if that is known.
    """
    changed = {
        name: value for name, value in submitted.items() if value not in (current[name], seen.get(name, ...))
    }
    if conflicts := [name for name in changed if seen.get(name, current[name]) != current[name]]:
        editor, *others = {author(name, current[name]) for name in conflicts}
        description = join_with_and([_describe_change(label(name), current[name]) for name in conflicts])
        raise ConflictError(
            f"Nothing was saved, because {editor if editor and not others else 'someone'} "
            f"has since {description}."
        )
    return changed


def _describe_change(label: str, value: Any) -> str:
    """Describe a field's new value in words, such as "changed the price to 150"."""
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
    """Return a field's value as the audit log's JSON details hold it."""
    return value.isoformat() if isinstance(value, date) else value


def last_editor(session: Session, kind: str, subject_id: str | int, field: str, value: Any) -> str | None:
    """Return who last edited a field of a "home" or a "market", or None if they did not set `value`."""
    change = change_since(session, 0, kind, {kind: subject_id, "fields": {field: []}})
    if change and change.details and change.details["fields"][field][1] == as_json(value):
        return change.actor
    return None


def change_since(
    session: Session, seen: int | None, action: str, details: Mapping[str, Any]
) -> ChangeRow | None:
    """Return the last change after revision `seen` that has this action and contains these details.

    Returns None if there is none, or if `seen` is None.
    """
    if seen is None:
        return None
    later = select(ChangeRow).where(ChangeRow.id > seen, ChangeRow.action == action)
    matching = later.where(ChangeRow.details.contains(details))
    return session.scalar(matching.order_by(ChangeRow.id.desc()).limit(1))


def conflict_error(change: ChangeRow) -> ConflictError:
    """Build the error that refuses a write because `change` came first. It names who did what."""
    description = change.summary[0].lower() + change.summary[1:]
    return ConflictError(f"Nothing was changed, because {change.actor} has since {description}.")

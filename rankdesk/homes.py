"""Editing one home's details."""

from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import AreaRow, HomeRow
from rankdesk.actors import Actor
from rankdesk.desk import Desk, Write
from rankdesk.errors import ConflictError, RankdeskError, validating
from strategies.fields import FIELDS, GENDERS, HomeField
from strategies.phrases import listing

EDITABLE = {name: field for name, field in FIELDS.items() if name != "id"}
ALWAYS_KNOWN = ("latitude", "longitude", "active")

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00\x1f]*$")]


def _type_of(field: HomeField) -> Any:
    if field.name == "gender":
        return Literal[GENDERS]
    if field.kind in ("number", "money", "whole"):
        number = int if field.kind == "whole" else float
        return Annotated[number, Field(ge=field.lowest, le=field.highest)]
    return {"text": Text, "date": date, "flag": bool, "tags": list[Text]}[field.kind]


@cache
def details_model() -> type[BaseModel]:
    """A model of a home's details, in which any may be left out and most may be unknown."""
    fields: dict[str, Any] = {
        name: (_type_of(field) if name in ALWAYS_KNOWN else _type_of(field) | None, None)
        for name, field in EDITABLE.items()
    }
    return create_model("HomeDetails", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def checked_details(details: Mapping[str, Any]) -> dict[str, Any]:
    """Details as they are stored: no text is empty, no tag comes twice, and a rating of 0 is none."""
    with validating("The home"):
        values = details_model().model_validate(details).model_dump(exclude_unset=True)
    for name, value in values.items():
        if name == "tags":
            values[name] = list(dict.fromkeys(filter(None, value or ()))) or None
        elif value == "" or (value == 0 and name.endswith("rating")):
            values[name] = None
    return values


def edit_home(
    desk: Desk,
    actor: Actor,
    home_id: str,
    changes: Mapping[str, Any],
    *,
    seen: Mapping[str, Any] | None = None,
    reason: str | None = None,
) -> list[str]:
    """Change some details, and give the names of those that differed.

    `seen` holds the details that the editor was shown. Those left as they were shown are not written, and
    one that somebody else has changed since stops the save.
    """
    with desk.write(actor, "home", reason=(reason or "").strip() or None) as write:
        return write_details(write, home_id, changes, seen or {})


def write_details(
    write: Write, home_id: str, changes: Mapping[str, Any], seen: Mapping[str, Any]
) -> list[str]:
    home = write.session.get(HomeRow, home_id)
    if home is None:
        raise RankdeskError(f"There is no home with the id “{home_id}”.")
    names = _area_names(write.session, home.market_id)
    present = {name: getattr(home, name) for name in EDITABLE} | {"area": names.get(home.area, home.area)}
    present["tags"] = home.tags or None
    shown = {
        name: list(value) or None if name == "tags" and value is not None else value
        for name, value in seen.items()
    }
    touched = {name: value for name, value in changes.items() if name not in seen or value != seen[name]}
    wanted = {
        name: value for name, value in checked_details(touched).items() if shown.get(name, ...) != value
    }
    changed = {name: value for name, value in wanted.items() if value != present[name]}
    if clashes := [name for name in changed if name in shown and shown[name] != present[name]]:
        now = listing([f"{EDITABLE[name].label.lower()} to {present[name]}" for name in clashes])
        raise ConflictError(f"Nothing was saved. Since you looked, someone changed the {now}.")
    if not changed:
        write.discard()
        return []
    codes = {name: code for code, name in names.items()}
    for name, value in changed.items():
        setattr(home, name, codes.get(value, value) if name == "area" else value)
    if (home.latitude, home.longitude) == (0, 0):
        raise RankdeskError("Latitude 0 and longitude 0 is a spot in the open sea, not a home's position.")
    home.revision = write.revision
    write.change.summary = _summary(home_id, changed)
    write.change.details = {
        "home": home_id,
        "fields": {name: [_as_json(present[name]), _as_json(value)] for name, value in changed.items()},
    }
    return list(changed)


def _area_names(session: Session, market_id: int) -> dict[str | None, str]:
    return {area.code: area.name for area in session.scalars(select(AreaRow).filter_by(market_id=market_id))}


def _summary(home_id: str, changed: Mapping[str, Any]) -> str:
    if changed.keys() == {"active"}:
        return f"{'Reactivated' if changed['active'] else 'Deactivated'} home {home_id}"
    return f"Edited home {home_id}: {listing([EDITABLE[name].label.lower() for name in changed])}"


def _as_json(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value

"""Validate a home's details as a person or the API gives them, and edit one home."""

import re
from collections.abc import Collection, Mapping
from functools import cache, partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, create_model
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import HomeRow, MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among
from rankdesk.core.edits import as_json, fields_to_write, last_editor
from rankdesk.core.errors import RankdeskError, validating
from rankdesk.inventory.patches import HomePatches
from rankdesk.inventory.places.lookup import coordinate_mistake
from rankdesk.store.desk import Desk, Write
from strategies.base.fields import FIELDS, SMALLEST_DISCOUNT, WEB_ADDRESS, HomeField
from strategies.base.geo import Point
from strategies.base.phrases import count_noun, join_with_and

EDITABLE = {name: field for name, field in FIELDS.items() if name != "id"}

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00\x1f]*$")]


def _require_link(text: str) -> str:
    if text and not re.fullmatch(WEB_ADDRESS, text):
        raise ValueError("should be a web address that starts with https:// or http://")
    return text


def _require_percent(discount: float) -> float:
    if 0 < discount < SMALLEST_DISCOUNT:
        raise ValueError(f"should be in percent, such as 10 for 10% off, not {discount:g}")
    return discount


def _type_of(field: HomeField) -> Any:
    if field.choices:
        return Literal[field.choices]
    if field.parser == "link":
        return Annotated[Text, AfterValidator(_require_link)]
    if field.python_type in (int, float):
        number: Any = Annotated[field.python_type, Field(ge=field.lowest, le=field.highest)]
        return Annotated[number, AfterValidator(_require_percent)] if field.parser == "discount" else number
    return {"text": Text, "tags": list[Text]}.get(field.kind, field.python_type)


def details_fields() -> dict[str, Any]:
    """Return a home's editable details as pydantic fields. Any may be left out, and most may be null."""
    return {
        name: (_type_of(field) | None if field.is_nullable else _type_of(field), None)
        for name, field in EDITABLE.items()
    }


@cache
def details_model() -> type[BaseModel]:
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    return create_model("HomeDetails", __config__=config, **details_fields())


def validate_details(details: Mapping[str, Any]) -> dict[str, Any]:
    """Validate some of a home's details, and return them normalised for storage."""
    with validating("The home"):
        return normalize_details(details_model().model_validate(details).model_dump(exclude_unset=True))


def normalize_details(details: Mapping[str, Any]) -> dict[str, Any]:
    """Normalise details for storage: an empty text or a rating of 0 becomes None, and no tag comes twice."""
    values = dict(details)
    for name, value in values.items():
        if FIELDS[name].kind == "tags":
            values[name] = list(dict.fromkeys(filter(None, value or ()))) or None
        elif value == "" or (value == 0 and FIELDS[name].zero_is_unknown):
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
    """Change some details of a home, and return the names of those that changed.

    `seen` holds the details that the editor was shown. Those left as they were shown are not written, and one
    that somebody else has changed since stops the save.
    """
    with desk.write(actor, "home", reason=reason) as write:
        changed = write_details(write, home_id, changes, seen or {})
        if {"latitude", "longitude"} & set(changed):
            _check_coordinates(write.session, write.session.get_one(HomeRow, home_id))
        if {"min_nights", "max_nights"} & set(changed):
            _check_stay_limits(write.session, home_id)
        return changed


def homes_with_crossed_limits(session: Session, home_ids: Collection[str]) -> list[str]:
    """Return those of these homes whose maximum stay is below their minimum, in order of id."""
    is_crossed = HomeRow.max_nights < HomeRow.min_nights
    query = select(HomeRow.id).join(MarketRow).where(is_among(HomeRow.id, home_ids), is_crossed)
    return list(session.scalars(query.where(MarketRow.lets_by == "night").order_by(HomeRow.id)))


def _check_stay_limits(session: Session, home_id: str) -> None:
    if homes_with_crossed_limits(session, [home_id]):
        home = session.get_one(HomeRow, home_id)
        raise RankdeskError(
            f"Nothing was saved. A maximum stay of {count_noun(home.max_nights or 0, 'night')} is below the "
            f"minimum of {home.min_nights:,}, so nobody could book the home."
        )


def _check_coordinates(session: Session, home: HomeRow) -> None:
    market, point = session.get_one(MarketRow, home.market_id), Point(home.latitude, home.longitude)
    if mistake := coordinate_mistake(Point(market.latitude, market.longitude), point):
        raise RankdeskError(
            f"Nothing was saved. The {mistake.field} {mistake.cause}, "
            f"which puts the home far from {market.name}."
        )


def write_details(
    write: Write, home_id: str, changes: Mapping[str, Any], seen: Mapping[str, Any]
) -> list[str]:
    """Do the work of `edit_home` in an open write, and record each detail's value before and after."""
    home = write.session.get(HomeRow, home_id)
    if home is None:
        raise RankdeskError(f"There is no home with the id “{home_id}”.")
    # Only what was touched is checked, so that an odd imported value does not block other edits.
    touched = {name: value for name, value in changes.items() if value != seen.get(name, ...)}
    requested, patches = validate_details(touched), HomePatches(write, [home_id])
    current = {
        name: patches.area_name(home_id) if name == "area" else getattr(home, name) for name in requested
    }
    editor = partial(last_editor, write.session, "home", home_id)
    changed = fields_to_write(normalize_details(current), requested, normalize_details(seen), _label, editor)
    if not changed:
        write.discard()
        return []
    patches.change(home_id, changed, {})
    patches.store()
    write.session.expire(home)  # it was written behind the session's back
    write.change.summary = _summary(home_id, changed)
    write.change.details = {
        "home": home_id,
        "fields": {name: [as_json(current[name]), as_json(value)] for name, value in changed.items()},
    }
    return list(changed)


def _label(name: str) -> str:
    return EDITABLE[name].noun


def _summary(home_id: str, changed: Mapping[str, Any]) -> str:
    if changed.keys() == {"active"}:
        return f"{'Reactivated' if changed['active'] else 'Deactivated'} home {home_id}"
    return f"Edited home {home_id}: {join_with_and([_label(name) for name in changed])}"

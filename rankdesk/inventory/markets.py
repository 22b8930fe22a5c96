"""Create markets, edit their settings, and rename their areas."""

from dataclasses import asdict
from functools import cache, partial
from importlib.resources import files
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, field_validator
from sqlalchemy import func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models import AreaRow, HomeRow, MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among
from rankdesk.core.edits import fields_to_write, last_editor
from rankdesk.core.errors import ConflictError, RankdeskError, validating
from rankdesk.inventory.places.lookup import coordinate_mistake
from rankdesk.store.desk import BulkWrite, Desk, Write
from rankdesk.store.market_names import MarketNames
from strategies.base.geo import Point
from strategies.base.markets import DistanceUnit, Market, Period
from strategies.base.phrases import join_with_and
from strategies.index.text import fold

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
MIN_PAGE_SIZE, MAX_PAGE_SIZE = 5, 200
MAX_SERVICE_FEE = 100  # percent
MILE_COUNTRIES = ("US", "GB", "PR")
LABELS = {
    "page_size": "number of homes on a page",
    "lets_by": "letting period",
    "needs_calendar": "calendar requirement",
}


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones())


class MarketSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True, allow_inf_nan=False, defer_build=True)

    name: Name
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    time_zone: str
    currency: Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]
    distance_unit: DistanceUnit
    lets_by: Period = "night"
    needs_calendar: bool | None = None
    service_fee: float = Field(Market.service_fee, ge=0, le=MAX_SERVICE_FEE)
    page_size: int = Field(Market.page_size, ge=MIN_PAGE_SIZE, le=MAX_PAGE_SIZE)
    cluster_radius: int = Field(Market.cluster_radius, ge=40, le=160)
    cluster_last_zoom: int = Field(Market.cluster_last_zoom, ge=8, le=20)

    @field_validator("service_fee", mode="before")
    @classmethod
    def _without_percent_sign(cls, fee: Any) -> Any:
        return fee.strip().removesuffix("%") if isinstance(fee, str) else fee

    @field_validator("service_fee")
    @classmethod
    def _not_a_fraction(cls, fee: float) -> float:
        if 0 < fee < 1:
            raise ValueError(f"{fee:g} looks like a fraction: for {fee * 100:g}%, give {fee * 100:g}")
        return fee

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in time_zones():
            raise ValueError(f"“{zone}” is not a time zone such as America/Chicago")
        return zone

    @field_validator("currency")
    @classmethod
    def _known_currency(cls, code: str) -> str:
        from babel.numbers import is_currency

        if not is_currency(code):
            raise ValueError(f"“{code}” is not a currency code such as USD")
        return code


def find_market(session: Session, name: str) -> MarketRow | None:
    """Return the market that has this name now, ignoring case and accents, or None."""
    return next((row for row in session.scalars(select(MarketRow)) if fold(row.name) == fold(name)), None)


def create_market(
    write: Write, name: str, centre: Point, *, lets_by: Period = "night", is_demo: bool = False
) -> MarketRow:
    market = new_market(write.session, name, centre, lets_by=lets_by, is_demo=is_demo)
    write.session.add(market)
    write.session.flush()
    return market


def new_market(
    session: Session, name: str, centre: Point, *, lets_by: Period = "night", is_demo: bool = False
) -> MarketRow:
    """Build a market's row, with the time zone, currency and distance unit of its centre.

    It has an id, but is not added to the session.
    """
    from babel.numbers import get_territory_currencies
    from tzfpy import get_tz

    zone = get_tz(centre.longitude, centre.latitude) or "UTC"
    table = (
        line.split("\t")
        for line in files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines()
    )
    country = next((cells[0] for cells in table if cells[2:3] == [zone]), "US")
    with validating("The market"):
        settings = MarketSettings(
            name=name,
            latitude=centre.latitude,
            longitude=centre.longitude,
            time_zone=zone,
            lets_by=lets_by,
            currency=next(iter(get_territory_currencies(country)), "USD"),
            distance_unit="mi" if country in MILE_COUNTRIES else "km",
        )
    market_id = session.scalar(
        select(func.nextval(func.pg_get_serial_sequence(MarketRow.__tablename__, "id")))
    )
    return MarketRow(id=market_id, **settings.model_dump(), is_demo=is_demo)


def edit_market(
    desk: Desk, actor: Actor, name: str, changes: dict[str, Any], seen: dict[str, Any] | None = None
) -> list[str]:
    """Change some settings of a market, and return the names of those that changed.

    `seen` holds the settings that the editor was shown.
    """
    with desk.write(actor, "market") as write:
        market = existing_market(write.session, name)
        changed = write_settings(write, market, changes, seen or {})
        if {"latitude", "longitude"} & set(changed):
            _check_centre(write.session, market)
        if "service_fee" in changed and market.service_fee and market.lets_by == "month":
            raise RankdeskError("Nothing was saved. A market that lets by the month has no service fee.")
        return changed


def _check_centre(session: Session, market: MarketRow) -> None:
    """Refuse a centre that looks mistyped beside the homes. The old centre may itself be the mistake."""
    medians = (func.percentile_disc(0.5).within_group(axis) for axis in (HomeRow.latitude, HomeRow.longitude))
    median = session.execute(select(*medians).where(HomeRow.market_id == market.id)).one()
    if None not in median and (
        mistake := coordinate_mistake(Point(*median), Point(market.latitude, market.longitude))
    ):
        raise RankdeskError(f"Nothing was saved. The centre's {mistake.field} {mistake.cause}.")


def write_settings(
    write: Write, market: MarketRow, changes: dict[str, Any], seen: dict[str, Any]
) -> list[str]:
    """Do the work of `edit_market` in an open write, and record each setting's value before and after."""
    before = {field: getattr(market, field) for field in MarketSettings.model_fields}
    with validating("The market"):
        requested = MarketSettings.model_validate(before | changes).model_dump(include=set(changes))
    shown = before
    if seen.get("needs_calendar") is False and requested.get("needs_calendar") is not None:
        shown = before | {"needs_calendar": bool(market.needs_calendar)}  # a form shows undecided as off
    changed = fields_to_write(
        shown, requested, seen, _label, partial(last_editor, write.session, "market", market.id)
    )
    if find_market(write.session, changed.get("name", market.name)) not in (None, market):
        raise RankdeskError(f"There is already a market called “{changed['name']}”.")
    if not changed:
        write.discard()
    write.change.summary = (
        f"Changed the {join_with_and([_label(field) for field in changed])} of {market.name}"
    )
    write.change.details = {
        "market": market.id,
        "fields": {field: [before[field], changed[field]] for field in changed},
    }
    if "name" in changed:
        market.former_names = [*market.former_names, market.name]
    for field, value in changed.items():
        setattr(market, field, value)
    return list(changed)


def market_settings_of(market: Market) -> dict[str, Any]:
    """Return a market's editable settings, keyed by the fields of `MarketSettings`."""
    values = asdict(market) | market.centre._asdict()
    return {field: values[field] for field in MarketSettings.model_fields}


def _label(field: str) -> str:
    return LABELS.get(field, field.replace("_", " "))


def rename_areas(desk: Desk, actor: Actor, market_name: str, names: dict[str, str]) -> None:
    """Rename areas; `names` maps each current name to its new one.

    Later imports keep the new names. Areas that are given the same name merge.
    """
    with validating("An area's name"):
        names = TypeAdapter(dict[str, Name]).validate_python(names)

    def rename(write: BulkWrite) -> None:
        session, market = write.session, existing_market(write.session, market_name)
        codes = session.scalars(select(HomeRow.area).where(HomeRow.market_id == market.id).distinct())
        shown = {code: code for code in codes if code}
        stored = session.scalars(select(AreaRow).filter_by(market_id=market.id)).all()
        shown |= {row.code: row.name for row in stored}
        former = {row.code: row.former_names for row in stored}
        if unknown := names.keys() - shown.values():
            if new_name := next((row.name for row in stored if min(unknown) in row.former_names), None):
                raise ConflictError(
                    f"Nothing was saved, because someone has since renamed “{min(unknown)}” to “{new_name}”."
                )
            raise RankdeskError(f"{market.name} has no area “{min(unknown)}”.")
        renamed = {code: names[name] for code, name in shown.items() if names.get(name, name) != name}
        if not renamed:
            write.discard()
        affected = HomeRow.market_id == market.id, is_among(HomeRow.area, renamed)
        write.expect_rows(session.scalar(select(func.count()).where(*affected)) or 0)
        for code, name in renamed.items():
            values: dict[str, Any] = {"name": name, "former_names": [*former.get(code, ()), shown[code]]}
            values["revision"] = write.revision
            row = insert(AreaRow).values(market_id=market.id, code=code, **values)
            session.execute(row.on_conflict_do_update(index_elements=["market_id", "code"], set_=values))
        homes = update(HomeRow).where(*affected)
        session.execute(
            homes.values(revision=write.revision), execution_options={"synchronize_session": False}
        )
        pairs = [f"{old} to {new}" for old, new in names.items() if old != new]
        write.change.summary = f"Renamed areas of {market.name}: {join_with_and(pairs)}"

    desk.bulk_write(actor, "areas", rename)


def existing_market(session: Session, name: str) -> MarketRow:
    """Return the market that has this name, or else one that had it. Raise if there is none."""
    if market := MarketNames(session.scalars(select(MarketRow))).find(name):
        return market
    raise RankdeskError(f"There is no market “{name}”.")

"""Reasons to doubt an import, which stop it until a person confirms.

An importer adds each to `Table.concerns`, as a sentence with the figures. A preview reports them.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, and_, cast, exists, select
from sqlalchemy.orm import Session, aliased

from models import ChangeRow, MarketRow
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.calendar.columns import CALENDAR
from rankdesk.ingest.kinds.events.columns import EVENTS
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.kinds.photos.columns import PHOTOS
from rankdesk.ingest.kinds.priority_columns import PRIORITIES
from rankdesk.ingest.kinds.traffic.columns import TRAFFIC
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.headers import key_of, usual_places
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.numbers import same_currency
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Mask

FORMATS = {
    "homes": HOMES,
    "a calendar": CALENDAR,
    "traffic": TRAFFIC,
    "past searches": EVENTS,
    "priorities": PRIORITIES,
    "photo hashes": PHOTOS,
}
# Of Inside Airbnb's full and summary listings alike.
INSIDE_AIRBNB_HEADERS = {key_of(name) for name in ("id", "host_id", "calculated_host_listings_count")}


class UnconfirmedError(RankdeskError):
    """An import stopped for some concerns, and stored nothing."""

    def __init__(self, file: str, concerns: Sequence[str]) -> None:
        self.concerns = list(concerns)
        lines = [f"Nothing was imported from {file}:", *(f"  {concern}" for concern in concerns)]
        super().__init__("\n".join([*lines, "If this is what you mean, import it again with --yes."]))


def stop_unless_confirmed(table: Table) -> None:
    if table.concerns and not table.options.dry_run and not table.options.confirm(table.concerns):
        raise UnconfirmedError(table.layout.path.name, table.concerns)


def is_over_a_fifth(part: int, whole: int) -> bool:
    return 5 * part > whole


def is_four_fifths(part: int, whole: int) -> bool:
    return 5 * part >= 4 * whole > 0


def is_from_inside_airbnb(layout: Layout) -> bool:
    return INSIDE_AIRBNB_HEADERS.issubset(map(key_of, layout.header))


def other_kind(layout: Layout) -> str | None:
    """A sentence that names the kind of file that the headers fit better than the kind it is read as."""
    own = set(layout.places.values())
    is_complete = all(need.is_met(layout.places) for need in layout.form.needs)

    def fit(form: Format) -> tuple[int, int] | None:
        """How many columns it needs that are not read now, and how many it would read."""
        places = usual_places(layout.header, form)
        if form.name == layout.form.name or not all(need.is_met(places) for need in form.needs):
            return None
        needed = {name for need in form.needs for way in need.ways for name in way if name in places}
        unread = {places[name][0] for name in needed} - own
        # A spare column of priorities is common in an update of homes; one of days or views is not.
        is_decisive = not is_complete and (form is not PRIORITIES or "export_mark" in places)
        return (len(needed), len(places)) if unread and (len(places) > len(own) or is_decisive) else None

    fits = {name: found for name, form in FORMATS.items() if (found := fit(form))}
    if not fits or layout.chosen:
        return None
    best = max(fits, key=fits.__getitem__)
    read_as = next(name for name, form in FORMATS.items() if form.name == layout.form.name)
    return f"Its columns are those of {best}, and it is being imported as {read_as}."


def check_currency(table: Table, market: MarketRow, field: str, rows: Mask, *, is_new: bool = False) -> None:
    """Doubt the amounts in some rows if they are marked with another currency than the market's."""
    sign = table.currency(field, rows)
    if not sign or same_currency(sign, market.currency):
        return
    # Inside Airbnb writes $ for every currency, and a new market's first file may be made from its files.
    if sign != "$" or not (is_new or is_from_inside_airbnb(table.layout)):
        table.concerns.append(
            f"Its amounts are marked {sign}, but those of {market.name} are in {market.currency}. "
            "They would be stored as they are, not converted."
        )


def undoes(change: type[ChangeRow], import_id: Any) -> ColumnElement[bool]:
    """The condition that a change undid an import."""
    return and_(change.action == "import", cast(change.details["undoes"].astext, BigInteger) == import_id)


def last_export(session: Session, kind: str, market_id: int) -> list[date] | None:
    """The days that the latest import of a kind noted with `note_export`, unless it has been undone."""
    noted = ChangeRow.details[f"{kind}_export"][str(market_id)]
    is_undone = exists().where(undoes(aliased(ChangeRow), ChangeRow.id))
    query = select(noted).where(ChangeRow.action == "import", noted.is_not(None), ~is_undone)
    days = session.scalar(query.order_by(ChangeRow.id.desc()).limit(1))
    return days and list(map(date.fromisoformat, days))


def note_export(details: dict[str, Any], kind: str, market_id: int, *days: date) -> None:
    """Note in an import's details the days by which a later file of its kind can be seen to be older."""
    details.setdefault(f"{kind}_export", {})[str(market_id)] = [day.isoformat() for day in days]

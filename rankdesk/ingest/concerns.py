"""Concerns: reasons to doubt an import, which stop it until the user confirms. Shared checks are here too.

An importer adds each concern to `Table.concerns`, as a sentence with the figures. A preview only reports
them.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, and_, cast, exists, select
from sqlalchemy.orm import Session, aliased

from models import ChangeRow, MarketRow
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.numbers import same_currency
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Mask

# Headers that Inside Airbnb's full and summary listings files both have.
INSIDE_AIRBNB_HEADERS = {header_key(name) for name in ("id", "host_id", "calculated_host_listings_count")}


class UnconfirmedError(RankdeskError):
    """An import stopped because its concerns were not confirmed, and stored nothing."""

    def __init__(self, file: str, concerns: Sequence[str]) -> None:
        self.concerns = list(concerns)
        lines = [f"Nothing was imported from {file}:", *(f"  {concern}" for concern in concerns)]
        super().__init__("\n".join([*lines, "If this is what you mean, import it again with --yes."]))


def stop_unless_confirmed(table: Table) -> None:
    """Raise `UnconfirmedError` if a real import has concerns that `Options.confirm` does not accept."""
    if table.concerns and not table.options.dry_run and not table.options.confirm(table.concerns):
        raise UnconfirmedError(table.layout.path.name, table.concerns)


def is_over_a_fifth(part: int, whole: int) -> bool:
    return 5 * part > whole


def is_four_fifths(part: int, whole: int) -> bool:
    """Return whether `part` is at least 80% of `whole`. False if `whole` is 0."""
    return 5 * part >= 4 * whole > 0


def is_from_inside_airbnb(layout: Layout) -> bool:
    return INSIDE_AIRBNB_HEADERS.issubset(map(header_key, layout.header))


def check_currency(
    table: Table,
    market: MarketRow,
    field: str,
    rows: Mask,
    *,
    is_new: bool = False,
    names_column: bool = False,
) -> None:
    """Add a concern if the amounts in some rows are marked with another currency than the market's."""
    sign = table.currency(field, rows)
    if not sign or same_currency(sign, market.currency):
        return
    # Inside Airbnb writes $ for every currency, and a new market's first file may be made from its files.
    if sign != "$" or not (is_new or is_from_inside_airbnb(table.layout)):
        where = f" in “{table.title(field)}”" if names_column else ""
        table.concerns.append(
            f"Its amounts{where} are marked {sign}, but those of {market.name} are in {market.currency}. "
            "They would be stored as they are, not converted."
        )


def undoes_import(change: type[ChangeRow], import_id: Any) -> ColumnElement[bool]:
    """Return the SQL condition that a change undid the given import."""
    return and_(change.action == "import", cast(change.details["undoes"].astext, BigInteger) == import_id)


def last_export_days(session: Session, kind: str, market_id: int) -> list[date] | None:
    """Return the days that `record_export_days` saved for a market's latest import of a kind, not undone."""
    noted = ChangeRow.details[f"{kind}_export"][str(market_id)]
    is_undone = exists().where(undoes_import(aliased(ChangeRow), ChangeRow.id))
    query = select(noted).where(ChangeRow.action == "import", noted.is_not(None), ~is_undone)
    days = session.scalar(query.order_by(ChangeRow.id.desc()).limit(1))
    return days and list(map(date.fromisoformat, days))


def record_export_days(details: dict[str, Any], kind: str, market_id: int, *days: date) -> None:
    """Record in an import's details the days by which a later file of its kind can be seen to be older."""
    details.setdefault(f"{kind}_export", {})[str(market_id)] = [day.isoformat() for day in days]

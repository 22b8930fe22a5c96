"""Concerns about a file of homes: it is of another place, is an older export, or would remove much data."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

import numpy as np
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from models import HomeRow, MarketRow
from rankdesk.ingest.concerns import (
    check_currency,
    is_from_inside_airbnb,
    is_over_a_fifth,
    last_export_days,
    record_export_days,
)
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.parsing.table import Table
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import BulkWrite
from strategies.base.arrays import Mask, day_of
from strategies.base.fields import ATTRIBUTE_PREFIX, FIELDS
from strategies.base.geo import miles_from, unit_vectors
from strategies.base.phrases import count_noun, long_date

NEARBY_MILES, MILES_PER_DEGREE = 25, 69
SAMPLED_HOMES = 15
REVIEW_LAG = timedelta(14)  # an export may be this much later than the last review in it


def check_location(session: Session, table: Table, market: MarketRow, rows: Mask) -> None:
    """Add a concern if most sampled homes are near neither the market's centre nor any of its homes."""
    sample = np.flatnonzero(rows)
    sample = sample[:: max(1, len(sample) // SAMPLED_HOMES)]
    latitudes, longitudes = table.floats("latitude")[sample], table.floats("longitude")[sample]
    miles = miles_from(market_from_row(market).centre, unit_vectors(latitudes, longitudes))
    far = miles > NEARBY_MILES
    if 2 * far.sum() <= len(sample):
        return
    places = zip(latitudes[far].tolist(), longitudes[far].tolist(), strict=True)
    if 2 * sum(not _has_home_near(session, market, *place) for place in places) > len(sample):
        distance = (
            f"{np.median(miles[far]) * market_from_row(market).units_per_mile:,.0f} {market.distance_unit}"
        )
        which = f"Most of its {rows.sum():,} homes" if rows.sum() > 1 else "Its one home"
        table.concerns.append(
            f"{which} would be about {distance} from the centre of "
            f"{market.name}, and near none of the homes there, so it looks like another place's file."
        )


def _has_home_near(session: Session, market: MarketRow, latitude: float, longitude: float) -> bool:
    north = NEARBY_MILES / MILES_PER_DEGREE
    east = north / max(float(np.cos(np.radians(latitude))), 0.01)
    near = exists().where(
        HomeRow.market_id == market.id,
        HomeRow.latitude.between(latitude - north, latitude + north),
        HomeRow.longitude.between(longitude - east, longitude + east),
    )
    return bool(session.scalar(select(near)))


def check_currencies(table: Table, market: MarketRow, rows: Mask, *, is_new: bool) -> None:
    """Add a concern for each currency but the market's that a column of amounts is marked with.

    It names the column, unless the prices are in that currency too.
    """
    first_columns: dict[str, str] = {}
    for name, column in table.layout.columns.items():
        if column.kind == "money" and (sign := table.currency(name, rows)):
            first_columns.setdefault(sign, name)
    # A $ may stand for any currency only in a file that has no other sign.
    is_new = is_new and len(first_columns) == 1
    for name in first_columns.values():
        check_currency(table, market, name, rows, is_new=is_new, names_column=name != "price")


def export_day(table: Table, rows: Mask) -> date | None:
    """Return the day on which some rows were exported, or None if the file does not show it.

    Inside Airbnb's summary files show it only by their last reviews.
    """
    field = (
        "exported_on" if "exported_on" in table or not is_from_inside_airbnb(table.layout) else "last_review"
    )
    days = table.floats(field)[rows]
    if np.isnan(days).all():
        return None
    return min(day_of(np.nanmax(days)), datetime.now(UTC).date())


def check_export_age(
    write: BulkWrite, table: Table, market: MarketRow, day: date, *, overwrites: bool
) -> None:
    """Add a concern if an export is older than the market's homes, or else record its day.

    If no import has recorded a day, the latest listing date of a reviewed home serves as a lower bound. That
    counts only against a file that `overwrites` stored homes.
    """
    recorded = last_export_days(write.session, HOMES.name, market.id)
    newest = select(func.max(HomeRow.listed_on)).where(HomeRow.market_id == market.id, HomeRow.reviews > 0)
    before = recorded[0] if recorded else write.session.scalar(newest) if overwrites else None
    if before and day + (timedelta() if "exported_on" in table else REVIEW_LAG) < before:
        table.concerns.append(
            f"It is an export of {long_date(day)}, and the homes of {market.name} are from a later one, of "
            f"{long_date(before)}{'' if recorded else ' or after'}."
        )
    if not before or day >= before:
        record_export_days(write.details, HOMES.name, market.id, day)


def check_losses(table: Table, market: MarketRow, active: int, losses: Mapping[str, int]) -> None:
    """Add a concern if over a fifth of a market's `active` homes lose a field or are deactivated."""
    for name, lost in sorted(losses.items()):
        if lost and is_over_a_fifth(lost, active):
            label = FIELDS[name].noun if name in FIELDS else f"“{name.removeprefix(ATTRIBUTE_PREFIX)}”"
            harm = "deactivate" if name == "active" else f"clear the {label} of"
            table.concerns.append(
                f"It would {harm} {lost:,} of the {count_noun(active, 'active home')} in {market.name}."
            )

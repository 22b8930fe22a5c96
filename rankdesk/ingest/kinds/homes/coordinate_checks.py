"""Refusing coordinates that are missing, zero or swapped."""

import numpy as np

from rankdesk.ingest.parsing.table import Table
from rankdesk.inventory.places.lookup import FAR_MILES, SWAPPED, are_far, coordinate_mistakes
from strategies.base.arrays import Floats, Mask
from strategies.base.geo import Point, median_point

SAMPLED_PLACES = 25


def check_coordinates(table: Table) -> None:
    """Refuse the coordinates that are wrong in any market: missing, both zero, or out of range."""
    latitudes, longitudes = table.floats("latitude"), table.floats("longitude")
    table.refuse(np.isnan(latitudes), "latitude", "is missing, and a home needs coordinates")
    table.refuse(np.isnan(longitudes), "longitude", "is missing, and a home needs coordinates")
    table.refuse(
        (latitudes == 0) & (longitudes == 0), "latitude", "is zero, like the longitude: no real place"
    )
    table.refuse(
        (abs(latitudes) > 90) & (abs(longitudes) <= 90), "latitude", f"is past 90, and {SWAPPED.cause}"
    )
    table.refuse(abs(latitudes) > 90, "latitude", "is not between -90 and 90")


def check_against_market(table: Table, rows: Mask, name: str, centre: Point | None) -> None:
    """Refuse those of a market's rows that are swapped, have a wrong sign, or are far off at zero.

    A new market has no `centre` yet, so the median of its rows is used, swapped if only that puts them on
    land.
    """
    checked_rows = np.flatnonzero(rows & ~table.refused("latitude") & ~table.refused("longitude"))
    if not checked_rows.size:
        return
    latitudes, longitudes = table.floats("latitude")[checked_rows], table.floats("longitude")[checked_rows]
    if centre is None:
        centre = median_point(latitudes, longitudes)
        if _share_on_land(latitudes, longitudes) < 0.2 and _share_on_land(longitudes, latitudes) > 0.8:
            centre = median_point(longitudes, latitudes)

    def to_table_mask(subset: Mask) -> Mask:
        mask = np.zeros(len(table), bool)
        mask[checked_rows[subset]] = True
        return mask

    far = are_far(centre, latitudes, longitudes)
    for mistake, has_mistake in coordinate_mistakes(centre, latitudes, longitudes).items():
        table.refuse(to_table_mask(has_mistake), mistake.field, mistake.cause)
    for field, degrees in (("latitude", latitudes), ("longitude", longitudes)):
        table.refuse(to_table_mask(far & (degrees == 0)), field, "is zero, far from the other homes")
    if far_count := int((to_table_mask(far) & table.good).sum()):
        table.warnings.append(
            f"{far_count:,} of the homes {'is' if far_count == 1 else 'are'} over {FAR_MILES} miles from the "
            f"centre of {name}. Check the market and the coordinates."
        )


def _share_on_land(latitudes: Floats, longitudes: Floats) -> float:
    """Return the share of a sample of these points that are on land, outside Antarctica."""
    from tzfpy import get_tz

    step = max(1, len(latitudes) // SAMPLED_PLACES)
    places = zip(latitudes[::step].tolist(), longitudes[::step].tolist(), strict=True)
    zones = [get_tz(east, north) if -60 < north < 80 else "" for north, east in places]
    return float(np.mean([bool(zone) and not zone.startswith("Etc/") for zone in zones]))

"""Refusing coordinates that are missing, zero or swapped."""

import numpy as np

from rankdesk.ingest.parsing.table import Table
from rankdesk.inventory.places import FAR_MILES, SWAPPED, are_far, coordinate_slips
from strategies.base.arrays import Floats, Mask
from strategies.base.geo import Point, median_point

SAMPLED_PLACES = 25


def check_coordinates(table: Table) -> None:
    """Refuse what is wrong wherever the market is."""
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

    A new market has no `centre` yet: the middle of its rows stands in, unless that is itself swapped.
    """
    own = np.flatnonzero(rows & ~table.refused("latitude") & ~table.refused("longitude"))
    if not own.size:
        return
    latitudes, longitudes = table.floats("latitude")[own], table.floats("longitude")[own]
    if centre is None:
        centre = median_point(latitudes, longitudes)
        if _on_land(latitudes, longitudes) < 0.2 and _on_land(longitudes, latitudes) > 0.8:
            centre = median_point(longitudes, latitudes)

    def among_all(some: Mask) -> Mask:
        mask = np.zeros(len(table), bool)
        mask[own[some]] = True
        return mask

    far = are_far(centre, latitudes, longitudes)
    for slip, is_made in coordinate_slips(centre, latitudes, longitudes).items():
        table.refuse(among_all(is_made), slip.field, slip.cause)
    for field, degrees in (("latitude", latitudes), ("longitude", longitudes)):
        table.refuse(among_all(far & (degrees == 0)), field, "is zero, far from the other homes")
    if strays := int((among_all(far) & table.good).sum()):
        table.warnings.append(
            f"{strays:,} of the homes {'is' if strays == 1 else 'are'} over {FAR_MILES} miles from the "
            f"centre of {name}. Check the market and the coordinates."
        )


def _on_land(latitudes: Floats, longitudes: Floats) -> float:
    """The share of some of these places that are in a country: not at sea, and not in Antarctica."""
    from tzfpy import get_tz

    step = max(1, len(latitudes) // SAMPLED_PLACES)
    places = zip(latitudes[::step].tolist(), longitudes[::step].tolist(), strict=True)
    zones = [get_tz(east, north) if -60 < north < 80 else "" for north, east in places]
    return float(np.mean([bool(zone) and not zone.startswith("Etc/") for zone in zones]))

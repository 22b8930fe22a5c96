"""Resolve the place of a search to a market or an area, and detect mistyped coordinates.

Nothing here uses the network. Other text raises `AddressNeeded`, and the caller passes that to `geocoder`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.geo import Point, median_point, miles_from, unit_vectors
from strategies.base.markets import Market
from strategies.index.homes import Homes
from strategies.index.text import fold, text_hashes

# No home of a market is expected further than this from its centre.
FAR_MILES = 200


class Place(NamedTuple):
    """The point that a text resolves to. `market` is the one that it names or is an area of.

    `attribution` is the credit that has to be shown with a geocoder's answer.
    """

    centre: Point
    market: Market | None
    attribution: str | None = None


class AddressNeeded(RankdeskError):
    """A text names no market or area. The caller should geocode it near `markets`, and call again."""

    def __init__(self, text: str, markets: list[Market]) -> None:
        super().__init__(f"“{text}” has not been looked up.")
        self.text, self.markets = text, markets


@dataclass(frozen=True, eq=False)
class Area:
    """A named part of a market. Its centre is the median of its homes."""

    name: str
    centre: Point
    rows: Ints


def areas_of(homes: Homes, market: Market) -> dict[str, Area]:
    """Return the areas that a market's homes are in, keyed and sorted by name. The result is cached."""

    def gather() -> dict[str, Area]:
        rows = homes.rows_in_market(market.id)
        hashes = text_hashes(homes, "area", rows)
        order = hashes.argsort(kind="stable")
        groups = np.split(rows.take(order), np.flatnonzero(np.diff(hashes.take(order))) + 1)
        members = {name: group for group in groups if len(group) and (name := homes["area"][group[0]])}
        return {
            name: Area(name, median_point(homes["latitude"][group], homes["longitude"][group]), group)
            for name, group in sorted(members.items(), key=lambda item: (fold(item[0]), item[0]))
        }

    return homes.derived_per_market("areas", ["area"], market.id, gather)


def area_as_place(name: str, market: Market) -> str:
    """Return the place text that finds an area.

    An area named like its market needs the market after it, since that name alone means the market's centre.
    """
    return f"{name}, {market.name}" if fold(name) == fold(market.name) else name


def are_far(centre: Point, latitudes: Floats, longitudes: Floats) -> Mask:
    return miles_from(centre, unit_vectors(latitudes, longitudes)) > FAR_MILES


class CoordinateMistake(NamedTuple):
    """A common mistake in writing coordinates. `cause` follows the name of `field` in a sentence."""

    field: str
    cause: str


SWAPPED = CoordinateMistake("latitude", "looks swapped with the longitude")
WRONG_SIGN = "seems to have lost or gained a minus sign"


def coordinate_mistakes(
    centre: Point, latitudes: Floats, longitudes: Floats
) -> dict[CoordinateMistake, Mask]:
    """For each common mistake, flag the points that are far from `centre` but near it once corrected."""
    corrections = {
        SWAPPED: (longitudes, latitudes),
        CoordinateMistake("longitude", WRONG_SIGN): (latitudes, -longitudes),
        CoordinateMistake("latitude", WRONG_SIGN): (-latitudes, longitudes),
    }
    far = are_far(centre, latitudes, longitudes)
    if not far.any():
        return {}
    return {mistake: far & ~are_far(centre, *corrected) for mistake, corrected in corrections.items()}


def coordinate_mistake(centre: Point, place: Point) -> CoordinateMistake | None:
    """Return the common mistake that explains why one point is far from `centre`, or None."""
    mistakes = coordinate_mistakes(centre, np.array([place.latitude]), np.array([place.longitude]))
    return next((mistake for mistake, is_made in mistakes.items() if is_made[0]), None)


def find_place(snapshot: Snapshot, settings: Settings, text: str, market: Market | None) -> Place:
    """Find a market or an area by its name. Other text raises `AddressNeeded` if a geocoder is set up."""
    folded = fold(text)
    markets = [market] if market else snapshot.markets
    for candidate in markets:
        if fold(candidate.name) == folded:
            return Place(candidate.centre, candidate)
    if found := find_area(snapshot, text, markets):
        return Place(found[0].centre, found[1])
    if (renamed := snapshot.find_market(text)) and renamed in markets:
        return Place(renamed.centre, renamed)
    if not settings.geocoder:
        within = f"an area of {market.name}" if market else "a market or one of its areas"
        raise RankdeskError(
            f"“{text}” is not {within}. Addresses need a geocoder, which an admin can set up"
            f"{command_hint('set RANKDESK_GEOCODER')}."
        )
    raise AddressNeeded(text.strip(), markets)


def find_area(snapshot: Snapshot, text: str, markets: list[Market]) -> tuple[Area, Market] | None:
    """Find an area by its name, alone or as "Downtown, Nashville".

    A former name counts if no area has it now. A name that several of the markets have is an error.
    """

    def named(names_in: Callable[[Market], set[str]]) -> list[tuple[Area, Market]]:
        return [
            (area, market)
            for market in markets
            if (names := names_in(market))
            for name, area in areas_of(snapshot.catalog.homes, market).items()
            if fold(name) in names
        ]

    found = named(partial(_area_names, text)) or named(partial(_renamed_to, snapshot, text))
    if len({market.id for _, market in found}) > 1:
        names = ", ".join(market.name for _, market in found)
        raise RankdeskError(f"“{text}” is an area of several markets ({names}). Name the market too.")
    return found[0] if found else None


def possible_area_names(snapshot: Snapshot, text: str) -> tuple[str, ...]:
    """Return the folded area names that `find_area` could match a text to, without reading any homes."""
    names = (_area_names(text, market) | _renamed_to(snapshot, text, market) for market in snapshot.markets)
    return tuple(sorted(set().union(*names)))


def _area_names(text: str, market: Market) -> set[str]:
    """Return a text folded, both whole and without a trailing name of the market."""
    folded = fold(text)
    return {folded, *(folded.removesuffix(f", {fold(name)}") for name in (market.name, *market.former_names))}


def _renamed_to(snapshot: Snapshot, text: str, market: Market) -> set[str]:
    renamed = snapshot.renamed_areas.get(market.id, {})
    return {fold(renamed[name]) for name in _area_names(text, market) if name in renamed}

"""Places to search from: a market's areas, which need no network, and addresses through a geocoder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rankdesk.core.errors import RankdeskError, by_command
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.geo import Point, median_point, miles_from, unit_vectors
from strategies.base.markets import Market
from strategies.index.homes import Homes
from strategies.index.text import fold, text_numbers

# No home of a market is expected further than this from its centre.
FAR_MILES = 200


class Place(NamedTuple):
    """Where some text says. `market` is the one that it names or is an area of.

    `attribution` is the credit that has to be shown with a geocoder's answer.
    """

    centre: Point
    market: Market | None
    attribution: str | None = None


class AddressNeeded(RankdeskError):
    """Some text is no market or area. The caller is to have it geocoded near `markets`, and call again."""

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
    """The areas that the market's homes are in, in order of name."""

    def gather() -> dict[str, Area]:
        rows = homes.rows_in_market(market.id)
        numbers = text_numbers(homes, "area", rows)
        order = numbers.argsort(kind="stable")
        groups = np.split(rows.take(order), np.flatnonzero(np.diff(numbers.take(order))) + 1)
        members = {name: own for own in groups if len(own) and (name := homes["area"][own[0]])}
        return {
            name: Area(name, median_point(homes["latitude"][own], homes["longitude"][own]), own)
            for name, own in sorted(members.items(), key=lambda item: (fold(item[0]), item[0]))
        }

    return homes.of_market("areas", ["area"], market.id, gather)


def area_as_place(name: str, market: Market) -> str:
    """The text that finds an area. The market's own name, by itself, means the market's centre."""
    return f"{name}, {market.name}" if fold(name) == fold(market.name) else name


def are_far(centre: Point, latitudes: Floats, longitudes: Floats) -> Mask:
    return miles_from(centre, unit_vectors(latitudes, longitudes)) > FAR_MILES


class Slip(NamedTuple):
    """A usual mistake in writing coordinates. `cause` follows the name of `field` in a sentence."""

    field: str
    cause: str


SWAPPED = Slip("latitude", "looks swapped with the longitude")
WRONG_SIGN = "seems to have lost or gained a minus sign"


def coordinate_slips(centre: Point, latitudes: Floats, longitudes: Floats) -> dict[Slip, Mask]:
    """Which places are far from a market's centre, but near it once a usual mistake is put right."""
    corrections = {
        SWAPPED: (longitudes, latitudes),
        Slip("longitude", WRONG_SIGN): (latitudes, -longitudes),
        Slip("latitude", WRONG_SIGN): (-latitudes, longitudes),
    }
    far = are_far(centre, latitudes, longitudes)
    if not far.any():
        return {}
    return {slip: far & ~are_far(centre, *corrected) for slip, corrected in corrections.items()}


def coordinate_slip(centre: Point, place: Point) -> Slip | None:
    slips = coordinate_slips(centre, np.array([place.latitude]), np.array([place.longitude]))
    return next((slip for slip, is_made in slips.items() if is_made[0]), None)


def find_place(snapshot: Snapshot, settings: Settings, text: str, market: Market | None) -> Place:
    """A market or an area by its name, with no network. For other text it raises `AddressNeeded`."""
    wanted = fold(text)
    markets = [market] if market else snapshot.markets
    for one in markets:
        if fold(one.name) == wanted:
            return Place(one.centre, one)
    if found := find_area(snapshot, text, markets):
        return Place(found[0].centre, found[1])
    if (renamed := snapshot.find_market(text)) and renamed in markets:
        return Place(renamed.centre, renamed)
    if not settings.geocoder:
        within = f"an area of {market.name}" if market else "a market or one of its areas"
        raise RankdeskError(
            f"“{text}” is not {within}. Addresses need a geocoder, which an admin can set up"
            f"{by_command('set RANKDESK_GEOCODER')}."
        )
    raise AddressNeeded(text.strip(), markets)


def find_area(snapshot: Snapshot, text: str, markets: list[Market]) -> tuple[Area, Market] | None:
    """By its name, alone or as "Downtown, Nashville". A former name counts where no area has it now."""

    def named(names_in: Callable[[Market], set[str]]) -> list[tuple[Area, Market]]:
        return [
            (area, market)
            for market in markets
            if (names := names_in(market))
            for name, area in areas_of(snapshot.catalog.homes, market).items()
            if fold(name) in names
        ]

    found = named(partial(_area_names, text)) or named(partial(_renamed_to, snapshot, text))
    if len({one.id for _, one in found}) > 1:
        names = ", ".join(one.name for _, one in found)
        raise RankdeskError(f"“{text}” is an area of several markets ({names}). Name the market too.")
    return found[0] if found else None


def possible_area_names(snapshot: Snapshot, text: str) -> tuple[str, ...]:
    """The folded names of the areas that `find_area` could take a text for. It reads no homes."""
    names = (_area_names(text, market) | _renamed_to(snapshot, text, market) for market in snapshot.markets)
    return tuple(sorted(set().union(*names)))


def _area_names(text: str, market: Market) -> set[str]:
    """A text folded, as it stands and without a name of the market at its end."""
    wanted = fold(text)
    return {wanted, *(wanted.removesuffix(f", {fold(name)}") for name in (market.name, *market.former_names))}


def _renamed_to(snapshot: Snapshot, text: str, market: Market) -> set[str]:
    renamed = snapshot.renamed_areas.get(market.id, {})
    return {fold(renamed[name]) for name in _area_names(text, market) if name in renamed}

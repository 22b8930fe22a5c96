"""Decide which listings are copies of which, by their addresses, photos and details.

Only listings at the same street are compared (blocking). Hiding a real home is the worse mistake, so in doubt
listings stay apart.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rankdesk.inventory.reposts.addresses import Address
from rankdesk.inventory.reposts.pictures import cluster_photos

# A picture is of the building, not of a home, if this many homes show it beside unique photos of their own.
MIN_NEIGHBOURS = 3
MAX_COMPARED = 8  # the most originals compared for each picture, which keeps the work linear


@dataclass(frozen=True, slots=True)
class Listing:
    """What matching reads of a home. `street` is a hash of its market and its address's street."""

    id: str
    street: int
    address: Address
    hashes: Sequence[int]
    bedrooms: int | None = None
    gender: str | None = None


class Copy(NamedTuple):
    """A home, the oldest one like it, and how many pictures both show."""

    home_id: str
    original_id: str
    shared: int


def find_copies(listings: Sequence[Listing], apart: Mapping[str, Collection[str]]) -> Iterator[Copy]:
    """Yield each listing that copies an older one. `listings` must come oldest first.

    `apart` maps a home's id to those that staff have ruled it is no copy of.
    """
    by_street: defaultdict[int, list[Listing]] = defaultdict(list)
    for listing in listings:
        by_street[listing.street].append(listing)
    streets = [street for street in by_street.values() if len(street) > 1]
    hashes = [listing.hashes for street in streets for listing in street]
    sizes = np.array([len(photos) for photos in hashes], np.int64)
    street_numbers = np.arange(len(streets)).repeat([len(street) for street in streets]).repeat(sizes)
    pictures = cluster_photos(street_numbers, np.fromiter(chain(*hashes), np.int64).view(np.uint64)).tolist()
    shown = (set(pictures[start:stop]) for start, stop in pairwise([0, *sizes.cumsum().tolist()]))
    for street in streets:
        yield from _copies_in_street(street, _drop_building_pictures([next(shown) for _ in street]), apart)


def _drop_building_pictures(shown: list[set[int]]) -> list[set[int]]:
    """Remove from each home's pictures the lobby, the pool and others that different homes share."""
    holders = Counter(chain(*shown))
    neighbours = Counter(
        chain(*(pictures for pictures in shown if any(holders[picture] == 1 for picture in pictures)))
    )
    common = {picture for picture, homes in neighbours.items() if homes >= MIN_NEIGHBOURS}
    return [pictures - common for pictures in shown]


def _copies_in_street(
    listings: list[Listing], shown: list[set[int]], apart: Mapping[str, Collection[str]]
) -> Iterator[Copy]:
    """Yield the copies among one street's listings.

    Each is compared with older originals only, so that no chain of similar pairs joins unlike homes.
    """
    originals: defaultdict[int, list[int]] = defaultdict(list)  # by picture
    original_of: dict[str, int] = {}
    for index, (listing, pictures) in enumerate(zip(listings, shown, strict=True)):
        barred = {original_of.get(other) for other in apart.get(listing.id, ())}
        shared = Counter(chain(*(originals[picture][:MAX_COMPARED] for picture in pictures)))
        for other in sorted(shared.keys() - barred, key=lambda other: (-shared[other], other)):
            if _are_alike(listing, listings[other]) and _have_same_photos(
                pictures, shown[other], listing.address
            ):
                original_of[listing.id] = other
                yield Copy(listing.id, listings[other].id, len(pictures & shown[other]))
                break
        else:
            original_of[listing.id] = index
            for picture in pictures:
                originals[picture].append(index)


def _are_alike(listing: Listing, other: Listing) -> bool:
    details = (listing.bedrooms, other.bedrooms), (listing.gender, other.gender)
    return listing.address.agrees_with(other.address) and all(
        None in pair or pair[0] == pair[1] for pair in details
    )


def _have_same_photos(pictures: set[int], other_pictures: set[int], address: Address) -> bool:
    """Return whether two listings share enough pictures to be one home.

    An address that names no unit may hold many homes, so it takes more: one picture may be the lobby.
    """
    shared, (fewer, more) = len(pictures & other_pictures), sorted((len(pictures), len(other_pictures)))
    if address.has_unit:
        return 2 * shared >= fewer
    return 2 * shared > fewer and (shared > 1 or more == 1)

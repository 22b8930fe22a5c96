"""Which homes are copies of which. Hiding a real home is the worse mistake, so doubt keeps homes apart."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rankdesk.inventory.reposts.addresses import Address
from rankdesk.inventory.reposts.pictures import pictures_of

FEWEST_NEIGHBOURS = 3  # who show a picture beside photos of their own, for it to be the building's
MOST_COMPARED = 8  # originals for each picture, which keeps the work linear


@dataclass(frozen=True, slots=True)
class Listing:
    """`street` is equal for homes of one market whose addresses have the same street."""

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
    """`listings` come oldest first. `apart` has, for a home, those that staff say it is no copy of."""
    by_street: defaultdict[int, list[Listing]] = defaultdict(list)
    for listing in listings:
        by_street[listing.street].append(listing)
    streets = [own for own in by_street.values() if len(own) > 1]
    hashes = [listing.hashes for own in streets for listing in own]
    sizes = np.array([len(own) for own in hashes], np.int64)
    numbers = np.arange(len(streets)).repeat([len(own) for own in streets]).repeat(sizes)
    pictures = pictures_of(numbers, np.fromiter(chain(*hashes), np.int64).view(np.uint64)).tolist()
    shown = (set(pictures[start:stop]) for start, stop in pairwise([0, *sizes.cumsum().tolist()]))
    for own in streets:
        yield from _copies(own, _without_the_buildings([next(shown) for _ in own]), apart)


def _without_the_buildings(shown: list[set[int]]) -> list[set[int]]:
    """Each home's pictures, less the lobby, the pool and whatever else different homes have in common."""
    holders = Counter(chain(*shown))
    neighbours = Counter(chain(*(own for own in shown if any(holders[picture] == 1 for picture in own))))
    common = {picture for picture, homes in neighbours.items() if homes >= FEWEST_NEIGHBOURS}
    return [own - common for own in shown]


def _copies(
    listings: list[Listing], shown: list[set[int]], apart: Mapping[str, Collection[str]]
) -> Iterator[Copy]:
    """Each home is compared with older originals only, so that no chain of likenesses joins unlike homes."""
    originals: defaultdict[int, list[int]] = defaultdict(list)  # by picture
    original_of: dict[str, int] = {}
    for place, (listing, own) in enumerate(zip(listings, shown, strict=True)):
        barred = {original_of.get(other) for other in apart.get(listing.id, ())}
        shared = Counter(chain(*(originals[picture][:MOST_COMPARED] for picture in own)))
        for other in sorted(shared.keys() - barred, key=lambda other: (-shared[other], other)):
            if _are_alike(listing, listings[other]) and _have_same_photos(own, shown[other], listing.address):
                original_of[listing.id] = other
                yield Copy(listing.id, listings[other].id, len(own & shown[other]))
                break
        else:
            original_of[listing.id] = place
            for picture in own:
                originals[picture].append(place)


def _are_alike(one: Listing, other: Listing) -> bool:
    details = (one.bedrooms, other.bedrooms), (one.gender, other.gender)
    return one.address.agrees_with(other.address) and all(None in two or two[0] == two[1] for two in details)


def _have_same_photos(one: set[int], other: set[int], address: Address) -> bool:
    """An address that names no unit may hold many homes, so it takes more: one picture may be the lobby."""
    shared, (fewer, more) = len(one & other), sorted((len(one), len(other)))
    if address.has_unit:
        return 2 * shared >= fewer
    return 2 * shared > fewer and (shared > 1 or more == 1)

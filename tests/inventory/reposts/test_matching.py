from itertools import combinations

import numpy as np
import pytest

from rankdesk.inventory.reposts.addresses import normalize_address
from rankdesk.inventory.reposts.matching import Listing, find_copies
from rankdesk.inventory.reposts.pictures import cluster_photos

HASHES = dict(
    zip("LGPabcdefgh", np.random.default_rng(1).integers(-(2**63), 2**63, 11).tolist(), strict=True)
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("12 North Main Street, Apt. 4B", "Apartment 4-b, 12 N MAIN ST"),
        ("12 Main St #4", "Unit 04 12 Main Street, Nashville, TN 37201"),
        ("#12, 5th Cross, Indiranagar, Bangalore 560038", "No. 12, Fifth Crs, Indiranagar, Bengaluru"),
        ("Flat No. A-302, Nandi Heights", "Nandi Heights, Apt #A302"),
        ("Rue de l'Église 7", "rue de l eglise, 7"),
    ],
)
def test_an_address_is_the_same_however_it_is_typed(one, other):
    assert normalize_address(one).agrees_with(normalize_address(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("12 Main St, Apt 4", "12 Main St, Apt 5"),
        ("12 Main St, Apt 4A", "12 Main St, Apt 4 B"),
        ("12 Main St, Apt 4", "4 Main St, Apt 12"),
        ("12 Main St, Apt 4", "12 Main St"),
        ("12 Main St, 2nd floor", "12 Main St, 3rd floor"),
        ("12 Main St, upstairs", "12 Main St, downstairs"),
        ("12 Main St 4A", "12 Main St 4B"),
        ("Tower 2, 12 Main St 10203", "Tower 2, 12 Main St 10204"),
        ("12, 5th Cross, Indiranagar", "12, 5th Cross, Jayanagar"),
    ],
)
def test_another_unit_or_place_is_another_address(one, other):
    assert not normalize_address(one).agrees_with(normalize_address(other))


def test_pictures_are_those_that_comparing_every_pair_finds():
    random = np.random.default_rng(2)
    hashes = random.integers(2**64, size=40, dtype=np.uint64).repeat(6)
    for _ in range(4):
        hashes ^= np.uint64(1) << random.integers(64, size=len(hashes)).astype(np.uint64)
    streets = random.integers(2, size=len(hashes))
    expected = np.arange(len(hashes))
    for one, other in combinations(range(len(hashes)), 2):
        if streets[one] == streets[other] and int(hashes[one] ^ hashes[other]).bit_count() <= 6:
            expected[expected == expected[other]] = expected[one]
    found = cluster_photos(streets, hashes)
    assert 80 < len(set(expected)) < 220
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


def copies(*photos, address="12 Main St", apart=None, bedrooms=()):
    """Each home's photos as letters, oldest home first. Gives each copy's place with its original's."""
    listings = [
        Listing(
            str(place), 1, normalize_address(address), [HASHES[one] for one in own], dict(bedrooms).get(place)
        )
        for place, own in enumerate(photos)
    ]
    return {int(one.home_id): int(one.original_id) for one in find_copies(listings, apart or {})}


@pytest.mark.parametrize(
    ("photos", "expected"),
    [
        (["abc", "abc", "cba"], {1: 0, 2: 0}),
        (["a", "a"], {1: 0}),
        (["abcd", "abe"], {1: 0}),
        (["La", "Lb"], {}),
        (["Lab", "L"], {}),
        (["LGPa", "LGPb", "LGPc"], {}),
        (["La", "Lb", "Lc", "L", "L"], {}),
        (["Lab", "Lcd", "Lef", "Lcd", "Lgh"], {3: 1}),
        (["abc", "bcd", "cde"], {1: 0}),
        (["", ""], {}),
    ],
)
def test_copies_share_most_photos_and_neighbours_only_the_buildings(photos, expected):
    assert copies(*photos) == expected


def test_a_named_unit_needs_fewer_photos_and_other_bedrooms_are_another_home():
    assert copies("abc", "a", "ad", address="Flat 4, 12 Main St") == {1: 0, 2: 0}
    assert copies("abc", "abc", "abc", bedrooms={0: 1, 1: 2}) == {2: 0}


def test_no_third_copy_joins_homes_that_staff_keep_apart():
    assert copies("ab", "ab", "ab", apart={"1": {"2"}, "2": {"1"}}) == {1: 0}

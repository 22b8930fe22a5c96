"""Made-up flats and paying-guest rooms in real localities of Bengaluru, let by the month.

Some were last confirmed long ago and some are posted again by brokers, so that every page rule has work.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from strategies.base.geo import Point

CENTRE = Point(12.9756, 77.6050)
KM_PER_DEGREE = (110.6, 108.5)  # north and east, at this latitude
HOMES, REPOSTS = 22_000, 1_100  # HOMES includes the reposts
BROKERS, CHAINS = 60, 25


class Locality(NamedTuple):
    """A part of the city. `weight` is its relative number of buildings."""

    name: str
    latitude: float
    longitude: float
    spread_km: float
    weight: int
    rent_level: float
    paying_guests: float  # the share of its buildings that are paying-guest houses


LOCALITIES = (
    Locality("Koramangala", 12.9352, 77.6245, 0.7, 16, 1.4, 0.45),
    Locality("HSR Layout", 12.9116, 77.6389, 0.75, 16, 1.25, 0.4),
    Locality("BTM Layout", 12.9166, 77.6101, 0.55, 14, 0.95, 0.6),
    Locality("Indiranagar", 12.9719, 77.6412, 0.55, 10, 1.55, 0.25),
    Locality("Whitefield", 12.9698, 77.7500, 1.2, 18, 1.1, 0.35),
    Locality("Marathahalli", 12.9569, 77.7011, 0.7, 14, 0.95, 0.55),
    Locality("Bellandur", 12.9260, 77.6762, 0.55, 13, 1.25, 0.4),
    Locality("Electronic City", 12.8452, 77.6602, 1.1, 16, 0.75, 0.55),
    Locality("Sarjapur Road", 12.9100, 77.6870, 0.7, 10, 1.1, 0.2),
    Locality("Jayanagar", 12.9250, 77.5838, 0.7, 8, 1.2, 0.25),
    Locality("JP Nagar", 12.9063, 77.5857, 0.75, 10, 1.0, 0.25),
    Locality("Banashankari", 12.9255, 77.5468, 0.8, 7, 0.85, 0.25),
    Locality("Basavanagudi", 12.9422, 77.5737, 0.45, 3, 1.05, 0.25),
    Locality("Richmond Town", 12.9634, 77.6021, 0.35, 3, 1.6, 0.15),
    Locality("Ulsoor", 12.9770, 77.6260, 0.35, 4, 1.3, 0.3),
    Locality("Frazer Town", 12.9980, 77.6150, 0.45, 4, 1.2, 0.15),
    Locality("Domlur", 12.9610, 77.6387, 0.35, 4, 1.3, 0.35),
    Locality("Malleshwaram", 13.0035, 77.5700, 0.55, 5, 1.2, 0.25),
    Locality("Rajajinagar", 12.9915, 77.5540, 0.65, 6, 1.0, 0.3),
    Locality("Vijayanagar", 12.9719, 77.5350, 0.65, 5, 0.8, 0.3),
    Locality("Mathikere", 13.0334, 77.5580, 0.5, 5, 0.8, 0.55),
    Locality("Hebbal", 13.0358, 77.5970, 0.65, 6, 1.1, 0.25),
    Locality("Nagawara", 13.0420, 77.6240, 0.65, 8, 0.95, 0.5),
    Locality("Kalyan Nagar", 13.0240, 77.6430, 0.6, 6, 1.0, 0.25),
    Locality("Yelahanka", 13.1005, 77.5963, 1.1, 6, 0.75, 0.25),
    Locality("KR Puram", 13.0075, 77.6959, 0.8, 7, 0.75, 0.3),
    Locality("Brookefield", 12.9655, 77.7185, 0.5, 8, 1.05, 0.5),
    Locality("Bommanahalli", 12.9020, 77.6240, 0.55, 7, 0.75, 0.45),
    Locality("Rajarajeshwari Nagar", 12.9200, 77.5170, 0.8, 4, 0.75, 0.3),
)

# A building's name is one of NAMES and a suffix. A paying-guest house (PG) has one of PG_LABELS instead.
NAMES = (
    *("Ashoka", "Kaveri", "Nandi", "Tulsi", "Gulmohar", "Banyan", "Lotus", "Sampige", "Mallige", "Neem"),
    *("Tunga", "Sharavathi", "Chandana", "Surya", "Megha", "Kadamba", "Hoysala", "Jacaranda", "Parijata"),
)
SUFFIXES = ("Residency", "Enclave", "Nilaya", "Heights", "Meadows", "Nest", "Gardens", "Towers")
ADJECTIVES = ("Bright", "Airy", "Spacious", "Quiet", "Renovated", "Corner", "East-facing", "Cosy")
PITCHES = ("Ready to move:", "Must see:", "Best deal:", "Urgent:")
# Each with its share, how many it sleeps, and its usual rent in rupees.
FLATS = {0: (10, 2, 11_000), 1: (30, 2, 17_000), 2: (42, 4, 28_000), 3: (18, 6, 43_000)}
ROOMS = {
    "Single room": (35, 1, 14_000),
    "Twin-sharing bed": (42, 1, 9_000),
    "Triple-sharing bed": (23, 1, 6_800),
}
GENDERS = {"women": 38, "men": 44, "any": 18}
PG_LABELS = {"women": "ladies", "men": "gents", "any": "co-living"}
# Each tag with how common it is in blocks of flats and in paying-guest houses.
TAGS = {
    "Wifi": (0.3, 0.95),
    "Furnished": (0.35, 1.0),
    "Meals included": (0.0, 0.7),
    "Housekeeping": (0.08, 0.85),
    "Power backup": (0.65, 0.6),
    "Lift": (0.6, 0.35),
    "Car parking": (0.6, 0.08),
    "Gated": (0.35, 0.1),
    "Gym": (0.2, 0.08),
    "Near metro": (0.25, 0.25),
    "Pets allowed": (0.25, 0.02),
}
ADDRESS_VARIANTS = {
    "Flat ": "Apt #",
    "Room ": "Rm. ",
    " Cross,": " Crs",
    " Main,": " Mn,",
    "Bengaluru": "Bangalore",
}


class GeneratedHome(NamedTuple):
    """A home's fields, its photos' hashes, and the day it is free from."""

    fields: dict[str, Any]
    hashes: list[int]
    available_from: date


def generate_homes(today: date) -> dict[str, GeneratedHome]:
    """Generate all homes, reposts included, by id. The seed is fixed."""
    random = Random(80)
    homes = list(islice(_originals(random, today), HOMES - REPOSTS))
    older = [home for home in homes if home.fields["listed_on"] < today - timedelta(7)]
    posted_again = random.choices(random.sample(older, 2 * REPOSTS), k=REPOSTS)
    homes += [_repost(random, home, today) for home in posted_again]
    random.shuffle(homes)
    return {f"blr-{number:05}": home for number, home in enumerate(homes, 1)}


def _originals(random: Random, today: date) -> Iterator[GeneratedHome]:
    while True:
        [locality] = random.choices(LOCALITIES, [candidate.weight for candidate in LOCALITIES])
        yield from _building(random, locality, today)


def _building(random: Random, locality: Locality, today: date) -> Iterator[GeneratedHome]:
    is_pg = random.random() < locality.paying_guests
    [gender] = random.choices(list(GENDERS), list(GENDERS.values())) if is_pg else ["any"]
    name = f"{random.choice(NAMES)} {f'{PG_LABELS[gender].title()} PG' if is_pg else random.choice(SUFFIXES)}"
    street = f"{random.randint(1, 950)}, {random.randint(4, 20)}th Cross, {random.randint(4, 20)}th Main"
    north, east = (random.gauss(0, locality.spread_km) / km for km in KM_PER_DEGREE)
    shared = {
        "area": locality.name,
        "latitude": round(locality.latitude + north, 5),
        "longitude": round(locality.longitude + east, 5),
        "building": f"{name}, {street}",
        "gender": gender,
        "tags": [tag for tag, shares in TAGS.items() if random.random() < shares[is_pg]],
    }
    # A few chains run many houses. A large block of flats has many landlords, and a small one a single one.
    size = random.randint(3, 12) if is_pg else min(round(random.paretovariate(1.1)), 60)
    is_chain = is_pg and random.random() < 0.35
    owner = f"chain-{int(CHAINS * random.random() ** 2) + 1:02}" if is_chain else _landlord(random)
    rent_level, lobby_hash = locality.rent_level * random.lognormvariate(0, 0.14), _random_photo_hash(random)
    kinds: dict[Any, tuple[int, int, int]] = ROOMS if is_pg else FLATS
    for number, kind in enumerate(
        random.choices(list(kinds), [profile[0] for profile in kinds.values()], k=size)
    ):
        _, capacity, rent = kinds[kind]
        name_prefix = (
            f"{kind} in" if is_pg else f"{random.choice(ADJECTIVES)} {f'{kind} BHK' if kind else 'studio'} in"
        )
        unit = f"{'Room' if is_pg else 'Flat'} {number // 4 + 1}0{number % 4 + 1}"
        fields: dict[str, Any] = shared | {
            "name": f"{name_prefix} {name}",
            "address": f"{unit}, {street}, {locality.name}, Bengaluru",
            "home_type": "Paying guest" if is_pg else "Flat",
            "bedrooms": None if is_pg else kind,
            "capacity": capacity,
            "price": round(rent * rent_level * random.lognormvariate(0, 0.1) / 250) * 250,
            "owner_id": owner if is_pg or size < 8 else _landlord(random),
            "min_nights": 30 if is_pg else random.choice([90, 180, 330]),
            "photo_count": (photos := 2 + min(int(random.expovariate(1 / 5)), 22)),
            "reply_hours": round(random.lognormvariate(1.3, 1.2), 1),
            "confirmed_on": _draw_confirmed_on(random, today),
            "active": random.random() > 0.01,
        }
        days_until_free = 0 if random.random() < 0.55 else int(random.expovariate(1 / 35))
        hashes = [lobby_hash, *(_random_photo_hash(random) for _ in range(photos - 1))]
        record = _track_record(random, today, fields["price"], 3 if is_pg else 1)
        fields["confirmed_on"] = fields["confirmed_on"] and max(fields["confirmed_on"], record["listed_on"])
        yield GeneratedHome(fields | record, hashes, today + timedelta(days_until_free))


def _landlord(random: Random) -> str:
    return f"landlord-{random.randint(1, 9999):04}"


def _draw_confirmed_on(random: Random, today: date) -> date | None:
    """Draw the day a home was last confirmed.

    Most never were, so that an ageing demo's homes do not all turn stale.
    """
    draw = random.random()
    if draw < 0.12:
        return today - timedelta(random.randint(22, 150))
    return today - timedelta(random.randint(0, 12)) if draw < 0.35 else None


def _track_record(random: Random, today: date, rent: int, tenants_a_year: int) -> dict[str, Any]:
    age = random.randint(1, 89) if random.random() < 0.2 else random.randint(90, 1500)
    bookings = int(random.gammavariate(2, tenants_a_year / 2) * age / 365)
    quality = random.gauss(4.2, 0.45)
    stars = [min(max(round(random.gauss(quality, 0.6)), 1), 5) for _ in range(round(bookings * 0.7))]
    return {
        "listed_on": today - timedelta(age),
        "bookings": bookings,
        "reviews": len(stars),
        "five_star_reviews": stars.count(5),
        "rating": round(sum(stars) / len(stars), 2) if stars else None,
        "favorites": int(random.expovariate(1 / (3 + bookings))),
        "revenue": rent * random.randint(5, 11) * min(age, 365) // 365 if bookings else 0,
    }


def _repost(random: Random, original: GeneratedHome, today: date) -> GeneratedHome:
    """Make a broker's copy of a home, with the address spelled differently and most photos re-encoded."""
    original_fields, address = original.fields, original.fields["address"]
    for spelling in random.sample(list(ADDRESS_VARIANTS), 2):
        address = address.replace(spelling, ADDRESS_VARIANTS[spelling])
    reused_hashes = original.hashes[: max(2, len(original.hashes) - random.randint(0, 2))]
    listed_on = today - timedelta(random.randrange(min((today - original_fields["listed_on"]).days, 60)))
    fields = original_fields | {
        "name": f"{random.choice(PITCHES)} {original_fields['name']}",
        "address": address,
        "owner_id": f"broker-{random.randint(1, BROKERS):02}",
        "price": original_fields["price"] + 500 * random.randint(-2, 3),
        "photo_count": len(reused_hashes),
        "listed_on": listed_on,
        "confirmed_on": None,
        "rating": None,
        **dict.fromkeys(("bookings", "reviews", "five_star_reviews", "favorites", "revenue"), 0),
    }
    hashes = [
        photo_hash ^ 1 << random.randrange(63) ^ 1 << random.randrange(63) for photo_hash in reused_hashes
    ]
    return GeneratedHome(fields, hashes, original.available_from)


def _random_photo_hash(random: Random) -> int:
    return random.getrandbits(64) - 2**63

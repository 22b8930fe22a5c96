"""Made-up homes in real parts of Nashville: condo towers downtown, and larger houses further out."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from strategies.base.geo import Point

CENTRE = Point(36.1610, -86.7775)
MILES_PER_DEGREE = (69.0, 55.8)  # north and east, at this latitude
OWNERS = 620


class District(NamedTuple):
    """A part of the city: where its homes are scattered, how many there are, and what they are like."""

    name: str
    latitude: float
    longitude: float
    spread_miles: float
    homes: int
    usual_bedrooms: float
    price_level: float
    towers: int = 0


DISTRICTS = (
    District("Downtown", 36.1632, -86.7792, 0.16, 230, 1.3, 1.45, towers=7),
    District("SoBro", 36.1552, -86.7722, 0.15, 130, 1.5, 1.4, towers=4),
    District("The Gulch", 36.1516, -86.7862, 0.14, 100, 1.5, 1.45, towers=3),
    District("Midtown", 36.1512, -86.8010, 0.25, 105, 1.8, 1.2, towers=2),
    District("Germantown", 36.1790, -86.7890, 0.26, 105, 2.2, 1.2),
    District("East Nashville", 36.1800, -86.7470, 0.55, 230, 2.7, 1.0),
    District("12 South", 36.1240, -86.7900, 0.35, 115, 3.0, 1.25),
    District("Wedgewood-Houston", 36.1390, -86.7660, 0.28, 85, 2.7, 1.0),
    District("The Nations", 36.1630, -86.8470, 0.42, 85, 3.0, 0.95),
    District("Sylvan Park", 36.1420, -86.8440, 0.38, 60, 2.8, 1.05),
    District("Inglewood", 36.2160, -86.7260, 0.6, 90, 3.1, 0.85),
    District("Green Hills", 36.1020, -86.8160, 0.65, 65, 3.7, 1.25),
    District("Bordeaux", 36.2000, -86.8350, 0.65, 55, 3.3, 0.75),
    District("Donelson", 36.1680, -86.6660, 0.85, 100, 3.6, 0.8),
    District("Madison", 36.2620, -86.7130, 0.9, 75, 3.6, 0.7),
    District("Crieve Hall", 36.0720, -86.7480, 0.8, 60, 3.7, 0.85),
    District("Antioch", 36.0580, -86.6650, 1.1, 75, 3.9, 0.65),
    District("Bellevue", 36.0740, -86.9380, 1.0, 55, 4.2, 0.85),
    District("Hermitage", 36.1900, -86.6000, 0.95, 70, 4.3, 0.75),
    District("Brentwood", 36.0050, -86.7880, 1.1, 45, 5.0, 1.15),
    District("Goodlettsville", 36.3270, -86.7100, 1.0, 35, 4.6, 0.75),
    District("Franklin", 35.9250, -86.8690, 1.1, 45, 5.0, 1.1),
)

ADJECTIVES = (
    "Bright",
    "Cozy",
    "Modern",
    "Stylish",
    "Quiet",
    "Sunny",
    "Restored",
    "Airy",
    "Classic",
    "Charming",
)
# Each tag with how common it is in condos and in houses.
TAGS = {
    "Wifi": (0.99, 0.98),
    "Kitchen": (0.92, 0.97),
    "Air conditioning": (0.98, 0.96),
    "Washer": (0.8, 0.88),
    "Free parking": (0.25, 0.95),
    "Pets allowed": (0.18, 0.32),
    "Pool": (0.5, 0.08),
    "Gym": (0.6, 0.03),
    "Balcony": (0.5, 0.12),
    "Skyline view": (0.4, 0.06),
    "Hot tub": (0.04, 0.16),
    "Fire pit": (0.03, 0.4),
    "Porch": (0.0, 0.5),
    "Game room": (0.02, 0.2),
}
SELLING_POINTS = tuple(TAGS)[6:]


def generate_homes(random: Generator, today: date) -> list[dict[str, Any]]:
    """Generate the fields of every home, with ids from `demo-0001`."""
    homes = [home for district in DISTRICTS for home in _homes_in(district, random, today)]
    for home in homes[::2]:  # so that an ageing demo's homes do not all turn stale
        home["confirmed_on"] = None
    return [{"id": f"demo-{number:04}"} | home for number, home in enumerate(homes, 1)]


def _homes_in(district: District, random: Generator, today: date) -> Iterator[dict[str, Any]]:
    def random_location() -> list[float]:
        miles = random.normal(0, district.spread_miles, 2)
        return np.round(miles / MILES_PER_DEGREE + (district.latitude, district.longitude), 5).tolist()

    towers = [(f"{district.name} Tower {number + 1}", random_location()) for number in range(district.towers)]
    for _ in range(district.homes):
        in_tower = bool(towers) and random.random() < 0.7
        building, (latitude, longitude) = (
            towers[random.integers(len(towers))] if in_tower else (None, random_location())
        )
        bedrooms = int(
            np.clip(round(random.normal(district.usual_bedrooms, 0.4 + district.usual_bedrooms / 6)), 1, 8)
        )
        home_type = _home_type(random, bedrooms, bool(towers))
        tags = [tag for tag, shares in TAGS.items() if random.random() < shares[home_type != "Condo"]]
        extras = [tag.lower() for tag in tags if tag in SELLING_POINTS]
        ending = f"with {random.choice(extras)}" if extras else f"in {district.name}"
        price = round((62 + 58 * bedrooms) * district.price_level * random.lognormal(0, 0.22))
        yield {
            "name": f"{random.choice(ADJECTIVES)} {bedrooms}-bed {home_type.lower()} {ending}",
            "area": district.name,
            "latitude": latitude,
            "longitude": longitude,
            "building": building,
            "home_type": home_type,
            "bedrooms": bedrooms,
            "capacity": min(16, 2 * bedrooms + int(random.choice([0, 0, 1, 2, 2]))),
            "price": price,
            "tags": tags,
            # A few managers hold dozens of homes, and most owners one or two.
            "owner_id": f"owner-{int(OWNERS * random.random() ** 2) + 1:03}",
            "min_nights": int(random.choice([1, 2, 3, 30], p=[0.36, 0.47, 0.14, 0.03])),
            "photo_count": int(random.integers(8, 55)),
            "reply_hours": round(float(random.lognormal(0, 1.1)), 1),
            "confirmed_on": today - timedelta(int(random.exponential(5))),
            "active": bool(random.random() > 0.01),
            **_track_record(random, today, price),
        }


def _home_type(random: Generator, bedrooms: int, is_dense: bool) -> str:
    if is_dense:
        return "Condo"
    if bedrooms <= 2:
        return str(random.choice(["Cottage", "Apartment", "Guesthouse"]))
    return "Townhouse" if bedrooms <= 4 and random.random() < 0.3 else "House"


def _track_record(random: Generator, today: date, price: int) -> dict[str, Any]:
    is_new = random.random() < 0.07
    age = int(random.integers(1, 75) if is_new else random.integers(100, 2600))
    stays_a_year = random.gamma(3, 14)
    bookings = 0 if is_new else int(stays_a_year * age / 365)
    reviews = int(random.binomial(bookings, 0.45))
    stars = random.multinomial(reviews, random.dirichlet([0.15, 0.15, 0.5, 3, 20]))
    return {
        "listed_on": today - timedelta(age),
        "bookings": bookings,
        "reviews": reviews,
        "five_star_reviews": int(stars[4]),
        "rating": round(float(stars @ np.arange(1, 6)) / reviews, 2) if reviews else None,
        "favorites": int(random.poisson(2 + bookings * 0.4)),
        "revenue": 0 if is_new else round(stays_a_year * min(age / 365, 1) * 3 * price),
    }


def generate_nights(random: Generator, home: dict[str, Any], today: date, nights: int) -> np.ndarray:
    """Generate a mask of the coming nights that are booked.

    Bookings are likelier at weekends, in the next weeks, and for homes with reviews.
    """
    ahead = np.arange(nights)
    demand = random.beta(4, 3) * (1 if home["reviews"] else 0.3)
    is_thursday_or_friday = np.isin((today.weekday() + ahead) % 7, (3, 4))
    arrives = random.random(nights) < demand * (0.04 + 0.3 * np.exp(-ahead / 60)) * (
        1 + is_thursday_or_friday
    )
    blocked = np.zeros(nights, bool)
    for first in np.flatnonzero(arrives):
        blocked[first : first + random.integers(2, 5)] = True
    return blocked

"""The columns of a file of homes, and the names they usually go by."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rankdesk.ingest import limits
from rankdesk.ingest.kinds.homes.available_from import AVAILABLE_FROM
from rankdesk.ingest.known_homes import ID_HEADERS
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.currencies import CURRENCY_COLUMN
from rankdesk.ingest.parsing.formats import GEOJSON
from rankdesk.ingest.parsing.geojson import FEATURE_ID
from rankdesk.ingest.parsing.values import LINK, OWNER_LINK
from strategies.base.fields import FIELDS

# Best first. Inside Airbnb's `host_since`, `last_scraped` and `street` look right and are not.
HEADERS = {
    "id": ", ".join(ID_HEADERS),
    "name": "title, listing name, property name, home name, unit name, listing title, headline",
    "area": "neighbourhood cleansed, neighborhood cleansed, area, listing neighbourhood, "
    "listing neighborhood, neighbourhood, neighborhood, neighbourhood name, neighborhood name, district, "
    "locality, suburb, borough, neighbourhood full, neighborhood full",
    "latitude": "lat, geo lat, gps lat, location lat, latitud, breitengrad",
    "longitude": "lon, lng, long, geo lon, geo lng, gps lon, location lng, longitud, längengrad",
    "capacity": "accommodates, sleeps, max guests, maximum guests, guests, max occupancy, person capacity, "
    "num sleep, number of guests, no of guests, of guests, max accommodation, max accomodation, "
    "accomodates, guest capacity, max persons",
    "bedrooms": "bedroom, bedroom count, number of bedrooms, num bedrooms, bdrms, "
    "no of bedrooms, of bedrooms",
    "price": "nightly price, price per night, nightly rate, rate per night, room price, base price, "
    "base rate, daily rate, prices, monthly rent, rent per month, rent, price per month",
    "rating": "review scores rating, average rating, avg rating, overall rating, guest rating, "
    "review score, aggregate rating, review rate number, overall satisfaction, guest satisfaction overall, "
    "star rating, stars",
    "reviews": "number of reviews, review count, reviews count, num reviews, total reviews, no of reviews, "
    "of reviews, votes",
    "five_star_reviews": "5 star reviews",
    "home_type": "room type, property type, listing type, unit type, type",
    "tags": "amenities, features, labels",
    "owner_id": "host id",
    "building": "building name, building id, complex",
    "address": "street address, full address, address line 1",
    "min_nights": "minimum nights, min stay, minimum stay",
    "listed_on": "date listed, listed date, listed at, listing date, listing added, date added, listed since",
    "confirmed_on": "last confirmed, confirmed at",
    "active": "is active, enabled, published",
    "gender": "gender rule, gender preference, preferred gender, pg for",
    "photo_count": "number of photos, picture count, image count",
    "photo_url": "picture url, image url",
    "reply_hours": "response hours",
    "revenue": "estimated revenue l365d, annual revenue, revenue ltm, yearly revenue",
    "bookings": "number of bookings, booking count, reservations",
    "favorites": "wishlist count, saves",
}
ACTIVE = dict.fromkeys(("active", "listed", "live", "published", "enabled", "online"), True) | dict.fromkeys(
    ("inactive", "unlisted", "delisted", "disabled", "paused", "archived", "draft", "offline", "snoozed"),
    False,
)
GENDERS = (
    dict.fromkeys(
        ("women", "woman", "female", "f", "w", "girls", "ladies", "women only", "female only"), "women"
    )
    | dict.fromkeys(("men", "man", "male", "m", "boys", "gents", "men only", "male only"), "men")
    | dict.fromkeys(("any", "all", "both", "mixed", "unisex", "coed", "co ed", "anyone", "co living"), "any")
)
STARS = r"stars?|★|%|(?:/|out of) ?(?:5|10|100)"
PARTICULARS: dict[str, dict[str, Any]] = {
    "id": {"kind": "id", "filled": True, "maybe": (FEATURE_ID,)},
    "area": {"kind": "code"},
    # A latitude past 90 is let through here, to be told apart from one that is swapped with its longitude.
    "latitude": {"kind": "latitude", "lowest": -180, "highest": 180},
    "longitude": {"kind": "longitude"},
    "capacity": {"units": "guests?|people|persons?|pax"},
    "bedrooms": {"units": "bedrooms?|br|bd", "words": {"studio": 0}},
    "price": {"units": r"(?:/|per|a) ?(?:night|month|mo)|p\.?m\.?|/-"},
    "rating": {"kind": "rating", "units": STARS},
    "external_rating": {"kind": "rating", "units": STARS},
    "reviews": {"units": "reviews?", "words": dict.fromkeys(("no reviews", "no reviews yet", "new"), 0)},
    "owner_id": {"kind": "id"},
    "building": {"kind": "code"},
    "min_nights": {"units": "nights?|days?"},
    "listed_on": {"maybe": ("listed",)},
    "active": {"words": ACTIVE, "maybe": ("status", "listing status", "listed")},
    "gender": {"kind": "choice", "words": GENDERS},
    "reply_hours": {"units": "h|hrs?|hours?"},
}
OTHER_THINGS = ("host", "owner", "guest", "user", "booking", "reservation", "market", "area", "city")


def _column(name: str) -> Column:
    field = FIELDS[name]
    headers = tuple(HEADERS[name].split(", ")) if name in HEADERS else ()
    column = Column(name, field.label, field.kind, headers, lowest=field.lowest, highest=field.highest)
    return replace(column, **PARTICULARS.get(name, {}))


def _id_and_name_of_anything(keys: Sequence[str]) -> dict[str, int]:
    """A file that starts with "Cabin id" and has "Cabin name" is about cabins."""
    thing = keys[0].removesuffix("id")
    if thing in (keys[0], *OTHER_THINGS) or f"{thing}name" not in keys:
        return {}
    return {"id": 0, "name": keys.index(f"{thing}name")}


HAS_ID = Need((("id",),), "has no id column, by which homes are told apart and updated")
HAS_PLACE = Need(
    (("latitude", "longitude"), ("coordinates",)),
    "has no coordinates (latitude and longitude), and a home without a place cannot be ranked",
    strict=False,  # stored homes have theirs already
)

HOMES = Format(
    "homes",
    (
        *map(_column, FIELDS),
        Column(
            "coordinates",
            "Latitude and longitude together",
            "point",
            (
                "lat lon",
                "lat lng",
                "lat long",
                "latitude longitude",
                "lon lat",
                "lng lat",
                "long lat",
                "coords",
            ),
            ("location", "geolocation", "geo point", "gps", "position", "geometry", "wkt", "point"),
            unless=("latitude", "longitude"),
        ),
        Column("market", "Market", "text"),
        Column("first_review", "First review", "date", ("date first review", "first review date")),
        Column(
            "exported_on",
            "Day of the export",
            "date",
            ("last scraped", "export date", "exported at"),
            advisory=True,
        ),
        Column("last_review", "Last review", "date", unless=("exported_on",), advisory=True),
        AVAILABLE_FROM,
        CURRENCY_COLUMN,
        LINK,
        OWNER_LINK,
    ),
    (HAS_ID, HAS_PLACE),
    limits.HOME_ROWS,
    keeps_attributes=True,
    guess=_id_and_name_of_anything,
    also_from=GEOJSON,
)

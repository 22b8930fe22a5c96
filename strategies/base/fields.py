"""The fields of a home, each declared once.

The table's columns, imports, exports, the API, the edit form, the history, the catalog, the OpenSearch
documents and the values that signals read are all made from `FIELDS`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from typing import Any, Literal

import numpy as np

from strategies.base.arrays import Column, Floats, day_number, day_of

Kind = Literal["text", "number", "whole", "money", "date", "flag", "tags"]
Visibility = Literal["staff", "owners", "public"]
Parser = Literal["id", "code", "rating", "discount", "link", "latitude", "longitude"]
# The parts of the edit form, in its order.
Section = Literal["Pricing", "Stays", "The home", "Location", "Listing", "Track record"]

PYTHON_TYPES: dict[Kind, Any] = {
    "text": str,
    "number": float,
    "whole": int,
    "money": float,
    "date": date,
    "flag": bool,
    "tags": list[str],
}
GENDERS = ("women", "men", "any")

# Signals name a further column of a home as `attributes.<column>`.
ATTRIBUTE_PREFIX = "attributes."
# What a "link" must match in full, so that a page can offer it as one.
WEB_ADDRESS = r"(?i:https?)://[^\s/?#]+(?:[/?#][^\x00-\x1f]*)?"
# In percent. A smaller discount is a fraction or a multiplier given by mistake.
SMALLEST_DISCOUNT = 1


@dataclass(frozen=True, eq=False)
class HomeField:
    """A field of a home: what it holds, who may see it, and how files spell it."""

    name: str
    label: str
    kind: Kind
    _: KW_ONLY
    # With "owners", an owner's report may compare it with other homes'. With "public", the API gives it too.
    visibility: Visibility = "staff"
    section: Section = "The home"
    hint: str = ""  # what the edit form says of it besides its label
    is_nightly: bool = False  # it applies only where homes are let by the night

    lowest: float = 0
    highest: float = 1_000_000_000
    zero_is_unknown: bool = False
    required: bool = False  # every home has a value
    default: bool = False  # of a flag, which is never unknown
    choices: tuple[str, ...] = ()  # the only values that a text may have
    is_category: bool = False  # a text that many homes share, so forms list the values in use
    is_link: bool = False  # a web address, which an import's report does not quote

    # Its usual headers in files besides its name and label, best first, separated by ", ".
    headers: str = ""
    vague_headers: str = ""  # taken only if the column's first cells read well
    units: str = ""  # a pattern for what may follow a number in a cell
    words: Mapping[str, Any] = field(default_factory=dict)  # cells that stand for a number, flag or choice
    parser: Parser | None = None  # if not its kind's
    lenient: bool = False  # a cell that cannot be read is passed over with a warning, and its row imported

    @property
    def noun(self) -> str:
        """The label as it stands inside a sentence."""
        return self.label[0].lower() + self.label[1:]

    @property
    def is_numeric(self) -> bool:
        """Whether the catalog holds it as floats. A date is held as its day number."""
        return self.kind in ("number", "whole", "money", "date")

    @property
    def is_nullable(self) -> bool:
        return not self.required and self.kind != "flag"

    @property
    def python_type(self) -> Any:
        return PYTHON_TYPES[self.kind]

    def column(self, values: Sequence[Any]) -> Column:
        """Turn Python values into a catalog column. Unknown numbers and dates become NaN."""
        if self.kind == "date":
            return np.array([None if day is None else day_number(day) for day in values], np.float64)
        if self.is_numeric:
            return self.mask_unknown_zeros(np.array(values, np.float64))
        if self.kind == "flag":
            return np.array([self.default if value is None else value for value in values], bool)
        if self.kind == "tags":
            return object_array(tuple(tags or ()) for tags in values)
        return object_array(values)

    def mask_unknown_zeros(self, numbers: Floats) -> Floats:
        """Replace each 0 by NaN, if 0 means unknown in this field."""
        return np.where(numbers == 0, np.nan, numbers) if self.zero_is_unknown else numbers

    def value(self, cell: Any) -> Any:
        """Turn one cell of a catalog column into a Python value, or None if it is unknown."""
        if not self.is_numeric:
            return bool(cell) if self.kind == "flag" else cell
        if cell != cell:
            return None
        if self.kind == "date":
            return day_of(cell)
        return int(cell) if self.kind == "whole" else float(cell)


def object_array(values: Iterable[Any]) -> Column:
    """Make a one-dimensional array of Python objects, even where they are tuples."""
    return np.fromiter(values, object)


def _synonyms_for(value: Any, words: str) -> dict[str, Any]:
    return dict.fromkeys(words.split(", "), value)


_STARS = r"stars?|★|%|(?:/|out of) ?(?:5|10|100)"
_GUESTS = "guests?|people|persons?|pax"
_NO_FEE = _synonyms_for(0, "free, included, incl, incl., no fee, no charge")
_PERCENT = "(?:%|percent|pct)(?: off)?"

# Exports and each section of the edit form keep this order. Inside Airbnb's `host_since`, `last_scraped`
# and `street` look like headers for `listed_on`, `confirmed_on` and `address`, and are not.
_DECLARED = (
    HomeField("id", "Id", "text", required=True, parser="id"),
    HomeField(
        "name",
        "Name",
        "text",
        visibility="public",
        headers="title, listing name, property name, home name, unit name, listing title, headline",
    ),
    HomeField(
        "area",
        "Area",
        "text",
        visibility="public",
        section="Location",
        is_category=True,
        headers="neighbourhood cleansed, neighborhood cleansed, area, listing neighbourhood, "
        "listing neighborhood, neighbourhood, neighborhood, neighbourhood name, neighborhood name, district, "
        "locality, suburb, borough, neighbourhood full, neighborhood full",
        parser="code",
    ),
    HomeField(
        "latitude",
        "Latitude",
        "number",
        visibility="public",
        section="Location",
        lowest=-90,
        highest=90,
        required=True,
        headers="lat, geo lat, gps lat, location lat, latitud, breitengrad",
        parser="latitude",
    ),
    HomeField(
        "longitude",
        "Longitude",
        "number",
        visibility="public",
        section="Location",
        lowest=-180,
        highest=180,
        required=True,
        headers="lon, lng, long, geo lon, geo lng, gps lon, location lng, longitud, längengrad",
        parser="longitude",
    ),
    HomeField(
        "capacity",
        "Sleeps",
        "whole",
        visibility="public",
        highest=10_000,
        headers="accommodates, sleeps, max guests, maximum guests, guests, max occupancy, person capacity, "
        "num sleep, number of guests, no of guests, of guests, max accommodation, max accomodation, "
        "accomodates, guest capacity, max persons",
        units=_GUESTS,
    ),
    HomeField(
        "bedrooms",
        "Bedrooms",
        "whole",
        visibility="public",
        highest=10_000,
        headers="bedroom, bedroom count, number of bedrooms, num bedrooms, bdrms, no of bedrooms, "
        "of bedrooms",
        units="bedrooms?|br|bd",
        words={"studio": 0},
    ),
    HomeField(
        "bathrooms",
        "Bathrooms",
        "number",
        visibility="public",
        highest=10_000,
        headers="bathroom, baths, bathroom count, bathrooms count, number of bathrooms, num bathrooms, "
        "no of bathrooms, of bathrooms, bathrooms number, total bathrooms",
        units="(?:shared |private |full )?(?:bathrooms?|baths?|ba)",
        words=_synonyms_for(0.5, "half-bath, half bath, shared half-bath, private half-bath"),
        lenient=True,
    ),
    HomeField(
        "price",
        "Price",
        "money",
        visibility="public",
        section="Pricing",
        highest=1e12,
        headers="nightly price, price per night, nightly rate, rate per night, room price, base price, "
        "base rate, daily rate, prices, monthly rent, rent per month, rent, price per month",
        units=r"(?:/|per|a) ?(?:night|month|mo)|p\.?m\.?|/-",
    ),
    HomeField(
        "cleaning_fee",
        "Cleaning fee",
        "money",
        visibility="public",
        section="Pricing",
        highest=1e12,
        hint="Charged once for each stay.",
        is_nightly=True,
        headers="cleaning fees, cleaning fee per stay, cleaning charge, cleaning price, final cleaning, "
        "housekeeping fee",
        units="(?:/|per|a) ?(?:stay|booking|reservation)",
        words=_NO_FEE,
        lenient=True,
    ),
    HomeField(
        "guests_included",
        "Guests included",
        "whole",
        visibility="public",
        section="Pricing",
        highest=10_000,
        hint="How many may stay before the extra guest fee applies. If unknown, everyone.",
        is_nightly=True,
        headers="included guests, guests included in regular fee, base occupancy",
        units=_GUESTS,
        lenient=True,
    ),
    HomeField(
        "extra_guest_fee",
        "Extra guest fee",
        "money",
        visibility="public",
        section="Pricing",
        highest=1e12,
        hint="Charged each night, for each guest beyond those included.",
        is_nightly=True,
        headers="extra people, extra person fee, additional guest fee, price for extra person",
        units="(?: ?(?:/|per|a) ?(?:night|guest|person))+|pp(?:pn)?",
        words=_NO_FEE,
        lenient=True,
    ),
    HomeField(
        "weekly_discount",
        "Weekly discount",
        "number",
        visibility="public",
        section="Pricing",
        hint="Taken off the nights of a stay of 7 to 27 nights.",
        is_nightly=True,
        highest=100,
        headers="weekly discount percent, weekly discount percentage, weekly discount pct",
        units=_PERCENT,
        parser="discount",
        lenient=True,
    ),
    HomeField(
        "monthly_discount",
        "Monthly discount",
        "number",
        visibility="public",
        section="Pricing",
        hint="Taken off the nights of a stay of 28 nights or more.",
        is_nightly=True,
        highest=100,
        headers="monthly discount percent, monthly discount percentage, monthly discount pct",
        units=_PERCENT,
        parser="discount",
        lenient=True,
    ),
    HomeField(
        "rating",
        "Rating",
        "number",
        visibility="public",
        section="Track record",
        highest=5,
        zero_is_unknown=True,
        headers="review scores rating, average rating, avg rating, overall rating, guest rating, "
        "review score, aggregate rating, review rate number, overall satisfaction, "
        "guest satisfaction overall, star rating, stars",
        units=_STARS,
        parser="rating",
    ),
    HomeField(
        "reviews",
        "Reviews",
        "whole",
        visibility="public",
        section="Track record",
        headers="number of reviews, review count, reviews count, num reviews, total reviews, no of reviews, "
        "of reviews, votes",
        units="reviews?",
        words=_synonyms_for(0, "no reviews, no reviews yet, new"),
    ),
    HomeField(
        "five_star_reviews",
        "Five-star reviews",
        "whole",
        visibility="owners",
        section="Track record",
        headers="5 star reviews",
    ),
    HomeField(
        "home_type",
        "Home type",
        "text",
        visibility="public",
        is_category=True,
        headers="room type, property type, listing type, unit type, type",
    ),
    HomeField("tags", "Tags", "tags", visibility="owners", headers="amenities, features, labels"),
    HomeField("owner_id", "Owner", "text", section="Listing", headers="host id", parser="id"),
    HomeField(
        "building",
        "Building",
        "text",
        section="Location",
        headers="building name, building id, complex",
        parser="code",
    ),
    HomeField(
        "address",
        "Address",
        "text",
        section="Location",
        headers="street address, full address, address line 1",
    ),
    HomeField(
        "min_nights",
        "Minimum nights",
        "whole",
        visibility="owners",
        section="Stays",
        headers="minimum nights, min stay, minimum stay",
        units="nights?|days?",
    ),
    HomeField(
        "max_nights",
        "Maximum nights",
        "whole",
        visibility="owners",
        section="Stays",
        is_nightly=True,
        highest=2**31 - 1,
        zero_is_unknown=True,
        headers="maximum nights, max stay, maximum stay",
        units="nights?|days?",
        words=_synonyms_for(0, "no limit, no max, no maximum, unlimited, any"),
        lenient=True,
    ),
    HomeField(
        "listed_on",
        "Listed on",
        "date",
        visibility="owners",
        section="Listing",
        headers="date listed, listed date, listed at, listing date, listing added, date added, listed since",
        vague_headers="listed",
    ),
    HomeField(
        "confirmed_on",
        "Availability confirmed on",
        "date",
        visibility="owners",
        section="Stays",
        headers="last confirmed, confirmed at",
    ),
    HomeField(
        "active",
        "Active",
        "flag",
        default=True,
        headers="is active, enabled, published",
        vague_headers="status, listing status, listed",
        words=_synonyms_for(True, "active, listed, live, published, enabled, online")
        | _synonyms_for(
            False, "inactive, unlisted, delisted, disabled, paused, archived, draft, offline, snoozed"
        ),
    ),
    HomeField(
        "gender",
        "Gender",
        "text",
        section="Stays",
        choices=GENDERS,
        headers="gender rule, gender preference, preferred gender, pg for",
        words=_synonyms_for("women", "women, woman, female, f, w, girls, ladies, women only, female only")
        | _synonyms_for("men", "men, man, male, m, boys, gents, men only, male only")
        | _synonyms_for("any", "any, all, both, mixed, unisex, coed, co ed, anyone, co living"),
    ),
    HomeField(
        "photo_count",
        "Photos",
        "whole",
        visibility="owners",
        section="Listing",
        headers="number of photos, picture count, image count",
    ),
    HomeField(
        "photo_url",
        "Photo address",
        "text",
        visibility="public",
        section="Listing",
        is_link=True,
        headers="picture url, image url",
    ),
    HomeField(
        "url",
        "Listing URL",
        "text",
        visibility="public",
        section="Listing",
        is_link=True,
        headers="listing url, url, urls, link, listing link, property url, web address",
        parser="link",
        lenient=True,
    ),
    HomeField(
        "reply_hours",
        "Hours to reply",
        "number",
        visibility="owners",
        section="Track record",
        headers="response hours",
        units="h|hrs?|hours?",
    ),
    HomeField(
        "revenue",
        "Revenue, last 12 months",
        "money",
        section="Track record",
        highest=1e15,
        headers="estimated revenue l365d, annual revenue, revenue ltm, yearly revenue",
    ),
    HomeField(
        "bookings",
        "Bookings",
        "whole",
        section="Track record",
        headers="number of bookings, booking count, reservations",
    ),
    HomeField("favorites", "Favourites", "whole", section="Track record", headers="wishlist count, saves"),
    HomeField(
        "external_rating",
        "External rating",
        "number",
        visibility="owners",
        section="Track record",
        highest=5,
        zero_is_unknown=True,
        units=_STARS,
        parser="rating",
    ),
)
FIELDS = {declared.name: declared for declared in _DECLARED}
PUBLIC_HOME_FIELDS = {name: declared for name, declared in FIELDS.items() if declared.visibility == "public"}
FLAGS = {name: declared for name, declared in FIELDS.items() if declared.kind == "flag"}

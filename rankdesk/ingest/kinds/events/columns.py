"""The columns of a file of past searches: one row for each home that a search showed."""

from dataclasses import replace
from typing import Any

from rankdesk.ingest.kinds.homes.columns import GENDERS
from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Kind, Need
from rankdesk.ingest.parsing.currencies import CURRENCY_COLUMN
from rankdesk.ingest.parsing.values import LINK
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.tracking.events.event import MOST_REVENUE
from strategies.base.arrays import day_number

LAST_POSITION = 1_000_000


def _column(name: str, label: str, kind: Kind, headers: str = "", **rules: Any) -> Column:
    if kind in ("date", "moment"):
        rules |= {"lowest": day_number(FIRST_DAY), "highest": day_number(LAST_DAY)}
    return Column(name, label, kind, tuple(filter(None, headers.split(", "))), **rules)


# The search's own fields, under the names that `SearchRequest` gives them.
OPTIONS = (
    _column("place", "Place", "text", "destination, search place"),
    # A plain "latitude" is as likely to be the home's.
    _column("lat", "Centre's latitude", "latitude", "search lat, search latitude", lowest=-90, highest=90),
    _column(
        "lon",
        "Centre's longitude",
        "longitude",
        "lng, search lon, search lng, search longitude",
        lowest=-180,
        highest=180,
    ),
    _column("radius_miles", "Radius in miles", "number", lowest=0.01, highest=12_500),
    _column("guests", "Guests", "whole", "party size, number of guests", lowest=1, highest=10_000),
    _column("check_in", "Check-in", "date", "check in date, arrival, arrival date"),
    _column("check_out", "Check-out", "date", "check out date, departure, departure date"),
    _column("move_in", "Move-in date", "date", "move in date, moving date"),
    _column("min_price", "Lowest price", "money", "price min"),
    _column("max_price", "Highest price", "money", "price max"),
    _column("bedrooms", "Bedrooms, at least", "whole", "min bedrooms, bedrooms", highest=10_000),
    _column("home_type", "Home type", "text"),
    _column(
        "gender",
        "Gender rule",
        "choice",
        words=GENDERS | {"open to women": "open-to-women", "open to men": "open-to-men"},
    ),
    _column("keyword", "Keyword", "text", "keywords, search term"),
)
OF_THE_SEARCH = (
    _column("visitor_id", "Visitor id", "id", "visitor, user id, user pseudo id, client id, anonymous id"),
    _column("member_id", "Member id", "id", "member, account id, customer id"),
    _column("experiment", "Experiment", "code", "experiment name, experiment id"),
    _column("arm", "Arm", "code", "variant, variation, experiment arm"),
    _column("randomized", "Shuffled", "flag", "randomised, is randomized, random bool"),
    _column("market", "Market", "text"),
    _column("strategy", "Strategy", "code"),
    *OPTIONS,
)

EVENTS = Format(
    "events",
    (
        _column("search_id", "Search id", "id", "srch id, query id", filled=True),
        _column(
            "searched_at",
            "Time of the search",
            "moment",
            "search time, search date, timestamp, date time, created at, date, time",
            filled=True,
        ),
        replace(HOME_ID, headers=("home id", "prop id", *HOME_ID.headers[1:])),
        _column("position", "Position", "whole", "rank, pos", filled=True, highest=LAST_POSITION),
        _column("clicked", "Clicked", "flag", "click, is clicked, click bool"),
        _column("booked", "Booked", "flag", "booking, is booked, booking bool"),
        _column("revenue", "Revenue", "money", "booking revenue, booking value", highest=MOST_REVENUE),
        *OF_THE_SEARCH,
        CURRENCY_COLUMN,
        LINK,
    ),
    (
        Need((("search_id",),), "has no column with the search's id"),
        Need((("searched_at",),), "has no column with the time of the search"),
        Need((("id",),), "has no column with the home's id"),
        Need((("position",),), "has no column with the home's position"),
    ),
    limits.IMPRESSION_ROWS,
)

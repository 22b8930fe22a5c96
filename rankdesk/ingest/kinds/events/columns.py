"""The columns of a file of past searches: one row for each home that a search showed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, ColumnKind, Format, Need
from rankdesk.ingest.parsing.currencies import CURRENCY_COLUMN
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.values import LISTING_LINK
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.tracking.events.event import MAX_REVENUE
from strategies.base.arrays import day_number
from strategies.base.fields import FIELDS
from strategies.base.stays import MAX_FLEX_DAYS
from strategies.filters import OPTIONS
from strategies.filters.options import Option, OptionKind
from strategies.index.text import tokenize

MAX_POSITION = 1_000_000
# How the cells of each kind of option are read.
COLUMN_KINDS: dict[OptionKind, ColumnKind] = {
    "number": "number",
    "whole": "whole",
    "money": "money",
    "flag": "flag",
    "choice": "choice",
    "text": "text",
    "label": "text",
    "labels": "tags",
    "pairs": "tags",
}
# A column called "tags" is as likely to describe the home as the search. So the field of such an option is
# `search_tags`, and the importer takes the plain name only if the cells fit. Files have always given the
# three exceptions under their plain names.
OPTIONS_SHARED_WITH_HOMES = (OPTIONS.keys() & {*FIELDS, "attributes"}) - {"bedrooms", "home_type", "gender"}


def _column(name: str, label: str, kind: ColumnKind, headers: str = "", **rules: Any) -> Column:
    if kind in ("date", "moment"):
        rules |= {"lowest": day_number(FIRST_DAY), "highest": day_number(LAST_DAY)}
    return Column(name, label, kind, tuple(filter(None, headers.split(", "))), **rules)


def _filter_column(option: Option) -> Column:
    column = Column(
        option.name, option.label, COLUMN_KINDS[option.kind], option.headers, lowest=option.lowest
    )
    if option.highest is not None:
        column = replace(column, highest=option.highest)
    if option.choices:
        # A choice can also be spelled as a file of homes spells it, such as "ladies".
        synonyms = FIELDS[option.name].words if option.name in FIELDS else {}
        meanings = {text: choice for text, choice in synonyms.items() if choice in option.choices}
        meanings |= {" ".join(tokenize(choice)): choice for choice in option.choices}
        column = replace(column, words=meanings)
    if option.name in OPTIONS_SHARED_WITH_HOMES:
        column = replace(column, name=f"search_{option.name}", label=f"Search's {option.label.lower()}")
    return column


def _guess_shared_options(keys: Sequence[str]) -> dict[str, int]:
    """Find the columns that have the plain name of an option in `OPTIONS_SHARED_WITH_HOMES`."""
    return {
        FILTER_COLUMNS[name].name: keys.index(header_key(name))
        for name in OPTIONS_SHARED_WITH_HOMES
        if header_key(name) in keys
    }


FILTER_COLUMNS = {name: _filter_column(option) for name, option in OPTIONS.items()}
_PLACE_AND_STAY = (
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
    _column("flex_days", "Flexible days", "whole", highest=MAX_FLEX_DAYS, advisory=True),
    _column("move_in", "Move-in date", "date", "move in date, moving date"),
)
# The columns of a search's request options, by the names that `SearchRequest` gives them.
OPTION_COLUMNS = {column.name: column for column in _PLACE_AND_STAY} | FILTER_COLUMNS
# The columns that describe a whole search, and so must agree on all its rows.
SEARCH_COLUMNS = (
    _column("visitor_id", "Visitor id", "id", "visitor, user id, user pseudo id, client id, anonymous id"),
    _column("member_id", "Member id", "id", "member, account id, customer id"),
    _column("experiment", "Experiment", "code", "experiment name, experiment id"),
    _column("arm", "Arm", "code", "variant, variation, experiment arm"),
    _column("randomized", "Shuffled", "flag", "randomised, is randomized, random bool"),
    _column("market", "Market", "text"),
    _column("strategy", "Strategy", "code"),
    *OPTION_COLUMNS.values(),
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
        _column("position", "Position", "whole", "rank, pos", filled=True, highest=MAX_POSITION),
        _column("clicked", "Clicked", "flag", "click, is clicked, click bool"),
        _column("booked", "Booked", "flag", "booking, is booked, booking bool"),
        _column("revenue", "Revenue", "money", "booking revenue, booking value", highest=MAX_REVENUE),
        # A plain "price" may be for a night or the stay, and may have been joined from today's homes.
        _column("shown_price", "Price shown", "money", "displayed price, display price", advisory=True),
        _column("shown_total", "Total shown", "money", "displayed total, total price", advisory=True),
        *SEARCH_COLUMNS,
        CURRENCY_COLUMN,
        LISTING_LINK,
    ),
    (
        Need((("search_id",),), "has no column with the search's id"),
        Need((("searched_at",),), "has no column with the time of the search"),
        Need((("id",),), "has no column with the home's id"),
        Need((("position",),), "has no column with the home's position"),
    ),
    limits.IMPRESSION_ROWS,
    guess_columns=_guess_shared_options,
)

"""Telling from its headers whether a file is a nightly calendar, a list of reservations or a sheet of rates.

A list of reservations and a sheet of rates by date range can both have a home, two dates and a price. Taken
for the other, one would block a whole season, and the other would leave booked nights on sale.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import Enum

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing.headers import header_key, match_headers
from rankdesk.ingest.parsing.layout import Layout

PLAIN_ID = "id"
AVAILABLE_HEADERS = ("is available", "availability", "free")
AVAILABILITY_FIELDS = ("available", "blocked", "status")  # each can say whether a night is free
PRICE_FIELDS = ("price", "weekend_price")
RULE_FIELDS = (
    "min_nights",
    "max_nights",
    "closed_to_arrival",
    "closed_to_departure",
    "arrival_allowed",
    "departure_allowed",
)
TERM_FIELDS = PRICE_FIELDS + RULE_FIELDS

# These patterns are matched with normalised headers.
IS_BOOKING_HEADER = re.compile(
    r"^(?:guests?|gast|(?:of|noof|numberof)?(?:nights|guests|adults|children)|persons|people|source)$"
    r"|guest(?:name|first|last|count)|(?:first|last|full)name|customer|client|tenant|booker|email|phone"
    r"|total|payout|paid|balance|earnings|revenue|commission|booked(?:on|at|by)|booking(?:date|source)"
).search
IS_STAY_HEADER = re.compile("check(?:in|out)|arriv|depart|booking|anreise|abreise").search
IS_NIGHTLY_HEADER = re.compile("night|daily|rate").search
IS_RATE_HEADER = re.compile(
    r"price|preis|prix|precio|prezzo|preco|tarif|season|saison|^rate|(?<!corpo)rates?$|pernight|perweek"
).search
MAY_BE_AVAILABILITY = re.compile("avail|bookable|vacan|inventory|stopsell|sold|^open$|^closed$").search


class Shape(Enum):
    """What a file's rows are."""

    NIGHTS = "nights"
    RESERVATIONS = "reservations"
    RATES = "rates"  # prices and stay rules alone, by night or by date range
    UNCLEAR = "unclear"  # rates or reservations


class RatesOrReservationsError(RankdeskError):
    """A file could be a sheet of rates or a list of reservations.

    `as_rates` and `as_reservations` are the column choices, by field, that settle it.
    """

    def __init__(self, layout: Layout, evidence: str = "") -> None:
        field, index = next(iter(term_columns(layout).items()))
        self.as_rates = {field: layout.titles[index]}
        self.as_rates |= {"status": ""} if "status" in layout.column_indexes else {}
        picked = [name for name in TERM_FIELDS if layout.chosen.get(name) is not None]
        self.as_reservations = dict.fromkeys(["available", *picked], "")
        self.explanation = (
            f"{layout.path.name} could be a sheet of rates, which blocks no nights, or a list of "
            f"reservations, which blocks them all. {evidence}"
        ).strip()
        rates, reservations = (
            " ".join(f'--column "{name}={title}"' for name, title in answer.items())
            for answer in (self.as_rates, self.as_reservations)
        )
        super().__init__(
            f"{self.explanation} For rates, give {rates}. For reservations, give {reservations}. The answer "
            "is remembered."
        )


def term_columns(layout: Layout) -> dict[str, int]:
    """Return the indexes of the columns that are headed or chosen as a price or stay rule, read or not."""
    found = {name: indexes[0] for name, indexes in match_headers(layout.header, layout.table_format).items()}
    return {name: index for name in TERM_FIELDS if (index := (found | layout.chosen).get(name)) is not None}


def shape_of(layout: Layout) -> Shape:
    return _shape(layout.column_indexes, list(map(header_key, layout.header)), layout.chosen)


def choices_decide_shape(layout: Layout) -> bool:
    """Return whether the choice of columns, rather than the headers, made a file rates or reservations."""
    fields, keys = layout.column_indexes, list(map(header_key, layout.header))
    if shape_of(layout) is Shape.RATES:
        return _shape(fields, keys, ()) is not Shape.RATES
    is_answered = "available" in layout.chosen and "available" not in fields
    return is_answered and _shape(term_columns(layout) | fields, keys, ()) in (Shape.RATES, Shape.UNCLEAR)


def possible_rate_titles(layout: Layout) -> list[str]:
    """Return the unread columns that suggest rates, in a file of ranges with no sign of reservations."""
    fields, keys = layout.column_indexes, list(map(header_key, layout.header))
    is_answered = "price" in layout.chosen
    if is_answered or _has_booking_columns(fields, keys, layout.chosen) or _has_stay_dates(fields, keys):
        return []
    return [title for title in layout.unused_titles if IS_RATE_HEADER(header_key(title))]


def fit_columns_to_shape(fields: dict[str, int], keys: Sequence[str], chosen: Collection[str]) -> Shape:
    """Return a file's shape, and remove from `fields` the columns that such a file is not read for.

    The end of a range of rates becomes its last night, unless it is called or chosen as a check-out.
    """
    shape, has_bookings = _shape(fields, keys, chosen), _has_booking_columns(fields, keys, chosen)
    unread: tuple[str, ...] = ()
    lists_availability = "available" in fields or "blocked" in fields
    if shape is Shape.RESERVATIONS and (has_bookings or not lists_availability):
        unread = TERM_FIELDS
    elif shape is Shape.NIGHTS and not lists_availability and (has_bookings or "status" not in fields):
        unread = PRICE_FIELDS  # what a booked night was sold for
    elif shape is Shape.RATES:
        unread = ("reservation",)
        if "check_out" in fields and "check_out" not in chosen and not _has_stay_dates(fields, keys):
            fields["last_night"] = fields.pop("check_out")
    for name in unread:
        fields.pop(name, None)
    if fields.keys().isdisjoint(PRICE_FIELDS):
        fields.pop("currency", None)
    return shape


def _shape(fields: Mapping[str, int], keys: Sequence[str], chosen: Collection[str]) -> Shape:
    """Classify a file by its fields' column indexes, its normalised headers and the chosen fields."""
    is_nightly, terms = "check_in" not in fields, fields.keys() & TERM_FIELDS
    plain = Shape.NIGHTS if is_nightly else Shape.RESERVATIONS
    # Choosing no column for "available" says that all rows block, unless it only sets such a column aside.
    all_block = "available" in chosen and {"available", *map(header_key, AVAILABLE_HEADERS)}.isdisjoint(keys)
    is_picked, has_only_price = not terms.isdisjoint(chosen), terms == {"price"}
    if not terms or (all_block and not is_picked) or "available" in fields or "blocked" in fields:
        return plain
    if _has_reservation_fields(fields, keys, chosen):
        return plain
    has_bookings, has_stay_dates = _has_booking_columns(fields, keys, chosen), _has_stay_dates(fields, keys)
    if "status" in fields:
        is_plain = is_nightly or has_bookings or has_stay_dates or (has_only_price and not is_picked)
        return plain if is_plain else Shape.UNCLEAR
    if is_picked:
        return Shape.RATES
    if has_bookings:
        return plain if has_only_price and not is_nightly else Shape.UNCLEAR
    if has_only_price and has_stay_dates:
        return Shape.UNCLEAR if IS_NIGHTLY_HEADER(keys[fields["price"]]) else plain
    return Shape.RATES


def _has_reservation_fields(fields: Mapping[str, int], keys: Sequence[str], chosen: Collection[str]) -> bool:
    has_ids = "reservation" in fields and ("reservation" in chosen or keys[fields["reservation"]] != PLAIN_ID)
    return has_ids or "cancelled" in fields or "cancelled_on" in fields


def _has_booking_columns(fields: Mapping[str, int], keys: Sequence[str], chosen: Collection[str]) -> bool:
    """Return whether some column is about a booking, such as its id, its guest or its total."""
    others = (key for index, key in enumerate(keys) if index not in fields.values())
    return _has_reservation_fields(fields, keys, chosen) or any(map(IS_BOOKING_HEADER, others))


def _has_stay_dates(fields: Mapping[str, int], keys: Sequence[str]) -> bool:
    """Return whether the dates are headed as a guest's, such as "Arrival", rather than "From" or "Start"."""
    dates = (keys[fields[name]] for name in ("check_in", "check_out") if name in fields)
    return "check_in" in fields and ("nights" in fields or any(map(IS_STAY_HEADER, dates)))

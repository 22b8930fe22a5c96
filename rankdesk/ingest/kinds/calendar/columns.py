"""The columns of a calendar, and the names that booking systems and pricing tools give them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rankdesk.ingest.kinds.calendar.shapes import AVAILABLE_HEADERS, PLAIN_ID, Shape, fit_columns_to_shape
from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.currencies import CURRENCY_COLUMN
from rankdesk.ingest.parsing.formats import ICALENDAR
from rankdesk.ingest.parsing.statuses import BOOKED, USUAL_STATUSES
from rankdesk.ingest.parsing.values import LISTING_LINK
from rankdesk.store.packed_calendars import EARLIEST_NIGHT, LATEST_NIGHT
from strategies.base.arrays import day_number
from strategies.base.fields import FIELDS

IS_FREE = {
    word: meaning != BOOKED for word, meaning in USUAL_STATUSES.items() if word not in ("ok", "active", "new")
}
IS_CLOSED = {"closed": True, "blocked": True, "open": False, "allowed": False}
HOME_NAME_HEADERS = (
    "listing name, property name, unit name, home name, rental name, accommodation name, listing title, "
    "listing nickname, internal listing name, apartment name, room name, accommodation, rental, apartment, "
    "room number, room, booking resource, resource, unit type, accommodation type, anuncio, inserat, annonce"
)
RESERVATION_ID_HEADERS = (
    "reservation id, reservation number, reservation no, reservation code, booking id, booking number, "
    "booking no, book number, booking reference, booking ref, booking code, confirmation code, "
    "confirmation number, confirmation no, res id, uid, codigo de confirmacion, codigo de confirmacao, "
    "code de confirmation, bestatigungscode, buchungsnummer"
)
# Best first: a pricing tool exports the price in force beside those that it only suggests.
PRICE_HEADERS = (
    "final price, your price, nightly price, nightly rate, price per night, rate per night, night price, "
    "night rate, daily price, daily rate, price per day, rate, weekday price, weekday rate, midweek rate, "
    "posted price, price posted, recommended price, recommended rate, suggested price, "
    "price with default customization, base rate, base price, preis, prix, precio, prezzo, preco"
)


def _price_column(name: str, label: str, headers: str, unless: tuple[str, ...] = ()) -> Column:
    """Declare a column of nightly prices. `headers` are separated by commas."""
    usual, highest = tuple(headers.split(", ")), FIELDS["price"].highest
    return Column(name, label, "money", usual, highest=highest, units="(?:/|per|a) ?night|/-", unless=unless)


def _closed_day_columns(event: str, other_name: str, abbreviation: str) -> tuple[Column, Column]:
    """Declare the two ways to say whether a day is closed to arrival, or to departure."""
    closed = (
        f"{abbreviation}, closed on {event}, closed for {event}, {event} closed, no {event}, "
        f"closed to {other_name}, closed for {other_name}, no {other_name}"
    )
    allowed = (
        f"{other_name} allowed, allow {other_name}, allow {event}, can {other_name}, "
        f"available for {other_name}"
    )
    return (
        Column(
            f"closed_to_{event}",
            f"Closed to {event}",
            "flag",
            tuple(closed.split(", ")),
            words=IS_CLOSED | {abbreviation: True},
        ),
        Column(
            f"{event}_allowed",
            f"{event.capitalize()} allowed",
            "flag",
            tuple(allowed.split(", ")),
            words={word: not is_closed for word, is_closed in IS_CLOSED.items()},
            unless=(f"closed_to_{event}",),
        ),
    )


def _night_column(name: str, label: str, headers: str, unless: tuple[str, ...] = ()) -> Column:
    """Declare a required date column. `headers` are separated by commas."""
    first, last = day_number(EARLIEST_NIGHT), day_number(LATEST_NIGHT)
    usual = tuple(headers.split(", "))
    return Column(name, label, "date", usual, (), True, first, last, unless=unless, keeps_instants=True)


def _revise_columns(column_indexes: dict[str, int], keys: Sequence[str], chosen: Collection[str]) -> None:
    """Revise the column indexes, for the file's shape and for headers that could mean two things.

    In a list of reservations that has a column of home names, a plain "id" is the reservation's. A plain
    "name" is more often the guest's, so it is the home's only if nothing else can be.
    """
    if "name" in keys and {"id", "home_name"}.isdisjoint([*column_indexes, *chosen]):
        column_indexes["home_name"] = keys.index("name")
    shape = fit_columns_to_shape(column_indexes, keys, chosen)
    if "check_in" not in column_indexes or shape is Shape.RATES:
        unneeded = {"reservation", "home_name"} if "id" in column_indexes else {"reservation"}
        for field in unneeded.difference(chosen):
            column_indexes.pop(field, None)
    elif (
        "home_name" in column_indexes
        and "id" in column_indexes
        and "id" not in chosen
        and keys[column_indexes["id"]] == PLAIN_ID
    ):
        id_index = column_indexes.pop("id")
        if "reservation" not in chosen:
            column_indexes.setdefault("reservation", id_index)


CALENDAR = Format(
    "calendar",
    (
        replace(HOME_ID, filled=False),
        Column("home_name", "Home name", "text", tuple(HOME_NAME_HEADERS.split(", ")), HOME_ID.vague_headers),
        # Beside a check-in, a plain "date" is when the reservation was made.
        _night_column("date", "Night", "night, stay date, calendar date, day", ("check_in",)),
        Column(
            "available",
            "Available",
            "flag",
            AVAILABLE_HEADERS,
            filled=True,
            words=IS_FREE,
        ),
        Column(
            "blocked",
            "Blocked",
            "flag",
            ("is blocked", "booked", "is booked", "unavailable", "reserved", "occupied"),
            filled=True,
            words={word: not free for word, free in IS_FREE.items()},
            unless=("available", "check_in"),
        ),
        _price_column("price", "Nightly price", PRICE_HEADERS),
        _price_column("weekend_price", "Weekend price", "weekend rate, weekend nightly rate", ("date",)),
        CURRENCY_COLUMN,
        Column(
            "min_nights",
            "Minimum nights",
            "whole",
            (
                "minimum nights",
                "min stay",
                "minimum stay",
                "min los",
                "min length of stay",
                "min stay arrival",
            ),
            units="nights?",
        ),
        Column(
            "max_nights",
            "Maximum nights",
            "whole",
            ("maximum nights", "max stay", "maximum stay", "max los", "max length of stay"),
            highest=FIELDS["max_nights"].highest,
            words=FIELDS["max_nights"].words,
            units="nights?",
        ),
        *_closed_day_columns("arrival", "check in", "cta"),
        *_closed_day_columns("departure", "check out", "ctd"),
        _night_column(
            "check_in",
            "Check-in",
            "check in date, arrival, arrival date, arrive, start date, start, from, date from, first night, "
            "starts, booking start, fecha de inicio, data de inicio, date de debut, startdatum, anreise, "
            "from date, valid from, season start, period start",
        ),
        _night_column(
            "check_out",
            "Check-out",
            "check out date, departure, departure date, depart, end date, end, to, date to, "
            "ends, booking end, fecha de finalizacion, data de termino, date de fin, enddatum, abreise, "
            "to date, valid to, valid until, until, season end, period end",
        ),
        _night_column("last_night", "Last night", "last blocked night, through, thru", ("check_out",)),
        Column(
            "nights",
            "Number of nights",
            "whole",
            (
                "of nights",
                "no of nights",
                "number of nights",
                "length of stay",
                "nights stay",
                "duration nights",
            ),
            filled=True,
            units="nights?",
            unless=("check_out", "last_night", "date"),
        ),
        Column(
            "status",
            "Status",
            "status",
            (
                "reservation status",
                "booking status",
                "res status",
                "stay status",
                "status",
                "estado",
                "statut",
            ),
            ("reservation state", "booking state", "state"),
            unless=("available", "blocked"),
        ),
        Column("cancelled", "Cancelled", "flag", ("canceled", "is cancelled", "is canceled"), words=IS_FREE),
        Column(
            "cancelled_on",
            "Cancelled on",
            "date",
            (
                *("canceled on", "cancelled at", "canceled at", "date cancelled", "date canceled"),
                *("cancellation date", "cancel date", "cancelled date", "canceled date", "cancelation date"),
            ),
        ),
        Column(
            "reservation",
            "Reservation id",
            "code",
            (*RESERVATION_ID_HEADERS.split(", "), "reservation"),
            (PLAIN_ID,),
        ),
        LISTING_LINK,
    ),
    (
        # Not strict, because the importer may be told the one home that the whole file is about.
        Need((("id",), ("home_name",)), "has no column with the home's id or name", strict=False),
        Need(
            (("date",), ("check_in", "check_out"), ("check_in", "last_night"), ("check_in", "nights")),
            "has neither a date column (one row a night) nor check-in and check-out "
            "(one row a reservation, or a range of rates)",
        ),
    ),
    limits.CALENDAR_ROWS,
    revise_columns=_revise_columns,
    other_file_format=ICALENDAR,
)

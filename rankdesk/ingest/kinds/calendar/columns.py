"""The columns of a calendar, and the names that booking systems give them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.formats import ICALENDAR
from rankdesk.ingest.parsing.statuses import BOOKED, USUAL
from rankdesk.ingest.parsing.values import LINK
from rankdesk.store.packed_calendars import EARLIEST_NIGHT, LATEST_NIGHT
from strategies.base.arrays import day_number

IS_FREE = {word: meaning != BOOKED for word, meaning in USUAL.items() if word not in ("ok", "active", "new")}
PLAIN_ID = "id"
HOME_NAMES = (
    "listing name, property name, unit name, home name, rental name, accommodation name, listing title, "
    "listing nickname, internal listing name, apartment name, room name, accommodation, rental, apartment, "
    "room number, room, booking resource, resource, unit type, accommodation type, anuncio, inserat, annonce"
)
RESERVATION_IDS = (
    "reservation id, reservation number, reservation no, reservation code, booking id, booking number, "
    "booking no, book number, booking reference, booking ref, booking code, confirmation code, "
    "confirmation number, confirmation no, res id, uid, codigo de confirmacion, codigo de confirmacao, "
    "code de confirmation, bestatigungscode, buchungsnummer"
)


def _night(name: str, label: str, headers: str, unless: tuple[str, ...] = ()) -> Column:
    first, last = day_number(EARLIEST_NIGHT), day_number(LATEST_NIGHT)
    usual = tuple(headers.split(", "))
    return Column(name, label, "date", usual, (), True, first, last, unless=unless, zoned=True)


def _tell_ids_apart(places: dict[str, int], keys: Sequence[str], chosen: Collection[str]) -> None:
    """Beside a column that names the home, take a plain "id" in a list of reservations for their own.

    A plain "name" is more often the guest's, so it is the home's only if nothing else can be.
    """
    if "name" in keys and {"id", "home_name"}.isdisjoint([*places, *chosen]):
        places["home_name"] = keys.index("name")
    if "check_in" not in places:
        spare = {"reservation", "home_name"} if "id" in places else {"reservation"}
        for field in spare.difference(chosen):
            places.pop(field, None)
    elif "home_name" in places and "id" in places and "id" not in chosen and keys[places["id"]] == PLAIN_ID:
        own = places.pop("id")
        if "reservation" not in chosen:
            places.setdefault("reservation", own)


CALENDAR = Format(
    "calendar",
    (
        replace(HOME_ID, filled=False),
        Column("home_name", "Home name", "text", tuple(HOME_NAMES.split(", ")), HOME_ID.maybe),
        # Beside a check-in, a plain "date" is when the reservation was made.
        _night("date", "Night", "night, stay date, calendar date, day", ("check_in",)),
        Column(
            "available",
            "Available",
            "flag",
            ("is available", "availability", "free"),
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
        Column(
            "min_nights",
            "Minimum nights",
            "whole",
            ("minimum nights", "min stay", "minimum stay"),
            units="nights?",
            unless=("check_in",),
        ),
        _night(
            "check_in",
            "Check-in",
            "check in date, arrival, arrival date, arrive, start date, start, from, date from, first night, "
            "starts, booking start, fecha de inicio, data de inicio, date de debut, startdatum, anreise",
        ),
        _night(
            "check_out",
            "Check-out",
            "check out date, departure, departure date, depart, end date, end, to, date to, "
            "ends, booking end, fecha de finalizacion, data de termino, date de fin, enddatum, abreise",
        ),
        _night("last_night", "Last night", "last blocked night", ("check_out",)),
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
            (*RESERVATION_IDS.split(", "), "reservation"),
            (PLAIN_ID,),
        ),
        LINK,
    ),
    (
        # A file may be about one home, which the importer is told.
        Need((("id",), ("home_name",)), "has no column with the home's id or name", strict=False),
        Need(
            (("date",), ("check_in", "check_out"), ("check_in", "last_night"), ("check_in", "nights")),
            "has neither a date column (one row a night) nor check-in and check-out (one row a reservation)",
        ),
    ),
    limits.CALENDAR_ROWS,
    revise=_tell_ids_apart,
    also_from=ICALENDAR,
)

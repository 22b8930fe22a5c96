"""The columns of a calendar, and the names that booking systems give them."""

from rankdesk.calendars import EARLIEST_NIGHT, LATEST_NIGHT
from rankdesk.imports import limits
from rankdesk.imports.columns import Column, Format, Need
from rankdesk.imports.known_homes import HOME_ID
from rankdesk.imports.parsing import LINK
from strategies.arrays import day_number

TAKEN, FREE, CANCELLED = "booked", "free", "cancelled"
STATUSES = {
    word: status
    for status, words in {
        TAKEN: "booked, reserved, confirmed, accepted, blocked, block, unavailable, not available, closed, "
        "occupied, busy, hold, on hold, pending, tentative, new, modified, paid, checked in, checked out, "
        "in house, arrived, departed, completed, current, upcoming, owner, owner stay, owner block, "
        "maintenance, ok, active, past guest, currently hosting, arriving today, arriving tomorrow, "
        "checking out today, awaiting payment, ownerstay",
        FREE: "free, available, open, vacant",
        CANCELLED: "cancelled, canceled, cancelled by guest, canceled by guest, cancelled by host, "
        "canceled by host, cancelled by you, canceled by you, cancelled by airbnb, canceled by airbnb, "
        "declined, denied, rejected, expired, void, deleted, inquiry, enquiry, no show",
    }.items()
    for word in words.split(", ")
}
IS_FREE = {word: status != TAKEN for word, status in STATUSES.items() if word not in ("ok", "active", "new")}


def _night(name: str, label: str, headers: str, unless: tuple[str, ...] = ()) -> Column:
    first, last = day_number(EARLIEST_NIGHT), day_number(LATEST_NIGHT)
    return Column(name, label, "date", tuple(headers.split(", ")), (), True, first, last, unless=unless)


CALENDAR = Format(
    "calendar",
    (
        HOME_ID,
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
            "check in date, arrival, arrival date, arrive, start date, start, from, date from, first night",
        ),
        _night(
            "check_out",
            "Check-out",
            "check out date, departure, departure date, depart, end date, end, to, date to",
        ),
        _night("last_night", "Last night", "last blocked night", ("check_out",)),
        Column(
            "nights",
            "Number of nights",
            "whole",
            ("of nights", "no of nights", "length of stay"),
            filled=True,
            units="nights?",
            unless=("check_out", "last_night", "date"),
        ),
        Column(
            "status",
            "Status",
            "choice",
            ("reservation status", "booking status", "res status", "stay status", "status"),
            ("reservation state", "booking state", "state"),
            words=STATUSES,
            unless=("available", "blocked"),
        ),
        Column("cancelled", "Cancelled", "flag", ("canceled", "is cancelled", "is canceled"), words=IS_FREE),
        Column(
            "cancelled_on",
            "Cancelled on",
            "date",
            (
                *("canceled on", "cancelled at", "canceled at", "date cancelled", "date canceled"),
                *("cancellation date", "cancel date", "cancelled date", "canceled date"),
            ),
        ),
        LINK,
    ),
    (
        Need((("id",),), "has no column with the home's id"),
        Need(
            (("date",), ("check_in", "check_out"), ("check_in", "last_night"), ("check_in", "nights")),
            "has neither a date column (one row a night) nor check-in and check-out (one row a reservation)",
        ),
    ),
    limits.CALENDAR_ROWS,
)

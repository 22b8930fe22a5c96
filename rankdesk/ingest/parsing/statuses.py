"""Mapping reservation statuses to booked, free, cancelled or inquiry, by built-in and user-given meanings."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing.columns import InvalidCells, ParsedColumn, Texts
from strategies.index.text import tokenize

BOOKED, FREE, CANCELLED, INQUIRY = MEANINGS = ("booked", "free", "cancelled", "inquiry")
CHOICES = "booked, free, cancelled or inquiry"
USUAL_STATUSES = {
    word: meaning
    for meaning, statuses in {
        BOOKED: "booked, reserved, confirmed, accepted, approved, blocked, block, unavailable, "
        "not available, closed, occupied, busy, hold, on hold, pending, tentative, provisional, new, "
        "modified, paid, unpaid, partially paid, deposit paid, checked in, checked out, in house, arrived, "
        "departed, complete, completed, current, upcoming, owner, owner stay, owner block, maintenance, ok, "
        "active, past guest, currently hosting, arriving today, arriving tomorrow, checking out today, "
        "checking out tomorrow, review guest, awaiting guest review, trip change requested, "
        "awaiting payment, pending payment, awaiting guest verification, pending confirmation, "
        "pending user confirmation, pending admin, pending user, unconfirmed, processing, hard block, "
        "mblocked, mreserved, confirmada, confirmado, confirmee, confermata, bestatigt, gebucht, bevestigd",
        FREE: "free, available, open, vacant",
        CANCELLED: "cancelled, canceled, void, deleted, no show, trash, cancelada, cancelado, annulee, "
        "annullata, cancellata, storniert, geannuleerd",
        INQUIRY: "inquiry, enquiry, quote, declined, denied, rejected, expired, timed out, withdrawn, "
        "not possible, pre approved, abandoned, failed, in cart, was in cart, request declined, "
        "request expired, request withdrawn, transparent",
    }.items()
    for word in statuses.split(", ")
}
# Families of statuses, by their keys: Booking.com's cancelled_by_hotel, Hostaway's inquiryTimedout.
STATUS_PATTERNS = {
    CANCELLED: re.compile(r"cancell?edby.+"),
    INQUIRY: re.compile(r"inquiry(?:preapproved|denied|declined|expired|timed?out|notpossible)"),
    BOOKED: re.compile(r"arrivingin\d+days?|reviewguestexpires.+"),
}


def status_key(status: str) -> str:
    """Normalise a status, dropping letter case, accents and spacing. A code such as -1 stays as it is."""
    return "".join(tokenize(status)) if any(map(str.isalpha, status)) else status.strip()


USUAL_BY_KEY = {status_key(word): meaning for word, meaning in USUAL_STATUSES.items()}


def validate_status_meanings(statuses: Mapping[str, str]) -> dict[str, str]:
    """Validate the meanings that the user gave to statuses, and key them for `read_status`."""
    meanings = {}
    for status, given in statuses.items():
        meaning = given.strip().lower().replace("canceled", CANCELLED)
        if meaning not in MEANINGS:
            raise RankdeskError(f"The status “{status}” can mean {CHOICES}, but not “{given}”.")
        meanings[status_key(status)] = meaning
    return meanings


def meaning_of(status: str, user_meanings: Mapping[str, str]) -> str | None:
    """Return what a status means, trying the user's meanings first, or None if it is unknown."""
    key = status_key(status)
    # WooCommerce stores its statuses with a prefix.
    usual = USUAL_BY_KEY.get(status_key(status.removeprefix("wc-")))
    families = (meaning for meaning, family in STATUS_PATTERNS.items() if family.fullmatch(key))
    return user_meanings.get(key) or usual or next(families, None)


def read_status(cells: Texts, user_meanings: Mapping[str, str]) -> ParsedColumn:
    """Parse a column of statuses into their meanings. An unknown status is invalid, but a blank is not."""
    distinct_meanings = [
        status and meaning_of(status, user_meanings) for status in cells.distinct.to_pylist()
    ]
    unrecognized = np.array([meaning is None for meaning in distinct_meanings], bool)[cells.codes]
    meanings = cells.with_distinct(
        pa.array([meaning or "" for meaning in distinct_meanings], pa.large_string())
    )
    return ParsedColumn(
        meanings, CHOICES, [InvalidCells(unrecognized, f"does not say {CHOICES}", "statuses")]
    )

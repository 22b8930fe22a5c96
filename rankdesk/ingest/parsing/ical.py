"""Reading an iCalendar file as a table of reservations. Only ids, times and statuses are taken."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import recurring_ical_events
from icalendar import Calendar, Event

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing import files, limits

HEADER = ["UID", "Start", "End", "Status"]
# A recurring event is expanded over this window around today.
REPEATS_BEFORE, REPEATS_AFTER = timedelta(366), timedelta(3 * 366)
MAX_OCCURRENCES = 5_000
UNREADABLE = "unreadable"
# What the libraries raise for an event with a missing, repeated or malformed property.
EVENT_ERRORS = (ValueError, TypeError, AttributeError, KeyError, OverflowError)


def event_rows(path: Path) -> list[list[str]]:
    """Return a header and one row for each of a file's events, or for each occurrence of a recurring one."""
    rows = [HEADER]
    for calendar in _read_calendars(path):
        is_withdrawn = str(calendar.get("METHOD", "")).upper() == "CANCEL"
        by_uid: defaultdict[str | int, list[Event]] = defaultdict(list)
        for number, event in enumerate(calendar.events):
            by_uid[str(event.get("UID", "")).strip() or number].append(event)
        for uid, events in by_uid.items():
            key = _shorten_uid(uid) if isinstance(uid, str) else ""
            try:
                uid_rows = list(
                    _recurring_rows(key, events)
                    if any(map(_is_recurring, events))
                    else _single_rows(key, events)
                )
            except EVENT_ERRORS:
                uid_rows = [[key, UNREADABLE, UNREADABLE, ""]]
            rows += [[*row[:-1], "cancelled"] for row in uid_rows] if is_withdrawn else uid_rows
            limits.require_at_most(len(rows), limits.ICALENDAR_EVENTS, "events")
    return rows


def _read_calendars(path: Path) -> list[Calendar]:
    with files.open_unpacked(path) as stream:
        content = stream.read(limits.ICALENDAR_BYTES + 1)
    limits.require_at_most(len(content), limits.ICALENDAR_BYTES, "bytes of iCalendar")
    text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    lines = (
        line.rstrip() for line in re.split(r"\r\n?|\n", text.strip())
    )  # editors add spaces, change line ends
    try:
        calendars = Calendar.from_ical("\r\n".join(lines).encode(), multiple=True)
    except EVENT_ERRORS:  # whose message may quote a guest's details
        calendars = []
    if not calendars or len(calendars) < text.upper().count("BEGIN:VCALENDAR"):
        raise RankdeskError(f"{path.name} is a damaged iCalendar file, or is cut short. Download it again.")
    if any(calendar.walk("VFREEBUSY") and not calendar.walk("VEVENT") for calendar in calendars):
        raise RankdeskError(f"{path.name} lists free and busy times, which are not read. Export its events.")
    return [calendar for calendar in calendars if isinstance(calendar, Calendar)]


def _shorten_uid(uid: str) -> str:
    """Return a UID, or its digest if it would leave no room for a date in a reservation's id."""
    return uid if len(uid) <= limits.CODE_LENGTH - 20 else hashlib.sha256(uid.encode()).hexdigest()


def _is_recurring(event: Event) -> bool:
    return any(name in event for name in ("RRULE", "RDATE", "RECURRENCE-ID"))


def _single_rows(key: str, events: list[Event]) -> Iterator[list[str]]:
    """Return the rows of non-recurring events that share a UID: all those with the highest SEQUENCE."""
    latest = max(event.sequence for event in events)
    return (_event_row(key, event) for event in events if event.sequence == latest)


def _recurring_rows(key: str, events: list[Event]) -> Iterator[list[str]]:
    """Yield a row for each occurrence of a recurring event, keyed by its original day even if moved."""
    series = Calendar()
    for event in events:
        if any(rule["FREQ"][0] in ("SECONDLY", "MINUTELY") for rule in event.rrules):
            raise ValueError("repeats too often")
        series.add_component(event)
    today = datetime.now(UTC).date()
    occurrences = recurring_ical_events.of(series).between(today - REPEATS_BEFORE, today + REPEATS_AFTER)
    if len(occurrences) > MAX_OCCURRENCES:
        raise ValueError("repeats too often")
    keys = set()
    for occurrence in occurrences:
        keys.add(occurrence_key := key and f"{key}/{_utc_day(occurrence.decoded('RECURRENCE-ID'))}")
        yield _event_row(occurrence_key, occurrence)
    # An excluded occurrence (EXDATE) may have been imported before, so it is listed as withdrawn.
    for moment in (moment for event in events for moment in event.exdates):
        if key and (occurrence_key := f"{key}/{_utc_day(moment)}") not in keys:
            yield [occurrence_key, moment.isoformat(), moment.isoformat(), "withdrawn"]


def _utc_day(moment: date) -> date:
    if not isinstance(moment, datetime):
        return moment
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()


def _event_row(key: str, event: Event) -> list[str]:
    # Feeds mix a date with a time, or give both an end and a duration, which `Event.end` refuses.
    start = event.decoded("DTSTART")
    end = event.decoded("DTEND") if "DTEND" in event else event.end
    status = str(event.get("STATUS", "confirmed")).lower()
    if status != "cancelled" and str(event.get("TRANSP", "")).upper() == "TRANSPARENT":
        status = "transparent"
    return [key, start.isoformat(), end.isoformat(), status]

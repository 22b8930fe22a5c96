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
# An event that repeats is laid out over these days around today.
REPEATS_BEFORE, REPEATS_AFTER = timedelta(366), timedelta(3 * 366)
MOST_REPEATS = 5_000
UNREADABLE = "unreadable"
# What the libraries raise for an event with a missing, repeated or malformed property.
EVENT_ERRORS = (ValueError, TypeError, AttributeError, KeyError, OverflowError)


def event_rows(path: Path) -> list[list[str]]:
    """Lay out a file's events as a header and one row each, or one for each time that an event repeats."""
    rows = [HEADER]
    for calendar in _calendars(path):
        is_withdrawn = str(calendar.get("METHOD", "")).upper() == "CANCEL"
        by_uid: defaultdict[str | int, list[Event]] = defaultdict(list)
        for number, event in enumerate(calendar.events):
            by_uid[str(event.get("UID", "")).strip() or number].append(event)
        for uid, events in by_uid.items():
            key = _short(uid) if isinstance(uid, str) else ""
            try:
                own = list(_series(key, events) if any(map(_repeats, events)) else _single(key, events))
            except EVENT_ERRORS:
                own = [[key, UNREADABLE, UNREADABLE, ""]]
            rows += [[*row[:-1], "cancelled"] for row in own] if is_withdrawn else own
            limits.at_most(len(rows), limits.ICALENDAR_EVENTS, "events")
    return rows


def _calendars(path: Path) -> list[Calendar]:
    with files.unpacked(path) as stream:
        content = stream.read(limits.ICALENDAR_BYTES + 1)
    limits.at_most(len(content), limits.ICALENDAR_BYTES, "bytes of iCalendar")
    text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    lines = (line.rstrip() for line in re.split(r"\r\n?|\n", text.strip()))  # as an editor may leave them
    try:
        calendars = Calendar.from_ical("\r\n".join(lines).encode(), multiple=True)
    except EVENT_ERRORS:  # whose message may quote a guest's details
        calendars = []
    if not calendars or len(calendars) < text.upper().count("BEGIN:VCALENDAR"):
        raise RankdeskError(f"{path.name} is a damaged iCalendar file, or is cut short. Download it again.")
    if any(calendar.walk("VFREEBUSY") and not calendar.walk("VEVENT") for calendar in calendars):
        raise RankdeskError(f"{path.name} lists free and busy times, which are not read. Export its events.")
    return [calendar for calendar in calendars if isinstance(calendar, Calendar)]


def _short(uid: str) -> str:
    """A UID, or its digest if it leaves no room for a date in a reservation's id."""
    return uid if len(uid) <= limits.CODE_LENGTH - 20 else hashlib.sha256(uid.encode()).hexdigest()


def _repeats(event: Event) -> bool:
    return any(name in event for name in ("RRULE", "RDATE", "RECURRENCE-ID"))


def _single(key: str, events: list[Event]) -> Iterator[list[str]]:
    """The rows of events that share a UID: the latest revision, or all if they are of the same one."""
    latest = max(event.sequence for event in events)
    return (_row(key, event) for event in events if event.sequence == latest)


def _series(key: str, events: list[Event]) -> Iterator[list[str]]:
    """The rows of an event that repeats. Each is keyed by the day that the rule gives it, even if moved."""
    series = Calendar()
    for event in events:
        if any(rule["FREQ"][0] in ("SECONDLY", "MINUTELY") for rule in event.rrules):
            raise ValueError("repeats too often")
        series.add_component(event)
    today = datetime.now(UTC).date()
    occurrences = recurring_ical_events.of(series).between(today - REPEATS_BEFORE, today + REPEATS_AFTER)
    if len(occurrences) > MOST_REPEATS:
        raise ValueError("repeats too often")
    keys = set()
    for occurrence in occurrences:
        keys.add(own := key and f"{key}/{_utc_day(occurrence.decoded('RECURRENCE-ID'))}")
        yield _row(own, occurrence)
    # A time that was taken out of the series may have been imported before.
    for moment in (moment for event in events for moment in event.exdates):
        if key and (own := f"{key}/{_utc_day(moment)}") not in keys:
            yield [own, moment.isoformat(), moment.isoformat(), "withdrawn"]


def _utc_day(moment: date) -> date:
    if not isinstance(moment, datetime):
        return moment
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()


def _row(key: str, event: Event) -> list[str]:
    # Feeds mix a date with a time, or give both an end and a duration, which `Event.end` refuses.
    start = event.decoded("DTSTART")
    end = event.decoded("DTEND") if "DTEND" in event else event.end
    status = str(event.get("STATUS", "confirmed")).lower()
    if status != "cancelled" and str(event.get("TRANSP", "")).upper() == "TRANSPARENT":
        status = "transparent"
    return [key, start.isoformat(), end.isoformat(), status]

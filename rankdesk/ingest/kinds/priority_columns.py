"""The columns of a file of priorities."""

from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.values import LISTING_LINK
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from strategies.base.arrays import day_number

EXPIRY_HEADERS = ("valid until", "valid to", "expires on", "expiry", "expiry date", "expiration date")


def day_column(name: str, label: str, *headers: str) -> Column:
    return Column(name, label, "date", headers, lowest=day_number(FIRST_DAY), highest=day_number(LAST_DAY))


PRIORITIES = Format(
    "priorities",
    (
        HOME_ID,
        Column(
            "priority",
            "Priority",
            "whole",
            ("new priority", "priority", "priority score"),
            ("score",),
            highest=100,
        ),
        Column("reason", "Reason", "text", ("why", "comment", "note")),
        day_column(
            "live_from", "First day", "starts on", "start", "start date", "from", "first day", "valid from"
        ),
        day_column(
            "live_until",
            "Last day",
            "last day",
            "end",
            "end date",
            "ends on",
            "until",
            "to",
            "expires",
            *EXPIRY_HEADERS,
        ),
        day_column("stay_from", "Only stays from", "stays from", "only stays from"),
        day_column("stay_until", "Only stays until", "stays until", "only stays until", "stay to"),
        Column("export_mark", "Export mark", "code"),
        LISTING_LINK,
    ),
    (Need((("id",),), "has no column with the home's id"), Need((("priority",),), "has no priority column")),
    limits.PRIORITY_ROWS,
)

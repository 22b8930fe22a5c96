"""The columns of a file of traffic, and the names that analytics tools give them."""

from dataclasses import replace

from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.currencies import CURRENCY_COLUMN
from rankdesk.ingest.parsing.values import LISTING_LINK
from rankdesk.tracking.events.event import MAX_REVENUE

TRAFFIC = Format(
    "traffic",
    (
        replace(HOME_ID, filled=False),
        Column("date", "Day", "date", ("event date", "report date"), filled=True),
        Column(
            "views",
            "Views",
            "whole",
            (
                *("items viewed", "item views", "item view events", "views", "page views"),
                *("screen page views", "listing views", "product detail views"),
            ),
            units="views?",
        ),
        Column(
            "revenue",
            "Revenue",
            "money",
            (
                *("item revenue", "revenue", "booking revenue", "product revenue", "purchase revenue"),
                *("total revenue", "gross item revenue"),
            ),
            lowest=-MAX_REVENUE,  # a day of refunds
            highest=MAX_REVENUE,
        ),
        CURRENCY_COLUMN,
        LISTING_LINK,
    ),
    (
        Need((("id",),), "has no column with the home's id, which Google Analytics calls “Item ID”"),
        Need(
            (("date",),),
            "has no column with the day; in Google Analytics, add the dimension “Date” and export again",
        ),
        Need((("views",),), "has no column with the views"),
        Need((("revenue",),), "has no column with the revenue"),
    ),
    limits.TRAFFIC_ROWS,
)

"""The columns of a table of photo hashes."""

from rankdesk.ingest.known_homes import HOME_ID
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.values import LISTING_LINK

HEADERS = (
    "photo hashes",
    "phash",
    "phashes",
    "perceptual hash",
    "image hash",
    "image hashes",
    "hash",
    "hashes",
)

PHOTOS = Format(
    "photos",
    (HOME_ID, Column("photo_hash", "Photo hash", "text", HEADERS), LISTING_LINK),
    (
        Need((("id",),), "has no column with the home's id"),
        Need((("photo_hash",),), "has no column with the photos' hashes"),
    ),
    limits.PHOTO_ROWS,
)

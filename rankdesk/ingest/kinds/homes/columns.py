"""The columns of a file of homes: one for each declared field, and those that only files have."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rankdesk.ingest.kinds.homes.available_from import AVAILABLE_FROM
from rankdesk.ingest.kinds.homes.stand_ins import STAND_INS, drop_overruled_stand_ins
from rankdesk.ingest.known_homes import ID_HEADERS
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Format, Need
from rankdesk.ingest.parsing.currencies import CURRENCY_COLUMN
from rankdesk.ingest.parsing.formats import GEOJSON
from rankdesk.ingest.parsing.geojson import FEATURE_ID
from rankdesk.ingest.parsing.values import ID_LINK, OWNER_LINK
from strategies.base.fields import FIELDS, HomeField

# Where a file's column must differ from its field's declaration.
OVERRIDES: dict[str, dict[str, Any]] = {
    "id": {"headers": ID_HEADERS, "vague_headers": (FEATURE_ID,), "filled": True},
    # A latitude past 90 is let through here, to be told apart from one that is swapped with its longitude.
    "latitude": {"lowest": -180, "highest": 180},
}
NON_HOME_NOUNS = ("host", "owner", "guest", "user", "booking", "reservation", "market", "area", "city")


def _column(field: HomeField) -> Column:
    column = Column(
        field.name,
        field.label,
        "choice" if field.choices else field.parser or field.kind,
        headers=tuple(filter(None, field.headers.split(", "))),
        vague_headers=tuple(filter(None, field.vague_headers.split(", "))),
        lowest=field.lowest,
        highest=field.highest,
        words={**field.words, **{choice: choice for choice in field.choices}},
        units=field.units,
        lenient=field.lenient,
    )
    return replace(column, **OVERRIDES.get(field.name, {}))


def _guess_id_and_name(keys: Sequence[str]) -> dict[str, int]:
    """Guess the id and name columns from a shared noun, as in a leading "Cabin id" with a "Cabin name"."""
    noun = keys[0].removesuffix("id")
    if noun in (keys[0], *NON_HOME_NOUNS) or f"{noun}name" not in keys:
        return {}
    return {"id": 0, "name": keys.index(f"{noun}name")}


HAS_ID = Need((("id",),), "has no id column, by which homes are told apart and updated")
HAS_COORDINATES = Need(
    (("latitude", "longitude"), ("coordinates",)),
    "has no coordinates (latitude and longitude), and a home without a place cannot be ranked",
    strict=False,  # stored homes have theirs already
)

HOMES = Format(
    "homes",
    (
        *map(_column, FIELDS.values()),
        Column(
            "coordinates",
            "Latitude and longitude together",
            "point",
            (
                "lat lon",
                "lat lng",
                "lat long",
                "latitude longitude",
                "lon lat",
                "lng lat",
                "long lat",
                "coords",
            ),
            ("location", "geolocation", "geo point", "gps", "position", "geometry", "wkt", "point"),
            unless=("latitude", "longitude"),
        ),
        Column("market", "Market", "text"),
        Column("first_review", "First review", "date", ("date first review", "first review date")),
        Column(
            "exported_on",
            "Day of the export",
            "date",
            ("last scraped", "export date", "exported at"),
            advisory=True,
        ),
        Column("last_review", "Last review", "date", unless=("exported_on",), advisory=True),
        AVAILABLE_FROM,
        CURRENCY_COLUMN,
        *(stand_in.column for stand_in in STAND_INS.values()),
        ID_LINK,
        OWNER_LINK,
    ),
    (HAS_ID, HAS_COORDINATES),
    limits.HOME_ROWS,
    keeps_attributes=True,
    guess_columns=_guess_id_and_name,
    revise_columns=drop_overruled_stand_ins,
    other_file_format=GEOJSON,
)

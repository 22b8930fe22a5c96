"""Reading coordinates: decimal or in minutes and seconds, with compass letters, alone or as a pair."""

import re

import numpy as np
import pyarrow as pa

from rankdesk.ingest.parsing.columns import Texts, full_matches
from rankdesk.ingest.parsing.numbers import PLAIN_NUMBER

NUMBER = r"\d+(?:[.,]\d+)?"
ANGLE = re.compile(
    rf"(?P<before>[NSEW-])? ?(?P<degrees>{NUMBER}) ?(?:[°º] ?(?:(?P<minutes>{NUMBER}) ?['′’] ?"
    rf"(?:(?P<seconds>{NUMBER}) ?(?:\"|″|”|'') ?)?)?)?(?P<after>[NSEW])?"
)
WELL_KNOWN_TEXT = re.compile(r"(?:SRID=4326;)?POINT ?\( ?(\S+) (\S+) ?\)", re.IGNORECASE)
# Tried in order, least ambiguous first, since a comma can also be the decimal mark.
PAIR_SEPARATORS = tuple(map(re.compile, (r" *[;|/] *", r" *, +", r"(?<=[NS]) +", r",", r" +")))


def to_decimal_degrees(cells: Texts, letters: str) -> Texts:
    """Rewrite angles such as 82°33′W as decimal degrees. `letters` is "NS" or "EW"."""
    if full_matches(cells.distinct, f"|{PLAIN_NUMBER}").all():
        return cells
    return cells.with_distinct(
        pa.array([_decimal_degrees(text, letters) for text in cells.distinct.to_pylist()])
    )


def _decimal_degrees(text: str, letters: str) -> str:
    """Return one angle in decimal degrees, or the text unchanged if it is not a valid angle."""
    parts = ANGLE.fullmatch(text.upper())
    if not parts or (parts["before"] and parts["after"]):
        return text
    side = parts["before"] or parts["after"] or letters[0]
    degrees, minutes, seconds = (
        float((parts[name] or "0").replace(",", ".")) for name in ("degrees", "minutes", "seconds")
    )
    if side not in f"{letters}-" or minutes >= 60 or seconds >= 60:
        return text
    return np.format_float_positional(
        (degrees + minutes / 60 + seconds / 3600) * (1 if side == letters[0] else -1), trim="-"
    )


def split_pair(cells: Texts, header: str) -> tuple[Texts, Texts]:
    """Split a column of coordinate pairs into latitudes and longitudes.

    Latitude is taken to come first, unless the header says otherwise or the cell is well-known text (WKT).
    """
    step = -1 if re.search("l(?:on|ng).*lat", header.casefold()) else 1
    latitudes, longitudes = zip(
        *(_split_cell(text, step) for text in cells.distinct.to_pylist()), strict=True
    )
    return cells.with_distinct(pa.array(latitudes)), cells.with_distinct(pa.array(longitudes))


def _split_cell(text: str, step: int) -> list[str]:
    """Return a cell's latitude and longitude. A cell that is no pair gives two texts that fail to parse."""
    if point := WELL_KNOWN_TEXT.fullmatch(text):
        return [point[2], point[1]]
    if not re.fullmatch(r"\d+,\d+", text):  # more likely one number than two whole degrees
        inside = " ".join(text.strip("()[] ").split())
        for separator in PAIR_SEPARATORS:
            if len(halves := separator.split(inside)) == 2:
                return halves[::step]
    return [text and f"{text} alone"] * 2

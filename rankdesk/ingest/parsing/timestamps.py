"""Parsing timestamps. The date part is left to `dates`, so it can be in any format that a date can."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdesk.ingest.options import DateOrder, Options
from rankdesk.ingest.parsing import dates
from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts
from strategies.base.arrays import Floats, Mask, day_number

SECONDS_PER_DAY = 86_400
PARTS = (
    r"(?is)^(?P<day>.*?)(?:"
    r"(?:t|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)?"
    r" ?(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?"
    r")?$"
)
# Unix time in seconds, or with three, six or nine more digits; and a spreadsheet's fractional serial date.
UNIX = r"^(?P<second>\d{10})(?:(?:\d{3}){0,3}|[.,]\d+)$"
SERIAL = r"^[2-7]\d{4}(?P<share>[.,]\d+)$"
ZONED = r"(?i)\d:\d\d.*(?:z|utc|gmt|[-+]\d\d?(?::?\d\d)?)$|^\d{10}(?:\d{3})?$"


@dataclass(frozen=True, eq=False)
class TimestampScan:
    """A column of timestamps before the order of day and month is resolved.

    For each row it has the date, the seconds to add to that day's start, and whether it names no time zone.
    """

    days: dates.DateScan
    seconds: Floats
    is_naive: Mask


def has_time_zones(cells: Texts) -> bool:
    """Return whether some cell is a time in UTC or with an offset."""
    return bool(pc.any(pc.match_substring_regex(cells.distinct, ZONED)).as_py())


def scan_timestamps(cells: Texts) -> TimestampScan:
    """Split each cell into its date and its time of day, from which any UTC offset is subtracted."""
    texts = cells.distinct
    parts = pc.extract_regex(texts, PARTS)
    hour, minute, second = (_part_numbers(parts, name) for name in ("hour", "minute", "second"))
    half = pc.utf8_lower(parts.field("half"))
    is_twelve_hour, is_pm = _to_mask(pc.not_equal(half, "")), _to_mask(pc.equal(half, "p"))
    hours, minutes = _part_numbers(parts, "hours"), _part_numbers(parts, "minutes")
    is_invalid = (
        (hour > np.where(is_twelve_hour, 12, 23))
        | (minute > 59)
        | (second >= 61)
        | (hours > 14)
        | (minutes > 59)
    )
    offset = (60 * hours + minutes) * np.where(_to_mask(pc.equal(parts.field("sign"), "-")), -60, 60)
    hour = np.where(is_twelve_hour, hour % 12 + 12 * is_pm, hour)
    seconds = np.where(is_invalid, np.nan, 3600 * hour + 60 * minute + second - offset)
    seconds += np.round(SECONDS_PER_DAY * _part_numbers(pc.extract_regex(texts, SERIAL), "share"))
    is_naive = _to_mask(pc.equal(parts.field("utc"), "")) & _to_mask(pc.equal(parts.field("sign"), ""))

    days = parts.field("day")
    if (is_unix := (unix := _part_numbers(pc.extract_regex(texts, UNIX), "second")) > 0).any():
        unix_dates = pa.array((unix // SECONDS_PER_DAY).astype(np.int32)).cast(pa.date32()).cast(days.type)
        days, seconds = (
            pc.if_else(is_unix, unix_dates, days),
            np.where(is_unix, unix % SECONDS_PER_DAY, seconds),
        )
    return TimestampScan(
        dates.scan_dates(cells.with_distinct(days)), seconds[cells.codes], (is_naive & ~is_unix)[cells.codes]
    )


def resolve_timestamps(
    scan: TimestampScan, column: Column, file_orders: set[DateOrder], options: Options
) -> ParsedColumn:
    """Return a column's moments as seconds since 1970, resolving the date order as for plain dates."""
    days = dates.resolve_dates(scan.days, column, file_orders, options)
    assert isinstance(days.values, np.ndarray)
    invalid_cells = [
        *days.invalid_cells,
        InvalidCells(np.isnan(scan.seconds), "has a time that no clock shows"),
    ]
    description = days.description.replace("dates", "dates and times")
    return ParsedColumn(
        SECONDS_PER_DAY * days.values + scan.seconds, description, invalid_cells, is_naive=scan.is_naive
    )


def resolve_zoned_dates(
    scan: TimestampScan, column: Column, file_orders: set[DateOrder], options: Options
) -> ParsedColumn:
    """Return a column's dates as written, and keep the moments of those that name a time zone."""
    moments = resolve_timestamps(scan, column, file_orders, options)
    assert isinstance(moments.values, np.ndarray)
    days = np.round((moments.values - scan.seconds) / SECONDS_PER_DAY)
    return ParsedColumn(
        days,
        moments.description,
        moments.invalid_cells,
        instants=np.where(scan.is_naive, np.nan, moments.values),
    )


def local_day_numbers(zone: str, seconds: Floats) -> Floats:
    """Return the day number that each moment falls on in a time zone."""
    distinct, codes = np.unique(seconds, return_inverse=True)
    clock = ZoneInfo(zone)
    days = [day_number(datetime.fromtimestamp(moment, clock).date()) for moment in distinct.tolist()]
    return np.array(days, np.float64)[codes]


def format_moment(seconds: float, *, is_local: bool) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}{'' if is_local else ' UTC'}"


def _to_mask(flags: pa.Array) -> Mask:
    return flags.to_numpy(zero_copy_only=False)


def _part_numbers(parts: pa.StructArray, name: str) -> Floats:
    """Return one captured part of each text as a number, and 0 where it has none."""
    texts = pc.replace_substring(parts.field(name), ",", ".")
    return pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()).fill_null(0).to_numpy()

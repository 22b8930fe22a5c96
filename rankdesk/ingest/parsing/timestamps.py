"""Reading dates with a time of day. The date is left to `dates`, so it has all of its spellings."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdesk.ingest.options import DateOrder, Options
from rankdesk.ingest.parsing import dates
from rankdesk.ingest.parsing.columns import Column, Objection, Parsed, Texts
from strategies.base.arrays import Floats, Mask, day_number

DAY = 86_400
PARTS = (
    r"(?is)^(?P<day>.*?)(?:"
    r"(?:t|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)?"
    r" ?(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?"
    r")?$"
)
# Since 1970 in seconds, or with three, six or nine more digits; and days as a spreadsheet counts them.
UNIX = r"^(?P<second>\d{10})(?:(?:\d{3}){0,3}|[.,]\d+)$"
SERIAL = r"^[2-7]\d{4}(?P<share>[.,]\d+)$"
ZONED = r"(?i)\d:\d\d.*(?:z|utc|gmt|[-+]\d\d?(?::?\d\d)?)$|^\d{10}(?:\d{3})?$"


@dataclass(frozen=True, eq=False)
class Survey:
    """For each row: its date, the seconds to add to that day's start, and whether it names no time zone."""

    days: dates.Survey
    seconds: Floats
    local: Mask


def name_zones(cells: Texts) -> bool:
    """Whether some cell is a time in UTC or with an offset."""
    return bool(pc.any(pc.match_substring_regex(cells.distinct, ZONED)).as_py())


def survey(cells: Texts) -> Survey:
    texts = cells.distinct
    parts = pc.extract_regex(texts, PARTS)
    hour, minute, second = (_numbers(parts, name) for name in ("hour", "minute", "second"))
    half = pc.utf8_lower(parts.field("half"))
    is_half, is_late = _is(pc.not_equal(half, "")), _is(pc.equal(half, "p"))
    hours, minutes = _numbers(parts, "hours"), _numbers(parts, "minutes")
    wrong = (
        (hour > np.where(is_half, 12, 23)) | (minute > 59) | (second >= 61) | (hours > 14) | (minutes > 59)
    )
    offset = (60 * hours + minutes) * np.where(_is(pc.equal(parts.field("sign"), "-")), -60, 60)
    hour = np.where(is_half, hour % 12 + 12 * is_late, hour)
    seconds = np.where(wrong, np.nan, 3600 * hour + 60 * minute + second - offset)
    seconds += np.round(DAY * _numbers(pc.extract_regex(texts, SERIAL), "share"))
    local = _is(pc.equal(parts.field("utc"), "")) & _is(pc.equal(parts.field("sign"), ""))

    days = parts.field("day")
    if (is_unix := (unix := _numbers(pc.extract_regex(texts, UNIX), "second")) > 0).any():
        spelled = pa.array((unix // DAY).astype(np.int32)).cast(pa.date32()).cast(days.type)
        days, seconds = pc.if_else(is_unix, spelled, days), np.where(is_unix, unix % DAY, seconds)
    return Survey(dates.survey(cells.renamed(days)), seconds[cells.codes], (local & ~is_unix)[cells.codes])


def settle(found: Survey, column: Column, file_orders: set[DateOrder], options: Options) -> Parsed:
    days = dates.settle(found.days, column, file_orders, options)
    assert isinstance(days.values, np.ndarray)
    objections = [*days.objections, Objection(np.isnan(found.seconds), "has a time that no clock shows")]
    how = days.how.replace("dates", "dates and times")
    return Parsed(DAY * days.values + found.seconds, how, objections, local=found.local)


def settle_days(found: Survey, column: Column, file_orders: set[DateOrder], options: Options) -> Parsed:
    """Read a column as the dates that it spells, and keep the moments of those that name a time zone."""
    moments = settle(found, column, file_orders, options)
    assert isinstance(moments.values, np.ndarray)
    days = np.round((moments.values - found.seconds) / DAY)
    return Parsed(
        days, moments.how, moments.objections, instants=np.where(found.local, np.nan, moments.values)
    )


def days_in(zone: str, seconds: Floats) -> Floats:
    """The day number that a time zone's clock shows at each moment."""
    distinct, codes = np.unique(seconds, return_inverse=True)
    clock = ZoneInfo(zone)
    days = [day_number(datetime.fromtimestamp(moment, clock).date()) for moment in distinct.tolist()]
    return np.array(days, np.float64)[codes]


def spoken_moment(seconds: float, *, is_local: bool) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}{'' if is_local else ' UTC'}"


def _is(flags: pa.Array) -> Mask:
    return flags.to_numpy(zero_copy_only=False)


def _numbers(parts: pa.StructArray, name: str) -> Floats:
    """One part of each text, and 0 where it has none."""
    texts = pc.replace_substring(parts.field(name), ",", ".")
    return pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()).fill_null(0).to_numpy()

"""Parsing dates in their common formats, never guessing between day and month.

Parsing takes two passes: `scan_dates` reads each cell in both orders, and `resolve_dates` picks one.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from types import MappingProxyType

import numpy as np

from rankdesk.ingest.options import DateOrder, Options
from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts, full_matches
from rankdesk.ingest.parsing.texts import UNKNOWN_CELL
from strategies.base.arrays import Floats, day_number, day_of
from strategies.index.text import fold

TIME = re.compile(
    r"(?:t|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt)?(?:[-+][\d:]+)?$"
)
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
YEAR_FIRST = re.compile(r"(\d{4})(\. |[-/. ]?)(\d\d?)\2(\d\d?)\.?")
YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:(?<=\d{4})\.)?")
SERIAL = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")
# 20260314, after a spreadsheet has shown it as a number.
AS_NUMBER = re.compile(r"(20)([,. ]?)(\d{3})\2(\d{3})(?:[.,]0+)?")
SERIAL_ZERO = date(1899, 12, 30)
LANGUAGES = ("nl", "it", "pt", "de", "fr", "es", "en")
EARLIEST, LATEST = day_number(date(1900, 1, 1)), day_number(date(2199, 12, 31))


@dataclass(frozen=True, eq=False)
class DateScan:
    """A column's distinct cells as day numbers, read day first and month first. Most agree in both."""

    cells: Texts
    days: dict[DateOrder, Floats]

    @property
    def proven_orders(self) -> set[DateOrder]:
        """The orders for which there is evidence: some cell is a valid date in that order only."""
        day_first, month_first = (np.isfinite(self.days[order]) for order in DateOrder)
        only_valid = (day_first > month_first, month_first > day_first)
        return {order for order, cells in zip(DateOrder, only_valid, strict=True) if cells.any()}


def scan_dates(cells: Texts, words: Mapping[str, str] = MappingProxyType({})) -> DateScan:
    """Parse a column's distinct cells in both orders. `words` maps texts to the dates they stand for."""
    texts = (words.get(text.casefold(), text) for text in cells.distinct.to_pylist())
    day_first, month_first = (
        np.array([_parse_both_orders(text) for text in texts], np.float64).reshape(-1, 2).T
    )
    dotted, slashed = (full_matches(cells.distinct, rf"\d\d?{mark}.*") for mark in (r"\.", "/"))
    if slashed.any() and np.isnan(month_first[dotted]).any() and not np.isnan(day_first[dotted]).any():
        month_first[dotted] = day_first[dotted]  # 14.03.2026 proves the order of dotted dates, not 3/4/2026
    return DateScan(cells, dict(zip(DateOrder, (day_first, month_first), strict=True)))


def proven_orders_in(scans: Iterable[DateScan]) -> set[DateOrder]:
    return {order for scan in scans for order in scan.proven_orders}


def resolve_dates(
    scan: DateScan, column: Column, file_orders: set[DateOrder], options: Options
) -> ParsedColumn:
    """Return a column's day numbers, in the order that the options, the column or else the file proves.

    Without exactly one such order, the cells whose date depends on it are invalid.
    """
    day_first, month_first = (scan.days[order] for order in DateOrder)
    orders = {options.date_order} if options.date_order else scan.proven_orders or file_orders
    readable = np.isfinite(day_first) | np.isfinite(month_first)
    order_matters = readable & (day_first != month_first)
    if len(orders) == 1:
        (order,) = orders
        days, order_text = scan.days[order], order.replace("-", " ")
        how, cause = (
            f"dates, {order_text}" if order_matters.any() else "dates",
            f"is not a date when read {order_text}",
        )
    else:
        days, how = np.where(order_matters, np.nan, day_first), "dates"
        cause = "could be day first or month first"
        if scan.proven_orders:
            cause = "is in a column with some dates day first and some month first"
    codes = scan.cells.codes
    first, last = max(column.lowest or EARLIEST, EARLIEST), min(column.highest, LATEST)
    invalid_cells = [
        InvalidCells((~readable & ~full_matches(scan.cells.distinct, UNKNOWN_CELL))[codes], "is not a date"),
        InvalidCells((readable & np.isnan(days))[codes], cause, "date_order"),
        InvalidCells(
            ((days < first) | (days > last))[codes],
            f"is not between {day_of(first).year} and {day_of(last).year}",
        ),
    ]
    return ParsedColumn(days[codes], how, invalid_cells)


def _parse_both_orders(text: str) -> tuple[int | None, int | None]:
    """Return a text's day number if the day comes first, and if the month does. None is not a date."""
    text = WEEKDAY.sub("", TIME.sub("", fold(text))).strip()
    if parts := AS_NUMBER.fullmatch(text):
        text = parts.expand(r"\1\3\4")
    if parts := YEAR_LAST.fullmatch(text):
        return _to_day_number(parts[4], parts[3], parts[1]), _to_day_number(parts[4], parts[1], parts[3])
    if (parts := YEAR_FIRST.fullmatch(text)) and (parts[2] or len(text) == 8):
        day = _to_day_number(parts[1], parts[3], parts[4])
    elif parts := SERIAL.fullmatch(text):
        day = day_number(SERIAL_ZERO + timedelta(int(parts[1])))
    else:
        day = _parse_with_month_name(text)
    return day, day


def _parse_with_month_name(text: str) -> int | None:
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b", "", text)
    names, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"\d+", text)
    if len(names) != 1 or len(numbers) != 2 or names[0] not in _months():
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _to_day_number(year, _months()[names[0]], day) if len(year) in (2, 4) and len(day) <= 2 else None


@cache
def _months() -> dict[str, int]:
    """Return month numbers by folded name, full or abbreviated, in all of `LANGUAGES`."""
    from babel.dates import get_month_names

    return {"sept": 9} | {
        fold(name).rstrip("."): number
        for language in LANGUAGES
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }


def _to_day_number(year: str, month: str | int, day: str) -> int | None:
    """Return a date's day number, or None if it does not exist. Two-digit years are 1970 to 2069."""
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    try:
        return day_number(date(century + int(year), int(month), int(day)))
    except ValueError:
        return None

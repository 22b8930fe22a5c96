"""Parsing numbers with currency signs, units, and either decimal mark.

A cell such as 1,250 is ambiguous, so parsing takes two passes: `scan_numbers` collects the evidence in each
column, and `resolve_numbers` decides.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel.numbers import get_currency_name, get_currency_symbol, is_currency, list_currencies

from rankdesk.core.spreadsheets import AMBIGUOUS_NUMBER
from rankdesk.ingest.options import DecimalMark, Options
from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts, full_matches
from rankdesk.ingest.parsing.texts import UNKNOWN_CELL
from strategies.base.arrays import Floats, Mask
from strategies.base.phrases import format_figure

PLAIN_NUMBER = r"-?\d+(?:[.,]\d+)?"
CURRENCY = r"[A-Z]{0,3}[$€£¥₹₩₪₺₽₫฿₱₴₦]|[A-Za-z]{3}|(?i:kr|zł|kč|rs|ft|fr|r|rp|rm)\.?"
# Signs that several currencies share, or that Babel's English does not use.
SHARED_SIGNS = {
    "$": "USD CAD AUD NZD MXN SGD HKD TWD BRL ARS CLP COP UYU DOP JMD BBD BSD BZD BMD KYD TTD XCD FJD NAD",
    "¥": "JPY CNY", "£": "GBP EGP GIP", "KR": "SEK NOK DKK ISK", "RS": "INR LKR NPR PKR MUR SCR",
    "FR": "CHF XOF XAF XPF", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "R": "ZAR", "RP": "IDR", "RM": "MYR",
    "₺": "TRY", "₽": "RUB", "฿": "THB", "₴": "UAH", "₦": "NGN",
}  # fmt: skip
# What sites show in place of the rating of a home that has none yet.
UNRATED = (
    r"(?i:[★☆(]? ?(?:new(?: listing| to \w+)?|(?:no|0|not enough|too few) (?:reviews?|ratings?|scores?)|"
    r"un(?:rated|reviewed)|not (?:yet )?(?:rated|reviewed|available|applicable)|nr|tbd|nuevo|novo|novidade|"
    r"neu|nouveau|nuovo|nieuw|sin (?:reseñas|evaluaciones|valoraciones)|keine bewertung(?:en)?)"
    r"(?: yet)?[.!)]?)"
)
FORMATTED_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<minus>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ’]*\d)?)(?P<exponent>[eE][-+]?\d{1,3})?(?:[.,]-|\.)?"
    rf" ?(?P<after>{CURRENCY})?(?P<trailing>-)?(?(open)\))"
)
# Thousands in threes, or in India's twos and a three, then perhaps the other mark and decimals.
GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<group>[.,' ’])(?:\d{2,3}(?P=group))*\d{3})"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<part>\d+))?"
)
UNGROUPED = re.compile(r"(?P<whole>\d*)(?:(?P<mark>[.,])(?P<part>\d+))?")
IS_AMBIGUOUS = re.compile(AMBIGUOUS_NUMBER).fullmatch
OTHER_MARK = {".": ",", ",": "."}
RATING_SCALES = (5, 10, 100)


@dataclass(eq=False)
class NumberScan:
    """A column's distinct cells as numbers, before ambiguous ones such as 1,250 are resolved.

    An ambiguous cell is in `numbers` as a decimal, and is flagged in `ambiguous` under its mark.
    `proven_marks` are the decimal marks that the other cells prove. `signs` has currency signs by index of
    distinct cell.
    """

    cells: Texts
    numbers: Floats
    ambiguous: dict[str, Mask]
    unreadable: Mask
    proven_marks: set[str] = field(default_factory=set)
    signs: dict[int, str] = field(default_factory=dict)


def scan_numbers(cells: Texts, column: Column) -> NumberScan:
    """Parse a column's distinct cells: plain numbers all at once in Arrow, and the rest one by one."""
    texts = cells.distinct
    plain, ambiguous = full_matches(texts, PLAIN_NUMBER), full_matches(texts, AMBIGUOUS_NUMBER)
    numbers = np.full(len(texts), np.nan)
    numbers[plain] = pc.replace_substring(texts.filter(plain), ",", ".").cast(pa.float64()).to_numpy()
    has_mark = {mark: pc.match_substring(texts, mark).to_numpy(zero_copy_only=False) for mark in ".,"}
    scan = NumberScan(
        cells, numbers, {mark: has_mark[mark] & ambiguous for mark in has_mark}, np.zeros(len(texts), bool)
    )
    scan.proven_marks = {mark for mark in has_mark if (has_mark[mark] & plain & ~ambiguous).any()}

    others = np.flatnonzero(~plain)
    unknown = f"{UNKNOWN_CELL}|{UNRATED}" if column.kind == "rating" else UNKNOWN_CELL
    others = others[~full_matches(texts.take(others), unknown)]
    unit = re.compile(rf"(?<=\S) ?(?:{column.units or '$^'})$", re.IGNORECASE)
    for index, text in zip(others.tolist(), texts.take(others).to_pylist(), strict=True):
        if text.casefold() in column.words:
            numbers[index] = column.words[text.casefold()]
        else:
            scan.unreadable[index] = not _parse_formatted(scan, index, unit.sub("", text), column)
    return scan


def _parse_formatted(scan: NumberScan, index: int, text: str, column: Column) -> bool:
    """Parse a number with a sign, currency or grouping into `scan`, and return whether that succeeded."""
    parts = FORMATTED_NUMBER.fullmatch(
        unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'")
    )
    if not parts:
        return False
    if sign := parts["before"] or parts["after"]:
        if column.kind not in ("money", "attribute") or not is_currency_sign(sign):
            return False
        scan.signs[index] = sign.upper()
    digits = parts["digits"]
    # Nobody means a dollar and a quarter by $1,250.
    is_thousands = parts["before"] in ("$", "US$", "£") and "," in digits and IS_AMBIGUOUS(digits)
    if IS_AMBIGUOUS(digits) and not parts["exponent"] and not is_thousands:
        scan.ambiguous[digits[-4]][index] = True
        normalized = digits.replace(",", ".")
    elif shape := (not is_thousands and UNGROUPED.fullmatch(digits)) or GROUPED.fullmatch(digits):
        normalized = f"{''.join(filter(str.isdigit, shape['whole']))}.{shape['part'] or 0}"
        if mark := shape["mark"] or OTHER_MARK.get(shape.groupdict().get("group") or ""):
            scan.proven_marks.add(mark)
    else:
        return False
    negative = parts["open"] or parts["minus"] == "-" or parts["inner"] or parts["trailing"]
    scan.numbers[index] = float(normalized + (parts["exponent"] or "")) * (-1 if negative else 1)
    return True


@cache
def is_currency_sign(sign: str) -> bool:
    """Return whether a text that matches `CURRENCY` is a currency. Three letters must be an ISO code."""
    return not (len(sign) == 3 and sign.isalpha()) or is_currency(sign.upper())


def proven_marks_in(scans: Iterable[NumberScan]) -> set[str]:
    return {mark for scan in scans for mark in scan.proven_marks}


def resolve_numbers(scan: NumberScan, column: Column, file_marks: set[str], options: Options) -> ParsedColumn:
    """Return a column's numbers, resolving ambiguous cells by the options, the column or the file.

    Cells that remain ambiguous are invalid.
    """
    numbers, unresolved = scan.numbers.copy(), np.zeros(len(scan.numbers), bool)
    decimal_comma = "," in scan.proven_marks
    for mark, ambiguous in scan.ambiguous.items():
        is_decimal = _is_decimal(mark, scan, column, file_marks, options)
        if is_decimal is None:
            unresolved |= ambiguous
        elif is_decimal:
            decimal_comma |= mark == "," and bool(ambiguous.any())
        else:
            numbers[ambiguous] = np.rint(numbers[ambiguous] * 1000)
    numbers[unresolved] = np.nan
    codes = scan.cells.codes
    description = {"whole": "whole numbers", "money": "amounts"}.get(column.kind, "numbers")
    parsed = ParsedColumn(
        numbers[codes],
        f"{description} with a decimal comma" if decimal_comma else description,
        [
            InvalidCells(scan.unreadable[codes], "is not a number", is_unreadable=True),
            InvalidCells(
                unresolved[codes],
                "has a mark that could be for decimals or for thousands",
                "decimal",
                is_unreadable=True,
            ),
        ],
    )
    if scan.signs:
        signs = [scan.signs.get(index, "") for index in range(len(numbers))]
        parsed.currencies = scan.cells.with_distinct(pa.array(signs, pa.large_string()))
    return parsed


def _is_decimal(
    mark: str, scan: NumberScan, column: Column, file_marks: set[str], options: Options
) -> bool | None:
    """Return whether the mark in a cell such as 1,250 is a decimal mark, or None if nothing shows it."""
    if column.highest < 1000:
        return True
    if options.decimal:
        return (mark == ",") == (options.decimal == DecimalMark.comma)
    if len(scan.proven_marks) == 1:
        return mark in scan.proven_marks
    if file_marks == {OTHER_MARK[mark]}:
        return False
    if column.kind == "whole":
        # As a decimal, 1,125 is no whole number, but 2.000 is.
        ambiguous = scan.numbers[scan.ambiguous[mark]]
        return False if not file_marks and (ambiguous % 1 != 0).any() else None
    # Coordinates keep their point in any country, so they do not prove that a price has three decimals.
    return True if file_marks == {mark} and column.kind != "money" else None


def same_currency(first: str, second: str) -> bool:
    """Return whether two signs or codes can stand for one currency, as € and EUR do."""
    return not currency_codes(first).isdisjoint(currency_codes(second))


@cache
def currency_codes(sign: str) -> frozenset[str]:
    """Return the ISO codes that an upper-case sign, code or name can stand for, or else the sign itself."""
    if shared := SHARED_SIGNS.get(sign.removesuffix(".")):
        return frozenset(shared.split())
    if is_currency(sign):
        return frozenset([sign])
    codes = {
        code
        for code in list_currencies()
        if sign in (get_currency_symbol(code, "en"), get_currency_name(code, locale="en").upper())
    }
    # As in US$ and C$, where the letters start the code.
    codes = codes or {code for code in SHARED_SIGNS.get(sign[-1:], "").split() if code.startswith(sign[:-1])}
    return frozenset(codes or [sign])


def check_range(parsed: ParsedColumn, column: Column) -> ParsedColumn:
    """Mark as invalid, in place, the values outside the column's limits and fractions in a whole column."""
    values = parsed.values
    assert isinstance(values, np.ndarray)
    parsed.invalid_cells += [
        InvalidCells(values < column.lowest, f"is below {format_figure(column.lowest)}"),
        InvalidCells(values > column.highest, f"is above {format_figure(column.highest)}"),
    ]
    if column.kind == "whole":
        parsed.invalid_cells.append(InvalidCells(np.floor(values) < values, "is not a whole number"))
    return parsed


def rescale_ratings(parsed: ParsedColumn, cells: Texts, header: str, options: Options) -> ParsedColumn:
    """Convert ratings to a scale of 5. A rating of 0 becomes unknown.

    The file's scale is the one that the options, header or cells state. Otherwise it is inferred from the
    median rating, so that one typo rescales nothing.
    """
    ratings = parsed.values
    assert isinstance(ratings, np.ndarray)
    given = ratings[ratings > 0]
    scale_match = re.search(
        r"(?:/|out of|of|[01] ?- ?) ?(5|10|100)\b", f"{header} {' '.join(cells.distinct[:20].to_pylist())}"
    )
    stated = int(options.rating_scale or (scale_match[1] if scale_match else 0))
    scale = stated or next((top for top in RATING_SCALES if not given.size or np.median(given) <= top), 100)
    if stated:
        off_scale = ratings > scale
    else:
        fractions = given.size and given.max() <= 1 and given.min() < 1
        off_scale = (ratings > scale) | ((ratings > 0) & ((ratings <= 5) & (scale == 100) | bool(fractions)))
    invalid_cells = [
        InvalidCells(ratings < 0, "is below 0"),
        InvalidCells(off_scale, f"does not fit a column of ratings out of {scale}", "rating_scale"),
    ]
    stars = ratings if scale == 5 else np.round(ratings * 5 / scale, 9)
    return ParsedColumn(
        np.where(stars > 0, stars, np.nan), f"ratings out of {scale}", parsed.invalid_cells + invalid_cells
    )

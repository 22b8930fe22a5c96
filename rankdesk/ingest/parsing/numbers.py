"""Reading numbers with currency signs, units, and either decimal mark."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel.numbers import get_currency_name, get_currency_symbol, is_currency, list_currencies

from rankdesk.core.spreadsheets import EITHER_WAY
from rankdesk.ingest.options import DecimalMark, Options
from rankdesk.ingest.parsing.columns import Column, Objection, Parsed, Texts, matching
from rankdesk.ingest.parsing.texts import UNKNOWN
from strategies.base.arrays import Floats, Mask
from strategies.base.phrases import figure

PLAIN = r"-?\d+(?:[.,]\d+)?"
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
MARKED = re.compile(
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
IS_EITHER_WAY = re.compile(EITHER_WAY).fullmatch
OTHER_MARK = {".": ",", ",": "."}
SCALES = (5, 10, 100)


@dataclass(eq=False)
class Survey:
    """A column's distinct cells as numbers, before those that could be read either way are settled.

    Such a number is in `numbers` as a decimal, and has its mark in `doubts`. `marks` are the decimal marks
    that the other cells prove.
    """

    cells: Texts
    numbers: Floats
    doubts: dict[str, Mask]
    unreadable: Mask
    marks: set[str] = field(default_factory=set)
    signs: dict[int, str] = field(default_factory=dict)


def survey(cells: Texts, column: Column) -> Survey:
    texts = cells.distinct
    plain, either = matching(texts, PLAIN), matching(texts, EITHER_WAY)
    numbers = np.full(len(texts), np.nan)
    numbers[plain] = pc.replace_substring(texts.filter(plain), ",", ".").cast(pa.float64()).to_numpy()
    has = {mark: pc.match_substring(texts, mark).to_numpy(zero_copy_only=False) for mark in ".,"}
    found = Survey(cells, numbers, {mark: has[mark] & either for mark in has}, np.zeros(len(texts), bool))
    found.marks = {mark for mark in has if (has[mark] & plain & ~either).any()}

    others = np.flatnonzero(~plain)
    unknown = f"{UNKNOWN}|{UNRATED}" if column.kind == "rating" else UNKNOWN
    others = others[~matching(texts.take(others), unknown)]
    unit = re.compile(rf"(?<=\S) ?(?:{column.units or '$^'})$", re.IGNORECASE)
    for place, text in zip(others.tolist(), texts.take(others).to_pylist(), strict=True):
        if text.casefold() in column.words:
            numbers[place] = column.words[text.casefold()]
        else:
            found.unreadable[place] = not _read_marked(found, place, unit.sub("", text), column)
    return found


def _read_marked(found: Survey, place: int, text: str, column: Column) -> bool:
    parts = MARKED.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'"))
    if not parts:
        return False
    if sign := parts["before"] or parts["after"]:
        if column.kind not in ("money", "attribute") or not is_currency_sign(sign):
            return False
        found.signs[place] = sign.upper()
    digits = parts["digits"]
    # Nobody means a dollar and a quarter by $1,250.
    is_thousands = parts["before"] in ("$", "US$", "£") and "," in digits and IS_EITHER_WAY(digits)
    if IS_EITHER_WAY(digits) and not parts["exponent"] and not is_thousands:
        found.doubts[digits[-4]][place] = True
        spelled = digits.replace(",", ".")
    elif shape := (not is_thousands and UNGROUPED.fullmatch(digits)) or GROUPED.fullmatch(digits):
        spelled = f"{''.join(filter(str.isdigit, shape['whole']))}.{shape['part'] or 0}"
        if mark := shape["mark"] or OTHER_MARK.get(shape.groupdict().get("group") or ""):
            found.marks.add(mark)
    else:
        return False
    negative = parts["open"] or parts["minus"] == "-" or parts["inner"] or parts["trailing"]
    found.numbers[place] = float(spelled + (parts["exponent"] or "")) * (-1 if negative else 1)
    return True


@cache
def is_currency_sign(sign: str) -> bool:
    return not (len(sign) == 3 and sign.isalpha()) or is_currency(sign.upper())


def marks_in(surveys: Iterable[Survey]) -> set[str]:
    return {mark for one in surveys for mark in one.marks}


def settle(found: Survey, column: Column, file_marks: set[str], options: Options) -> Parsed:
    """The column's numbers, with each doubt settled by what the column or the file shows, or objected to."""
    numbers, open_doubts = found.numbers.copy(), np.zeros(len(found.numbers), bool)
    decimal_comma = "," in found.marks
    for mark, doubted in found.doubts.items():
        is_decimal = _is_decimal(mark, found, column, file_marks, options)
        if is_decimal is None:
            open_doubts |= doubted
        elif is_decimal:
            decimal_comma |= mark == "," and bool(doubted.any())
        else:
            numbers[doubted] = np.rint(numbers[doubted] * 1000)
    numbers[open_doubts] = np.nan
    codes = found.cells.codes
    how = {"whole": "whole numbers", "money": "amounts"}.get(column.kind, "numbers")
    parsed = Parsed(
        numbers[codes],
        f"{how} with a decimal comma" if decimal_comma else how,
        [
            Objection(found.unreadable[codes], "is not a number"),
            Objection(
                open_doubts[codes], "has a mark that could be for decimals or for thousands", "decimal"
            ),
        ],
    )
    if found.signs:
        signs = [found.signs.get(place, "") for place in range(len(numbers))]
        parsed.currencies = found.cells.renamed(pa.array(signs, pa.large_string()))
    return parsed


def _is_decimal(
    mark: str, found: Survey, column: Column, file_marks: set[str], options: Options
) -> bool | None:
    """Whether the mark in the likes of 1,250 starts decimals; None if nothing shows it."""
    if column.highest < 1000:
        return True
    if options.decimal:
        return (mark == ",") == (options.decimal == DecimalMark.comma)
    if len(found.marks) == 1:
        return mark in found.marks
    if file_marks == {OTHER_MARK[mark]}:
        return False
    if column.kind == "whole":
        # As a decimal, 1,125 is no whole number, but 2.000 is.
        doubted = found.numbers[found.doubts[mark]]
        return False if not file_marks and (doubted % 1 != 0).any() else None
    # Coordinates keep their point in any country, so they do not prove that a price has three decimals.
    return True if file_marks == {mark} and column.kind != "money" else None


def same_currency(one: str, other: str) -> bool:
    """Whether two signs or codes can stand for one currency, as € and EUR do."""
    return not currency_codes(one).isdisjoint(currency_codes(other))


@cache
def currency_codes(sign: str) -> frozenset[str]:
    """The ISO codes that a sign, code or name in capitals can stand for. An unknown one stands for itself."""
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


def check_range(parsed: Parsed, column: Column) -> Parsed:
    values = parsed.values
    assert isinstance(values, np.ndarray)
    parsed.objections += [
        Objection(values < column.lowest, f"is below {figure(column.lowest)}"),
        Objection(values > column.highest, f"is above {figure(column.highest)}"),
    ]
    if column.kind == "whole":
        parsed.objections.append(Objection(np.floor(values) < values, "is not a whole number"))
    return parsed


def out_of_five(parsed: Parsed, cells: Texts, header: str, options: Options) -> Parsed:
    """Ratings on the scale that is stated or that the middle rating is on, so one typo rescales nothing."""
    ratings = parsed.values
    assert isinstance(ratings, np.ndarray)
    given = ratings[ratings > 0]
    said = re.search(
        r"(?:/|out of|of|[01] ?- ?) ?(5|10|100)\b", f"{header} {' '.join(cells.distinct[:20].to_pylist())}"
    )
    stated = int(options.rating_scale or (said[1] if said else 0))
    scale = stated or next((top for top in SCALES if not given.size or np.median(given) <= top), 100)
    if stated:
        odd = ratings > scale
    else:
        fractions = given.size and given.max() <= 1 and given.min() < 1
        odd = (ratings > scale) | ((ratings > 0) & ((ratings <= 5) & (scale == 100) | bool(fractions)))
    objections = [
        Objection(ratings < 0, "is below 0"),
        Objection(odd, f"does not fit a column of ratings out of {scale}", "rating_scale"),
    ]
    stars = ratings if scale == 5 else np.round(ratings * 5 / scale, 9)
    return Parsed(
        np.where(stars > 0, stars, np.nan), f"ratings out of {scale}", parsed.objections + objections
    )

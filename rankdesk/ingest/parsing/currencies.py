"""Finding the currency of a column of amounts, from its cells, a currency column or its header."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from babel.numbers import is_currency

from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts, full_matches
from rankdesk.ingest.parsing.numbers import CURRENCY, currency_codes, is_currency_sign, same_currency
from rankdesk.ingest.parsing.texts import UNKNOWN_CELL
from strategies.base.arrays import Ints

CURRENCY_COLUMN = Column(
    "currency", "Currency", "text", ("currency code", "price currency", "währung", "moneda", "devise")
)
# As in "Price (EUR)", "Rate [€/night]", "price_pln" and "Price in CHF".
HEADER_CURRENCY = re.compile(
    rf"\s*[(\[](?:in )?(?P<inside>{CURRENCY})(?: ?(?:/|per ) ?\w+)?[)\]]"
    rf"|[ _,]+(?:in[ _])?(?P<last>{CURRENCY})$"
)
# Currency codes that are more likely ordinary words, unless a header has them in capitals.
WORDLIKE_CODES = ("all", "top", "try", "cup", "pen", "mad", "sos", "bob", "gel", "mop", "std")


@dataclass(frozen=True)
class _Tally:
    """The majority currency sign of some rows, and the dictionary codes of the signs that contradict it."""

    usual: str
    others: list[int]


def split_header_currency(header: str) -> tuple[str, str | None]:
    """Return a header without the currency that it names, and that currency or None."""
    for match in HEADER_CURRENCY.finditer(header):
        sign = match["inside"] or match["last"]
        is_word = sign.isascii() and sign.isalpha() and not (match["inside"] or is_currency(sign.upper()))
        if (
            is_currency_sign(sign)
            and not is_word
            and not (sign.lower() in WORDLIKE_CODES and not sign.isupper())
        ):
            return header[: match.start()] + header[match.end() :], sign.upper()
    return header, None


def resolve_currencies(
    amounts: ParsedColumn, header: str, currency_column: Texts | None, markets: Texts | None
) -> None:
    """Set each amount's currency in place, and mark as invalid those unlike their market's majority.

    `currency_column` and `markets` are the file's currency and market columns, if it has them.
    """
    assert isinstance(amounts.values, np.ndarray)
    signs = amounts.currencies
    if currency_column is not None:
        texts = [text.upper() for text in currency_column.distinct.to_pylist()]
        blank = full_matches(currency_column.distinct, UNKNOWN_CELL)
        currency_column = currency_column.with_distinct(
            pa.array(np.where(blank, "", texts).tolist(), pa.large_string())
        )
        signs = _merge_currencies(amounts, signs, currency_column, "its currency column")
    if in_header := split_header_currency(header)[1]:
        everywhere = Texts(pa.array([in_header], pa.large_string()), np.zeros(len(amounts.values), np.int64))
        signs = _merge_currencies(amounts, signs, everywhere, "its header")
    if signs is None:
        return
    amounts.currencies = signs
    marked = np.flatnonzero(~np.isnan(amounts.values) & ~signs.blank)
    groups = [marked]
    if markets is not None and len(signs.distinct) > 1:
        marked = marked[np.argsort(markets.codes[marked], kind="stable")]
        groups = np.split(marked, np.flatnonzero(np.diff(markets.codes[marked])) + 1)
    outliers: dict[str, list[Ints]] = {}
    for rows in filter(len, groups):
        tally = _tally(signs, rows)
        outliers.setdefault(tally.usual, []).append(rows[np.isin(signs.codes[rows], tally.others)])
    for usual, parts in outliers.items():
        mask = np.zeros(len(amounts.values), bool)
        mask[np.concatenate(parts)] = True
        cause = f"is in another currency than the rest of the column ({usual})"
        amounts.invalid_cells.append(InvalidCells(mask, cause))
    if outliers:
        amounts.description += f" in {' and '.join(outliers)}"


def currency_of(signs: Texts, rows: Ints) -> str | None:
    """Return the currency of some rows. Several come as "EUR and PLN", which is no market's currency."""
    rows = rows[~signs.blank[rows]]
    if not len(rows):
        return None
    tally = _tally(signs, rows)
    names = [tally.usual, *(signs.distinct[code].as_py() for code in tally.others)]
    return " and ".join(map(_as_code, names))


def are_mixed(signs: Texts) -> bool:
    """Return whether a column has signs that cannot all stand for one currency."""
    return bool(_tally(signs, np.flatnonzero(~signs.blank)).others)


def _as_code(sign: str) -> str:
    """Return the ISO code for letters that stand for one currency, such as zł. Other signs are unchanged."""
    codes = currency_codes(sign)
    return next(iter(codes)) if len(codes) == 1 and sign.isalpha() else sign


def _tally(signs: Texts, rows: Ints) -> _Tally:
    counts = np.bincount(signs.codes[rows])
    commonest, *rest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    usual, others = signs.distinct[commonest].as_py(), []
    for code in rest:
        sign = signs.distinct[code].as_py()
        if same_currency(sign, usual):
            usual = _more_specific(usual, sign)
        else:
            others.append(code)
    return _Tally(usual, others)


def _more_specific(first: str, second: str) -> str:
    """Return the sign that can stand for fewer currencies, such as USD rather than $."""
    return min(first, second, key=lambda sign: len(currency_codes(sign)))


def _merge_currencies(amounts: ParsedColumn, current: Texts | None, stated: Texts, where: str) -> Texts:
    """Merge the rows' currencies with those stated elsewhere, and mark conflicting rows as invalid."""
    if current is None:
        return stated
    width = len(stated.distinct)
    pairs, codes = np.unique(current.codes.astype(np.int64) * width + stated.codes, return_inverse=True)
    signs, conflicts = [], []
    for pair in pairs.tolist():
        sign, stated_sign = current.distinct[pair // width].as_py(), stated.distinct[pair % width].as_py()
        # Some exports write $ before every amount, whatever its currency.
        both = sign not in ("", "$") and stated_sign != ""
        conflicts.append(both and not same_currency(sign, stated_sign))
        signs.append(_more_specific(sign, stated_sign) if both else stated_sign or sign)
    amounts.invalid_cells.append(
        InvalidCells(np.array(conflicts)[codes], f"is in another currency than {where} says")
    )
    texts = pa.array(signs, pa.large_string())
    return Texts(texts, codes).with_distinct(texts)

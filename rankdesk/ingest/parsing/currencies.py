"""The currency of a column of amounts, as its cells, a currency column or its header name it."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from babel.numbers import is_currency

from rankdesk.ingest.parsing.columns import Column, Objection, Parsed, Texts, matching
from rankdesk.ingest.parsing.numbers import CURRENCY, currency_codes, is_currency_sign, same_currency
from rankdesk.ingest.parsing.texts import UNKNOWN
from strategies.base.arrays import Ints

CURRENCY_COLUMN = Column(
    "currency", "Currency", "text", ("currency code", "price currency", "währung", "moneda", "devise")
)
# As in "Price (EUR)", "Rate [€/night]", "price_pln" and "Price in CHF".
IN_HEADER = re.compile(
    rf"\s*[(\[](?:in )?(?P<inside>{CURRENCY})(?: ?(?:/|per ) ?\w+)?[)\]]"
    rf"|[ _,]+(?:in[ _])?(?P<last>{CURRENCY})$"
)
# Codes that a header in small letters more likely means as words.
WORDS = ("all", "top", "try", "cup", "pen", "mad", "sos", "bob", "gel", "mop", "std")


@dataclass(frozen=True)
class _Tally:
    """The sign that most of some rows agree with, and the places of the signs that contradict it."""

    usual: str
    others: list[int]


def split_header(header: str) -> tuple[str, str | None]:
    """Split a header into what is left of it without the currency that it names, and that currency."""
    for found in IN_HEADER.finditer(header):
        sign = found["inside"] or found["last"]
        is_word = sign.isascii() and sign.isalpha() and not (found["inside"] or is_currency(sign.upper()))
        if is_currency_sign(sign) and not is_word and not (sign.lower() in WORDS and not sign.isupper()):
            return header[: found.start()] + header[found.end() :], sign.upper()
    return header, None


def settle(amounts: Parsed, header: str, named: Texts | None, markets: Texts | None) -> None:
    """Give each amount its currency, and object to those in another one than the rest of their market.

    `named` is the file's currency column, and `markets` its market column.
    """
    assert isinstance(amounts.values, np.ndarray)
    signs = amounts.currencies
    if named is not None:
        texts = [text.upper() for text in named.distinct.to_pylist()]
        blank = matching(named.distinct, UNKNOWN)
        named = named.renamed(pa.array(np.where(blank, "", texts).tolist(), pa.large_string()))
        signs = _combined(amounts, signs, named, "its currency column")
    if in_header := split_header(header)[1]:
        everywhere = Texts(pa.array([in_header], pa.large_string()), np.zeros(len(amounts.values), np.int64))
        signs = _combined(amounts, signs, everywhere, "its header")
    if signs is None:
        return
    amounts.currencies = signs
    marked = np.flatnonzero(~np.isnan(amounts.values) & ~signs.blank)
    groups = [marked]
    if markets is not None and len(signs.distinct) > 1:
        marked = marked[np.argsort(markets.codes[marked], kind="stable")]
        groups = np.split(marked, np.flatnonzero(np.diff(markets.codes[marked])) + 1)
    odd: dict[str, list[Ints]] = {}
    for rows in filter(len, groups):
        tally = _tally(signs, rows)
        odd.setdefault(tally.usual, []).append(rows[np.isin(signs.codes[rows], tally.others)])
    for usual, parts in odd.items():
        mask = np.zeros(len(amounts.values), bool)
        mask[np.concatenate(parts)] = True
        cause = f"is in another currency than the rest of the column ({usual})"
        amounts.objections.append(Objection(mask, cause))
    if odd:
        amounts.how += f" in {' and '.join(odd)}"


def currency_of(signs: Texts, rows: Ints) -> str | None:
    """Name the currency of some rows. Several come as "EUR and PLN", which is no market's currency."""
    rows = rows[~signs.blank[rows]]
    if not len(rows):
        return None
    tally = _tally(signs, rows)
    names = [tally.usual, *(signs.distinct[place].as_py() for place in tally.others)]
    return " and ".join(map(_as_code, names))


def are_mixed(signs: Texts) -> bool:
    return bool(_tally(signs, np.flatnonzero(~signs.blank)).others)


def _as_code(sign: str) -> str:
    """The ISO code for letters that stand for one currency, such as zł. Other signs stay as they are."""
    codes = currency_codes(sign)
    return next(iter(codes)) if len(codes) == 1 and sign.isalpha() else sign


def _tally(signs: Texts, rows: Ints) -> _Tally:
    counts = np.bincount(signs.codes[rows])
    commonest, *rest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    usual, others = signs.distinct[commonest].as_py(), []
    for place in rest:
        sign = signs.distinct[place].as_py()
        if same_currency(sign, usual):
            usual = _narrower(usual, sign)
        else:
            others.append(place)
    return _Tally(usual, others)


def _narrower(one: str, other: str) -> str:
    return min(one, other, key=lambda sign: len(currency_codes(sign)))


def _combined(amounts: Parsed, own: Texts | None, stated: Texts, where: str) -> Texts:
    """Fill in the rows' currencies from a further statement of them, and object where the two conflict."""
    if own is None:
        return stated
    width = len(stated.distinct)
    pairs, codes = np.unique(own.codes.astype(np.int64) * width + stated.codes, return_inverse=True)
    signs, conflicts = [], []
    for pair in pairs.tolist():
        sign, said = own.distinct[pair // width].as_py(), stated.distinct[pair % width].as_py()
        # Some exports write $ before every amount, whatever its currency.
        both = sign not in ("", "$") and said != ""
        conflicts.append(both and not same_currency(sign, said))
        signs.append(_narrower(sign, said) if both else said or sign)
    amounts.objections.append(
        Objection(np.array(conflicts)[codes], f"is in another currency than {where} says")
    )
    texts = pa.array(signs, pa.large_string())
    return Texts(texts, codes).renamed(texts)

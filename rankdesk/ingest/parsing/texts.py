"""Reading text, ids, tags, and words from a fixed list."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdesk.core.spreadsheets import FORMULA_START
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Column, Objection, Parsed, Texts, matching
from strategies.base.arrays import Mask
from strategies.base.phrases import count, listing
from strategies.index.text import words

# Ways to write "unknown" where a number, date or flag belongs. As text, they are text.
UNKNOWN = r"(?i:|na|n/a|n\.a\.|#n/a|nan|nat|null|none|\\n|unknown|-+|–|—|\?)"
EXPONENT = r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d\d"
SPREADSHEET_DIGITS = 15
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f\x{200b}\x{feff}]"

YES = ("yes", "y", "true", "t", "1", "1 0", "on", "x", "si", "ja", "oui", "sim", "wahr", "vrai", "verdadero")
NO = ("no", "n", "false", "f", "0", "0 0", "off", "nein", "non", "nao", "nee", "falsch", "faux", "falso")
SIGNS = dict.fromkeys("✓✔✅☑", "yes") | dict.fromkeys("✗✘❌☐", "no")


def tidy(cells: pa.Array) -> pa.Array:
    """Cells with one form for each accent, and no control characters or spaces around them."""
    unusual = pc.match_substring_regex(cells, "[^ -~]")
    if pc.any(unusual).as_py():
        some = pc.utf8_normalize(cells.filter(unusual), "NFC")
        some = pc.replace_substring_regex(some, CONTROLS, "")
        some = pc.replace_substring_regex(some, r"[\x{a0}\x{202f}\x{2009}]", " ")
        cells = pc.replace_with_mask(cells, unusual, some)
    return pc.utf8_trim_whitespace(cells)


def _replaced(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(texts, pattern, replacement)


def read_text(cells: Texts) -> Parsed:
    if not pc.any(pc.starts_with(cells.distinct, "'")).as_py():
        return Parsed(cells, "text")
    return Parsed(cells.renamed(_replaced(cells.distinct, f"^'({FORMULA_START})", r"\1")), "text")


def read_code(cells: Texts) -> Parsed:
    """A name that may be a number, like an id or a ZIP code: 007 stays, and 28801.0 is 28801."""
    texts = cells.distinct
    if not matching(texts, r"\d*").all():
        texts = _replaced(texts, rf"""^(?:="(.*)"|'({FORMULA_START}.*|\d.*))$""", r"\1\2")
        if not matching(texts, r"\d+\.\d*[1-9]\d*").any():
            texts = _replaced(texts, r"^(\d{1,15})\.0+$", r"\1")
        if matching(texts, r"\d*|[1-9]\d{0,2}(,\d{3})+").all():
            texts = pc.replace_substring(texts, ",", "")
    codes = cells if texts is cells.distinct else cells.renamed(texts)
    too_long = pc.utf8_length(codes.distinct).to_numpy()[codes.codes] > limits.CODE_LENGTH
    return Parsed(codes, "text", [Objection(too_long, f"is longer than {limits.CODE_LENGTH} characters")])


def read_id(cells: Texts, links: Texts | None) -> Parsed:
    """Ids, of which those that a spreadsheet rounded are taken from the row's link, or objected to."""
    parsed = read_code(cells)
    assert isinstance(parsed.values, Texts)
    cells = parsed.values
    certain, likely, possible = _rounded(cells)
    lost, recovered = certain | likely, 0
    if links is not None and (suspects := np.flatnonzero(certain | possible)).size:
        ids = cells.distinct.take(cells.codes).to_pylist()
        for row in suspects.tolist():
            if whole := _id_in(links[row], ids[row]):
                recovered += whole != ids[row]
                ids[row], lost[row] = whole, False
        parsed.values = Texts.from_list(ids)
    cause = (
        "was rounded by a spreadsheet, and its last digits are lost; export the file again without saving "
        "it from Excel, or add a column with each listing's URL"
    )
    parsed.objections.append(Objection(lost, cause))
    if pc.any(pc.starts_with(cells.distinct, "# ")).as_py():
        cause = "may start a comment or a row of data; remove the row, or the #"
        parsed.objections.append(Objection(cells.matches("# .*"), cause))
    if recovered:
        parsed.how += f"; {count(recovered, 'rounded id')} recovered from the listing URL"
    return parsed


def _rounded(cells: Texts) -> tuple[Mask, Mask, Mask]:
    """Rows whose id is certainly, likely and possibly rounded.

    Written out in full, a rounded id ends in zeros. Some real ones do, so it takes most of the long ids.
    """
    texts = cells.distinct
    certain = matching(texts, rf"{EXPONENT}|\d{{{SPREADSHEET_DIGITS + 1},}}\.0+")
    possible = matching(texts, rf"[1-9]\d{{{SPREADSHEET_DIGITS - 1}}}0+")
    zeros = (pc.binary_length(texts).to_numpy()[possible] - SPREADSHEET_DIGITS).sum()
    most = zeros >= 3 and possible.sum() > matching(texts, rf"\d{{{SPREADSHEET_DIGITS + 1},}}").sum() / 2
    return certain[cells.codes], (possible & most)[cells.codes], possible[cells.codes]


def _id_in(link: str, rounded: str) -> str | None:
    """Find the one number in a link that gives this id, when rounded or cut to the digits that it kept."""
    number = float(rounded.replace(",", "."))
    if not 0 < number < math.inf:
        return None
    # A workbook pads the digits that a CSV file kept with zeros.
    kept = len(re.sub(r"\D", "", rounded.lower().partition("e")[0]).rstrip("0"))
    tolerance = 10.0 ** (math.floor(math.log10(number)) + 1 - min(kept, SPREADSHEET_DIGITS))
    # The path names the listing, and the query may hold any number.
    runs = (re.findall(r"\d+", part) for part in (link.partition("?")[0], link))
    found = ([run for run in some if abs(float(run) - number) < tolerance] for some in runs)
    close = next(filter(None, found), [])
    return close[0] if len(set(close)) == 1 else None


def _looked_up(cells: Texts, meanings: Mapping[str, Any]) -> tuple[list[Any], Mask]:
    """Each distinct text's meaning or None, and the rows that have a text but no meaning."""
    found = [
        meanings.get(SIGNS.get(text[:1]) or " ".join(words(text))) if not text.startswith("-") else None
        for text in cells.distinct.to_pylist()
    ]
    strange = np.array([one is None for one in found]) & ~matching(cells.distinct, UNKNOWN)
    return found, strange[cells.codes]


def read_flag(cells: Texts, column: Column) -> Parsed:
    found, strange = _looked_up(cells, dict.fromkeys(YES, True) | dict.fromkeys(NO, False) | {**column.words})
    flags = np.array(found, np.float64)[cells.codes]
    return Parsed(flags, "yes or no", [Objection(strange, "is neither yes nor no")])


def read_choice(cells: Texts, column: Column) -> Parsed:
    found, strange = _looked_up(cells, column.words)
    choices = listing(list(dict.fromkeys(column.words.values()))).replace(" and ", " or ")
    chosen = cells.renamed(pa.array([one or "" for one in found], pa.large_string()))
    return Parsed(chosen, choices, [Objection(strange, f"does not say {choices}")])

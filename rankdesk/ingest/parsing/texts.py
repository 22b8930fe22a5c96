"""Parsing text, codes, ids, yes-or-no flags, and choices from a fixed list."""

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

# Ways to write "unknown" where a number, date or flag belongs. In a text column they are ordinary text.
UNKNOWN = r"(?i:|na|n/a|n\.a\.|#n/a|nan|nat|null|none|\\n|unknown|-+|–|—|\?)"
EXPONENT = r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d\d"
SPREADSHEET_DIGITS = 15
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f\x{200b}\x{feff}]"

YES = ("yes", "y", "true", "t", "1", "1 0", "on", "x", "si", "ja", "oui", "sim", "wahr", "vrai", "verdadero")
NO = ("no", "n", "false", "f", "0", "0 0", "off", "nein", "non", "nao", "nee", "falsch", "faux", "falso")
SIGNS = dict.fromkeys("✓✔✅☑", "yes") | dict.fromkeys("✗✘❌☐", "no")


def tidy(cells: pa.Array) -> pa.Array:
    """Normalise cells to Unicode NFC, without control characters or surrounding spaces."""
    unusual = pc.match_substring_regex(cells, "[^ -~]")
    if pc.any(unusual).as_py():
        cleaned = pc.utf8_normalize(cells.filter(unusual), "NFC")
        cleaned = pc.replace_substring_regex(cleaned, CONTROLS, "")
        cleaned = pc.replace_substring_regex(cleaned, r"[\x{a0}\x{202f}\x{2009}]", " ")
        cells = pc.replace_with_mask(cells, unusual, cleaned)
    return pc.utf8_trim_whitespace(cells)


def _replace(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(texts, pattern, replacement)


def read_text(cells: Texts) -> Parsed:
    """Parse free text, removing the apostrophe that escapes a formula in an exported cell."""
    if not pc.any(pc.starts_with(cells.distinct, "'")).as_py():
        return Parsed(cells, "text")
    return Parsed(cells.renamed(_replace(cells.distinct, f"^'({FORMULA_START})", r"\1")), "text")


def read_code(cells: Texts) -> Parsed:
    """Parse names that may look like numbers, such as ids or ZIP codes: 007 stays, and 28801.0 is 28801."""
    texts = cells.distinct
    if not matching(texts, r"\d*").all():
        texts = _replace(texts, rf"""^(?:="(.*)"|'({FORMULA_START}.*|\d.*))$""", r"\1\2")
        if not matching(texts, r"\d+\.\d*[1-9]\d*").any():
            texts = _replace(texts, r"^(\d{1,15})\.0+$", r"\1")
        if matching(texts, r"\d*|[1-9]\d{0,2}(,\d{3})+").all():
            texts = pc.replace_substring(texts, ",", "")
    codes = cells if texts is cells.distinct else cells.renamed(texts)
    too_long = pc.utf8_length(codes.distinct).to_numpy()[codes.codes] > limits.CODE_LENGTH
    return Parsed(codes, "text", [Objection(too_long, f"is longer than {limits.CODE_LENGTH} characters")])


def read_id(cells: Texts, links: Texts | None) -> Parsed:
    """Parse ids. One that a spreadsheet rounded is recovered from the row's link, or else is invalid."""
    parsed = read_code(cells)
    assert isinstance(parsed.values, Texts)
    cells = parsed.values
    certain, likely, possible = _rounded_rows(cells)
    lost, recovered = certain | likely, 0
    if links is not None and (suspects := np.flatnonzero(certain | possible)).size:
        ids = cells.distinct.take(cells.codes).to_pylist()
        for row in suspects.tolist():
            if full_id := _recover_id(links[row], ids[row]):
                recovered += full_id != ids[row]
                ids[row], lost[row] = full_id, False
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


def _rounded_rows(cells: Texts) -> tuple[Mask, Mask, Mask]:
    """Return the rows whose id is certainly, likely and possibly rounded.

    Written out in full, a rounded id ends in zeros. Some real ids do too, so rounding is likely only if most
    of the long ids do.
    """
    texts = cells.distinct
    certain = matching(texts, rf"{EXPONENT}|\d{{{SPREADSHEET_DIGITS + 1},}}\.0+")
    possible = matching(texts, rf"[1-9]\d{{{SPREADSHEET_DIGITS - 1}}}0+")
    zeros = (pc.binary_length(texts).to_numpy()[possible] - SPREADSHEET_DIGITS).sum()
    are_most_rounded = (
        zeros >= 3 and possible.sum() > matching(texts, rf"\d{{{SPREADSHEET_DIGITS + 1},}}").sum() / 2
    )
    return certain[cells.codes], (possible & are_most_rounded)[cells.codes], possible[cells.codes]


def _recover_id(link: str, rounded: str) -> str | None:
    """Find the one number in a link that gives this id, when rounded or cut to the digits that it kept."""
    number = float(rounded.replace(",", "."))
    if not 0 < number < math.inf:
        return None
    # A workbook pads the digits that a CSV file kept with zeros.
    significant_digits = len(re.sub(r"\D", "", rounded.lower().partition("e")[0]).rstrip("0"))
    tolerance = 10.0 ** (math.floor(math.log10(number)) + 1 - min(significant_digits, SPREADSHEET_DIGITS))
    # The path names the listing, and the query may hold any number.
    runs = (re.findall(r"\d+", part) for part in (link.partition("?")[0], link))
    candidates = ([run for run in part_runs if abs(float(run) - number) < tolerance] for part_runs in runs)
    close = next(filter(None, candidates), [])
    return close[0] if len(set(close)) == 1 else None


def _look_up(cells: Texts, meanings: Mapping[str, Any]) -> tuple[list[Any], Mask]:
    """Return each distinct text's meaning or None, and the rows that have a text but no meaning."""
    distinct_meanings = [
        meanings.get(SIGNS.get(text[:1]) or " ".join(words(text))) if not text.startswith("-") else None
        for text in cells.distinct.to_pylist()
    ]
    unrecognized = np.array([meaning is None for meaning in distinct_meanings]) & ~matching(
        cells.distinct, UNKNOWN
    )
    return distinct_meanings, unrecognized[cells.codes]


def read_flag(cells: Texts, column: Column) -> Parsed:
    """Parse yes or no, in several languages and symbols, as 1 and 0. Unknown is NaN."""
    distinct_meanings, unrecognized = _look_up(
        cells, dict.fromkeys(YES, True) | dict.fromkeys(NO, False) | {**column.words}
    )
    flags = np.array(distinct_meanings, np.float64)[cells.codes]
    return Parsed(flags, "yes or no", [Objection(unrecognized, "is neither yes nor no")])


def read_choice(cells: Texts, column: Column) -> Parsed:
    """Parse each cell as the choice that `column.words` maps it to. Unknown is ""."""
    distinct_meanings, unrecognized = _look_up(cells, column.words)
    choices = listing(list(dict.fromkeys(column.words.values()))).replace(" and ", " or ")
    chosen = cells.renamed(pa.array([meaning or "" for meaning in distinct_meanings], pa.large_string()))
    return Parsed(chosen, choices, [Objection(unrecognized, f"does not say {choices}")])

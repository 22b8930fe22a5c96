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
from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts, full_matches
from strategies.base.arrays import Mask
from strategies.base.fields import WEB_ADDRESS
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import tokenize

# Ways to write "unknown" where a number, date or flag belongs. In a text column they are ordinary text.
UNKNOWN_CELL = r"(?i:|na|n/a|n\.a\.|#n/a|nan|nat|null|none|\\n|unknown|-+|–|—|\?)"
SCIENTIFIC_NOTATION = r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d\d"
SPREADSHEET_DIGITS = 15
BARE_ADDRESS = r"(?i:www\.\S+|(?:[a-z\d-]+\.)+[a-z]{2,}/\S*)"
CONTROL_CHARACTERS = r"[\x00-\x08\x0b-\x1f\x7f\x{200b}\x{feff}]"

YES = ("yes", "y", "true", "t", "1", "1 0", "on", "x", "si", "ja", "oui", "sim", "wahr", "vrai", "verdadero")
NO = ("no", "n", "false", "f", "0", "0 0", "off", "nein", "non", "nao", "nee", "falsch", "faux", "falso")
FLAG_SYMBOLS = dict.fromkeys("✓✔✅☑", "yes") | dict.fromkeys("✗✘❌☐", "no")


def normalize_cells(cells: pa.Array) -> pa.Array:
    """Normalise cells to Unicode NFC, without control characters or surrounding spaces."""
    unusual = pc.match_substring_regex(cells, "[^ -~]")
    if pc.any(unusual).as_py():
        cleaned = pc.utf8_normalize(cells.filter(unusual), "NFC")
        cleaned = pc.replace_substring_regex(cleaned, CONTROL_CHARACTERS, "")
        cleaned = pc.replace_substring_regex(cleaned, r"[\x{a0}\x{202f}\x{2009}]", " ")
        cells = pc.replace_with_mask(cells, unusual, cleaned)
    return pc.utf8_trim_whitespace(cells)


def _replace(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(texts, pattern, replacement)


def read_text(cells: Texts) -> ParsedColumn:
    """Parse free text, removing the apostrophe that escapes a formula in an exported cell."""
    if not pc.any(pc.starts_with(cells.distinct, "'")).as_py():
        return ParsedColumn(cells, "text")
    return ParsedColumn(cells.with_distinct(_replace(cells.distinct, f"^'({FORMULA_START})", r"\1")), "text")


def read_link(cells: Texts) -> ParsedColumn:
    """Parse web addresses, adding https:// to one that plainly lacks it. Any other text is invalid."""
    links = _replace(cells.distinct, f"^({BARE_ADDRESS})$", r"https://\1")
    is_link = full_matches(links, WEB_ADDRESS)
    is_other = ~is_link & ~full_matches(links, UNKNOWN_CELL)
    invalid = InvalidCells(is_other[cells.codes], "is not an http or https address", is_unreadable=True)
    return ParsedColumn(cells.with_distinct(pc.if_else(is_link, links, "")), "web addresses", [invalid])


def read_code(cells: Texts) -> ParsedColumn:
    """Parse names that may look like numbers, such as ids or ZIP codes: 007 stays, and 28801.0 is 28801."""
    texts = cells.distinct
    if not full_matches(texts, r"\d*").all():
        texts = _replace(texts, rf"""^(?:="(.*)"|'({FORMULA_START}.*|\d.*))$""", r"\1\2")
        if not full_matches(texts, r"\d+\.\d*[1-9]\d*").any():
            texts = _replace(texts, r"^(\d{1,15})\.0+$", r"\1")
        if full_matches(texts, r"\d*|[1-9]\d{0,2}(,\d{3})+").all():
            texts = pc.replace_substring(texts, ",", "")
    codes = cells if texts is cells.distinct else cells.with_distinct(texts)
    too_long = pc.utf8_length(codes.distinct).to_numpy()[codes.codes] > limits.CODE_LENGTH
    return ParsedColumn(
        codes, "text", [InvalidCells(too_long, f"is longer than {limits.CODE_LENGTH} characters")]
    )


def read_id(cells: Texts, links: Texts | None) -> ParsedColumn:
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
    parsed.invalid_cells.append(InvalidCells(lost, cause))
    if pc.any(pc.starts_with(cells.distinct, "# ")).as_py():
        cause = "may start a comment or a row of data; remove the row, or the #"
        parsed.invalid_cells.append(InvalidCells(cells.matches("# .*"), cause))
    if recovered:
        parsed.description += f"; {count_noun(recovered, 'rounded id')} recovered from the listing URL"
    return parsed


def _rounded_rows(cells: Texts) -> tuple[Mask, Mask, Mask]:
    """Return the rows whose id is certainly, likely and possibly rounded.

    Written out in full, a rounded id ends in zeros. Some real ids do too, so rounding is likely only if most
    of the long ids do.
    """
    texts = cells.distinct
    certain = full_matches(texts, rf"{SCIENTIFIC_NOTATION}|\d{{{SPREADSHEET_DIGITS + 1},}}\.0+")
    possible = full_matches(texts, rf"[1-9]\d{{{SPREADSHEET_DIGITS - 1}}}0+")
    zeros = (pc.binary_length(texts).to_numpy()[possible] - SPREADSHEET_DIGITS).sum()
    are_most_rounded = (
        zeros >= 3 and possible.sum() > full_matches(texts, rf"\d{{{SPREADSHEET_DIGITS + 1},}}").sum() / 2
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
        meanings.get(FLAG_SYMBOLS.get(text[:1]) or " ".join(tokenize(text)))
        if not text.startswith("-")
        else None
        for text in cells.distinct.to_pylist()
    ]
    unrecognized = np.array([meaning is None for meaning in distinct_meanings]) & ~full_matches(
        cells.distinct, UNKNOWN_CELL
    )
    return distinct_meanings, unrecognized[cells.codes]


def read_flag(cells: Texts, column: Column) -> ParsedColumn:
    """Parse yes or no, in several languages and symbols, as 1 and 0. Unknown is NaN."""
    distinct_meanings, unrecognized = _look_up(
        cells, dict.fromkeys(YES, True) | dict.fromkeys(NO, False) | {**column.words}
    )
    flags = np.array(distinct_meanings, np.float64)[cells.codes]
    return ParsedColumn(flags, "yes or no", [InvalidCells(unrecognized, "is neither yes nor no")])


def read_choice(cells: Texts, column: Column) -> ParsedColumn:
    """Parse each cell as the choice that `column.words` maps it to. Unknown is ""."""
    distinct_meanings, unrecognized = _look_up(cells, column.words)
    choices = join_with_and(list(dict.fromkeys(column.words.values()))).replace(" and ", " or ")
    chosen = cells.with_distinct(
        pa.array([meaning or "" for meaning in distinct_meanings], pa.large_string())
    )
    return ParsedColumn(chosen, choices, [InvalidCells(unrecognized, f"does not say {choices}")])

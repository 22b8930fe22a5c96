"""Matching a file's headers with the fields of a table format."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing.columns import Column, Format
from rankdesk.ingest.parsing.currencies import split_header_currency
from strategies.base.phrases import join_with_and
from strategies.index.text import tokenize

# A remark in a header that does not change what the column is, as in "Price (per night)" or "Rating /10".
HEADER_REMARK = re.compile(
    r"\s*(?:[(\[](?:[A-Z]{3}|\W+|deg\w*|wgs ?84|y/n|yes/no|(?i:per night|optional|required))[)\]]"
    r"|(?i:[(\[]?(?:/|out of |[01] ?- ?)(?:5|10|100)[)\]]?))$"
)


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Normalise a header for comparison, dropping letter case, accents, spacing and punctuation."""
    return "".join(tokenize(header))


@lru_cache(maxsize=4096)
def _bare_key(header: str) -> str:
    """Normalise a header after removing any currency and remark from it."""
    return header_key(HEADER_REMARK.sub("", split_header_currency(header.strip())[0]))


def unique_titles(row: Sequence[str]) -> list[str]:
    """Return a distinct, readable title for each column, including unnamed and repeated ones."""
    titles, seen = [], Counter[str]()
    for number, cell in enumerate(row, 1):
        title = " ".join(cell.replace("\0", "").split()) or f"Column {number}"
        seen[title] += 1
        titles.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
    return titles


def find_column(header: str, titles: Sequence[str]) -> int | None:
    """Return the index of the column that the user named: by exact title, or else by normalised title."""
    if header in titles:
        return titles.index(header)
    return next(
        (index for index, title in enumerate(titles) if header_key(title) == header_key(header)), None
    )


def match_headers(row: Sequence[str], table_format: Format, *, vague: bool = False) -> dict[str, list[int]]:
    """Return, for each field found, the indexes of the columns that have its best-ranked header.

    With `vague`, the fields' vague headers are matched instead of their usual ones.
    """
    indexes_by_key: dict[str, list[int]] = {}
    for index, header in enumerate(row):
        if len(header) < 100:
            indexes_by_key.setdefault(_bare_key(header), []).append(index)
    matches = {}
    for column in table_format.columns:
        names = map(header_key, column.vague_headers if vague else (*usual_headers(column), column.label))
        if best := next((indexes_by_key[name] for name in names if name in indexes_by_key), None):
            matches[column.name] = best
    return matches


def usual_headers(column: Column) -> tuple[str, ...]:
    """Return a column's usual headers, best first, led by its field name unless that is listed itself."""
    field_name = () if column.name in column.headers + column.vague_headers else (column.name,)
    return (*field_name, *column.headers)


def find_field(name: str, table_format: Format) -> str | None:
    """Return the field that has this name or label, or None."""
    for column in table_format.columns:
        if header_key(name) in (header_key(column.name), header_key(column.label)):
            return column.name
    return None


def resolve_field_name(name: str, table_format: Format) -> str:
    """Return the field that the user means by a name or label, or raise with the list of fields."""
    if found := find_field(name, table_format):
        return found
    known = join_with_and([column.name for column in table_format.columns])
    raise RankdeskError(f"There is no field “{name}” in a {table_format.name} file. The fields are {known}.")

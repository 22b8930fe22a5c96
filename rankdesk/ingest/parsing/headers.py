"""Telling which of a row's headers is which field."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing.columns import Column, Format
from rankdesk.ingest.parsing.currencies import split_header
from strategies.base.phrases import listing
from strategies.index.text import words

# A remark in a header that does not change what the column is, as in "Price (per night)" or "Rating /10".
REMARK = re.compile(
    r"\s*(?:[(\[](?:[A-Z]{3}|\W+|deg\w*|wgs ?84|y/n|yes/no|(?i:per night|optional|required))[)\]]"
    r"|(?i:[(\[]?(?:/|out of |[01] ?- ?)(?:5|10|100)[)\]]?))$"
)


@lru_cache(maxsize=4096)
def key_of(header: str) -> str:
    """A header without its letter case, accents, spacing and punctuation."""
    return "".join(words(header))


@lru_cache(maxsize=4096)
def _bare_key(header: str) -> str:
    """The key of a header without its currency and its remark."""
    return key_of(REMARK.sub("", split_header(header.strip())[0]))


def titles_of(row: Sequence[str]) -> list[str]:
    """A distinct, readable name for each column, including the unnamed and the repeated."""
    titles, seen = [], Counter[str]()
    for number, cell in enumerate(row, 1):
        title = " ".join(cell.replace("\0", "").split()) or f"Column {number}"
        seen[title] += 1
        titles.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
    return titles


def place_of(header: str, titles: Sequence[str]) -> int | None:
    """Where the column is that a person named: spelled exactly so, or else nearly."""
    if header in titles:
        return titles.index(header)
    return next((place for place, title in enumerate(titles) if key_of(title) == key_of(header)), None)


def usual_places(row: Sequence[str], form: Format, *, vague: bool = False) -> dict[str, list[int]]:
    """For each field, the columns that bear the best of its usual names, or of its vague ones."""
    places: dict[str, list[int]] = {}
    for place, header in enumerate(row):
        if len(header) < 100:
            places.setdefault(_bare_key(header), []).append(place)
    found = {}
    for column in form.columns:
        names = map(key_of, column.maybe if vague else (*usual_names(column), column.label))
        if best := next((places[name] for name in names if name in places), None):
            found[column.name] = best
    return found


def usual_names(column: Column) -> tuple[str, ...]:
    own = () if column.name in column.headers + column.maybe else (column.name,)
    return (*own, *column.headers)


def field_named(name: str, form: Format) -> str:
    for column in form.columns:
        if key_of(name) in (key_of(column.name), key_of(column.label)):
            return column.name
    known = listing([column.name for column in form.columns])
    raise RankdeskError(f"There is no field “{name}” in a {form.name} file. The fields are {known}.")

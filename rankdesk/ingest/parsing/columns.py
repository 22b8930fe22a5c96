"""How a kind of file describes its columns, and the forms a column takes as it is read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import pyarrow as pa
import pyarrow.compute as pc

from strategies.base.arrays import Floats, Ints, Mask

Kind = Literal[
    "id", "code", "text", "tags", "choice", "status", "flag", "date", "moment", "attribute",
    "number", "whole", "money", "rating", "latitude", "longitude", "point",
]  # fmt: skip


@dataclass(frozen=True)
class Column:
    """A field that a file can give.

    `headers` are its usual names, best first, and its own name comes before them unless it is among them.
    `maybe` are vaguer names, taken only if the first rows read well. `words` are values that stand for a
    number, a flag or a choice, and `units` is a pattern for what may follow a number. A column is not looked
    for when the file has one of the fields in `unless`. A cell of an `advisory` column that cannot be read is
    unknown, and does not make its row bad. A `zoned` date keeps its time where that names an offset, for
    `Table.put_on_clock`.
    """

    name: str
    label: str
    kind: Kind
    headers: tuple[str, ...] = ()
    maybe: tuple[str, ...] = ()
    filled: bool = False  # whether an empty cell makes the row bad
    lowest: float = 0
    highest: float = 1_000_000_000
    words: Mapping[str, Any] = field(default_factory=dict)
    units: str = ""
    unless: tuple[str, ...] = ()
    advisory: bool = False
    zoned: bool = False


@dataclass(frozen=True)
class Need:
    """Something a file must have: all the fields of one of `ways`. `lack` says why, if it has not.

    The reader refuses a file without it, unless `strict` is off and the importer decides.
    """

    ways: tuple[tuple[str, ...], ...]
    lack: str
    strict: bool = True

    def is_met(self, fields: Mapping[str, Any]) -> bool:
        return any(all(name in fields for name in way) for way in self.ways)


@dataclass(frozen=True)
class Format:
    """A kind of table. The first column that a file has of it is its key, such as a home's id.

    `guess` may name further fields' places from the headers' keys, where no usual name matched. `revise` may
    then change the places, given the keys and the fields that a person chose. `also_from` names a format
    other than text and workbooks that the table can come in.
    """

    name: str
    columns: tuple[Column, ...]
    needs: tuple[Need, ...]
    most_rows: int
    keeps_attributes: bool = False
    guess: Callable[[Sequence[str]], dict[str, int]] = lambda keys: {}
    revise: Callable[[dict[str, int], Sequence[str], Collection[str]], None] = lambda *found: None
    also_from: str | None = None


@dataclass(frozen=True, eq=False)
class Texts:
    """A column of text as its distinct values, and each row's place among them. Unknown is ""."""

    distinct: pa.Array
    codes: Ints

    @classmethod
    def of(cls, chunks: Sequence[pa.Array]) -> Self:
        """From dictionary-encoded pieces of a column."""
        whole = pa.chunked_array(chunks).unify_dictionaries().combine_chunks()
        return cls(whole.dictionary, whole.indices.to_numpy())

    @classmethod
    def from_list(cls, texts: Sequence[str]) -> Self:
        return cls.of([pa.array(texts, pa.large_string()).dictionary_encode()])

    def __getitem__(self, row: int) -> str:
        return str(self.distinct[int(self.codes[row])].as_py())

    def renamed(self, texts: pa.Array) -> "Texts":
        """With a new text for each distinct one; those that have become equal are merged."""
        merged = texts.dictionary_encode()
        return Texts(merged.dictionary, merged.indices.to_numpy()[self.codes])

    def matches(self, pattern: str) -> Mask:
        return matching(self.distinct, pattern)[self.codes]

    @property
    def blank(self) -> Mask:
        return pc.equal(self.distinct, "").to_numpy(zero_copy_only=False)[self.codes]

    def take(self, rows: Ints) -> pa.Array:
        """Some rows' texts, with null for unknown."""
        texts = self.distinct.take(self.codes[rows])
        return pc.if_else(pc.equal(texts, ""), None, texts)


def matching(texts: pa.Array, pattern: str) -> Mask:
    """Whether each text matches a regular expression from end to end."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


@dataclass(frozen=True, eq=False)
class Objection:
    """Rows whose cell cannot be used. `option` names the field of `Options` that would settle it."""

    rows: Mask
    cause: str
    option: str | None = None


@dataclass(eq=False)
class Parsed:
    """A column's values, and how they were read. Numbers, day numbers and flags are NaN where unknown.

    A moment is seconds since 1970. Those that are `local` name no time zone, and count as if they were UTC.
    `instants` are the moments of those dates that name one. `currencies` has each amount's sign or code.
    """

    values: Floats | Texts
    how: str
    objections: list[Objection] = field(default_factory=list)
    currencies: Texts | None = None
    local: Mask | None = None
    instants: Floats | None = None

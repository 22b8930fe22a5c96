"""Declarations of an import's columns, and the types that hold a column while it is being parsed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import pyarrow as pa
import pyarrow.compute as pc

from strategies.base.arrays import Floats, Ints, Mask

ColumnKind = Literal[
    "id", "code", "text", "tags", "choice", "status", "flag", "date", "moment", "attribute", "link",
    "number", "whole", "money", "rating", "discount", "latitude", "longitude", "point",
]  # fmt: skip


@dataclass(frozen=True)
class Column:
    """The declaration of a field that a file can supply: its headers, its type and its limits.

    `headers` are its usual headers, best first; `name` is tried before them unless it is listed itself.
    `vague_headers` match only if the first rows parse well. `words` maps texts to the number, flag, date or
    choice that they stand for, and `units` is a pattern for what may follow a number. The column is ignored
    when the file has one of the fields in `unless`. In an `advisory` column, an unreadable cell is unknown
    and does not make its row bad. In a `lenient` column it is passed over with a warning: see
    `reader.is_passed_over`. A date column that `keeps_instants` also keeps the times that name a UTC offset,
    for `Table.convert_to_zone`.
    """

    name: str
    label: str
    kind: ColumnKind
    headers: tuple[str, ...] = ()
    vague_headers: tuple[str, ...] = ()
    filled: bool = False  # whether an empty cell makes the row bad
    lowest: float = 0
    highest: float = 1_000_000_000
    words: Mapping[str, Any] = field(default_factory=dict)
    units: str = ""
    unless: tuple[str, ...] = ()
    advisory: bool = False
    lenient: bool = False
    keeps_instants: bool = False


@dataclass(frozen=True)
class Need:
    """A requirement on a file's columns: it must have all the fields of one of `alternatives`.

    `missing_message` completes "It ..." for a file that does not. The reader refuses such a file, unless
    `strict` is off, which leaves the decision to the importer.
    """

    alternatives: tuple[tuple[str, ...], ...]
    missing_message: str
    strict: bool = True

    def is_met(self, fields: Mapping[str, Any]) -> bool:
        return any(all(name in fields for name in alternative) for alternative in self.alternatives)


@dataclass(frozen=True)
class Format:
    """The schema of one kind of table. The first of its columns that a file has is the key, such as an id.

    `guess_columns` takes the normalised headers and may return column indexes for fields that no usual header
    matched. `revise_columns` may then edit the indexes in place, given the same headers and the fields that
    the user mapped. `other_file_format` names a format, besides text and workbooks, that the table can come
    in.
    """

    name: str
    columns: tuple[Column, ...]
    needs: tuple[Need, ...]
    max_rows: int
    keeps_attributes: bool = False
    guess_columns: Callable[[Sequence[str]], dict[str, int]] = lambda keys: {}
    revise_columns: Callable[[dict[str, int], Sequence[str], Collection[str]], None] = lambda *arguments: None
    other_file_format: str | None = None


@dataclass(frozen=True, eq=False)
class Texts:
    """A dictionary-encoded text column: distinct values, and each row's index into them. Unknown is ""."""

    distinct: pa.Array
    codes: Ints

    @classmethod
    def from_chunks(cls, chunks: Sequence[pa.Array]) -> Self:
        """Build a column from dictionary-encoded chunks, whose dictionaries may differ."""
        combined = pa.chunked_array(chunks).unify_dictionaries().combine_chunks()
        return cls(combined.dictionary, combined.indices.to_numpy())

    @classmethod
    def from_list(cls, texts: Sequence[str]) -> Self:
        return cls.from_chunks([pa.array(texts, pa.large_string()).dictionary_encode()])

    def __getitem__(self, row: int) -> str:
        return str(self.distinct[int(self.codes[row])].as_py())

    def with_distinct(self, texts: pa.Array) -> "Texts":
        """Return the column with each distinct value replaced. Values that become equal are merged."""
        merged = texts.dictionary_encode()
        return Texts(merged.dictionary, merged.indices.to_numpy()[self.codes])

    def matches(self, pattern: str) -> Mask:
        """Return which rows match a regular expression in full."""
        return full_matches(self.distinct, pattern)[self.codes]

    @property
    def blank(self) -> Mask:
        return pc.equal(self.distinct, "").to_numpy(zero_copy_only=False)[self.codes]

    def take(self, rows: Ints) -> pa.Array:
        """Return some rows' texts, with null for unknown."""
        texts = self.distinct.take(self.codes[rows])
        return pc.if_else(pc.equal(texts, ""), None, texts)


def full_matches(texts: pa.Array, pattern: str) -> Mask:
    """Return whether each text matches a regular expression in full."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


@dataclass(frozen=True, eq=False)
class InvalidCells:
    """The rows whose cell in one column is invalid for one cause.

    `option` names the field of `Options` that would resolve it. `is_unreadable` tells cells whose meaning is
    unknown from those that were understood and are wrong.
    """

    rows: Mask
    cause: str
    option: str | None = None
    is_unreadable: bool = False


@dataclass(eq=False)
class ParsedColumn:
    """A parsed column: its values, a description of how they were read, and its invalid cells.

    Numbers, day numbers and flags are NaN where unknown. A moment is seconds since 1970; where `is_naive`, it
    names no time zone and is counted as if in UTC. In a date column, `instants` has the moments of the cells
    that name a time zone. `currencies` has each amount's sign or code.
    """

    values: Floats | Texts
    description: str
    invalid_cells: list[InvalidCells] = field(default_factory=list)
    currencies: Texts | None = None
    is_naive: Mask | None = None
    instants: Floats | None = None

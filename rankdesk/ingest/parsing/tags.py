"""Parsing lists of tags. They are most of a file of homes, so each tag's text is held only once."""

import ast
import csv
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankdesk.core.spreadsheets import FORMULA_START
from rankdesk.ingest.parsing.columns import Texts, full_matches
from rankdesk.ingest.parsing.texts import normalize_cells
from strategies.base.arrays import Ints
from strategies.index.packed import TAG_SEPARATOR

# A JSON list with no quotation mark inside a tag, which can be split without parsing it.
QUOTED = r'"(?:[^"\\\x00-\x1f]|\\[/\\bfnrt]|\\u[0-9a-fA-F]{4})*"'
PLAIN_JSON = rf"\[{QUOTED}(?:, {QUOTED})*\]"


@dataclass(frozen=True, eq=False)
class TagLists(Texts):
    """A column of tag lists, each held in `distinct` as space-separated indexes into `names`.

    Reading a row gives its tags' names, joined by `TAG_SEPARATOR`.
    """

    names: pa.Array

    def __getitem__(self, row: int) -> str:
        return self.take(np.array([row]))[0].as_py() or ""

    def take(self, rows: Ints) -> pa.Array:
        lists = pc.split_pattern(super().take(rows), " ")
        names = self.names.take(lists.values.cast(pa.int32()))
        return _join_lists(
            pa.ListArray.from_arrays(lists.offsets, names, mask=lists.is_null()), TAG_SEPARATOR
        )


class TagReader:
    """A dictionary encoder for the tags of one column, which takes the column a chunk at a time."""

    def __init__(self) -> None:
        self._tag_ids = {"": 0}

    def encode(self, cells: pa.Array) -> pa.Array:
        """Return each cell as the space-separated ids of its tags, without duplicates."""
        plain = full_matches(cells, PLAIN_JSON)
        quick = pc.split_pattern(pc.utf8_slice_codeunits(cells.filter(plain), 2, -2), '", "')
        others = pc.replace_substring_regex(cells.filter(~plain), f"^'({FORMULA_START})", r"\1").to_pylist()
        slow = pa.array(
            [list(map(_to_utf8, _split_tags(text))) for text in others], pa.list_(pa.large_string())
        )
        both = pa.concat_arrays(
            [self._encode_lists(quick, is_json=True), self._encode_lists(slow, is_json=False)]
        )
        return both.take(np.argsort(np.argsort(~plain, kind="stable")))

    def _encode_lists(self, lists: pa.Array, *, is_json: bool) -> pa.Array:
        tags = lists.values.dictionary_encode()
        names = tags.dictionary
        if is_json:
            names = pa.array([_to_utf8(json.loads(f'"{name}"')) for name in names.to_pylist()], names.type)
        distinct_ids = [
            self._tag_ids.setdefault(name, len(self._tag_ids)) for name in normalize_cells(names).to_pylist()
        ]
        tag_ids = np.array(distinct_ids, np.int64)[tags.indices.to_numpy()]
        rows = pc.list_parent_indices(lists).to_numpy()
        is_first = np.zeros(len(tag_ids), bool)
        is_first[np.unique(rows << 32 | tag_ids, return_index=True)[1]] = True
        is_first &= tag_ids > 0
        offsets = rows[is_first].searchsorted(np.arange(len(lists) + 1)).astype(np.int32)
        return _join_lists(
            pa.ListArray.from_arrays(offsets, pa.array(tag_ids[is_first]).cast(pa.large_string())), " "
        )

    def build_column(self, chunks: Sequence[pa.Array]) -> TagLists:
        """Build the finished column from its encoded chunks."""
        combined = Texts.from_chunks(chunks)
        return TagLists(combined.distinct, combined.codes, pa.array(list(self._tag_ids), pa.large_string()))


def _join_lists(lists: pa.Array, separator: str) -> pa.Array:
    return pc.binary_join(lists, pa.scalar(separator, pa.large_string()))


def _to_utf8(tag: str) -> bytes:
    """Encode a tag as UTF-8, replacing lone surrogates, which JSON allows but cannot be stored."""
    return tag.encode("utf-8", "replace")


def _split_tags(text: str) -> list[str]:
    """Return the tags in a JSON, Python or Postgres list, or in plain text with one kind of separator."""
    if text[:1] + text[-1:] == "[]":
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [str(tag) for tag in parse(text) if tag is not None]
    if text[:1] + text[-1:] in ("[]", "{}"):
        text = text[1:-1]
    elif separator := next((mark for mark in "\n|;" if mark in text), None):
        return text.split(separator)
    if '"' not in text:
        return text.split(",")
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))

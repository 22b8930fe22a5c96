"""Reading lists of tags. They are most of a file of homes, so each tag's text is held only once."""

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
from rankdesk.ingest.parsing.columns import Texts, matching
from rankdesk.ingest.parsing.texts import tidy
from strategies.base.arrays import Ints
from strategies.index.packed import TAG_SEPARATOR

# A JSON list with no quotation mark inside a tag, which can be split without parsing it.
QUOTED = r'"(?:[^"\\\x00-\x1f]|\\[/\\bfnrt]|\\u[0-9a-fA-F]{4})*"'
PLAIN_JSON = rf"\[{QUOTED}(?:, {QUOTED})*\]"


@dataclass(frozen=True, eq=False)
class TagLists(Texts):
    """`distinct` holds places in `names`, parted by spaces. Rows come out joined by `TAG_SEPARATOR`."""

    names: pa.Array

    def __getitem__(self, row: int) -> str:
        return self.take(np.array([row]))[0].as_py() or ""

    def take(self, rows: Ints) -> pa.Array:
        lists = pc.split_pattern(super().take(rows), " ")
        names = self.names.take(lists.values.cast(pa.int32()))
        return _joined(pa.ListArray.from_arrays(lists.offsets, names, mask=lists.is_null()), TAG_SEPARATOR)


class TagReader:
    """Numbers the tags of one column, a piece at a time."""

    def __init__(self) -> None:
        self._places = {"": 0}

    def numbered(self, cells: pa.Array) -> pa.Array:
        """Each cell as the places of its tags, once each."""
        plain = matching(cells, PLAIN_JSON)
        quick = pc.split_pattern(pc.utf8_slice_codeunits(cells.filter(plain), 2, -2), '", "')
        others = pc.replace_substring_regex(cells.filter(~plain), f"^'({FORMULA_START})", r"\1").to_pylist()
        slow = pa.array([list(map(_whole, _split(text))) for text in others], pa.list_(pa.large_string()))
        both = pa.concat_arrays([self._numbered(quick, is_json=True), self._numbered(slow, is_json=False)])
        return both.take(np.argsort(np.argsort(~plain, kind="stable")))

    def _numbered(self, lists: pa.Array, *, is_json: bool) -> pa.Array:
        tags = lists.values.dictionary_encode()
        names = tags.dictionary
        if is_json:
            names = pa.array([_whole(json.loads(f'"{name}"')) for name in names.to_pylist()], names.type)
        known = [self._places.setdefault(name, len(self._places)) for name in tidy(names).to_pylist()]
        places = np.array(known, np.int64)[tags.indices.to_numpy()]
        rows = pc.list_parent_indices(lists).to_numpy()
        kept = np.zeros(len(places), bool)
        kept[np.unique(rows << 32 | places, return_index=True)[1]] = True
        kept &= places > 0
        offsets = rows[kept].searchsorted(np.arange(len(lists) + 1)).astype(np.int32)
        return _joined(pa.ListArray.from_arrays(offsets, pa.array(places[kept]).cast(pa.large_string())), " ")

    def column(self, chunks: Sequence[pa.Array]) -> TagLists:
        whole = Texts.of(chunks)
        return TagLists(whole.distinct, whole.codes, pa.array(list(self._places), pa.large_string()))


def _joined(lists: pa.Array, separator: str) -> pa.Array:
    return pc.binary_join(lists, pa.scalar(separator, pa.large_string()))


def _whole(tag: str) -> bytes:
    """JSON can spell half an emoji, which cannot be stored."""
    return tag.encode("utf-8", "replace")


def _split(text: str) -> list[str]:
    """The tags in a JSON, Python or Postgres list, or in plain text with one kind of separator."""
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

"""Text and tag columns, packed into copy-on-write pages in a fraction of the memory of Python's objects.

They are not Arrow arrays because memory limits a worker, and reading text is a small part of a request.
Arrow loads and reads text faster, but a contiguous array is copied whole to take in a batch of homes, while
searches still hold the old one. Cut into pages like these, it loses its lead in reading. Either way every API
worker would have to load pyarrow. `benchmarks.text_columns` compares the two.
"""

import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from os.path import commonprefix
from typing import Any, NoReturn, Self

import numpy as np

from strategies.base.arrays import Column, Ints
from strategies.base.fields import object_array

PAGE_SIZE = 1024  # values in a page, which is what a change copies
# These bytes never occur in UTF-8. They mark a missing text, a text's end, and the page's common prefix.
UNKNOWN_TEXT, END, PREFIX_MARK = b"\xff", b"\xfe", b"\xfd"
PREFIX_SAMPLE = 30  # texts from which the common prefix is worked out
TAG_SEPARATOR = "\x1f"


class CompactColumn(ABC):
    """A column that reads like an array of objects: a row gives its value, and several rows give an array."""

    __slots__ = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: Any) -> Any: ...

    def take(self, rows: Ints) -> Column:
        return self[rows]

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare some of its rows, or all with [:]")


def _narrow(numbers: Column) -> Column:
    """Cast non-negative integers to the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _page_offsets(offsets: Column) -> Iterator[Column]:
    """Split values' start offsets, which are followed by the last value's end, into those of each page."""
    return (offsets[start : start + PAGE_SIZE + 1] for start in range(0, len(offsets) - 1, PAGE_SIZE))


def _decode(encoded: bytes) -> str | None:
    return None if encoded == UNKNOWN_TEXT else encoded.decode()


@dataclass(frozen=True, eq=False, slots=True)
class TextPage:
    """Up to `PAGE_SIZE` texts as one string of UTF-8, with the offset of each.

    `prefix` is what most texts begin with, such as the site of photos, and is stored only once.
    """

    prefix: bytes
    data: bytes
    offsets: Column

    @classmethod
    def of(cls, texts: Sequence[str | None] | Column) -> list[Self]:
        return cls.read(END.join(UNKNOWN_TEXT if text is None else text.encode() for text in texts))

    @classmethod
    def read(cls, data: bytes) -> list[Self]:
        """Build pages from texts in UTF-8, or `UNKNOWN_TEXT`, with `END` between them."""
        sample = [text for text in data.split(END, PREFIX_SAMPLE)[:PREFIX_SAMPLE] if text != UNKNOWN_TEXT]
        if prefix := commonprefix(sample) or b"":  # noqa: RUF071 (bytes, not paths)
            data = (END + data).replace(END + prefix, END + PREFIX_MARK)[1:]
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(END))
        offsets = np.concatenate([[0], ends + 1, [len(data) + 1]])
        return [
            cls(prefix, data[page[0] : page[-1] - 1], _narrow(page - page[0]))
            for page in _page_offsets(offsets)
        ]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str | None:
        encoded = self.data[self.offsets.item(index) : self.offsets.item(index + 1) - 1]
        return _decode(encoded.replace(PREFIX_MARK, self.prefix))

    def values(self) -> Column:
        return object_array(map(_decode, self.data.replace(PREFIX_MARK, self.prefix).split(END)))


@dataclass(frozen=True, eq=False, slots=True)
class TagPage:
    """Up to `PAGE_SIZE` homes' tags, dictionary-encoded: `codes` index `tags`, and `offsets` split them."""

    tags: Column
    codes: Column
    offsets: Column

    @classmethod
    def _from_codes(cls, tags: Column, codes: Column, offsets: Column) -> list[Self]:
        return [
            cls(tags, _narrow(codes[page[0] : page[-1]]), _narrow(page - page[0]))
            for page in _page_offsets(offsets)
        ]

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]] | Column) -> list[Self]:
        tags, codes = _dictionary_encode(list(chain.from_iterable(lists)))
        return cls._from_codes(object_array(tags), codes, np.cumsum([0, *map(len, lists)]))

    @classmethod
    def read(cls, data: bytes) -> list[Self]:
        """Build pages as `TextPage.read` does, where a text is a home's tags joined by `TAG_SEPARATOR`."""
        separator = TAG_SEPARATOR.encode()
        # The end of each home's tags is coded like a tag, and then taken out.
        pieces, codes = _dictionary_encode(
            (data + END).replace(END, separator + END + separator).split(separator)
        )
        is_tag = np.array([piece not in (b"", UNKNOWN_TEXT, END) for piece in pieces]).take(codes)
        offsets = np.concatenate([[0], is_tag.cumsum()[codes == pieces.index(END)]])
        tags = object_array(sys.intern(piece.decode(errors="ignore")) for piece in pieces)
        return cls._from_codes(tags, codes[is_tag], offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> tuple[str, ...]:
        return tuple(
            self.tags.take(self.codes[self.offsets.item(index) : self.offsets.item(index + 1)]).tolist()
        )

    def values(self) -> Column:
        all_tags = tuple(self.tags.take(self.codes).tolist())
        return object_array(all_tags[start:stop] for start, stop in pairwise(self.offsets.tolist()))


def _dictionary_encode(values: list[Any]) -> tuple[list[Any], Column]:
    """Return the distinct values, and each value's index among them."""
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
    return list(code_of), codes


Page = TextPage | TagPage


@dataclass(frozen=True, eq=False, slots=True)
class PackedColumn(CompactColumn):
    """A column of texts or tags, stored in pages.

    `addresses` has `page * PAGE_SIZE + index in the page` for each row, so rows move without any text moving.
    """

    pages: tuple[Page, ...]
    addresses: Column

    @classmethod
    def of(cls, pages: Sequence[Page]) -> Self:
        """Build a column from pages of which all but the last are full."""
        return cls(tuple(pages), np.arange(sum(map(len, pages)), dtype=np.uint32))

    @classmethod
    def concat(cls, parts: Sequence["PackedColumn"]) -> Self:
        pages: list[Page] = []
        addresses = []
        for part in parts:
            addresses.append(part.addresses + len(pages) * PAGE_SIZE)
            pages += part.pages
        return cls(tuple(pages), np.concatenate(addresses))

    def __len__(self) -> int:
        return len(self.addresses)

    def __getitem__(self, rows: Any) -> Any:
        addresses, pages = self.addresses[rows], self.pages
        if not addresses.ndim:
            return pages[addresses // PAGE_SIZE][int(addresses % PAGE_SIZE)]
        if len(addresses) > PAGE_SIZE // 4:
            page_numbers, page_indexes = np.unique(addresses // PAGE_SIZE, return_inverse=True)
            if (
                len(addresses) > len(page_numbers) * PAGE_SIZE // 4
            ):  # then reading those pages whole is quicker
                whole = np.empty((len(page_numbers), PAGE_SIZE), object)
                for values, number in zip(whole, page_numbers.tolist(), strict=True):
                    values[: len(pages[number])] = pages[number].values()
                return whole[page_indexes, addresses % PAGE_SIZE]
        return object_array(
            pages[address // PAGE_SIZE][address % PAGE_SIZE] for address in addresses.tolist()
        )

    def with_values(self, rows: Ints, values: Column) -> "PackedColumn":
        """Return a copy with `values` at `rows`. Only the pages that hold those rows are rebuilt."""
        changes: defaultdict[int, list[tuple[int, Any]]] = defaultdict(list)
        for address, value in zip(self.addresses.take(rows).tolist(), values, strict=True):
            changes[address // PAGE_SIZE].append((address % PAGE_SIZE, value))
        pages = list(self.pages)
        for number, page_changes in changes.items():
            whole = pages[number].values()
            for index, value in page_changes:
                whole[index] = value
            (pages[number],) = pages[number].of(whole)
        return PackedColumn(tuple(pages), self.addresses)

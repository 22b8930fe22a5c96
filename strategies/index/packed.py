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
from strategies.base.fields import objects

PAGE = 1024  # values in a page, which is what a change copies
# None is valid UTF-8, so no text is spelled with them.
UNKNOWN, END, USUAL_START = b"\xff", b"\xfe", b"\xfd"
SAMPLE = 30
TAG_SEPARATOR = "\x1f"


class Compact(ABC):
    """Reads like an array of objects: a row gives its value, and several rows give an array."""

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
    """Whole numbers, none negative, in the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _page_edges(edges: Column) -> Iterator[Column]:
    """Of the places at which values start, followed by the end of the last, those of each page."""
    return (edges[start : start + PAGE + 1] for start in range(0, len(edges) - 1, PAGE))


def _decoded(spelling: bytes) -> str | None:
    return None if spelling == UNKNOWN else spelling.decode()


@dataclass(frozen=True, eq=False, slots=True)
class TextPage:
    """`start` is what most texts begin with, such as the site of photos, and is held only once."""

    start: bytes
    data: bytes
    edges: Column

    @classmethod
    def of(cls, texts: Sequence[str | None] | Column) -> list[Self]:
        return cls.read(END.join(UNKNOWN if text is None else text.encode() for text in texts))

    @classmethod
    def read(cls, data: bytes) -> list[Self]:
        """From texts in UTF-8, or `UNKNOWN`, with `END` between them."""
        sample = [text for text in data.split(END, SAMPLE)[:SAMPLE] if text != UNKNOWN]
        if start := commonprefix(sample) or b"":  # noqa: RUF071 (bytes, not paths)
            data = (END + data).replace(END + start, END + USUAL_START)[1:]
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(END))
        edges = np.concatenate([[0], ends + 1, [len(data) + 1]])
        return [cls(start, data[own[0] : own[-1] - 1], _narrow(own - own[0])) for own in _page_edges(edges)]

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, place: int) -> str | None:
        spelling = self.data[self.edges.item(place) : self.edges.item(place + 1) - 1]
        return _decoded(spelling.replace(USUAL_START, self.start))

    def values(self) -> Column:
        return objects(map(_decoded, self.data.replace(USUAL_START, self.start).split(END)))


@dataclass(frozen=True, eq=False, slots=True)
class TagPage:
    tags: Column
    codes: Column
    edges: Column

    @classmethod
    def _coded(cls, tags: Column, codes: Column, edges: Column) -> list[Self]:
        return [
            cls(tags, _narrow(codes[own[0] : own[-1]]), _narrow(own - own[0])) for own in _page_edges(edges)
        ]

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]] | Column) -> list[Self]:
        tags, codes = _distinct(list(chain.from_iterable(lists)))
        return cls._coded(objects(tags), codes, np.cumsum([0, *map(len, lists)]))

    @classmethod
    def read(cls, data: bytes) -> list[Self]:
        """As a `TextPage` does, where a text is a home's tags with `TAG_SEPARATOR` between them."""
        separator = TAG_SEPARATOR.encode()
        # The end of each home's tags is coded like a tag, and then taken out.
        pieces, codes = _distinct((data + END).replace(END, separator + END + separator).split(separator))
        is_tag = np.array([piece not in (b"", UNKNOWN, END) for piece in pieces]).take(codes)
        edges = np.concatenate([[0], is_tag.cumsum()[codes == pieces.index(END)]])
        tags = objects(sys.intern(piece.decode(errors="ignore")) for piece in pieces)
        return cls._coded(tags, codes[is_tag], edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, place: int) -> tuple[str, ...]:
        return tuple(self.tags.take(self.codes[self.edges.item(place) : self.edges.item(place + 1)]).tolist())

    def values(self) -> Column:
        every = tuple(self.tags.take(self.codes).tolist())
        return objects(every[start:stop] for start, stop in pairwise(self.edges.tolist()))


def _distinct(values: list[Any]) -> tuple[list[Any], Column]:
    """The distinct values, and the place of each value among them."""
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
    return list(places), codes


Page = TextPage | TagPage


@dataclass(frozen=True, eq=False, slots=True)
class Packed(Compact):
    """`places` has `page * PAGE + place in the page` for each row, so rows move without any text moving."""

    pages: tuple[Page, ...]
    places: Column

    @classmethod
    def of(cls, pages: Sequence[Page]) -> Self:
        """From pages of which all but the last are full."""
        return cls(tuple(pages), np.arange(sum(map(len, pages)), dtype=np.uint32))

    @classmethod
    def joined(cls, parts: Sequence["Packed"]) -> Self:
        pages: list[Page] = []
        places = []
        for part in parts:
            places.append(part.places + len(pages) * PAGE)
            pages += part.pages
        return cls(tuple(pages), np.concatenate(places))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Any) -> Any:
        places, pages = self.places[rows], self.pages
        if not places.ndim:
            return pages[places // PAGE][int(places % PAGE)]
        if len(places) > PAGE // 4:
            met, which = np.unique(places // PAGE, return_inverse=True)
            if len(places) > len(met) * PAGE // 4:  # then reading those pages whole is quicker
                whole = np.empty((len(met), PAGE), object)
                for values, number in zip(whole, met.tolist(), strict=True):
                    values[: len(pages[number])] = pages[number].values()
                return whole[which, places % PAGE]
        return objects(pages[place // PAGE][place % PAGE] for place in places.tolist())

    def replaced(self, rows: Ints, values: Column) -> "Packed":
        changes: defaultdict[int, list[tuple[int, Any]]] = defaultdict(list)
        for place, value in zip(self.places.take(rows).tolist(), values, strict=True):
            changes[place // PAGE].append((place % PAGE, value))
        pages = list(self.pages)
        for number, own in changes.items():
            whole = pages[number].values()
            for place, value in own:
                whole[place] = value
            (pages[number],) = pages[number].of(whole)
        return Packed(tuple(pages), self.places)

"""Matching homes by their text, blind to case and accents."""

import re
import sys
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from strategies.arrays import Column, Ints, Mask
from strategies.homes import BLOCK, Homes

ACCENTS = re.compile("[\u0300-\u036f]")
# Indic and Thai vowel signs are marks, which `\w` leaves out though they are part of a word.
WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0e4e])+")
# Folding would spell these out as letters and join them to the word before.
TRADE_MARKS = re.compile("[™℠]")


def fold(text: str) -> str:
    return ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().strip()


def words(text: str) -> list[str]:
    return WORD.findall(fold(TRADE_MARKS.sub(" ", text)))


class _Postings:
    """Which homes of one block have each term. A home is listed as often as it has it."""

    def __init__(self, terms_by_home: Iterable[Iterable[str]]) -> None:
        places: defaultdict[str, list[int]] = defaultdict(list)
        for place, terms in enumerate(terms_by_home):
            for term in terms:
                places[term].append(place)
        self._terms = tuple(sorted(map(sys.intern, places)))
        lists = [places[term] for term in self._terms]
        self._edges = np.cumsum([0, *map(len, lists)], dtype=np.uint32)
        self._places = np.fromiter(chain.from_iterable(lists), np.uint16)
        self.lengths = np.bincount(self._places, minlength=BLOCK).astype(np.uint32)

    def of(self, term: str) -> Column:
        at = bisect_left(self._terms, term)
        is_here = self._terms[at : at + 1] == (term,)
        return self._places[self._edges[at] : self._edges[at + is_here]]


@dataclass(frozen=True)
class Index:
    """Homes by their terms. It is built a block of homes at a time, when a search first meets the block."""

    homes: Homes
    key: Hashable
    fields: tuple[str, ...]
    terms_of: Callable[..., Iterable[Iterable[str]]]  # given some homes' values of each of the fields

    def _build(self, rows: Ints) -> _Postings:
        return _Postings(self.terms_of(*(self.homes[name].take(rows) for name in self.fields)))

    def _of(self, block: int) -> _Postings:
        return self.homes.of_block(self.key, self.fields, block, self._build)

    def has(self, term: str, rows: Ints) -> Mask:
        return self.homes.by_block(rows, bool, lambda block, flags: flags.put(self._of(block).of(term), True))

    def counts(self, term: str, rows: Ints) -> Ints:
        """How often each home has a term."""
        return self.homes.by_block(
            rows,
            np.int64,
            lambda block, own: np.copyto(own, np.bincount(self._of(block).of(term), None, BLOCK)),
        )

    def lengths(self, rows: Ints) -> Column:
        """How many terms each home has."""
        return self.homes.by_block(
            rows, np.uint32, lambda block, own: np.copyto(own, self._of(block).lengths)
        )


def label_index(homes: Homes, field: str) -> Index:
    """By the whole, folded value of a text field or of a tag."""

    def labels(values: Column) -> Iterable[Iterable[str]]:
        folded: Callable[[str], str] = cache(fold)
        if field == "tags":
            return (map(folded, tags) for tags in values)
        return ([folded(text)] if text else [] for text in values)

    return Index(homes, ("labels", field), (field,), labels)


def attribute_index(homes: Homes, name: str) -> Index:
    def labels(values: Column) -> Iterable[Iterable[str]]:
        return ([fold(str(own[name]))] if own and name in own else [] for own in values)

    return Index(homes, ("attribute", name), ("attributes",), labels)


def word_index(homes: Homes) -> Index:
    """By each word of the name and tags."""

    def all_words(names: Column, tags: Column) -> Iterable[Iterable[str]]:
        tag_words = cache(words)
        return (chain(words(name or ""), *map(tag_words, own)) for name, own in zip(names, tags, strict=True))

    return Index(homes, "words", ("name", "tags"), all_words)

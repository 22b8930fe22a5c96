"""Text normalisation, tokenising and inverted indexes of homes, blind to case, accents and typography."""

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

from strategies.base.arrays import Column, Ints, Mask
from strategies.index.homes import BLOCK_SIZE, Blocks, Homes

ACCENTS = re.compile("[\u0300-\u036f]")
# Indic and Thai vowel signs are marks, which `\w` leaves out though they are part of a word.
WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0e4e]+")
# Folding would spell these out as letters and join them to the word before.
TRADE_MARKS = re.compile("[™℠]")
# Joiners, soft hyphens, direction marks and variation selectors, which come along when text is copied.
INVISIBLE = re.compile("[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]")
ZERO_WIDTH_SPACE = "\u200b"  # separates the words of scripts that are written without spaces
# Phones and word processors put these in place of the marks on a keyboard.
KEYBOARD_MARKS = str.maketrans(
    dict.fromkeys("\u00b4\u02b9\u02bb\u02bc\u2018\u2019\u201a\u201b\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u2033", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
)


def without_invisible(text: str) -> str:
    """Strip invisible characters from typed or pasted text, for matching something exact such as an id."""
    return INVISIBLE.sub("", text).strip()


def fold(text: str) -> str:
    """Normalise text for matching: no case, accents or invisible characters, and plain quotes and dashes."""
    if text.isascii():
        return text.lower().strip()
    plain = INVISIBLE.sub("", text).translate(KEYBOARD_MARKS)
    return ACCENTS.sub("", unicodedata.normalize("NFKD", plain)).casefold().strip()


def tokenize(text: str) -> list[str]:
    """Split text into folded words."""
    separated = TRADE_MARKS.sub(" ", text).replace(ZERO_WIDTH_SPACE, " ")
    return WORD.findall(fold(separated).replace("_", " "))


class _Postings:
    """One block's posting lists: which homes have each term and how often, and each home's term count."""

    def __init__(self, terms_by_home: Iterable[Iterable[str]]) -> None:
        postings: defaultdict[str, list[int]] = defaultdict(list)
        for index, terms in enumerate(terms_by_home):
            for term in terms:
                postings[term].append(index)
        self._terms = tuple(sorted(map(sys.intern, postings)))
        lists = [postings[term] for term in self._terms]
        home_indexes = np.fromiter(chain.from_iterable(lists), np.int64)
        self.lengths = np.bincount(home_indexes, minlength=BLOCK_SIZE).astype(np.uint32)
        starts = np.arange(len(lists) + 1) * BLOCK_SIZE
        pairs, counts = np.unique(
            starts[:-1].repeat(list(map(len, lists))) + home_indexes, return_counts=True
        )
        self._offsets = pairs.searchsorted(starts).astype(np.uint32)
        self._home_indexes, self._counts = (
            (pairs % BLOCK_SIZE).astype(np.uint16),
            counts.clip(max=255).astype(np.uint8),
        )

    def count(self, term: str, counts: Column) -> None:
        """Write the term's frequency into `counts` for each of the block's homes that has it."""
        term_index = bisect_left(self._terms, term)
        if self._terms[term_index : term_index + 1] == (term,):
            start, stop = self._offsets[term_index : term_index + 2].tolist()
            counts.put(self._home_indexes[start:stop], self._counts[start:stop])


@dataclass(frozen=True)
class InvertedIndex:
    """An inverted index of homes' terms, built lazily: each block when a search first touches it."""

    homes: Homes
    key: Hashable
    fields: tuple[str, ...]
    terms_of: Callable[..., Iterable[Iterable[str]]]  # given some homes' values of each of the fields

    def _build(self, rows: Ints) -> _Postings:
        return _Postings(self.terms_of(*(self.homes[name].take(rows) for name in self.fields)))

    def _postings(self, block: int) -> _Postings:
        return self.homes.derived_per_block(self.key, self.fields, block, self._build)

    def has(self, term: str, among: Blocks) -> Mask:
        return self.term_frequencies(term, among) > 0

    def term_frequencies(self, term: str, among: Blocks) -> Column:
        """Return each home's term frequency, capped at 255."""
        return among.gather(np.uint8, lambda block, values: self._postings(block).count(term, values))

    def lengths(self, among: Blocks) -> Column:
        """Return each home's number of terms: its document length."""
        return among.gather(np.uint32, lambda block, values: np.copyto(values, self._postings(block).lengths))


def text_hashes(homes: Homes, field: str, rows: Ints) -> Ints:
    """Hash a text field to 56 bits, for grouping without reading the text. Valid only in this process."""

    def hashes(block_rows: Ints) -> Ints:
        return np.array([hash(text or "") for text in homes[field][block_rows]], np.int64) & (2**56 - 1)

    def fill(block: int, values: Column) -> None:
        block_hashes = homes.derived_per_block(("numbers", field), [field], block, hashes)
        values[: len(block_hashes)] = block_hashes

    return Blocks(homes, rows).gather(np.int64, fill)


def label_index(homes: Homes, field: str) -> InvertedIndex:
    """Return the index of a text field's whole folded values, or of whole tags."""

    def labels(values: Column) -> Iterable[Iterable[str]]:
        folded: Callable[[str], str] = cache(fold)
        if field == "tags":
            return (map(folded, tags) for tags in values)
        return ([folded(text)] if text else [] for text in values)

    return InvertedIndex(homes, ("labels", field), (field,), labels)


def attribute_index(homes: Homes, name: str) -> InvertedIndex:
    """Return the index of one custom attribute's whole folded values."""

    def labels(values: Column) -> Iterable[Iterable[str]]:
        return (
            [fold(str(attributes[name]))] if attributes and name in attributes else []
            for attributes in values
        )

    return InvertedIndex(homes, ("attribute", name), ("attributes",), labels)


def word_index(homes: Homes) -> InvertedIndex:
    """Return the index of the words in homes' names and tags."""

    def all_words(names: Column, tags: Column) -> Iterable[Iterable[str]]:
        tag_words = cache(tokenize)
        return (
            chain(tokenize(name or ""), *map(tag_words, home_tags))
            for name, home_tags in zip(names, tags, strict=True)
        )

    return InvertedIndex(homes, "words", ("name", "tags"), all_words)

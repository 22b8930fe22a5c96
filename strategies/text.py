"""Matching homes by their text, blind to case and accents."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from strategies.arrays import Ints, Mask, find_sorted
from strategies.homes import Homes

ACCENTS = re.compile("[\u0300-\u036f]")
# Indic and Thai vowel signs are marks, which `\w` leaves out though they are part of a word.
WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0e4e])+")
# Folding would spell these out as letters and join them to the word before.
TRADE_MARKS = re.compile("[™℠]")

Index = dict[str, Ints]


def fold(text: str) -> str:
    return ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().strip()


def words(text: str) -> list[str]:
    return WORD.findall(fold(TRADE_MARKS.sub(" ", text)))


def _index(terms_by_row: Iterable[Iterable[str]]) -> Index:
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, terms in enumerate(terms_by_row):
        for term in terms:
            rows[term].append(row)
    return {term: np.array(own) for term, own in rows.items()}


def label_index(homes: Homes, field: str) -> Index:
    """Rows by the whole, folded value of a text field or of a tag."""

    def build() -> Index:
        folded: Callable[[str], str] = cache(fold)
        if field == "tags":
            return _index(set(map(folded, tags)) for tags in homes["tags"])
        return _index([folded(text)] if text else [] for text in homes[field])

    return homes.derived(("labels", field), [field], build)


def attribute_index(homes: Homes, name: str) -> Index:
    return homes.derived(
        ("attribute", name),
        ["attributes"],
        lambda: _index([fold(str(own[name]))] if own and name in own else [] for own in homes["attributes"]),
    )


def word_index(homes: Homes) -> Index:
    """Rows by each word of the name and tags."""

    def build() -> Index:
        tag_words = cache(words)
        return _index(
            set(words(name or "")).union(*map(tag_words, tags))
            for name, tags in zip(homes["name"], homes["tags"], strict=True)
        )

    return homes.derived("words", ["name", "tags"], build)


def has_term(index: Index, term: str, rows: Ints) -> Mask:
    return find_sorted(index.get(term, rows[:0]), rows)[1]

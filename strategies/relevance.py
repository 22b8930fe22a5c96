"""Keyword relevance: BM25 over name and tags, in Lucene's form and with its defaults.

Document frequencies and the average length are counted among the active homes of the search's market, so
neither the other candidates nor another market change a home's relevance.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from strategies.base.arrays import Floats
from strategies.candidates import Candidates
from strategies.index.homes import Blocks, Homes
from strategies.index.text import tokenize, word_index

K1, B = 1.2, 0.75
MAX_CACHED_IDFS = 20_000


def idf(home_count: int, document_frequency: int) -> float:
    """Return BM25's inverse document frequency of a word. It is always above 0."""
    return math.log1p((home_count - document_frequency + 0.5) / (document_frequency + 0.5))


@dataclass(eq=False)
class WordStatistics:
    """One market's corpus statistics for BM25, over its `size` active homes."""

    size: int
    among: Blocks
    average_length: float
    _idf_cache: dict[str, float] = field(default_factory=dict)

    def idf(self, homes: Homes, word: str) -> float:
        if (cached := self._idf_cache.get(word)) is None:
            document_frequency = np.count_nonzero(word_index(homes).term_frequencies(word, self.among))
            if len(self._idf_cache) >= MAX_CACHED_IDFS:
                self._idf_cache = {}
            cached = self._idf_cache[word] = idf(self.size, int(document_frequency))
        return cached


def word_statistics(homes: Homes, market_id: int) -> WordStatistics:
    """Return a market's corpus statistics, cached until its names, tags or active homes change."""

    def compute() -> WordStatistics:
        rows = homes.active_in_market(market_id)
        among = Blocks(homes, rows)
        total = int(word_index(homes).lengths(among).sum())
        return WordStatistics(len(rows), among, total / len(rows) if total else 1)

    return homes.derived_per_market("words", ["name", "tags", "active"], market_id, compute)


def bm25(homes: Candidates, keyword: str) -> Floats:
    """Return each candidate's BM25 score, which is above 0 if it has any of the keyword's words."""
    table, index = homes.catalog.homes, word_index(homes.catalog.homes)
    statistics = word_statistics(table, homes.search.market.id)
    length_norm = index.lengths(homes.blocks) * (K1 * B / statistics.average_length) + K1 * (1 - B)
    total = np.zeros(len(homes))
    for word in dict.fromkeys(tokenize(keyword)):
        counts = homes.word_counts(word).astype(np.float64)
        counts *= statistics.idf(table, word) / (counts + length_norm)
        total += counts
    return total

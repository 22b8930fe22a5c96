"""How well homes match a keyword: BM25 over name and tags, in Lucene's form and with its defaults.

How rare a word is, and how long a text usually is, are counted among the active homes of the search's
market. So neither the other candidates nor a far-off market change a home's relevance.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from strategies.base.arrays import Floats
from strategies.candidates import Candidates
from strategies.index.homes import Blocks, Homes
from strategies.index.text import word_index, words

K1, B = 1.2, 0.75
MOST_WORDS_KEPT = 20_000


def rarity(homes: int, having: int) -> float:
    """The inverse document frequency of a word that some of the homes have. It is always above 0."""
    return math.log1p((homes - having + 0.5) / (having + 0.5))


@dataclass(eq=False)
class WordStatistics:
    size: int
    among: Blocks
    usual_length: float
    _rarities: dict[str, float] = field(default_factory=dict)

    def rarity(self, homes: Homes, word: str) -> float:
        if (known := self._rarities.get(word)) is None:
            having = np.count_nonzero(word_index(homes).counts(word, self.among))
            if len(self._rarities) >= MOST_WORDS_KEPT:
                self._rarities = {}
            known = self._rarities[word] = rarity(self.size, int(having))
        return known


def word_statistics(homes: Homes, market_id: int) -> WordStatistics:
    def compute() -> WordStatistics:
        rows = homes.active_in_market(market_id)
        among = Blocks(homes, rows)
        total = int(word_index(homes).lengths(among).sum())
        return WordStatistics(len(rows), among, total / len(rows) if total else 1)

    return homes.of_market("words", ["name", "tags", "active"], market_id, compute)


def relevance(homes: Candidates, keyword: str) -> Floats:
    """Above 0 for a home that has any of the words."""
    table, index = homes.catalog.homes, word_index(homes.catalog.homes)
    statistics = word_statistics(table, homes.search.market.id)
    damping = index.lengths(homes.blocks) * (K1 * B / statistics.usual_length) + K1 * (1 - B)
    total = np.zeros(len(homes))
    for word in dict.fromkeys(words(keyword)):
        counts = homes.word_counts(word).astype(np.float64)
        counts *= statistics.rarity(table, word) / (counts + damping)
        total += counts
    return total

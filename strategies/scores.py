"""A home's score: the sum of a strategy's signals, times its keyword relevance where that is on."""

import numpy as np

from strategies.base.arrays import Floats
from strategies.candidates import Candidates
from strategies.relevance import relevance
from strategies.strategy import Strategy
from strategies.values import columns_behind

ROWS_A_STEP = 32_768  # of a pass over all homes, whose working arrays then stay small


def score(strategy: Strategy, homes: Candidates, *, roughly: bool = False) -> Floats:
    """`roughly` takes each costly signal's stand-in."""
    scores = _quick_points(strategy, homes)
    for signal in strategy.signals:
        if signal.window:
            scores += signal.rough_points(homes) if roughly else signal.points(homes)
    factors = multiplier(strategy, homes)
    return scores if factors is None else scores * factors


def multiplier(strategy: Strategy, homes: Candidates) -> Floats | None:
    keyword = homes.search.keyword
    return relevance(homes, keyword) if keyword and strategy.keyword_relevance else None


def _quick_points(strategy: Strategy, homes: Candidates) -> Floats:
    """Of the signals that are not costly. What is the same in every search is kept with the catalog."""
    catalog, search = homes.catalog, homes.search
    fixed = tuple(signal for signal in strategy.signals if not (signal.depends_on_search or signal.window))

    def score_all() -> Floats:
        scores = np.zeros(len(catalog.homes))
        for start in range(0, len(scores), ROWS_A_STEP):
            some = Candidates(catalog, search, np.arange(start, min(start + ROWS_A_STEP, len(scores))))
            for signal in fixed:
                scores[start : start + ROWS_A_STEP] += signal.points(some)
        return scores

    columns = (column for signal in fixed for name in signal.reads for column in columns_behind(name))
    key = fixed, catalog.markets_by_currency[search.market.currency], catalog.lapsed_markets(search.now)
    scores = catalog.homes.derived(key, columns, score_all).take(homes.rows)
    for signal in strategy.signals:
        if signal.depends_on_search and not signal.window:
            scores += signal.points(homes)
    return scores

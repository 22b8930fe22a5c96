"""Scoring: the sum of a strategy's signals, times keyword relevance (BM25) where that is switched on."""

import numpy as np

from strategies.base.arrays import Floats
from strategies.candidates import Candidates
from strategies.relevance import bm25
from strategies.signals.base import BaseSignal
from strategies.strategy import Strategy
from strategies.values import columns_behind

CHUNK_ROWS = 32_768  # per chunk of a pass over all homes, so that its working arrays stay small


def score(strategy: Strategy, homes: Candidates, *, approximate: bool = False) -> Floats:
    """Score the candidates. With `approximate`, costly signals use their cheap estimate."""
    scores = _cheap_points(strategy, homes)
    for signal in strategy.signals:
        if signal.window:
            scores += signal.rough_points(homes) if approximate else signal.points(homes)
    factors = relevance_multiplier(strategy, homes)
    return scores if factors is None else scores * factors


def relevance_multiplier(strategy: Strategy, homes: Candidates) -> Floats | None:
    """Return each candidate's keyword relevance, or None if it does not apply to this search."""
    keyword = homes.search.keyword
    return bm25(homes, keyword) if keyword and strategy.keyword_relevance else None


def _cheap_points(strategy: Strategy, homes: Candidates) -> Floats:
    """Sum the signals that are not costly. The sum of those that ignore the search is cached."""
    catalog, search = homes.catalog, homes.search
    has_own_prices = homes.has_own_prices
    static_signals: tuple[BaseSignal, ...] = ()
    varying_signals: tuple[BaseSignal, ...] = ()
    for signal in strategy.signals:
        if signal.window:
            continue
        if signal.depends_on_search or (not has_own_prices and "price" in signal.reads):
            varying_signals += (signal,)
        else:
            static_signals += (signal,)

    def score_all() -> Floats:
        scores = np.zeros(len(catalog.homes))
        for start in range(0, len(scores), CHUNK_ROWS):
            chunk = Candidates(catalog, search, np.arange(start, min(start + CHUNK_ROWS, len(scores))))
            for signal in static_signals:
                scores[start : start + CHUNK_ROWS] += signal.points(chunk)
        return scores

    columns = (
        column for signal in static_signals for name in signal.reads for column in columns_behind(name)
    )
    key = (
        static_signals,
        catalog.markets_by_currency[search.market.currency],
        catalog.markets_with_expired_rpv(search.now),
    )
    scores = catalog.homes.derived(key, columns, score_all).take(homes.rows)
    for varying in varying_signals:
        scores += varying.points(homes)
    return scores

"""The query set of a comparison, and the first page that a strategy gives each of its searches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from rankdesk.core.fairness import owner_numbers, position_bias
from rankdesk.tracking.query_sets import QuerySet
from strategies.base.arrays import Floats, Ints, Mask, find_sorted
from strategies.base.markets import Market
from strategies.candidates import Candidates
from strategies.engine import Ranking, find_candidates, rank_candidates
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.strategy import Strategy
from strategies.values import is_new

BOOTSTRAP_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """The searches, catalog and moment that all the strategies of a comparison share."""

    catalog: Catalog
    market: Market
    now: datetime
    query_set: QuerySet

    @cached_property
    def searches(self) -> Counter[Search]:
        """Each distinct search, which is ranked only once, and how often it was made."""
        return Counter(self.query_set.searches)

    @cached_property
    def frequencies(self) -> Ints:
        """How often each distinct search was made, in the order of `searches`."""
        return np.array(list(self.searches.values()), np.int64)

    @cached_property
    def bootstrap_samples(self) -> Ints:
        """Bootstrap resamples of `frequencies`, one a row. The seed is fixed, so results are repeatable."""
        return np.random.default_rng(0).multinomial(
            self.frequencies.sum(), self.frequencies / self.frequencies.sum(), BOOTSTRAP_SAMPLES
        )

    @cached_property
    def portfolio(self) -> Ints:
        """The catalog rows of the market's own active homes, ascending."""
        return self.catalog.homes.active_in_market(self.market.id)

    @cached_property
    def owners(self) -> Ints:
        """The owner number of each home of the portfolio."""
        return owner_numbers(self.catalog.homes, self.portfolio)

    @cached_property
    def homes_per_owner(self) -> Ints:
        """How many homes each owner has."""
        return np.bincount(self.owners)

    @cached_property
    def has_owners(self) -> bool:
        return any(self.catalog.homes["owner_id"][self.portfolio])

    @cached_property
    def new_mask(self) -> Mask | None:
        """Which homes of the portfolio are new. None if none is, or if no field says which."""
        homes, rows = self.catalog.homes, self.portfolio
        new = is_new(homes, rows, self.market.today(self.now))
        is_unknown = np.isnan(homes["listed_on"][rows]).all() and np.isnan(homes["reviews"][rows]).all()
        return new if new.any() and not is_unknown else None


@dataclass(frozen=True, eq=False)
class FirstPages:
    """One strategy's first pages as parallel columns, with an entry for each impression.

    An impression has the index of its distinct search, its position from 0, its home's row, its distance
    and its price in that search.
    """

    sample: Sample
    search_indexes: Ints
    positions: Ints
    rows: Ints
    miles: Floats
    prices: Floats

    @classmethod
    def for_strategies(cls, sample: Sample, strategies: Sequence[Strategy]) -> list[Self]:
        """Rank the sample with each strategy. The filters, which take the most time, run once for all."""
        candidate_sets = (find_candidates(sample.catalog, search) for search in sample.searches if strategies)
        pages = [
            [_first_page(homes, strategy, sample.market.page_size) for strategy in strategies]
            for homes in candidate_sets
        ]
        return [cls._from_pages(sample, strategy_pages) for strategy_pages in zip(*pages, strict=True)]

    @classmethod
    def _from_pages(cls, sample: Sample, pages: Sequence[Ranking]) -> Self:
        sizes = [len(page.rows) for page in pages]
        return cls(
            sample,
            np.repeat(np.arange(len(pages)), sizes),
            np.concatenate([np.arange(size) for size in sizes]),
            np.concatenate([page.rows for page in pages]),
            np.concatenate([page.miles for page in pages]),
            np.concatenate([page.homes.values("price") for page in pages]),
        )

    @cached_property
    def frequencies(self) -> Ints:
        """How often each impression was shown, which is how often its search was made."""
        return self.sample.frequencies[self.search_indexes]

    @cached_property
    def _exposure_matrix(self) -> "csr_array[np.float64]":
        """The position-weighted exposure of each portfolio home (row) in each distinct search (column)."""
        homes, in_portfolio = find_sorted(self.sample.portfolio, self.rows)
        weights = position_bias(self.sample.market.page_size)[self.positions[in_portfolio]]
        coordinates = homes[in_portfolio], self.search_indexes[in_portfolio]
        return csr_array(
            (weights, coordinates), shape=(len(self.sample.portfolio), len(self.sample.frequencies))
        )

    @cached_property
    def exposure(self) -> Floats:
        """Each home's share of the portfolio's exposure, which users see as "attention"."""
        return self.exposure_given(self.sample.frequencies)

    def exposure_given(self, frequencies: Ints) -> Floats:
        """Return each home's share of exposure if the distinct searches had these frequencies."""
        amounts: Floats = self._exposure_matrix @ frequencies.astype(np.float64)
        return amounts / (amounts.sum() or 1)

    def overlap(self, other: "FirstPages") -> float:
        """Return the share of impressions whose home `other` also has on page one of the same search."""
        keys, other_keys = (
            pages.search_indexes * len(self.sample.catalog.homes) + pages.rows for pages in (self, other)
        )
        shared = np.isin(keys, other_keys, assume_unique=True, kind="sort")
        return float(self.frequencies[shared].sum() / max(self.frequencies.sum(), other.frequencies.sum()))


def _first_page(homes: Candidates, strategy: Strategy, size: int) -> Ranking:
    """Rank one first page, without the record of what rules dropped, which holds all the candidates."""
    return replace(rank_candidates(homes, strategy, size), drops=())

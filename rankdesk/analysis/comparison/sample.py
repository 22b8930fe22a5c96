"""A market's typical searches, and the first pages that a strategy gives them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from rankdesk.core.fairness import attention, owner_numbers
from rankdesk.tracking.query_sets import TypicalSearches
from strategies.base.arrays import Floats, Ints, Mask, find_sorted
from strategies.base.markets import Market
from strategies.candidates import Candidates
from strategies.engine import Ranking, find, order_of
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.strategy import Strategy
from strategies.values import is_new

REDRAWS = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """What all the strategies of a comparison share. The portfolio is the market's own active homes."""

    catalog: Catalog
    market: Market
    now: datetime
    typical: TypicalSearches

    @cached_property
    def searches(self) -> Counter[Search]:
        """Each different search, which is ranked once, and how often it was made."""
        return Counter(self.typical.searches)

    @cached_property
    def times(self) -> Ints:
        return np.array(list(self.searches.values()), np.int64)

    @cached_property
    def redraws(self) -> Ints:
        """Other values of `times` that luck might have brought: as many searches, drawn from these."""
        return np.random.default_rng(0).multinomial(self.times.sum(), self.times / self.times.sum(), REDRAWS)

    @cached_property
    def portfolio(self) -> Ints:
        return self.catalog.homes.active_in_market(self.market.id)

    @cached_property
    def owners(self) -> Ints:
        return owner_numbers(self.catalog.homes, self.portfolio)

    @cached_property
    def holdings(self) -> Ints:
        """How many homes each owner has."""
        return np.bincount(self.owners)

    @cached_property
    def has_owners(self) -> bool:
        return any(self.catalog.homes["owner_id"][self.portfolio])

    @cached_property
    def new(self) -> Mask | None:
        """Which homes of the portfolio are new. None where no home is, or nothing says which."""
        homes, rows = self.catalog.homes, self.portfolio
        new = is_new(homes, rows, self.market.today(self.now))
        is_unknown = np.isnan(homes["listed_on"][rows]).all() and np.isnan(homes["reviews"][rows]).all()
        return new if new.any() and not is_unknown else None


@dataclass(frozen=True, eq=False)
class FirstPages:
    """Every place on every first page, as columns: its search, place from 0, home and distance."""

    sample: Sample
    searches: Ints
    places: Ints
    rows: Ints
    miles: Floats

    @classmethod
    def of_each(cls, sample: Sample, strategies: Sequence[Strategy]) -> list[Self]:
        """The filters, which take the most time, run once for all the strategies."""
        found = (find(sample.catalog, search) for search in sample.searches if strategies)
        pages = [[_page(homes, one, sample.market.page_size) for one in strategies] for homes in found]
        return [cls._of(sample, own) for own in zip(*pages, strict=True)]

    @classmethod
    def _of(cls, sample: Sample, pages: Sequence[Ranking]) -> Self:
        sizes = [len(page.rows) for page in pages]
        return cls(
            sample,
            np.repeat(np.arange(len(pages)), sizes),
            np.concatenate([np.arange(size) for size in sizes]),
            np.concatenate([page.rows for page in pages]),
            np.concatenate([page.miles for page in pages]),
        )

    @cached_property
    def times(self) -> Ints:
        """How often each place was shown."""
        return self.sample.times[self.searches]

    @cached_property
    def _looks(self) -> "csr_array[np.float64]":
        """The attention that each home of the portfolio gets from each different search."""
        homes, is_own = find_sorted(self.sample.portfolio, self.rows)
        looks = attention(self.sample.market.page_size)[self.places[is_own]]
        where = homes[is_own], self.searches[is_own]
        return csr_array((looks, where), shape=(len(self.sample.portfolio), len(self.sample.times)))

    @cached_property
    def attention(self) -> Floats:
        return self.attention_if(self.sample.times)

    def attention_if(self, times: Ints) -> Floats:
        """Each home's share of the portfolio's attention, were the searches made so often."""
        amounts: Floats = self._looks @ times.astype(np.float64)
        return amounts / (amounts.sum() or 1)

    def overlap(self, other: "FirstPages") -> float:
        """The share of page one's places whose home the other also has on page one of the same search."""
        own, theirs = (one.searches * len(self.sample.catalog.homes) + one.rows for one in (self, other))
        shared = np.isin(own, theirs, assume_unique=True, kind="sort")
        return float(self.times[shared].sum() / max(self.times.sum(), other.times.sum()))


def _page(homes: Candidates, strategy: Strategy, size: int) -> Ranking:
    """Without the record of what rules dropped, which holds all the search's homes."""
    return replace(order_of(homes, strategy, size), drops=())

"""The candidate set of one search, with the per-home values that filters, signals and rules share."""

import numpy as np

from strategies.base.arrays import Column, Floats, Ints, day_number, find_sorted
from strategies.base.geo import miles_from
from strategies.booking.prices import Quotes, quote
from strategies.booking.rules import NOT_BOOKABLE, bookable_starts
from strategies.index.catalog import Catalog
from strategies.index.homes import Blocks
from strategies.index.nights import Nights
from strategies.index.text import word_index
from strategies.search import Search
from strategies.values import values_of


class Candidates:
    """Ascending rows of the catalog, for one search. Shared values are computed lazily and cached."""

    __slots__ = (
        *("catalog", "rows", "search"),
        *("_blocks", "_miles", "_slots", "_starts", "_stay_prices", "_word_counts"),
    )

    def __init__(self, catalog: Catalog, search: Search, rows: Ints) -> None:
        self.catalog, self.search, self.rows = catalog, search, rows
        self._miles: Floats | None = None
        self._slots: Ints | None = None
        self._blocks: Blocks | None = None
        self._starts: Ints | None = None
        self._stay_prices: Floats | None = None
        self._word_counts: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def miles(self) -> Floats:
        """Each candidate's distance from the centre of the search."""
        if self._miles is None:
            (x, y, z), rows = self.catalog.homes.vectors, self.rows
            self._miles = miles_from(self.search.centre, (x.take(rows), y.take(rows), z.take(rows)))
        return self._miles

    @property
    def slots(self) -> Ints:
        """Each candidate's slot: the number that stays with a home when rows move, and indexes calendars."""
        if self._slots is None:
            self._slots = self.catalog.homes["slot"].take(self.rows)
        return self._slots

    @property
    def blocks(self) -> Blocks:
        """The blocks of slots that the candidates are in, for reading the text indexes."""
        if self._blocks is None:
            self._blocks = Blocks(self.catalog.homes, self.rows)
        return self._blocks

    @property
    def bookable_starts(self) -> Ints:
        """For flexible dates, the first night of the nearest stay that each home takes, or `NOT_BOOKABLE`."""
        if self._starts is None:
            stay, today = self.search.stay, day_number(self.search.today)
            assert stay is not None
            self._starts = bookable_starts(self.catalog, self.rows, self.slots, stay, today)
        return self._starts

    @property
    def starts(self) -> Nights:
        """The first night that each candidate is priced on: that of the stay it offers, else the guest's."""
        stay = self.search.stay
        assert stay is not None
        if not stay.flex_days:
            return stay.start
        starts = self.bookable_starts
        return np.where(starts == NOT_BOOKABLE, stay.start, starts)

    @property
    def has_own_prices(self) -> bool:
        """Whether `values` gives each home's own price, which every search may cache and share."""
        return self.search.priced_stay is None

    def quotes(self) -> Quotes | None:
        """Price the search's stay in each candidate. None if the search has no `priced_stay`."""
        if not (stay := self.search.priced_stay):
            return None
        return quote(self.catalog, self.rows, self.slots, self.starts, stay.nights, self.search.guests)

    def take(self, indexes: Ints) -> "Candidates":
        """Return the candidates at `indexes`, carrying over values that are already computed."""
        subset = Candidates(self.catalog, self.search, self.rows.take(indexes))
        if self._miles is not None:
            subset._miles = self._miles.take(indexes)
        elif self._slots is not None:
            subset._slots = self._slots.take(indexes)
        if self._blocks is not None:
            subset._blocks = self._blocks.take(indexes)
        if self._starts is not None:
            subset._starts = self._starts.take(indexes)
        if self._stay_prices is not None:
            subset._stay_prices = self._stay_prices.take(indexes)
        for word, counts in self._word_counts.items():
            subset._word_counts[word] = counts.take(indexes)
        return subset

    def word_counts(self, word: str) -> Column:
        """Return how often each candidate has a word in its name and tags."""
        if word not in self._word_counts:
            self._word_counts[word] = word_index(self.catalog.homes).term_frequencies(word, self.blocks)
        return self._word_counts[word]

    def values(self, name: str) -> Floats:
        """Return a fresh array of one value for each candidate, NaN where unknown.

        In a search with a `priced_stay`, the price is that stay's total over its nights.
        """
        if name == "price" and (prices := self._prices_of_stay()) is not None:
            return prices.copy()
        return values_of(self.catalog, name, self.search.market.currency, self.search.now).take(self.rows)

    def _prices_of_stay(self) -> Floats | None:
        if self._stay_prices is None and (quotes := self.quotes()):
            self._stay_prices = quotes.per_night
            if (is_foreign := self.catalog.foreign_markets(self.search.market.currency)) is not None:
                self._stay_prices[is_foreign.take(self.catalog.homes["market"].take(self.rows))] = np.nan
        return self._stay_prices

    def priorities(self) -> Floats:
        """Return each candidate's priority: the applicable dated one set last, else its base priority."""
        catalog = self.catalog
        scores = catalog.homes["priority"].take(self.rows)
        if not len(catalog.dated_priorities.home_ids) or not len(self):
            return scores
        rows, entries = catalog.dated_by_row
        in_range = slice(*rows.searchsorted([self.rows[0], self.rows[-1] + 1]))
        indexes, found = find_sorted(self.rows, rows[in_range])
        indexes, entries = indexes[found], entries[in_range][found]
        markets = catalog.homes["market"].take(self.rows.take(indexes))
        today = np.zeros(len(entries), np.int64)
        for market in set(markets.tolist()):
            today[markets == market] = day_number(catalog.markets[market].today(self.search.now))
        applies = catalog.dated_priorities.applies(entries, today, self.search.stay)
        # Where an index repeats, NumPy keeps the last value, which is the priority set last.
        scores[indexes[applies]] = catalog.dated_priorities.table["score"][entries[applies]]
        return scores

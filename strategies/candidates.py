"""Some homes as one search sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from strategies.arrays import Floats, Ints, day_number, find_sorted
from strategies.catalog import Catalog
from strategies.geo import miles_from
from strategies.search import Search
from strategies.values import values_of


@dataclass(frozen=True, eq=False, slots=True)
class Candidates:
    """Ascending rows of the catalog, with each one's distance from the centre of the search."""

    catalog: Catalog
    search: Search
    rows: Ints
    miles: Floats

    @classmethod
    def at(cls, catalog: Catalog, search: Search, rows: Ints) -> Self:
        x, y, z = catalog.homes.vectors
        return cls(
            catalog, search, rows, miles_from(search.centre, (x.take(rows), y.take(rows), z.take(rows)))
        )

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: Ints) -> "Candidates":
        return Candidates(self.catalog, self.search, self.rows.take(places), self.miles.take(places))

    def values(self, name: str) -> Floats:
        """A fresh array of one value for each candidate, NaN where unknown."""
        return values_of(self.catalog, name, self.search.market.currency).take(self.rows)

    def priorities(self) -> Floats:
        """The priority that applies to each: the dated one set last, else the standing one."""
        catalog = self.catalog
        scores = catalog.homes["priority"].take(self.rows)
        if not len(catalog.dated.home_ids):
            return scores
        places, found = find_sorted(self.rows, catalog.dated_rows)
        entries = found.nonzero()[0]
        markets = catalog.homes["market"].take(catalog.dated_rows.take(entries))
        today = np.zeros(len(entries), np.int64)
        for market in set(markets.tolist()):
            today[markets == market] = day_number(catalog.markets[market].today(self.search.now))
        entries = entries[catalog.dated.apply(entries, today, self.search.stay)]
        # Where an index repeats, NumPy keeps the last value, which is the priority set last.
        scores[places.take(entries)] = catalog.dated.table["score"].take(entries)
        return scores

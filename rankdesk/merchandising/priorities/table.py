"""Build and filter the table of a market's homes, with the figures that a revenue manager judges them by."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rankdesk.core.actors import Actor, Right
from rankdesk.merchandising.priorities.exposure import exposure_of
from rankdesk.merchandising.priorities.needs import occupancy_ahead
from strategies.base.arrays import day_number
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.index.text import fold
from strategies.index.traffic import RPV_COLUMNS
from strategies.values import is_new, values_of

FIELDS_SHOWN = ("id", "name", "area", "owner_id", "capacity", "price", "rating", "reviews", "active")


@dataclass(frozen=True)
class TableFilters:
    """The filters of the homes table.

    `ranges` maps a numeric column to its lowest and highest allowed value, either of which may be None.
    """

    text: str = ""
    areas: tuple[str, ...] = ()
    owner: str | None = None
    only_new: bool = False
    ranges: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)


def homes_table(actor: Actor, ranking: Ranking) -> pd.DataFrame:
    """Return every home of the search's market, in order of rank, indexed by its row in the catalog.

    `rank` is NaN outside the results, and `booked` is a percentage. `priority` is the one that applies in
    this search, and `base_priority` the undated. `views` are those of 30 days, and NaN while revenue per
    view is neutral for the whole market.
    """
    actor.require(Right.SEE_INSIDE)
    catalog, search = ranking.catalog, ranking.search
    homes = catalog.homes
    rows = homes.rows_in_market(search.market.id)
    ranks, exposure = ranking.ranks_of(rows), exposure_of(catalog, search.market, search.now)
    table = pd.DataFrame(
        {
            **{name: homes[name][rows] for name in FIELDS_SHOWN},
            "age": np.maximum(day_number(search.today) - homes["listed_on"][rows], 0),
            "is_new": is_new(homes, rows, search.today),
            "booked": np.round(100 * occupancy_ahead(catalog, search.market, search.now)[rows]),
            **{
                name: values_of(catalog, name, search.market.currency, search.now)[rows]
                for name in RPV_COLUMNS
            },
            "views": exposure.views[rows],
            "is_passed_over": exposure.is_passed_over[rows],
            "rank": np.where(ranks > 0, ranks, np.nan),
            "priority": Candidates(catalog, search, rows).priorities().astype(int),
            "base_priority": homes["priority"][rows].astype(int),
        },
        index=rows,
    )
    return table.sort_values("rank", kind="stable")


def filter_table(table: pd.DataFrame, ranking: Ranking, by: TableFilters) -> pd.DataFrame:
    """Return the rows of a `homes_table` that pass every filter."""
    passes = np.ones(len(table), bool)
    if words := fold(by.text).split():
        texts = _searchable_texts(ranking)[table.index]
        passes &= np.array([all(word in text for word in words) for text in texts], bool)
    if by.areas:
        passes &= table["area"].isin(by.areas).to_numpy()
    if by.owner:
        passes &= (table["owner_id"] == by.owner).to_numpy()
    if by.only_new:
        passes &= table["is_new"].to_numpy()
    for name, (lowest, highest) in by.ranges.items():
        values = table[name].to_numpy()
        if lowest is not None:
            passes &= values >= lowest
        if highest is not None:
            passes &= values <= highest
    return table[passes]


def _searchable_texts(ranking: Ranking) -> np.ndarray:
    """Return each home's id, name and owner as one folded text. The result is cached."""
    homes, fields = ranking.catalog.homes, ("id", "name", "owner_id")

    def join() -> np.ndarray:
        per_home = zip(*(homes[name] for name in fields), strict=True)
        return np.fromiter((fold(" ".join(filter(None, texts))) for texts in per_home), object)

    return homes.derived("searchable", fields, join)

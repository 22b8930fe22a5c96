"""The results that one result map shows, and their rows formatted for the browser."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rankdesk.console.widgets.home_text import gender_limit
from rankdesk.console.widgets.offers import Offer, offers_of
from rankdesk.inventory.outlines import Outline, outlines_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.arrays import Ints
from strategies.base.phrases import count_noun
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.values import is_new

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class MapResults:
    """A ranking with the display options of `result_map`. `token` identifies it in the routes' URLs."""

    snapshot: Snapshot
    ranking: Ranking
    show_priority: bool = True
    earlier_ranks: Ints | None = None
    extras: Sequence[Row] = ()
    token: str = field(default_factory=secrets.token_urlsafe)

    def __len__(self) -> int:
        return len(self.ranking.rows)

    @property
    def outlines(self) -> tuple[Outline, ...]:
        return outlines_of(self.snapshot, self.ranking.search.market)

    def rows(self, ranks: Sequence[int]) -> list[Row]:
        """Return the display rows of the results at these ranks, which count from 1."""
        ranking, indexes = self.ranking, np.array(ranks, np.int64) - 1
        rows = self.unranked_rows(ranking.rows[indexes])
        for row, index in zip(rows, indexes.tolist(), strict=True):
            row["rank"] = index + 1
            if ranking.rings is not None:
                row["ring"] = int(ranking.rings[index])
            if self.earlier_ranks is not None:
                row["earlierRank"] = int(self.earlier_ranks[index])
            if self.extras:
                row |= self.extras[index]
        return rows

    def unranked_rows(self, catalog_rows: Ints) -> list[Row]:
        """Return the display rows of any homes, results or not, without ranks. Unknown values are omitted."""
        catalog, search = self.ranking.catalog, self.ranking.search
        ascending, indexes = np.unique(catalog_rows, return_inverse=True)
        homes = Candidates(catalog, search, ascending)
        new, priorities = is_new(catalog.homes, ascending, search.today), homes.priorities()
        rows, offers = [], offers_of(catalog, search, ascending)
        for index in indexes:
            home, priority = catalog.homes.record(ascending[index]), int(priorities[index])
            price = catalog.market_of(ascending[index]).format_price
            row = {
                "id": home["id"],
                "name": (home["name"] or "").strip() or _fallback_name(home),
                "area": home["area"],
                "size": _size(home),
                "rating": _rating(home),
                "price": None if home["price"] is None else price(home["price"]),
                "distance": search.market.format_distance(float(homes.miles[index])),
                "isNew": bool(new[index]) or None,
                "priority": priority if self.show_priority and priority != DEFAULT_PRIORITY else None,
            }
            if offer := offers[index]:
                row |= offer_cells(offer)
            rows.append({name: value for name, value in row.items() if value is not None})
        return rows


def offer_cells(offer: Offer) -> Row:
    """Return the part of a display row that gives a stay's total and, with flexible dates, its own dates."""
    return {
        "price": offer.total_text,
        "nightly": offer.nightly_text,
        "dates": offer.dates_text,
        "moved": offer.move_text,
    }


def _fallback_name(home: dict[str, Any]) -> str:
    return f"{home['home_type'] or 'Home'} {home['id']}"


def _size(home: dict[str, Any]) -> list[str]:
    size = [] if home["capacity"] is None else [f"Sleeps {home['capacity']:,}"]
    if limit := gender_limit(home["gender"]):
        size.insert(0, limit.capitalize())
    if home["bedrooms"] is not None:
        size.append(count_noun(home["bedrooms"], "bedroom") if home["bedrooms"] else "Studio")
    return size


def _rating(home: dict[str, Any]) -> str | None:
    rating, reviews = home["rating"], home["reviews"]
    if not rating:
        return count_noun(reviews, "review") if reviews else None
    return f"★ {round(rating, 2)}" + (f" ({reviews:,})" if reviews else "")

"""The state that an index stores about itself, and its lag behind the database.

The state is one more document, so it becomes visible together with the homes that it describes.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.search.opensearch.cluster import Cluster, translate_cluster_errors
from rankdesk.search.opensearch.documents import LAYOUT_HASH
from rankdesk.store.catalog.loading import PARTS_BY_ACTION
from strategies.index.catalog import Catalog
from strategies.rules.price_variety import quartiles
from strategies.values import market_mean_rating

STATE_ID = " state"  # no home's id starts with a space
READ_SECONDS = 3
UNINDEXED_ACTIONS = [action for action, parts in PARTS_BY_ACTION.items() if parts <= {"settings"}]


class MarketState(BaseModel, frozen=True):
    """One market's statistics, and a signature of the settings that its documents depend on.

    While `signature` stays the same, a home's document changes only with the home's own rows.
    """

    signature: str
    mean_rating: float | None
    price_quartiles: list[float]


class IndexState(BaseModel, frozen=True):
    """An index's record of its contents: every change up to `revision`, which was made at `changed_at`.

    `areas_revision` is the last at which the centre of an area may have moved.
    """

    layout: str = LAYOUT_HASH
    revision: int
    changed_at: datetime
    areas_revision: int
    homes: int
    markets: dict[int, MarketState]

    @classmethod
    def read(cls, cluster: Cluster, *, as_searched: bool = True) -> Self | None:
        """Read the state, or return None if there is no index that this release can use.

        By default it is the state that searches see, as of the last refresh. Otherwise it is the last
        written.
        """
        from opensearchpy import NotFoundError

        with translate_cluster_errors(), suppress(NotFoundError, ValidationError):
            response = cluster.client.get(
                index=cluster.alias, id=STATE_ID, realtime=not as_searched, request_timeout=READ_SECONDS
            )
            state = cls.model_validate(response.get("_source", {}).get("state"))
            return state if state.layout == LAYOUT_HASH else None
        return None

    def belongs_to(self, session: Session) -> bool:
        """Check that the index is of this database, and not of a history that a restore has replaced."""
        return changed_at(session, self.revision) == self.changed_at


def changed_at(session: Session, revision: int) -> datetime | None:
    """Return when a revision was made, or None if the database has no such revision."""
    return session.scalar(select(ChangeRow.at).where(ChangeRow.id == revision))


@dataclass(frozen=True)
class Lag:
    """How far an index is behind the database.

    It has every change that matters to it up to `revision`. `seconds` is the age of the first change that it
    lacks, or None if it lacks none.
    """

    revision: int
    seconds: float | None

    @classmethod
    def of(cls, session: Session, state: IndexState) -> Self:
        age = func.extract("epoch", func.clock_timestamp() - ChangeRow.at)
        missing = select(ChangeRow.id, age).where(
            ChangeRow.id > state.revision, ChangeRow.action.not_in(UNINDEXED_ACTIONS)
        )
        first, last = session.execute(missing.order_by(ChangeRow.id).limit(1)).first(), func.max(ChangeRow.id)
        if first is None:
            return cls(session.scalar(select(last)) or 0, None)
        return cls(session.scalar(select(last).where(ChangeRow.id < first[0])) or 0, float(first[1]))


def market_states(catalog: Catalog) -> dict[int, MarketState]:
    """Compute each market's state, by its id."""
    means, revisions = (
        mean_ratings(catalog),
        {market_id: traffic.revision for market_id, traffic in catalog.traffic.items()},
    )
    return {
        market.id: MarketState(
            signature=f"{market.time_zone} {market.currency} {revisions.get(market.id)} {market.name}",
            mean_rating=means.get(market.id),
            price_quartiles=quartiles(catalog.homes, market.id).tolist(),
        )
        for market in catalog.markets.values()
    }


def mean_ratings(catalog: Catalog) -> dict[int, float]:
    """Return the mean rating of each market that has ratings, by its id."""

    def compute() -> dict[int, float]:
        markets, rows = np.unique(homes["market"], return_index=True)
        means = market_mean_rating(homes).take(rows).tolist()
        return {market: mean for market, mean in zip(markets.tolist(), means, strict=True) if mean == mean}

    homes = catalog.homes
    return homes.derived("mean ratings", ["rating", "market", "active"], compute)

"""Point-in-time replay: rebuild logged searches as the engine saw them, by undoing the catalog's changes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import SearchRow
from rankdesk.analysis.learning.engagement import engagement_before
from rankdesk.analysis.learning.log import SearchLog
from rankdesk.core.database.bulk import is_among
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.home_history import changes_backwards, first_revisions, revisions_at
from rankdesk.tracking.events.event import EARLIEST
from rankdesk.tracking.events.logged import logged_search
from rankdesk.tracking.impressions import LoggedOffer, logged_offers, price_per_night
from rankdesk.tracking.tastes import tastes_at
from strategies.base.arrays import Ints
from strategies.base.fields import object_array
from strategies.candidates import Candidates
from strategies.features.prices import ShownHomes
from strategies.index.catalog import Catalog
from strategies.index.homes import column_of
from strategies.index.learned.model import Engagement
from strategies.search import Search

MAX_BATCH_SEARCHES = 1_000


@dataclass(frozen=True, eq=False)
class ReplayedSearch:
    """One logged search, with the homes that it showed as its candidates.

    `impressions` are the indexes of `homes` in the log's columns. `is_earliest_known` says that one of them
    was stored only after the search, so it has its first known values.
    """

    number: int
    homes: Candidates
    impressions: Ints
    has_centre: bool
    is_earliest_known: bool


@dataclass(frozen=True, eq=False)
class LogReplayer:
    """A market's log and what it takes to replay it. `log` was read with the snapshot's catalog."""

    session: Session
    snapshot: Snapshot
    settings: Settings
    log: SearchLog

    def replay_batches(self, numbers: Ints) -> Iterator[list[ReplayedSearch]]:
        """Yield the log's searches `numbers`, latest first, in batches that share a catalog and a day.

        Homes and engagement are as they were, and prices as they were logged. Revenue per view is neutral,
        because today's would leak the labels. Priorities are today's.
        """
        log, present = self.log, self.snapshot.catalog
        markets = np.unique(present.homes["market"].take(np.flatnonzero(np.bincount(log.rows)))).tolist()
        stored_in = np.zeros(len(present.homes) + 1, np.int64)
        for revision, home_ids in first_revisions(self.session, markets):
            stored_in[present.homes.rows_of(home_ids)] = revision
        changes = changes_backwards(self.session, markets, self.snapshot.revision)
        change = next(changes, None)
        catalog = present.with_changes(
            markets=[replace(market, rpv_until=EARLIEST) for market in present.markets.values()]
        )
        batch: list[ReplayedSearch] = []
        day: date | None = None
        newest_stored = int(stored_in[:-1].max())
        for revision, number, row, search, offers in self._searches(numbers):
            undone: defaultdict[str, dict[str, Any]] = defaultdict(dict)
            while change and change.revision > revision:
                for name, value in change.before.items():
                    undone[name][change.home_id] = value
                change = next(changes, None)
            if row.revision and newest_stored > revision:  # homes stored later must not count as neighbours
                absent = np.flatnonzero((stored_in[:-1] > revision) & (stored_in[:-1] <= newest_stored))
                undone["active"] |= dict.fromkeys(present.homes["id"].take(absent), False)
                newest_stored = int(stored_in[stored_in <= revision].max(initial=0))
            if undone or search.today != day or len(batch) == MAX_BATCH_SEARCHES:
                if batch:
                    yield batch
                batch, catalog = [], _with_values(catalog, undone)
            if search.today != day:
                day = search.today
                catalog = _with_engagement(catalog, log.market.id, engagement_before(log, present.homes, day))
            impressions = np.arange(log.lists.starts[number], log.lists.starts[number + 1])
            rows = log.rows[impressions].astype(np.int64)
            is_earliest_known = bool(stored_in[rows].max() > revision)
            if catalog.homes["slot"] is not present.homes["slot"]:  # a home has moved, and rows with it
                rows = catalog.homes.rows_of(present.homes["id"].take(rows))
                impressions, rows = impressions[rows.argsort()], np.sort(rows)
            homes = _at_logged_prices(Candidates(catalog, search, rows), offers)
            batch.append(
                ReplayedSearch(number, homes, impressions, row.latitude is not None, is_earliest_known)
            )
        changes.close()
        if batch:
            yield batch

    def _searches(
        self, numbers: Ints
    ) -> Iterator[tuple[int, int, SearchRow, Search, dict[str, LoggedOffer]]]:
        """Yield each search's catalog revision, number, row, query and offers, the latest first."""
        wanted = {self.log.ids[number]: number for number in numbers.tolist()}
        rows = self.session.scalars(select(SearchRow).where(is_among(SearchRow.id, wanted))).all()
        tastes = tastes_at(self.session, [(row.member_id, row.searched_at) for row in rows if row.member_id])
        taste_of = dict(zip((row.id for row in rows if row.member_id), tastes, strict=True))
        revisions = revisions_at(self.session, [row.searched_at for row in rows])
        found = [
            (row.revision or then, wanted[row.id], row) for row, then in zip(rows, revisions, strict=True)
        ]
        found.sort(key=lambda entry: entry[:2], reverse=True)
        for first in range(0, len(found), MAX_BATCH_SEARCHES):
            some = found[first : first + MAX_BATCH_SEARCHES]
            offers = logged_offers(self.session, [row.id for _, _, row in some])
            for revision, number, row in some:
                search = logged_search(row, self.snapshot, self.settings)[1]
                search = replace(search, taste=taste_of[row.id]) if row.member_id else search
                yield revision, number, row, search, offers.get(row.id, {})


def _at_logged_prices(homes: Candidates, offers: dict[str, LoggedOffer]) -> Candidates:
    """Give homes the prices that they were shown at. One that was logged without keeps the catalog's."""
    if not offers:
        return homes
    table, search = homes.catalog.homes, homes.search
    shown = [offers.get(home_id) for home_id in table["id"].take(homes.rows).tolist()]
    prices = price_per_night(np.array([offer and offer.price for offer in shown], float), search)
    if (is_foreign := homes.catalog.foreign_markets(search.market.currency)) is not None:
        prices[is_foreign.take(table["market"].take(homes.rows))] = np.nan
    if None in shown:
        prices = np.where([offer is None for offer in shown], homes.values("price"), prices)
    if homes.has_own_prices and np.array_equal(prices, homes.values("price"), equal_nan=True):
        return homes
    return ShownHomes(homes.catalog, search, homes.rows, prices)


def batch_candidates(batch: list[ReplayedSearch]) -> Candidates:
    """Return the distinct homes of a batch, for computing what does not vary by search.

    Their search is a dated one if the batch has any, so that their features also fill what dated ones cache.
    """
    first = next((replayed for replayed in batch if replayed.homes.search.priced_stay), batch[0]).homes
    return Candidates(
        first.catalog, first.search, np.unique([*chain(*(replayed.homes.rows for replayed in batch))])
    )


def _with_values(catalog: Catalog, values: dict[str, dict[str, Any]]) -> Catalog:
    for name, by_home in values.items():
        catalog = catalog.with_changes(
            homes={"id": object_array(by_home), name: column_of(name, list(by_home.values()))}
        )
    return catalog


def _with_engagement(catalog: Catalog, market_id: int, engagement: Engagement) -> Catalog:
    return replace(catalog, learned=replace(catalog.learned, engagement={market_id: engagement}))

"""Suggest a set of boosts that work together, chosen greedily from the homes in need. Nothing here writes."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import numpy as np

from rankdesk.inventory.places.lookup import areas_of
from rankdesk.merchandising.priorities.edits import Edit
from rankdesk.merchandising.priorities.needs import Need, homes_in_need, why_none_in_need
from rankdesk.merchandising.priorities.rank_targets import priority_weight, smallest_priority
from rankdesk.merchandising.priorities.what_if import with_edits
from strategies.base.markets import Market
from strategies.candidates import Candidates
from strategies.engine import Ranking, rank
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority
from strategies.search import Search
from strategies.search_areas import Circle
from strategies.strategy import Strategy

MAX_SUGGESTIONS = 20
MAX_HOMES_TRIED = 80
MAX_PER_OWNER = 3
# A boost aims at this top share of page one, which leaves room for the boosts that come after.
TARGET_SHARE = 0.6
# Boosted homes may hold this share of a ring's positions on page one; the rest are earned.
RING_SHARE = 0.5
REASON = "Accepted suggestions"
BOOST_DAYS = {"new": 30, "under-booked": 21, "unseen": 21}


@dataclass(frozen=True)
class Suggestion:
    """A proposed boost for one home.

    Both ranks are in `search`, the home's reference search, which is centred on the area `place` or, if that
    is None, on the market. `rank_after` assumes that the whole set is accepted.
    """

    home_id: str
    need: Need
    priority: Priority
    place: str | None
    search: Search
    rank_before: int
    rank_after: int

    def edit(self, seen: int | None = None) -> Edit:
        return Edit(self.home_id, self.priority, seen, f"Suggested: {self.need.evidence}")


@dataclass(frozen=True)
class Suggestions:
    """The proposed boosts. `in_need` counts all homes that need help; `note` says why none is proposed."""

    proposed: list[Suggestion]
    in_need: int
    note: str | None = None


def suggest(catalog: Catalog, market: Market, strategy: Strategy, now: datetime) -> Suggestions:
    """Propose boosts that each put a home on page one of its reference search, alone or all together."""
    needs = homes_in_need(catalog, market, now)
    if priority_weight(strategy) <= 0:
        return Suggestions(
            [],
            len(needs),
            "The strategy gives no points for priority, so no boost would help. "
            "Choose one that does, or add the Priority signal to it.",
        )
    plan = _Plan(catalog, strategy)
    for need in needs[:MAX_HOMES_TRIED]:
        if len(plan.accepted) < MAX_SUGGESTIONS:
            plan.consider(need, *_reference_search(catalog, market, need.row, now))
    note = None
    if not plan.accepted:
        note = (
            "The homes that need help are on page one already, or page one has no room for more boosts."
            if needs
            else why_none_in_need(catalog, market, now)
        )
    return Suggestions(plan.with_final_ranks(), len(needs), note)


def _reference_search(catalog: Catalog, market: Market, row: int, now: datetime) -> tuple[str | None, Search]:
    """Return a home's area, or None, and the reference search in which its boost is sized.

    The search is from the centre of that area, or else of the market, by a party that would fill the home.
    """
    homes = catalog.homes
    area = areas_of(homes, market).get(homes["area"][row])
    centre = area.centre if area else market.centre
    guests = next((size for size in (8, 6, 4, 2) if homes["capacity"][row] >= size), None)
    return area.name if area else None, Search(market, centre, Circle(), now, guests)


class _Plan:
    """The boosts chosen so far, and the catalog as it would be with them."""

    def __init__(self, catalog: Catalog, strategy: Strategy) -> None:
        self.original = self.catalog = catalog
        self.strategy = strategy
        self.accepted: list[Suggestion] = []

    def consider(self, need: Need, place: str | None, search: Search) -> None:
        """Accept a boost for a home if it and every earlier suggestion then rank on page one."""
        homes, row, page_size = self.catalog.homes, need.row, search.market.page_size
        owner = homes["owner_id"][row]
        if (
            owner
            and sum(homes["owner_id"][other.need.row] == owner for other in self.accepted) >= MAX_PER_OWNER
        ):
            return
        before = int(rank(self.original, self.strategy, search).ranks_of(np.array([row]))[0])
        if before <= page_size:
            return  # already seen, or outside its own area's search: a boost is not the remedy
        score = smallest_priority(self.catalog, self.strategy, search, row, round(TARGET_SHARE * page_size))
        if score is None:
            score = smallest_priority(self.catalog, self.strategy, search, row, page_size)
        if score is None or score <= homes["priority"][row]:  # under page rules, less can rank higher
            return
        today: date = search.today
        priority = Priority(score, today, today + timedelta(BOOST_DAYS[need.kind] - 1))
        new = Suggestion(homes["id"][row], need, priority, place, search, before, 0)
        catalog, together = with_edits(self.catalog, [new.edit()]), [*self.accepted, new]
        for affected in dict.fromkeys(other.search for other in reversed(together)):
            page = rank(catalog, self.strategy, affected, page_size)
            promised = [other.need.row for other in together if other.search == affected]
            if not np.isin(promised, page.rows).all() or _crowds_its_ring(page, row):
                return
        self.catalog, self.accepted = catalog, together

    def with_final_ranks(self) -> list[Suggestion]:
        def final_rank(suggestion: Suggestion) -> int:
            page = rank(self.catalog, self.strategy, suggestion.search, suggestion.search.market.page_size)
            return int(page.ranks_of(np.array([suggestion.need.row]))[0])

        return [replace(suggestion, rank_after=final_rank(suggestion)) for suggestion in self.accepted]


def _crowds_its_ring(page: Ranking, row: int) -> bool:
    """Return whether boosted homes hold too many of the positions that this home's ring has on the page."""
    if row not in page.rows:
        return False
    rings = np.zeros(len(page.rows)) if page.rings is None else page.rings
    peers = np.sort(page.rows[rings == rings[page.rows == row]])
    boosted = Candidates(page.catalog, page.search, peers).priorities() > DEFAULT_PRIORITY
    return bool(boosted.sum() > max(1, RING_SHARE * len(peers)))

"""Why a home ranks where it does, why it is missing, and why a search found nothing."""

from dataclasses import dataclass

import numpy as np

from strategies.candidates import Candidates
from strategies.catalog import Catalog
from strategies.engine import Ranking, score
from strategies.filters import filters_of
from strategies.phrases import count
from strategies.rings import ring_names
from strategies.search import Search
from strategies.signals.base import shown_value
from strategies.sorts import SORTS
from strategies.values import label_of


@dataclass(frozen=True)
class Part:
    name: str
    label: str
    points: float
    evidence: str


@dataclass(frozen=True)
class Exclusion:
    filter: str
    reason: str


@dataclass(frozen=True)
class RingPlace:
    """Where a home stands in its ring. Ring 0 is the innermost; place 1 is the best."""

    ring: int
    name: str
    place: int
    size: int
    take: int


@dataclass(frozen=True)
class Explanation:
    """`parts` add up to `score`. A plain sort has neither, and gives `sorted_by`: labels with values."""

    rank: int | None
    total: int
    miles: float
    excluded_by: list[Exclusion]
    score: float | None
    parts: list[Part]
    sorted_by: list[tuple[str, str]]
    ring: RingPlace | None


def explain(ranking: Ranking, row: int) -> Explanation:
    """Explain one of the catalog's homes within a whole order."""
    if len(ranking.rows) < ranking.total:
        raise ValueError("an explanation needs the whole order")
    strategy, search = ranking.strategy, ranking.search
    home = Candidates(ranking.catalog, search, np.array([row]))
    rank = int(ranking.ranks_of(home.rows)[0]) or None
    ring = None
    if rank and strategy.onion and ranking.rings is not None:
        number = int(ranking.rings[rank - 1])
        peers = ranking.rings == number
        name = ring_names(strategy.onion.edges(search), search.market)[number]
        ring = RingPlace(
            number, name, int(peers[:rank].sum()), int(peers.sum()), strategy.onion.takes[number]
        )
    sorted_by = []
    if strategy.sort:
        sorted_by = [(label_of(name), shown_value(home, name)) for name in SORTS[strategy.sort].values]
        sorted_by.append(("Distance", search.market.distance(home.miles[0])))
    return Explanation(
        rank=rank,
        total=ranking.total,
        miles=float(home.miles[0]),
        excluded_by=exclusions(home),
        score=None if strategy.sort else float(score(strategy, home)[0]),
        parts=[
            Part(one.name, one.label, float(one.points(home)[0]), one.evidence(home))
            for one in strategy.signals
        ],
        sorted_by=sorted_by,
        ring=ring,
    )


def exclusions(home: Candidates) -> list[Exclusion]:
    """Every filter that one home fails."""
    failed = [one for one in filters_of(home.search) if not one.keeps(home)[0]]
    return [Exclusion(one.name, one.reason(home)) for one in failed]


def why_empty(catalog: Catalog, search: Search) -> Exclusion | None:
    """The filter that removed the last homes, or None if the search has results."""
    homes = Candidates(catalog, search, search.area.rows_near(catalog.homes, search.centre))
    in_area, *others = filters_of(search)
    homes = homes.take(in_area.keeps(homes).nonzero()[0])
    if not len(homes):
        return Exclusion(in_area.name, f"No home {in_area.none_left(homes)}.")
    everyone = len(homes)
    for one in others:
        kept = one.keeps(homes)
        if not kept.any():
            stage = "in this area" if len(homes) == everyone else "left by the other filters"
            return Exclusion(
                one.name, f"Of {count(len(homes), 'home')} {stage}, none {one.none_left(homes)}."
            )
        homes = homes.take(kept.nonzero()[0])
    return None

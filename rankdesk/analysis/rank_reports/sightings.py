"""Check one home in one search: its rank at any depth, or everything that removed it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankdesk.analysis.rank_reports.causes import exclusions_in_order
from rankdesk.analysis.rank_reports.levers import Lever, levers_for
from rankdesk.analysis.rank_reports.reasons import Reason, reasons_for
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import similar_to
from rankdesk.core.errors import AccessError
from rankdesk.inventory.places import area_as_place, areas_of
from rankdesk.search.results import page_of_rank
from rankdesk.search.searches import Query, SearchRequest, prepare
from rankdesk.store.desk import Desk
from rankdesk.tracking.tastes import read_taste
from strategies.base.geo import Point, miles_to
from strategies.engine import Ranking
from strategies.explain import Explanation, exclusions, explain
from strategies.search_areas import DEFAULT_RADIUS_MILES

# These would show an owner a draft, a coming priority, a column that guests never see, or a member.
WITHOUT_STAFF_OPTIONS = {"strategy": None, "as_of": None, "attributes": (), "member_id": None}
LONGEST_PLACE = 300


@dataclass(frozen=True, eq=False)
class Sighting:
    """A home's result in one search. For an owner, neither `ranking` nor `explanation` has scores."""

    query: Query
    ranking: Ranking
    why: Explanation
    reasons: list[Reason]

    @property
    def page(self) -> int | None:
        """The page that the home is on, from 1, or None if the search does not show it."""
        return self.why.rank and page_of_rank(self.why.rank, self.ranking.search.market.page_size)


def sight(desk: Desk, subject: Subject, request: SearchRequest) -> Sighting:
    """Run a search and explain the home's rank or its absence. An owner may not use staff options."""
    if not subject.inside and request != as_a_guest(request):
        raise AccessError("Your role may see searches only as guests get them today.")
    query = prepare(desk, request, subject.snapshot, read_taste=read_taste)
    ranking = query.run()
    explanation = explain(ranking, subject.row)
    if explanation.rank is None:
        failed = exclusions(ranking.catalog, ranking.strategy, ranking.search, subject.row)
        explanation = replace(explanation, excluded_by=exclusions_in_order(failed))
    reasons = reasons_for(subject, ranking, similar_to(subject), explanation)
    if not subject.inside:
        ranking, explanation = replace(ranking, scores=None), replace(explanation, score=None, parts=[])
    return Sighting(query, ranking, explanation, reasons)


def levers_in(subject: Subject, check: Sighting) -> list[Lever]:
    """Return the levers that would help the home in this one search."""
    ranking, explanation = check.ranking, check.why
    failed = frozenset(exclusion.filter for exclusion in explanation.excluded_by)
    return levers_for(
        subject, ranking.strategy, [ranking.search], np.array([explanation.rank or 0], np.uint32), [failed]
    )


def as_a_guest(request: SearchRequest) -> SearchRequest:
    """Return the request without the options that only staff may use."""
    return request.model_copy(update=WITHOUT_STAFF_OPTIONS)


def stored_search(request: SearchRequest) -> dict[str, Any]:
    """Return a request's options as JSON, from which `parse_search` makes the same request."""
    return request.model_dump(mode="json", exclude_defaults=True)


def own_search(subject: Subject) -> SearchRequest:
    """Build the search that an owner tries first: the home's area, or else its location, with no filters."""
    home, market = subject.catalog.homes.record(subject.row), subject.market
    point = Point(home["latitude"], home["longitude"])
    area = areas_of(subject.catalog.homes, market).get(home["area"])
    is_near = area and miles_to(point, [area.centre])[0] <= DEFAULT_RADIUS_MILES
    if area and is_near and len(place := area_as_place(area.name, market)) <= LONGEST_PLACE:
        return SearchRequest(market=market.name, place=place)
    return SearchRequest(market=market.name, lat=point.latitude, lon=point.longitude)

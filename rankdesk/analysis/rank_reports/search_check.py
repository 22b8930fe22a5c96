"""Check one home in one search: its rank at any depth, or everything that removed it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankdesk.analysis.rank_reports.causes import sort_exclusions
from rankdesk.analysis.rank_reports.levers import Lever, levers_for
from rankdesk.analysis.rank_reports.reasons import Reason, reasons_for
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import similar_rows
from rankdesk.core.errors import AccessError
from rankdesk.inventory.places.lookup import area_as_place, areas_of
from rankdesk.search.results import page_of_rank
from rankdesk.search.searches import Query, SearchRequest, prepare_query
from rankdesk.store.desk import Desk
from rankdesk.tracking.tastes import read_taste
from strategies.base.geo import Point, miles_to
from strategies.engine import Ranking
from strategies.explain import Explanation, exclusions, explain
from strategies.search_areas import DEFAULT_RADIUS_MILES

# These would show an owner a draft, a coming priority, a column that guests never see, or a member.
WITHOUT_STAFF_OPTIONS = {"strategy": None, "as_of": None, "attributes": (), "member_id": None}
MAX_PLACE_LENGTH = 300


@dataclass(frozen=True, eq=False)
class SearchCheck:
    """A home's result in one search. For an owner, neither `ranking` nor `explanation` has scores."""

    query: Query
    ranking: Ranking
    explanation: Explanation
    reasons: list[Reason]

    @property
    def page(self) -> int | None:
        """The page that the home is on, from 1, or None if the search does not show it."""
        return self.explanation.rank and page_of_rank(
            self.explanation.rank, self.ranking.search.market.page_size
        )


def check_search(desk: Desk, subject: Subject, request: SearchRequest) -> SearchCheck:
    """Run a search and explain the home's rank or its absence. An owner may not use staff options."""
    if not subject.is_staff_view and request != without_staff_options(request):
        raise AccessError("Your role may see searches only as guests get them today.")
    query = prepare_query(desk, request, subject.snapshot, read_taste=read_taste)
    ranking = query.run()
    explanation = explain(ranking, subject.row)
    if explanation.rank is None:
        failed = exclusions(ranking.catalog, ranking.strategy, ranking.search, subject.row)
        explanation = replace(explanation, excluded_by=sort_exclusions(failed))
    reasons = reasons_for(subject, ranking, similar_rows(subject), explanation)
    if not subject.is_staff_view:
        ranking, explanation = replace(ranking, scores=None), replace(explanation, score=None, parts=[])
    return SearchCheck(query, ranking, explanation, reasons)


def levers_for_search(subject: Subject, check: SearchCheck) -> list[Lever]:
    """Return the levers that would help the home in this one search."""
    ranking, explanation = check.ranking, check.explanation
    failed = frozenset(exclusion.filter for exclusion in explanation.excluded_by)
    return levers_for(
        subject, ranking.strategy, [ranking.search], np.array([explanation.rank or 0], np.uint32), [failed]
    )


def without_staff_options(request: SearchRequest) -> SearchRequest:
    """Return the request without the options that only staff may use."""
    return request.model_copy(update=WITHOUT_STAFF_OPTIONS)


def stored_search(request: SearchRequest) -> dict[str, Any]:
    """Return a request's options as JSON, from which `parse_search` makes the same request."""
    return request.model_dump(mode="json", exclude_defaults=True)


def nearby_search(subject: Subject) -> SearchRequest:
    """Build the search that an owner tries first: the home's area, or else its location, with no filters."""
    home, market = subject.catalog.homes.record(subject.row), subject.market
    point = Point(home["latitude"], home["longitude"])
    area = areas_of(subject.catalog.homes, market).get(home["area"])
    is_near = area and miles_to(point, [area.centre])[0] <= DEFAULT_RADIUS_MILES
    if area and is_near and len(place := area_as_place(area.name, market)) <= MAX_PLACE_LENGTH:
        return SearchRequest(market=market.name, place=place)
    return SearchRequest(market=market.name, lat=point.latitude, lon=point.longitude)

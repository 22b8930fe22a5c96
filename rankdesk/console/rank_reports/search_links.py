"""Converts the search that a report, link or request is about to and from URL parameters, and to words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rankdesk.analysis.rank_reports.search_check import stored_search
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.search_summary import describe_query
from rankdesk.inventory.places.lookup import Place
from rankdesk.search.searches import LIST_OPTIONS, Query, SearchRequest, build_search, parse_search
from strategies.base.phrases import long_date


def parse_search_parameters(parameters: Mapping[str, Sequence[str]]) -> SearchRequest | None:
    """Parse the search in a URL's parameters. Return None if they hold no search option."""
    given = {name: values for name, values in parameters.items() if name in SearchRequest.model_fields}
    options = {name: values if name in LIST_OPTIONS else values[-1] for name, values in given.items()}
    return parse_search(**options) if options else None


def search_parameters(search: SearchRequest) -> dict[str, Any]:
    """Return the URL parameters from which `parse_search_parameters` reads this search back."""
    options = stored_search(search)
    if search.box:
        options["box"] = ",".join(map(str, search.box))
    if search.polygon:
        options["polygon"] = ";".join(f"{latitude},{longitude}" for latitude, longitude in search.polygon)
    return {name: value if name in LIST_OPTIONS else str(value) for name, value in options.items()}


def describe_with_staff_options(subject: Subject, request: SearchRequest) -> str:
    """Describe a search in words, with its staff-only options. The place is named without geocoding it."""
    snapshot, live = subject.snapshot, subject.live
    if request.market and not snapshot.find_market(request.market):
        request = request.model_copy(update={"market": subject.market.name})
    search = build_search(
        request, snapshot, current_desk().settings, subject.now, Place(subject.market.centre, None)
    )
    options = {name: value for name, value in search.options.items() if name != "attributes"}
    description = describe_query(Query(snapshot, request, replace(search, options=options), live, live))
    return ", ".join([description, *describe_staff_options(request)])


def describe_staff_options(request: SearchRequest) -> list[str]:
    """Return a phrase for each option that guests do not have, such as "under the strategy “price”"."""
    attributes = request.filter_options.get("attributes", ())
    options = [
        *(f"where {attribute.replace('=', ' is ', 1)}" for attribute in attributes),
        request.strategy and f"under the strategy “{request.strategy}”",
        request.as_of and f"as of {long_date(request.as_of)}",
        request.member_id and f"for the member {request.member_id}",
    ]
    return [option for option in options if option]

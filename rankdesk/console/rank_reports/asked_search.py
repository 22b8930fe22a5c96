"""The search that a report, a link or a request is about: in an address, and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rankdesk.analysis.rank_reports.sightings import stored_search
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.search_summary import search_words
from rankdesk.inventory.places import Place
from rankdesk.search.searches import REPEATED, Query, SearchRequest, parse_search, search_of
from strategies.base.phrases import long_date


def search_among(parameters: Mapping[str, Sequence[str]]) -> SearchRequest | None:
    """The search in an address's parameters, if they hold one."""
    given = {name: own for name, own in parameters.items() if name in SearchRequest.model_fields}
    options = {name: own if name in REPEATED else own[-1] for name, own in given.items()}
    return parse_search(**options) if options else None


def search_parameters(search: SearchRequest) -> dict[str, Any]:
    """The parameters of an address in which `search_among` finds this search."""
    options = stored_search(search)
    if search.box:
        options["box"] = ",".join(map(str, search.box))
    if search.polygon:
        options["polygon"] = ";".join(f"{latitude},{longitude}" for latitude, longitude in search.polygon)
    return {name: own if name in REPEATED else str(own) for name, own in options.items()}


def whole_search(subject: Subject, request: SearchRequest) -> str:
    """A search in words, with what staff added to it. Its place is only named, so it is not looked up."""
    snapshot, live = subject.snapshot, subject.live
    if request.market and not snapshot.find_market(request.market):
        request = request.model_copy(update={"market": subject.market.name})
    search = search_of(
        request, snapshot, current_desk().settings, subject.now, Place(subject.market.centre, None)
    )
    options = {name: value for name, value in search.options.items() if name != "attributes"}
    words = search_words(Query(snapshot, request, replace(search, options=options), live, live))
    return ", ".join([words, *staff_options(request)])


def staff_options(request: SearchRequest) -> list[str]:
    """Such as "under the strategy “price”", for each option of a search that guests do not have."""
    attributes = request.filter_options.get("attributes", ())
    options = [
        *(f"where {attribute.replace('=', ' is ', 1)}" for attribute in attributes),
        request.strategy and f"under the strategy “{request.strategy}”",
        request.as_of and f"as of {long_date(request.as_of)}",
        request.member_id and f"for the member {request.member_id}",
    ]
    return [option for option in options if option]

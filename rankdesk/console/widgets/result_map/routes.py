"""The HTTP routes that the result map fetches from: scripts, area outlines and rows off the page."""

from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from rankdesk.console.widgets.result_map import assets
from rankdesk.console.widgets.result_map.backdrop import areas_json
from rankdesk.console.widgets.result_map.results import MapResults
from rankdesk.core.actors import Right

MAX_ROWS = 100
CACHE_FOREVER = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
NO_STORE = {"Cache-Control": "no-store"}

_results_by_token: WeakValueDictionary[str, MapResults] = WeakValueDictionary()


def register_results(results: MapResults) -> str:
    """Register `results` and return their unguessable URL, which works while the caller holds on to them."""
    _results_by_token[results.token] = results
    return f"{assets.PREFIX}/results/{results.token}"


def _requested_results(request: Request) -> MapResults | None:
    """Return the results that the URL's token names, or None if they are gone.

    Results that show priorities are for staff only, so a leaked URL is of no use to an owner.
    """
    results = _results_by_token.get(request.path_params["token"])
    if results is not None and results.show_priority and not request.state.actor.may(Right.SEE_INSIDE):
        return None
    return results


def _script(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in assets.scripts() or request.path_params["edition"] != assets.scripts_hash():
        return PlainTextResponse("There is no such script. Reload the page.", 404)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        body, headers = assets.compressed(name), CACHE_FOREVER | {"Content-Encoding": "gzip"}
    else:
        body, headers = assets.scripts()[name].read_bytes(), CACHE_FOREVER
    return Response(body, headers=headers, media_type="text/javascript")


def _areas(request: Request) -> Response:
    if (results := _requested_results(request)) is None:
        return _gone()
    return Response(areas_json(results.outlines), headers=NO_STORE, media_type="application/json")


def _rows(request: Request) -> Response:
    if (results := _requested_results(request)) is None:
        return _gone()
    try:
        ranks = [int(rank) for rank in request.query_params.get("ranks", "").split(",")]
    except ValueError:
        ranks = []
    if not 0 < len(ranks) <= MAX_ROWS or not all(1 <= rank <= len(results) for rank in ranks):
        return PlainTextResponse(f"Give up to {MAX_ROWS} ranks, from 1 to {len(results)}.", 400)
    return JSONResponse(results.rows(ranks), headers=NO_STORE)


def _gone() -> Response:
    return PlainTextResponse("These results are no longer shown.", 404)


ROUTES = [
    Route(f"{assets.PREFIX}/scripts/{{edition}}/{{name}}", _script),
    Route(f"{assets.PREFIX}/results/{{token}}/areas", _areas),
    Route(f"{assets.PREFIX}/results/{{token}}/rows", _rows),
]

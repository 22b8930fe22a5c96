"""The API as an ASGI application, alone or in front of the console."""

import gc
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from importlib import import_module
from time import perf_counter
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as AsgiScope

from rankdesk.admin.keys import Key, Scope
from rankdesk.api import routes, shapes, wire
from rankdesk.api.description import INTRODUCTION, complete_description, route_description
from rankdesk.api.metrics import CONTENT_TYPE, Metrics
from rankdesk.api.parsing import parse_large_body
from rankdesk.api.service import Service
from rankdesk.inventory.places.rate_limit import RateLimitedError
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.base.phrases import count_noun

ROOT, V1_PREFIX = "/api", "/api/v1"
MAX_INLINE_BYTES = 8_000  # bytes of a query or a body that are parsed on the event loop
# NumPy releases the GIL dozens of times a search. Beside a busy thread, getting it back takes this long.
SWITCH_SECONDS = 0.0001
SLOW_SECONDS = 2

log = logging.getLogger(__name__)


class PlainRoute(APIRoute):
    """A route whose endpoint gets the raw request. Solving dependencies would take a tenth of a search."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


class Api:
    """The FastAPI application, with the service and metrics that exist while it is `serving`."""

    service: Service
    metrics: Metrics

    def __init__(self) -> None:
        self.app = FastAPIOffline(
            title="Rankdesk API",
            version="1",
            description=INTRODUCTION,
            docs_url=f"{ROOT}/docs",
            redoc_url=None,
            openapi_url=f"{ROOT}/openapi.json",
            static_url=f"{ROOT}/docs/static",
            swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
            redirect_slashes=False,
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
            lifespan=self._standalone_lifespan,
            exception_handlers=dict.fromkeys((*wire.EXPECTED_ERRORS, Exception), _handle_error),
        )
        self.app.router.route_class = PlainRoute
        for route in routes.ROUTES:
            self.app.add_api_route(
                f"{V1_PREFIX}/{route.handle.__name__}", self._endpoint(route), **route_description(route)
            )
        self.app.add_api_route(
            f"{V1_PREFIX}/health",
            self._health,
            operation_id="health",
            summary="Whether all is well",
            description="It needs no key, and answers 200 whenever searches can be served.",
            responses={200: {"model": shapes.Health, "description": "Searches can be served."}},
            openapi_extra={"security": [{}, {"key": []}]},
        )
        self.app.add_route(f"{V1_PREFIX}/metrics", self._metrics, include_in_schema=False)
        for path in (ROOT, f"{ROOT}/"):
            self.app.add_route(path, lambda _: RedirectResponse(f"{ROOT}/docs"), include_in_schema=False)
        complete_description(self.app)
        # Ahead of FastAPI's own route, which would make the description on the event loop.
        self.app.router.routes.insert(0, Route(f"{ROOT}/openapi.json", self._description))

    @contextmanager
    def serving(self, desk: Desk) -> Iterator[None]:
        """Open the service and collect its metrics, until the block ends."""
        import_module("shapely")  # or the first polygon would wait for it
        sys.setswitchinterval(SWITCH_SECONDS)
        with Service.opened(desk) as self.service:
            self.metrics, revision = Metrics(self.service), self.service.warm.snapshot.revision
            log.info("Serving %s, as of change %d.", count_noun(self.service.home_count, "home"), revision)
            gc.freeze()  # spares later collections the walk over every imported module
            with self.metrics.updating():
                yield

    @asynccontextmanager
    async def _standalone_lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        with open_desk() as desk, self.serving(desk):
            yield

    def in_front_of(self, console: ASGIApp) -> ASGIApp:
        """Wrap the console as middleware, so that API requests skip its sign-in, which needs the database."""

        async def dispatch(connection: AsgiScope, receive: Receive, send: Send) -> None:
            is_api = connection["type"] == "http" and f"{connection['path']}/".startswith(f"{ROOT}/")
            await (self.app if is_api else console)(connection, receive, send)

        return dispatch

    def _endpoint(self, route: routes.Route) -> Callable[[Request], Awaitable[Response]]:
        """Make a route's endpoint, which checks the key, parses the input, handles errors and times it."""
        name = route.handle.__name__

        async def endpoint(request: Request) -> Response:
            started, status = perf_counter(), 500
            try:
                call = routes.Call(self.service, self._require_key(request, route.scope), started)
                response = wire.json_response(
                    await route.handle(call, await self._parse_input(route, request))
                )
                status = response.status_code
            except wire.EXPECTED_ERRORS as error:
                response = wire.error_response(request, error)
                status = response.status_code
                if isinstance(error, RateLimitedError):
                    response.headers["Retry-After"] = str(error.retry_after)
            finally:
                seconds = perf_counter() - started
                self.metrics.observe(name, status, seconds)
            if seconds > SLOW_SECONDS:
                log.warning("%s took %.1f s, and was answered with %d.", name, seconds, status)
            return response

        return endpoint

    async def _parse_input(self, route: routes.Route, request: Request) -> BaseModel:
        """Validate a request's query or body, in a thread if it is large."""
        if route.method == "GET":
            if len(request.scope["query_string"]) <= MAX_INLINE_BYTES:
                return wire.parse_query(request, route.request_model)
            return await self.service.run_in_pool(
                "bodies", partial(wire.parse_query, request, route.request_model)
            )
        if len(body := await wire.read_body(request, route.request_model)) <= MAX_INLINE_BYTES:
            return route.request_model.model_validate_json(body)
        return await self.service.run_in_pool("bodies", partial(parse_large_body, route.request_model, body))

    async def _description(self, _: Request) -> Response:
        return wire.json_response(await self.service.run_in_pool("description", self.app.openapi))

    async def _health(self, request: Request) -> Response:
        return wire.json_response(routes.health(self.service, self._find_key(request)))

    async def _metrics(self, request: Request) -> Response:
        self._require_key(request, Scope.METRICS)
        return Response(await self.service.run_in_pool("metrics", self.metrics.text), media_type=CONTENT_TYPE)

    def _require_key(self, request: Request, scope: Scope) -> Key:
        """Return the request's key, or refuse with 401, or with 403 if the key lacks the scope."""
        key = self._find_key(request)
        if key is None:
            raise wire.Refusal(401, "Authorization", "Send a key that works, as Authorization: Bearer KEY.")
        if scope not in key.scopes:
            raise wire.Refusal(403, "Authorization", f"This key lacks the scope “{scope}”.")
        return key

    def _find_key(self, request: Request) -> Key | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return self.service.keyring.find(token.strip()) if scheme.lower() == "bearer" else None


async def _handle_error(request: Request, error: Exception) -> Response:
    return wire.error_response(request, error)

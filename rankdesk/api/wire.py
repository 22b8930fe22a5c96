"""The API's wire format: parses requests into validated models, and writes answers and errors as JSON."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import orjson
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from rankdesk.api.shapes import AvailabilityBatch
from rankdesk.core.errors import ConflictError, FieldError, RankdeskError, UnavailableError, validation_faults
from rankdesk.search.searches import LIST_OPTIONS
from strategies.filters import OPTIONS

Model = TypeVar("Model", bound=BaseModel)

MAX_BODY_BYTES = 2_000_000
MAX_AVAILABILITY_BYTES = 8_000_000  # a full batch with two years of nightly prices in each item
MAX_QUERY_BYTES = 32_000
MAX_PARAMETERS = 200
MAX_PROBLEMS = 20
MAX_ECHO_LENGTH = 200
# The field of each parameter that may be repeated, under every spelling that commands accept too.
LIST_PARAMETERS = {"fields": "fields"} | {
    spelling.removeprefix("--").replace("-", "_"): name
    for name in LIST_OPTIONS
    for spelling in (name, *OPTIONS[name].flags)
}

log = logging.getLogger(__name__)


class Refusal(Exception):
    """An error with its own HTTP status, and the field or header that is at fault."""

    def __init__(self, status: int, field: str, message: str) -> None:
        super().__init__(message)
        self.status, self.field = status, field


def json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")


def parse_query(request: Request, model: type[Model]) -> Model:
    """Validate a request's query string. A parameter with no value counts as not given."""
    text = request.scope["query_string"]
    if len(text) > MAX_QUERY_BYTES or text.count(b"&") >= MAX_PARAMETERS:
        limits = f"{MAX_QUERY_BYTES:,} bytes and {MAX_PARAMETERS} parameters"
        raise Refusal(414, "query", f"A query can have {limits}.")
    values: dict[str, Any] = {}
    for name, value in parse_qsl(text.decode(errors="replace")):
        if name in LIST_PARAMETERS:
            values.setdefault(LIST_PARAMETERS[name], []).append(value)
        elif name in values:
            raise FieldError(name, "It is given twice.")
        else:
            values[name] = value
    return model.model_validate(values)


async def read_body(request: Request, model: type[BaseModel]) -> bytes:
    """Read a body for `model`, refusing one that is too large as soon as its header or length shows it."""
    limit = MAX_AVAILABILITY_BYTES if model is AvailabilityBatch else MAX_BODY_BYTES
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    if size <= limit:
        async for part in request.stream():
            body += part
            if (size := len(body)) > limit:
                break
    if size > limit:
        raise Refusal(413, "body", f"A body can have {limit:,} bytes. Send smaller batches.")
    return bytes(body)


def error_response(request: Request, error: Exception) -> Response:
    """Turn an exception into its JSON error response. An unexpected one is a 500 with no details."""
    match error:
        case ValidationError():
            return _field_error_response(422, _field_errors(error))
        case FieldError():
            return _field_error_response(422, [(error.field, str(error))])
        case Refusal():
            headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
            return _field_error_response(error.status, [(error.field, str(error))], headers)
        case UnavailableError():
            cause, _, detail = str(error).rstrip(".").partition(":")
            if detail:  # it names hosts and folders, which are for the operator
                log.warning("%s %s was refused. %s", request.method, request.scope["path"], error)
            return json_response(
                {"error": f"{cause}. Send it again shortly.", "problems": []}, 503, {"Retry-After": "1"}
            )
        case HTTPException():
            cause = f"{error.detail}. The API is described at /api/docs."
            return json_response({"error": cause, "problems": []}, error.status_code, error.headers)
        case ClientDisconnect():
            return _field_error_response(400, [("body", "It was cut short.")])
        case RankdeskError():
            return json_response(
                {"error": str(error), "problems": []}, 409 if isinstance(error, ConflictError) else 422
            )
    return json_response(
        {"error": "Something went wrong. The server's log has the details.", "problems": []}, 500
    )


EXPECTED_ERRORS = (ValidationError, Refusal, RankdeskError, HTTPException, ClientDisconnect)


def _field_errors(error: ValidationError) -> list[tuple[str, str]]:
    """List the first validation errors, each as its field's dotted path and a message."""
    errors = []
    for (path, rule), problem in zip(validation_faults(error)[:MAX_PROBLEMS], error.errors(), strict=False):
        cause = problem.get("ctx", {}).get("error")
        within = [cause.field] if isinstance(cause, FieldError) else []
        rule = "is not a known field" if problem["type"] == "extra_forbidden" else rule
        errors.append((".".join(map(str, [*path, *within])) or "body", rule))
    return errors


def _field_error_response(
    status: int, errors: Sequence[tuple[str, str]], headers: Mapping[str, str] | None = None
) -> Response:
    listed = [{"field": field[:MAX_ECHO_LENGTH], "message": message} for field, message in errors]
    error = "; ".join(f"{problem['field']}: {problem['message']}" for problem in listed)
    return json_response({"error": error, "problems": listed}, status, headers)

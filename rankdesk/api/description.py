"""The OpenAPI description. Routes parse their own input, for speed, so FastAPI cannot infer it."""

from functools import cache
from inspect import cleandoc
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from rankdesk.api import shapes
from rankdesk.api.routes import ROUTES, Route
from rankdesk.api.wire import MAX_AVAILABILITY_BYTES, MAX_BODY_BYTES, MAX_QUERY_BYTES

INTRODUCTION = f"""
Send `Authorization: Bearer KEY` with every request. An admin makes keys on the console's Access page,
or with `rankdesk keys create NAME`.

A body can have {MAX_BODY_BYTES:,} bytes ({MAX_AVAILABILITY_BYTES:,} for availability),
a batch {shapes.MAX_BATCH_SIZE:,} items and a query {MAX_QUERY_BYTES:,} bytes.
"""
SCHEMAS = "#/components/schemas/{model}"
ERROR_DESCRIPTIONS = {
    401: "The key is missing, unknown or revoked.",
    403: "The key lacks the scope.",
    409: "It clashes with what is stored. Nothing was saved.",
    413: "The body is too large.",
    414: "The query is too long.",
    422: "A field is not valid. Nothing was saved.",
    503: "The database or the geocoder is away. Send it again.",
}
# Parameters that are lists in the model and text in a URL, each with an example.
TEXT_EXAMPLES = {
    "box": "36.1,-86.9,36.2,-86.7",
    "polygon": "36.1,-86.9;36.2,-86.9;36.2,-86.7",
}


def route_description(route: Route) -> dict[str, Any]:
    """Return a route's arguments for `add_api_route`, besides its path and endpoint."""
    extra: dict[str, Any] = {"security": [{"key": []}]}
    if route.method == "GET":
        extra["parameters"] = _parameters(route.request_model)
    else:
        schema = {"$ref": SCHEMAS.format(model=route.request_model.__name__)}
        extra["requestBody"] = {"required": True, "content": {"application/json": {"schema": schema}}}
    impossible = (409, 413) if route.method == "GET" else (414,)
    refusals = {
        status: {"model": shapes.Error, "description": text}
        for status, text in ERROR_DESCRIPTIONS.items()
        if status not in impossible
    }
    summary, _, details = cleandoc(route.handle.__doc__ or "").replace("\n\n", " ").partition(". ")
    return {
        "methods": [route.method],
        "operation_id": route.handle.__name__,
        "summary": summary.rstrip("."),
        "description": f"{details} The key needs the scope `{route.scope}`.".strip(),
        "responses": {200: {"model": route.response_model, "description": "Done."}} | refusals,
        "openapi_extra": extra,
    }


def _parameters(model: type[BaseModel]) -> list[dict[str, Any]]:
    """Describe a model's fields as query parameters."""
    parameters = []
    for name, field in model.model_json_schema()["properties"].items():
        schema = field["anyOf"][0] if "anyOf" in field else field
        schema = {
            keyword: schema[keyword]
            for keyword in schema
            if keyword not in ("title", "description", "default")
        }
        text = field["description"]
        if name in TEXT_EXAMPLES:
            schema, text = {"type": "string"}, f"{text} Such as `{TEXT_EXAMPLES[name]}`."
        parameters.append({"name": name, "in": "query", "description": text, "schema": schema})
    return parameters


def complete_description(app: FastAPI) -> None:
    """Add request bodies and the security scheme to the app's description, which is made on first use."""
    generate = app.openapi

    def generate_whole() -> dict[str, Any]:
        description = generate()
        bodies = [route.request_model for route in ROUTES if route.method == "POST"]
        _, schemas = models_json_schema([(model, "validation") for model in bodies], ref_template=SCHEMAS)
        description["components"]["schemas"] |= schemas["$defs"]
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return description

    app.openapi = cache(generate_whole)  # type: ignore[method-assign]

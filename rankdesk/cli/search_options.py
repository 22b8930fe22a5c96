"""The options of a search, for every command that takes one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from rankdesk.cli.shared import say
from rankdesk.search.searches import Query, SearchRequest, parse_search, prepare
from rankdesk.store.desk import Desk

REPEATED = {"tags": ("--tag", "--tags"), "attributes": ("--attribute",)}
NAMES = REPEATED | {"member_id": ("--member", "--member-id"), "max_price": ("--max-price", "--budget")}


def with_search(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option of `SearchRequest`. It gets them, checked, as its `request`."""
    options = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                list[str] | None if name in REPEATED else str | None,
                typer.Option(*NAMES.get(name, ()), help=field.description, metavar="VALUE"),
            ],
        )
        for name, field in SearchRequest.model_fields.items()
    ]

    @functools.wraps(command)
    def searching(**given: Any) -> None:
        request = parse_search(**{option.name: given.pop(option.name) for option in options})
        command(request=request, **given)

    own = [one for name, one in inspect.signature(command).parameters.items() if name != "request"]
    searching.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
    searching.__annotations__ = {one.name: one.annotation for one in (*own, *options)}
    return searching


def prepare_and_credit(desk: Desk, request: SearchRequest) -> Query:
    """The request's query. A geocoder that found its place is credited on standard error."""
    query = prepare(desk, request)
    if query.attribution:
        say(query.attribution)
    return query

"""The options of a search, for every command that takes one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from rankdesk.cli.shared import say
from rankdesk.search.searches import LIST_OPTIONS, Query, SearchRequest, parse_search, prepare_query
from rankdesk.store.desk import Desk
from rankdesk.tracking.tastes import read_taste
from strategies.filters import OPTIONS

# Spellings other than the name with hyphens.
FLAGS = {name: option.flags for name, option in OPTIONS.items()} | {"member_id": ("--member", "--member-id")}


def _parameter(name: str, help_text: str | None) -> inspect.Parameter:
    """Declare one option to Typer. Its value stays text, so that the request's own messages refuse it."""
    flags = FLAGS.get(name, ())
    kind: Any = list[str] | None if name in LIST_OPTIONS else str | None
    option = typer.Option(*flags, help=help_text, metavar="VALUE")
    if name in OPTIONS and OPTIONS[name].kind == "flag":
        kind, option = bool | None, typer.Option(*flags or [f"--{name.replace('_', '-')}"], help=help_text)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def with_search(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option of `SearchRequest`. It gets them, checked, as its `request`."""
    options = [_parameter(name, field.description) for name, field in SearchRequest.model_fields.items()]

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        request = parse_search(**{option.name: given.pop(option.name) for option in options})
        command(request=request, **given)

    declared = [
        parameter for name, parameter in inspect.signature(command).parameters.items() if name != "request"
    ]
    wrapper.__signature__ = inspect.Signature([*declared, *options])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in (*declared, *options)}
    return wrapper


def prepare_and_credit(desk: Desk, request: SearchRequest) -> Query:
    """Build a request's query. A geocoder that found its place is credited on standard error."""
    query = prepare_query(desk, request, read_taste=read_taste)
    if query.attribution:
        say(query.attribution)
    return query

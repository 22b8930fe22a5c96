"""The kinds of file that the console offers. A new kind is one module and one line here."""

from collections.abc import Callable
from dataclasses import dataclass

from rankdesk.imports.areas import import_areas
from rankdesk.imports.calendar import import_calendar
from rankdesk.imports.calendar_columns import CALENDAR
from rankdesk.imports.columns import Format
from rankdesk.imports.home_columns import HOMES
from rankdesk.imports.homes import import_homes
from rankdesk.imports.report import Report


@dataclass(frozen=True)
class Kind:
    """`run` takes a desk, an actor, a path, a market's name and `Options`. `form` is None if not a table."""

    label: str
    run: Callable[..., Report]
    form: Format | None
    about: str


KINDS = {
    "homes": Kind(
        "Homes",
        import_homes,
        HOMES,
        "One row a home, with an id and coordinates. New ids are added and stored ones updated; priorities "
        "are never touched.",
    ),
    "calendar": Kind(
        "Calendar",
        import_calendar,
        CALENDAR,
        "One row a night, or one row a reservation. It replaces those homes' nights within its dates.",
    ),
    "areas": Kind("Areas", import_areas, None, "GeoJSON outlines of a market's areas, drawn on the map."),
}

"""Homes that differ in every field, and for each filter's option a value that only some of them pass."""

from datetime import timedelta
from functools import cache
from random import Random

from sqlalchemy import update

from models import HomeRow
from rankdesk.core.actors import SYSTEM
from strategies.base.fields import FIELDS
from strategies.engine import find_candidates
from strategies.filters import FILTER_OF_OPTION, OPTIONS
from strategies.filters.options import NUMERIC_KINDS
from strategies.search import Search
from strategies.search_areas import WholeMarket
from tests.strategies.builders import NOW, catalog_of, home
from tests.support.stock import add_homes

NUMBERS = (0, 1, 2, 3, 4, 4.5, 5, 10, 30, 100, 400)
TEXTS = ("Lake", "Côte d'Azur", "Hot tub")
# For a filter that reads a further column, add the column here.
ATTRIBUTES = ({"view": "sea"}, {"view": "Lake"}, {})


def _numbers(kind, lowest, highest):
    within = [number for number in NUMBERS if lowest <= number and (highest is None or number <= highest)]
    return [number for number in within if kind != "whole" or number == int(number)]


def _values(field):
    """What a home can have in a field. None is unknown."""
    if field.kind == "flag":
        return [True, False]
    if field.kind == "tags":
        return [list(TEXTS[:size]) for size in range(len(TEXTS) + 1)]
    if field.kind == "date":
        return [None, *(NOW.date() - timedelta(days) for days in (1, 20, 400))]
    if field.kind == "text":
        return [None, *(field.choices or TEXTS)]
    return [None, *_numbers(field.kind, field.lowest, field.highest)]


def _varied_homes(size=24):
    homes = [home(f"h{number}", 0.1 + number / 10, 37 * number, active=True) for number in range(size)]
    varied = {name: _values(field) for name, field in FIELDS.items() if name not in homes[0]}
    for name, values in (varied | {"attributes": ATTRIBUTES}).items():
        dealt = [values[number % len(values)] for number in range(size)]
        Random(name).shuffle(dealt)
        for one, value in zip(homes, dealt, strict=True):
            one[name] = value
    return homes


HOMES = _varied_homes()
CATALOG = catalog_of(HOMES)


def add_varied_homes(desk):
    add_homes(desk, HOMES)
    with desk.write(SYSTEM, "import") as write:
        further = [
            {"id": one["id"], "attributes": one["attributes"], "revision": write.revision} for one in HOMES
        ]
        write.session.execute(update(HomeRow), further)


def search_with(options, catalog=CATALOG):
    [market] = catalog.markets.values()
    return Search(market, market.centre, WholeMarket(market.id), NOW, options=options)


def passing(options):
    """The ids of the homes that the engine finds with these options."""
    return set(CATALOG.homes["id"].take(find_candidates(CATALOG, search_with(options)).rows))


def values_to_try(name):
    option = OPTIONS[name]
    if option.kind in NUMERIC_KINDS:
        return _numbers(option.kind, option.lowest, option.highest)
    return {
        "flag": [True],
        "choice": list(option.choices),
        "text": [text.upper() for text in TEXTS],
        "label": list(TEXTS),
        "labels": [TEXTS[:2], TEXTS[:1]],
        "pairs": [("view=SEA",)],
    }[option.kind]


@cache
def example(name):
    """The value of an option that comes nearest to passing half of the homes."""
    value = min(values_to_try(name), key=lambda value: abs(2 * len(passing({name: value})) - len(HOMES)))
    assert 0 < len(passing({name: value})) < len(HOMES), (
        f"No value of {name} passes only some homes. Check {FILTER_OF_OPTION[name].__name__}.keeps, "
        "or give the homes in tests/support/filters.py what it reads."
    )
    return value

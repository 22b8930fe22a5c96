"""Small changes to strategies, and what guests get after them."""

from rankdesk.core.actors import Actor, Role
from rankdesk.search.searches import parse_search, prepare_query
from strategies.strategy import Strategy

ANA = Actor("Ana", Role.ADMIN)


def with_setting(strategy, *path_and_value):
    *path, name, value = path_and_value
    settings = part = strategy.model_dump(mode="json")
    for step in path:
        part = part[step]
    part[name] = value
    return Strategy.model_validate(settings)


def with_capacity_weight(version, weight):
    return with_setting(version.strategy, "signals", 1, "weight", weight)


def guests_get(desk, market="Nashville", **search):
    return prepare_query(desk, parse_search(market=market, **search)).version.reference

"""OpenSearch clauses as plain data, and what a filter can ask of the backend to write its own."""

from typing import Any, Protocol

from strategies.base.geo import Point
from strategies.index.catalog import Catalog
from strategies.search import Search

Clause = dict[str, Any]


class ClauseBuilder(Protocol):
    """Builds the clauses that depend on how the index stores homes. It refuses a field that is not there."""

    @property
    def search(self) -> Search: ...

    @property
    def markets(self) -> Catalog:
        """A catalog of which only the markets may be read."""

    def in_range(self, field: str, **ends: float) -> Clause:
        """Match homes whose number is known and within the ends `gte`, `gt`, `lte` and `lt`.

        As in `Candidates.values`, money in another currency than the search's is unknown, and the price in a
        search with a `priced_stay` is that stay's total over its nights.
        """

    def labelled(self, field: str, value: str) -> Clause:
        """Match homes with this whole text or tag, blind to case and accents."""

    def within(self, centre: Point, miles: float) -> Clause:
        """Match homes no further than `miles` from a point."""

    def script(self, expression: str, **params: Any) -> dict[str, Any]:
        """Make a Painless script of an expression, adding the backend's functions that it calls."""


class RemainingHomes(Protocol):
    """The indexed homes that passed all earlier filters of a search that found nothing."""

    def aggregate(self, aggregation: dict[str, Any]) -> float:
        """Run a metric aggregation over them, such as `{"max": {"field": "last_night"}}`."""

    def counts(self, clauses: list[Clause]) -> list[int]:
        """Count those that match each clause."""


def all_of(*clauses: Clause) -> Clause:
    """Match homes that match every clause. Nested `bool` clauses are flattened where that changes nothing."""
    parts: dict[str, list[Clause]] = {"filter": [], "must_not": []}
    for clause in clauses:
        inner = clause.get("bool", {})
        for name, more in (inner if inner and inner.keys() <= parts.keys() else {"filter": [clause]}).items():
            parts[name] += more
    return {"bool": {name: members for name, members in parts.items() if members} or {"filter": []}}


def any_of(*clauses: Clause) -> Clause:
    return {"bool": {"should": list(clauses), "minimum_should_match": 1}}


def none_of(*clauses: Clause) -> Clause:
    return {"bool": {"must_not": list(clauses)}}


def holds(script: dict[str, Any]) -> Clause:
    """Match homes for which a script is true."""
    return {"script": {"script": script}}

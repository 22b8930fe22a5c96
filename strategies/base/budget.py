"""Work budgets, which abandon a call that would block a caller such as an event loop for too long.

Every cache of the catalog reports a miss here before it builds anything, and every pass over homes reports
its length. So a new filter, signal or rule is covered without saying what it costs. Without a `Budget` there
are no limits.
"""

import math
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")


class OverBudget(Exception):
    """The call was abandoned because it was about to visit more rows than its budget allows."""


class CacheMiss(Exception):
    """The call was abandoned because it needs a cache that is not built yet. `key` names the cache."""

    def __init__(self, key: Hashable) -> None:
        super().__init__(key)
        self.key = key


@dataclass(slots=True)
class Budget:
    """A limit for one call: it may build no cache, and visit at most `rows` rows.

    A visit takes some nanoseconds.
    """

    rows: float = math.inf

    def run(self, work: Callable[[], T]) -> T:
        """Call `work` under this budget. Raises `OverBudget` or `CacheMiss` if it cannot finish within it."""
        token = _current.set(self)
        try:
            return work()
        finally:
            _current.reset(token)


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def spend(rows: float) -> None:
    """Charge a pass over `rows` rows to the current budget, before making it. Infinity means unknown work."""
    if (budget := _current.get()) and budget.rows < math.inf:
        budget.rows -= rows
        if budget.rows < 0:
            raise OverBudget


def report_cache_miss(key: Hashable) -> None:
    """Report a cache miss before filling the cache. Raises `CacheMiss` under any budget."""
    if _current.get():
        raise CacheMiss(key)


if TYPE_CHECKING:
    costly_property = cached_property
else:

    class costly_property(cached_property):
        """A cached property whose first computation raises `OverBudget` under a finite budget.

        It takes no lock. Python 3.11's `cached_property` shares one among all instances, so each would wait
        for the others.
        """

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            spend(math.inf)
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value

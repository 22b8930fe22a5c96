"""Limits on the work of one call, for a caller that must not be held up, such as an event loop.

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
    """The call was given up before it visited more rows than its budget allows."""


class CacheMiss(Exception):
    """The call was given up for want of something that is built once for many calls. `key` names it."""

    def __init__(self, key: Hashable) -> None:
        super().__init__(key)
        self.key = key


@dataclass(slots=True)
class Budget:
    """Allows one call to build nothing, and to visit so many `rows`. A visit takes some nanoseconds."""

    rows: float = math.inf

    def run(self, work: Callable[[], T]) -> T:
        token = _current.set(self)
        try:
            return work()
        finally:
            _current.reset(token)


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def spend(rows: float) -> None:
    """Report a pass over so many rows before making it. Infinity stands for work of unknown length."""
    if (budget := _current.get()) and budget.rows < math.inf:
        budget.rows -= rows
        if budget.rows < 0:
            raise OverBudget


def before_building(key: Hashable) -> None:
    """Report a cache's miss before filling it."""
    if _current.get():
        raise CacheMiss(key)


if TYPE_CHECKING:
    costly_property = cached_property
else:

    class costly_property(cached_property):
        """A cached property that is too slow for a limited budget.

        It takes no lock. Python 3.11's has one for all instances, so that each would wait for any other.
        """

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            spend(math.inf)
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value

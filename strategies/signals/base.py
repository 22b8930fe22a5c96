"""What every signal provides."""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from strategies.base.arrays import Floats, day_of
from strategies.base.phrases import figure, long_date
from strategies.base.settings import Settings
from strategies.candidates import Candidates
from strategies.values import is_date, is_money

Weight = Annotated[float, Field(ge=-10_000, le=10_000, title="Weight")]


class BaseSignal(Settings):
    """Points for a home. They depend on the home and the search, never on the other candidates."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The signal's name in explanations, for programs."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The signal's name for people."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The values of a home that it uses, and any other fields, such as "tags"."""
        return ()

    @property
    def depends_on_search(self) -> bool:
        """False lets the engine work the points out once for all searches."""
        return True

    @property
    def is_personal(self) -> bool:
        """Whether it reads the search's `taste`, which is looked up only then."""
        return False

    @property
    def may_be_negative(self) -> bool:
        """Whether it can take points away."""
        return bool(getattr(self, "weight") < 0)  # noqa: B009 - each signal has its own default

    @property
    def window(self) -> int | None:
        """A costly signal re-ranks only this many first places of the order by its `rough_points`."""
        return None

    def rough_points(self, homes: Candidates) -> Floats:
        """A cheap stand-in for the points. Homes behind the `window` keep it."""
        return np.zeros(len(homes))

    @abstractmethod
    def points(self, homes: Candidates) -> Floats:
        """A fresh array of finite points. A missing value adds nothing."""

    @abstractmethod
    def evidence(self, home: Candidates) -> str:
        """What one home's points come from, such as "sleeps 6"."""


def shown_value(home: Candidates, name: str) -> str:
    """One of a home's values as people read it."""
    value = float(home.values(name)[0])
    if value != value:
        return "unknown"
    if is_date(name):
        return long_date(day_of(value))
    return home.search.market.money(value) if is_money(name) else figure(value)

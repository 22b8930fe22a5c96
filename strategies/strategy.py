"""A strategy: frozen data that names the parts of a search's one straight line."""

import hashlib
from typing import Self

from pydantic import Field, model_validator

from strategies.rings import Onion
from strategies.settings import Settings
from strategies.signals import Signal
from strategies.sorts import SORTS, SortName

MOST_SIGNALS = 30


class Strategy(Settings):
    """Either a plain sort or a sum of signals, optionally arranged in rings."""

    sort: SortName | None = None
    signals: tuple[Signal, ...] = Field((), max_length=MOST_SIGNALS)
    onion: Onion | None = None

    @model_validator(mode="after")
    def _sorts_or_scores(self) -> Self:
        if bool(self.sort) == bool(self.signals):
            raise ValueError("a strategy needs either a plain sort or at least one signal, and not both")
        return self

    @property
    def digest(self) -> str:
        """Equal for strategies with the same settings."""
        settings = self.model_validate(
            self.model_dump()
        )  # a default of 1 and a given 1.0 dump alike after this
        return hashlib.sha256(settings.model_dump_json().encode()).hexdigest()

    @property
    def reads(self) -> tuple[str, ...]:
        """The values of a home that the order rests on."""
        if self.sort:
            return SORTS[self.sort].values
        return tuple(dict.fromkeys(name for signal in self.signals for name in signal.reads))

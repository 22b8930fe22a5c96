"""The dates that a guest wants to stay."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from strategies.base.arrays import day_number
from strategies.base.markets import NIGHTS_PER_MONTH


@dataclass(frozen=True)
class Stay:
    """A guest's nights, from check-in up to check-out.

    A move-in has no end. It is represented by its first month, and meets any minimum stay.
    """

    check_in: date
    check_out: date
    is_move_in: bool = False

    @classmethod
    def moving_in(cls, day: date) -> Self:
        return cls(day, day + timedelta(NIGHTS_PER_MONTH), is_move_in=True)

    @property
    def start(self) -> int:
        """The first night, as a day number."""
        return day_number(self.check_in)

    @property
    def stop(self) -> int:
        """The check-out day, as a day number: one after the last night."""
        return day_number(self.check_out)

    @property
    def nights(self) -> int:
        return (self.check_out - self.check_in).days

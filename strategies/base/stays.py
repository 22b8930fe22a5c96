"""The dates that a guest wants to stay."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Self

from strategies.base.arrays import day_number
from strategies.base.markets import NIGHTS_PER_MONTH

MAX_FLEX_DAYS = 7


@dataclass(frozen=True)
class Stay:
    """A guest's nights, from check-in up to check-out. The guest would move them by up to `flex_days`.

    A move-in has no end. It is represented by its first month, and meets any stay rule.
    """

    check_in: date
    check_out: date
    is_move_in: bool = False
    flex_days: int = 0
    # Worked out once, since every filter reads them. `start` and `stop` are day numbers.
    start: int = field(init=False, compare=False, repr=False)  # the first night
    stop: int = field(init=False, compare=False, repr=False)  # the check-out day: one after the last night
    nights: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        start, stop = day_number(self.check_in), day_number(self.check_out)
        vars(self).update(start=start, stop=stop, nights=stop - start)

    @classmethod
    def moving_in(cls, day: date) -> Self:
        return cls(day, day + timedelta(NIGHTS_PER_MONTH), is_move_in=True)

    def moved(self, days: int) -> Self:
        """Return a stay of the same length so many days later, on fixed dates."""
        shift = timedelta(days)
        return replace(self, check_in=self.check_in + shift, check_out=self.check_out + shift, flex_days=0)

    def possible_starts(self, today: int) -> list[int]:
        """List the first nights that the guest would take, none before `today`, the best first."""
        starts = (self.start + days for days in moves_within(self.flex_days))
        return [start for start in starts if start >= today]


def moves_within(days: int) -> list[int]:
    """List the moves of up to so many days, the smallest first and the earlier of two: 0, -1, 1, -2..."""
    return sorted(range(-days, days + 1), key=abs)

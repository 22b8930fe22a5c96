"""Homes' priorities, with and without dates, and which dated ones apply to a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from strategies.base.arrays import Column, Ints, Mask, day_number, day_of
from strategies.base.fields import object_array
from strategies.base.stays import Stay

UNBOUNDED_DAY = 2**31 - 1
ENTRY_DTYPE = np.dtype(
    [(name, np.int64) for name in ("score", "live_from", "live_until", "stay_from", "stay_until")]
)


@dataclass(frozen=True)
class Priority:
    """A home's priority. With no dates it is the home's base priority. Last days are included.

    It is live on whole days in the market's time zone. With stay dates, it applies only to searches whose
    stay has a night among them.
    """

    score: int
    live_from: date | None = None
    live_until: date | None = None
    stay_from: date | None = None
    stay_until: date | None = None

    @property
    def is_dated(self) -> bool:
        return any((self.live_from, self.live_until, self.stay_from, self.stay_until))


@dataclass(frozen=True, eq=False)
class DatedPriorities:
    """All dated priorities. Those of one home are in the order they were set."""

    home_ids: Column = field(default_factory=lambda: object_array([]))
    table: Column = field(default_factory=lambda: np.zeros(0, ENTRY_DTYPE))

    def with_changes(self, by_home: Mapping[str, Sequence[Priority]]) -> "DatedPriorities":
        """Return a copy in which all dated priorities of the homes in `by_home` are replaced."""
        is_unchanged = np.array([home_id not in by_home for home_id in self.home_ids], bool)
        dated = [
            (home_id, priority)
            for home_id, priorities in by_home.items()
            for priority in priorities
            if priority.is_dated
        ]
        rows = [
            (
                priority.score,
                *_day_range(priority.live_from, priority.live_until),
                *_day_range(priority.stay_from, priority.stay_until),
            )
            for _, priority in dated
        ]
        return DatedPriorities(
            np.concatenate([self.home_ids[is_unchanged], object_array(home_id for home_id, _ in dated)]),
            np.concatenate([self.table[is_unchanged], np.array(rows, ENTRY_DTYPE)]),
        )

    def priority_at(self, entry: int) -> Priority:
        score, *days = self.table[entry].tolist()
        return Priority(score, *(None if abs(day) == UNBOUNDED_DAY else day_of(day) for day in days))

    def applies(self, entries: Ints, today: Ints, stay: Stay | None) -> Mask:
        """Mark the entries that apply to a search. `today` is the day number in each one's market."""
        table = self.table.take(entries)
        live: Mask = (table["live_from"] <= today) & (today <= table["live_until"])
        if stay is None:
            live &= (table["stay_from"] == -UNBOUNDED_DAY) & (table["stay_until"] == UNBOUNDED_DAY)
        else:
            live &= (table["stay_from"] < stay.stop) & (stay.start <= table["stay_until"])
        return live


def _day_range(first: date | None, last: date | None) -> tuple[int, int]:
    return day_number(first) if first else -UNBOUNDED_DAY, day_number(last) if last else UNBOUNDED_DAY

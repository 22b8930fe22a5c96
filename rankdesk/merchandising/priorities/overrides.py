"""Finding the edits that would lift a home that staff lowered, or lower one that they raised."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.merchandising.priorities.text import describe
from rankdesk.merchandising.priorities.timeline import last_day
from strategies.base.phrases import count
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority

Effect = Literal["lifts", "lowers"]


@dataclass(frozen=True)
class Override:
    """A new priority that works against `earlier`, which it replaces or wins over."""

    earlier: StoredPriority
    new: Priority

    @property
    def home_id(self) -> str:
        return self.earlier.home_id

    @property
    def effect(self) -> Effect:
        return "lifts" if self.new.score > self.earlier.priority.score else "lowers"

    def __str__(self) -> str:
        earlier = self.earlier
        did = "lowered" if self.effect == "lifts" else "raised"
        return (
            f"This {self.effect} home {self.home_id}, which {earlier.author} {did} to "
            f"{describe(earlier.priority)} (“{earlier.reason}”)."
        )


def find_overrides(
    new: Iterable[tuple[str, Priority]], present: Iterable[StoredPriority], today: Mapping[str, date]
) -> list[Override]:
    """The overrides among new priorities by home id, at most one each, with lifted homes first.

    `present` is in the order they were set. `today` is the day in each home's market.
    """
    by_home: dict[str, list[StoredPriority]] = {}
    for one in present:
        by_home.setdefault(one.home_id, []).append(one)
    found = []
    for home_id, priority in new:
        if home_id in by_home:
            displaced = _displaced(priority, by_home[home_id], today[home_id])
            if opposed := [one for one in displaced if _opposes(priority.score, one.priority.score)]:
                furthest = max(opposed, key=lambda one: abs(one.priority.score - priority.score))
                found.append(Override(furthest, priority))
    return sorted(found, key=lambda one: one.effect != "lifts")


def overrides_summary(overrides: Iterable[Override]) -> str:
    """Such as "This lifts 2 homes that staff had lowered, and lowers 1 home that staff had raised."."""
    homes: dict[Effect, set[str]] = {"lifts": set(), "lowers": set()}
    for one in overrides:
        homes[one.effect].add(one.home_id)
    parts = [
        f"{effect} {count(len(ids), 'home')} that staff had {did}"
        for (effect, ids), did in zip(homes.items(), ("lowered", "raised"), strict=True)
        if ids
    ]
    return f"This {', and '.join(parts)}."


def _opposes(new: int, earlier: int) -> bool:
    return earlier < min(new, DEFAULT_PRIORITY) or earlier > max(new, DEFAULT_PRIORITY)


def _displaced(new: Priority, own: list[StoredPriority], today: date) -> list[StoredPriority]:
    """Those of a home's priorities that would apply, from today on, at some time when `new` does."""
    standing = [one for one in own if not one.priority.is_dated]
    if not new.is_dated:
        return standing
    reach = _Reach.of(new, today)
    weakest_first = [*standing, *(one for one in own if one.priority.is_dated)]
    reaches = [_Reach.of(one.priority, today) for one in weakest_first]
    displaced = []
    for index, one in enumerate(weakest_first):
        shared = reach.shared_with(reaches[index])
        if shared and not any(stronger.shared_with(shared) == shared for stronger in reaches[index + 1 :]):
            displaced.append(one)
    return displaced


@dataclass(frozen=True)
class _Reach:
    """The days on which a priority applies, and the nights of the stays that it is for. Ends are included."""

    first_day: date
    last_day: date
    first_night: date
    last_night: date

    @classmethod
    def of(cls, priority: Priority, today: date) -> "_Reach":
        return cls(
            max(priority.live_from or today, today),
            last_day(priority) or date.max,
            priority.stay_from or date.min,
            priority.stay_until or date.max,
        )

    def shared_with(self, other: "_Reach") -> "_Reach | None":
        days = max(self.first_day, other.first_day), min(self.last_day, other.last_day)
        nights = max(self.first_night, other.first_night), min(self.last_night, other.last_night)
        return _Reach(*days, *nights) if days[0] <= days[1] and nights[0] <= nights[1] else None

"""Find the edits that would lift a home that staff lowered, or lower one that they raised."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.merchandising.priorities.text import describe_priority
from rankdesk.merchandising.priorities.timeline import last_day
from strategies.base.phrases import count_noun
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
        verb = "lowered" if self.effect == "lifts" else "raised"
        return (
            f"This {self.effect} home {self.home_id}, which {earlier.author} {verb} to "
            f"{describe_priority(earlier.priority)} (“{earlier.reason}”)."
        )


def find_overrides(
    new: Iterable[tuple[str, Priority]], current: Iterable[StoredPriority], today: Mapping[str, date]
) -> list[Override]:
    """Return at most one override for each new (home id, priority) pair, with lifted homes first.

    `current` must be in the order in which they were set. `today` maps a home's id to the date in its market.
    """
    by_home: dict[str, list[StoredPriority]] = {}
    for existing in current:
        by_home.setdefault(existing.home_id, []).append(existing)
    overrides = []
    for home_id, priority in new:
        if home_id in by_home:
            displaced = _displaced(priority, by_home[home_id], today[home_id])
            if opposed := [old for old in displaced if _opposes(priority.score, old.priority.score)]:
                furthest = max(opposed, key=lambda old: abs(old.priority.score - priority.score))
                overrides.append(Override(furthest, priority))
    return sorted(overrides, key=lambda override: override.effect != "lifts")


def overrides_summary(overrides: Iterable[Override]) -> str:
    """Summarize overrides in a sentence, such as "This lifts 2 homes that staff had lowered."."""
    homes: dict[Effect, set[str]] = {"lifts": set(), "lowers": set()}
    for override in overrides:
        homes[override.effect].add(override.home_id)
    parts = [
        f"{effect} {count_noun(len(ids), 'home')} that staff had {verb}"
        for (effect, ids), verb in zip(homes.items(), ("lowered", "raised"), strict=True)
        if ids
    ]
    return f"This {', and '.join(parts)}."


def _opposes(new: int, earlier: int) -> bool:
    """Return whether `new` is above an `earlier` score that lowered a home, or below one that raised it."""
    return earlier < min(new, DEFAULT_PRIORITY) or earlier > max(new, DEFAULT_PRIORITY)


def _displaced(new: Priority, existing: list[StoredPriority], today: date) -> list[StoredPriority]:
    """Return those of a home's priorities that would apply, from today on, at some time when `new` does."""
    base = [old for old in existing if not old.priority.is_dated]
    if not new.is_dated:
        return base
    coverage = _Coverage.of(new, today)
    weakest_first = [*base, *(old for old in existing if old.priority.is_dated)]
    coverages = [_Coverage.of(old.priority, today) for old in weakest_first]
    displaced = []
    for index, old in enumerate(weakest_first):
        overlap = coverage.intersection(coverages[index])
        if overlap and not any(
            stronger.intersection(overlap) == overlap for stronger in coverages[index + 1 :]
        ):
            displaced.append(old)
    return displaced


@dataclass(frozen=True)
class _Coverage:
    """The days on which a priority applies, and the nights of the stays that it is for. Ends are included."""

    first_day: date
    last_day: date
    first_night: date
    last_night: date

    @classmethod
    def of(cls, priority: Priority, today: date) -> "_Coverage":
        return cls(
            max(priority.live_from or today, today),
            last_day(priority) or date.max,
            priority.stay_from or date.min,
            priority.stay_until or date.max,
        )

    def intersection(self, other: "_Coverage") -> "_Coverage | None":
        days = max(self.first_day, other.first_day), min(self.last_day, other.last_day)
        nights = max(self.first_night, other.first_night), min(self.last_night, other.last_night)
        return _Coverage(*days, *nights) if days[0] <= days[1] and nights[0] <= nights[1] else None

"""A strategy's signals as people think of them, and which of them owners may see compared."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from strategies.base.arrays import Floats
from strategies.base.fields import FIELDS
from strategies.candidates import Candidates
from strategies.index.homes import RPV_DAYS
from strategies.signals.base import BaseSignal
from strategies.signals.decay import ClosenessSignal

# What guests can see of any home. An owner is told no other value, since a comparison would give away a
# neighbour's; nor about a signal that does not say what it reads, such as priority.
PUBLIC_VALUES = frozenset(
    {name for name, field in FIELDS.items() if field.visibility != "staff"}
    | {"stars", "good_reviews", "bayesian_rating", "external_or_mean_rating"}
)
# How a home has done. An owner is told where theirs stands in the whole market, and no figure.
TRACK_RECORD = frozenset({"revenue", "bookings", "favorites", *RPV_DAYS})
# Signals of one name are told as one: alone, the rating that a home does not use would seem to sink it.
NAMES = {"bayesian_rating": "Rating", "external_or_mean_rating": "Rating", "revenue": "Revenue"}
NAMES |= dict.fromkeys(RPV_DAYS, "Revenue per view")


@dataclass(frozen=True)
class Topic:
    name: str
    signals: tuple[BaseSignal, ...]

    @property
    def is_public(self) -> bool:
        return all(map(is_public, self.signals))

    @property
    def is_track_record(self) -> bool:
        return all(
            not TRACK_RECORD.isdisjoint(one.reads) and (TRACK_RECORD | PUBLIC_VALUES).issuperset(one.reads)
            for one in self.signals
        )

    def points(self, homes: Candidates) -> Floats:
        return sum((one.points(homes) for one in self.signals), np.zeros(len(homes)))


def topics_of(signals: Iterable[BaseSignal]) -> list[Topic]:
    groups: defaultdict[str, list[BaseSignal]] = defaultdict(list)
    for signal in signals:
        groups[NAMES.get(signal.name, signal.label)].append(signal)
    return [Topic(name, tuple(own)) for name, own in groups.items()]


def is_public(signal: BaseSignal) -> bool:
    return isinstance(signal, ClosenessSignal) or (
        bool(signal.reads) and PUBLIC_VALUES.issuperset(signal.reads)
    )

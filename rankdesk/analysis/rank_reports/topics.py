"""Topics: a strategy's signals, grouped under the headings that owners see."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from strategies.base.arrays import Floats
from strategies.base.phrases import join_with_and
from strategies.candidates import Candidates
from strategies.index.homes import RPV_DAYS
from strategies.signals.base import BaseSignal, shown_value


@dataclass(frozen=True)
class Topic:
    """The signals that share an `owner_topic`. They are added up and reported as one."""

    name: str
    signals: tuple[BaseSignal, ...]

    @property
    def is_public(self) -> bool:
        return all(signal.is_public for signal in self.signals)

    @property
    def is_track_record(self) -> bool:
        return all(signal.is_track_record for signal in self.signals)

    def points(self, homes: Candidates) -> Floats:
        """Return each home's points from all the topic's signals."""
        return sum((signal.points(homes) for signal in self.signals), np.zeros(len(homes)))

    def evidence(self, home: Candidates) -> str:
        """Say what one home's points come from, by the signals that apply to it, or by all if none does."""
        used = [signal for signal in self.signals if signal.applies_to(home)]
        if used and all(signal.name in RPV_DAYS for signal in used):
            days = [str(RPV_DAYS[signal.name]) for signal in used]
            times = join_with_and([shown_value(home, signal.name) for signal in used])
            return (
                f"{times} times the average, over {join_with_and(days)} {'day' if days == ['1'] else 'days'}"
            )
        return join_with_and(
            list(dict.fromkeys(signal.owner_evidence(home) for signal in used or self.signals))
        )


def topics_of(signals: Iterable[BaseSignal]) -> list[Topic]:
    """Group signals into topics, in the order in which each first appears."""
    groups: defaultdict[str, list[BaseSignal]] = defaultdict(list)
    for signal in signals:
        groups[signal.owner_topic].append(signal)
    return [Topic(name, tuple(members)) for name, members in groups.items()]

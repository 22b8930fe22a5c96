"""Describe a strategy's settings, and the differences between two strategies, in plain words."""

from collections import Counter
from dataclasses import dataclass

from rankdesk.merchandising.publishing.settings import UNSET, settings_of
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import DistanceUnit
from strategies.base.phrases import count_noun, join_with_and
from strategies.base.settings import Settings
from strategies.rings import Onion, Ring
from strategies.sorts import SORTS
from strategies.strategy import Strategy

# {name of a strategy's part: {title of a setting: its formatted value}}
Outline = dict[str, dict[str, str]]
KEYWORD_PART = "Keyword relevance"


@dataclass(frozen=True)
class Difference:
    """One changed setting in one part of a strategy.

    With no `setting`, the whole part was added (`before` is None) or removed (`after` is None).
    """

    part: str
    setting: str | None
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.setting:
            return f"{self.part}, {self.setting.lower()}: {self.before} → {self.after}"
        if self.before is None:
            return f"Added {self.part} ({self.after})"
        return f"Removed {self.part} ({self.before})"


def default_distance_unit(snapshot: Snapshot) -> DistanceUnit:
    """Return the unit for distances that belong to no one market: km if every market uses it, else miles."""
    return "km" if {market.distance_unit for market in snapshot.markets} == {"km"} else "mi"


def outline(strategy: Strategy, unit: DistanceUnit = "mi") -> Outline:
    """List a strategy's parts (sort, signals, rings, page rules), each with its formatted settings."""
    parts: Outline = {}
    if strategy.sort:
        parts["Plain sort"] = {"Order": SORTS[strategy.sort].description}
    rules = {
        f"Page rule “{rule.label}”": _formatted_values(rule, unit) or {"Switched": "on"}
        for rule in strategy.rules
    }
    label_counts = Counter(["Rings", KEYWORD_PART, *rules])  # an attribute may share these names
    for signal in strategy.signals:
        label_counts[signal.label] += 1
        name = (
            signal.label
            if label_counts[signal.label] == 1
            else f"{signal.label} #{label_counts[signal.label]}"
        )
        parts[name] = _formatted_values(signal, unit)
    if strategy.keyword_relevance:
        parts[KEYWORD_PART] = {"Multiplies the points": "yes"}
    if strategy.onion:
        parts["Rings"] = _formatted_rings(strategy.onion, unit)
    return parts | rules


def description_of(version: Version) -> str:
    """Return the author's description of a strategy, or else a short summary of its parts."""
    strategy = version.strategy
    if version.description:
        return version.description
    signals = join_with_and(list(dict.fromkeys(signal.label.lower() for signal in strategy.signals)))
    parts = [SORTS[strategy.sort].description if strategy.sort else f"Points for {signals}"]
    if strategy.onion:
        parts.append("taken ring by ring")
    if strategy.rules:
        parts.append(f"with {count_noun(len(strategy.rules), 'page rule')}")
    return ", ".join(parts)


def join_settings(values: dict[str, str]) -> str:
    """Join one part's settings as "title: value; title: value", leaving out those that are unset."""
    return "; ".join(f"{title.lower()}: {value}" for title, value in values.items() if value != UNSET)


def diff_strategies(before: Strategy, after: Strategy, unit: DistanceUnit = "mi") -> list[Difference]:
    """List the differences between two strategies, in the order of their parts. Empty if there are none."""
    old, new = outline(before, unit), outline(after, unit)
    changes = []
    for part in old | new:
        old_values, new_values = old.get(part), new.get(part)
        if old_values and new_values and old_values.keys() == new_values.keys():
            changes += [
                Difference(part, title, old_values[title], new_values[title])
                for title in new_values
                if old_values[title] != new_values[title]
            ]
            continue
        if old_values:
            changes.append(Difference(part, None, join_settings(old_values), None))
        if new_values:
            changes.append(Difference(part, None, None, join_settings(new_values)))
    if not changes and list(old) != list(new):
        changes.append(Difference("Signals", "Listed as", ", ".join(old), ", ".join(new)))
    return changes


def _formatted_values(settings: Settings, unit: DistanceUnit) -> dict[str, str]:
    values = settings.model_dump()
    # The value that a signal reads is left out, since the signal is named after it.
    shown = [setting for setting in settings_of(type(settings)) if setting.kind != "value"]
    return {setting.title: setting.format_value(values, unit) for setting in shown}


def _formatted_rings(onion: Onion, unit: DistanceUnit) -> dict[str, str]:
    rings = [_formatted_values(ring, unit) for ring in onion.rings]
    joined = {
        setting.title: ", ".join(ring[setting.title] for ring in rings) for setting in settings_of(Ring)
    }
    return joined | _formatted_values(onion, unit)

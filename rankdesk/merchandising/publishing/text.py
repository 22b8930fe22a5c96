"""A strategy's settings, and the difference between two strategies, in plain words."""

from collections import Counter
from dataclasses import dataclass

from rankdesk.merchandising.publishing.settings import UNSET, settings_of
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import DistanceUnit
from strategies.base.phrases import count, listing
from strategies.base.settings import Settings
from strategies.rings import Onion, Ring
from strategies.sorts import SORTS
from strategies.strategy import Strategy

# Each part of a strategy by its name, with each of its settings' titles and values.
Outline = dict[str, dict[str, str]]
KEYWORD = "Keyword relevance"


@dataclass(frozen=True)
class Difference:
    """With no `setting`, a whole part was added (`before` is None) or removed (`after` is None)."""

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


def usual_unit(snapshot: Snapshot) -> DistanceUnit:
    """The unit for distances that belong to no one market."""
    return "km" if {market.distance_unit for market in snapshot.markets} == {"km"} else "mi"


def outline(strategy: Strategy, unit: DistanceUnit = "mi") -> Outline:
    parts: Outline = {}
    if strategy.sort:
        parts["Plain sort"] = {"Order": SORTS[strategy.sort].description}
    rules = {
        f"Page rule “{rule.label}”": _values(rule, unit) or {"Switched": "on"} for rule in strategy.rules
    }
    seen = Counter(["Rings", KEYWORD, *rules])  # an attribute can have any name
    for signal in strategy.signals:
        seen[signal.label] += 1
        name = signal.label if seen[signal.label] == 1 else f"{signal.label} #{seen[signal.label]}"
        parts[name] = _values(signal, unit)
    if strategy.keyword_relevance:
        parts[KEYWORD] = {"Multiplies the points": "yes"}
    if strategy.onion:
        parts["Rings"] = _rings(strategy.onion, unit)
    return parts | rules


def description_of(version: Version) -> str:
    """What a strategy's author wrote about it, or else its parts in a few words."""
    strategy = version.strategy
    if version.description:
        return version.description
    signals = listing(list(dict.fromkeys(signal.label.lower() for signal in strategy.signals)))
    parts = [SORTS[strategy.sort].description if strategy.sort else f"Points for {signals}"]
    if strategy.onion:
        parts.append("taken ring by ring")
    if strategy.rules:
        parts.append(f"with {count(len(strategy.rules), 'page rule')}")
    return ", ".join(parts)


def in_one_line(values: dict[str, str]) -> str:
    return "; ".join(f"{title.lower()}: {value}" for title, value in values.items() if value != UNSET)


def differences(before: Strategy, after: Strategy, unit: DistanceUnit = "mi") -> list[Difference]:
    """What changed, in the order of the parts. Empty if nothing did."""
    old, new = outline(before, unit), outline(after, unit)
    found = []
    for part in old | new:
        was, now = old.get(part), new.get(part)
        if was and now and was.keys() == now.keys():
            found += [
                Difference(part, title, was[title], now[title]) for title in now if was[title] != now[title]
            ]
            continue
        if was:
            found.append(Difference(part, None, in_one_line(was), None))
        if now:
            found.append(Difference(part, None, None, in_one_line(now)))
    if not found and list(old) != list(new):
        found.append(Difference("Signals", "Listed as", ", ".join(old), ", ".join(new)))
    return found


def _values(settings: Settings, unit: DistanceUnit) -> dict[str, str]:
    values = settings.model_dump()
    # The value that a signal reads is already its name.
    shown = [setting for setting in settings_of(type(settings)) if setting.kind != "value"]
    return {setting.title: setting.words(values, unit) for setting in shown}


def _rings(onion: Onion, unit: DistanceUnit) -> dict[str, str]:
    rings = [_values(ring, unit) for ring in onion.rings]
    lists = {one.title: ", ".join(ring[one.title] for ring in rings) for one in settings_of(Ring)}
    return lists | _values(onion, unit)

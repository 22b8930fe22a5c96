"""The console's palette. Each colour is legible on light and dark, and distinct for colour-blind readers."""

from collections.abc import Sequence
from itertools import cycle
from zlib import crc32

ACCENT = "#12908a"
DANGER = "#d92d20"
MUTED = "#8a969c"

# From the innermost ring outwards.
RINGS = ("#9558d6", "#2a7fd4", "#d99000", "#c7639c", "#5aa9d6", "#8c7a2b", "#5b6bb5", "#77848a")

STRATEGIES = (ACCENT, "#d99000", "#2a7fd4", "#c7639c", "#8c7a2b", "#9558d6", "#5aa9d6", "#77848a")
# Indexes into `STRATEGIES`. Built-in strategies that share a colour are seldom compared. The later colours
# are for custom strategies.
BUILT_IN_COLOUR_INDEX = {
    "onion": 0,
    "reviews": 1,
    "distance": 2,
    "personal": 2,
    "capacity": 3,
    "revenue": 3,
    "priority": 4,
    "balanced": 4,
}
FIRST_CUSTOM_INDEX = max(BUILT_IN_COLOUR_INDEX.values()) + 1


def strategy_colours(names: Sequence[str]) -> list[str]:
    """Return a colour for each strategy name, the same everywhere unless two in one view would share it.

    Then the later one, such as a second version of the same strategy, takes a colour that is free.
    """
    preferred = [
        BUILT_IN_COLOUR_INDEX.get(name, FIRST_CUSTOM_INDEX + crc32(name.encode()) % 3) for name in names
    ]
    free = cycle([index for index in reversed(range(len(STRATEGIES))) if index not in preferred] or preferred)
    return [
        STRATEGIES[next(free) if index in preferred[:position] else index]
        for position, index in enumerate(preferred)
    ]

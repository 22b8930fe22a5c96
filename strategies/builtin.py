"""The strategies that every database starts with, each with its description."""

from strategies.rings import Onion, Ring
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal
from strategies.signals.field import FieldSignal
from strategies.signals.priority import PrioritySignal
from strategies.sorts import SORTS
from strategies.strategy import Strategy

FIRST_LIVE = "onion"

_SIGNALS = (
    PrioritySignal(),
    CapacitySignal(),
    FieldSignal(field="good_reviews", weight=7.5, modifier="log1p", cap=99),
    ClosenessSignal(),
)
_RINGS = (Ring(edge_miles=5), Ring(edge_miles=10), Ring(edge_miles=15))

BUILT_IN: dict[str, tuple[str, Strategy]] = {
    "onion": (
        "The priority order, taken ring by ring from a quarter-mile core outwards",
        # A downtown core holds a hundred condos; taking 10 would give them the whole top ten.
        Strategy(signals=_SIGNALS, onion=Onion(rings=(Ring(edge_miles=0.25, take=3), *_RINGS))),
    ),
    "onion-classic": (
        "The priority order, taken ring by ring at 5, 10 and 15 miles",
        Strategy(signals=_SIGNALS, onion=Onion(rings=_RINGS)),
    ),
    "priority": ("Points for priority, capacity, good reviews and closeness", Strategy(signals=_SIGNALS)),
    **{name: (sort.description, Strategy(sort=name)) for name, sort in SORTS.items()},
}

"""The built-in strategies that every database starts with, each with its description."""

from strategies.rings import Onion, Ring
from strategies.rules.price_variety import PriceVarietyRule
from strategies.rules.reposts import RepostsRule
from strategies.rules.stale import StaleRule
from strategies.rules.variety import VarietyRule
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal
from strategies.signals.field import Condition, FieldSignal
from strategies.signals.priority import PrioritySignal
from strategies.signals.taste import TasteSignal
from strategies.sorts import SORTS
from strategies.strategy import Strategy
from strategies.values import RPV_CAP

INITIAL_DEFAULT = "onion"  # the default strategy of a new database
RECOMMENDED = "recommended"

_REVIEWS = FieldSignal(field="good_reviews", weight=7.5, modifier="log1p", cap=99)
_SIGNALS = (PrioritySignal(), CapacitySignal(), _REVIEWS, ClosenessSignal())
_RINGS = (Ring(edge_miles=5), Ring(edge_miles=10), Ring(edge_miles=15))
# A downtown core holds a hundred condos; taking 10 would give them the whole top ten.
_ONION = Onion(rings=(Ring(edge_miles=0.25, take=3), *_RINGS))
_REVENUE = (
    FieldSignal(field="revenue", factor=0.0001, modifier="log1p", weight=200),
    FieldSignal(field="bookings", factor=0.001, modifier="log1p", weight=100),
    FieldSignal(field="reviews", factor=0.1, modifier="log1p", weight=150),
    FieldSignal(field="bayesian_rating", factor=50, when=Condition()),
    FieldSignal(field="external_or_mean_rating", factor=50, when=Condition(test="below", or_unknown=True)),
    FieldSignal(field="favorites", factor=0.5, modifier="log1p", weight=50),
    FieldSignal(field="rpv_1d", cap=RPV_CAP, weight=75),
    FieldSignal(field="rpv_7d", cap=RPV_CAP, weight=45),
    FieldSignal(field="rpv_30d", cap=RPV_CAP, weight=30),
    ClosenessSignal(weight=150),
)

BUILT_IN: dict[str, tuple[str, Strategy]] = {
    "onion": (
        "The priority order, taken ring by ring from a quarter-mile core outwards",
        Strategy(signals=_SIGNALS, onion=_ONION),
    ),
    "onion-classic": (
        "The priority order, taken ring by ring at 5, 10 and 15 miles",
        Strategy(signals=_SIGNALS, onion=Onion(rings=_RINGS)),
    ),
    "priority": ("Points for priority, capacity, good reviews and closeness", Strategy(signals=_SIGNALS)),
    "balanced": (
        "Onion without stale listings or re-posts, and with a mix of buildings, owners and prices",
        Strategy(
            signals=_SIGNALS,
            onion=_ONION,
            rules=(StaleRule(), RepostsRule(), VarietyRule(), PriceVarietyRule()),
        ),
    ),
    "personal": (
        "Onion, with points for what a signed-in guest has viewed, saved and booked",
        Strategy(signals=(*_SIGNALS, TasteSignal()), onion=_ONION),
    ),
    RECOMMENDED: (
        "For recommendations: a member's taste above all, then priority and good reviews",
        Strategy(signals=(TasteSignal(weight=200), PrioritySignal(), _REVIEWS)),
    ),
    "revenue": (
        "Points for revenue, bookings, reviews, ratings, favourites, revenue per view and closeness",
        Strategy(signals=_REVENUE, keyword_relevance=True),
    ),
    **{name: (sort.description, Strategy(sort=name)) for name, sort in SORTS.items()},
}

"""The demo's custom strategies: a draft with two versions, and one that is live in the monthly market."""

from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import create_strategy, save_version
from rankdesk.store.desk import Desk
from strategies.base.markets import Market
from strategies.builtin import BUILT_IN, INITIAL_DEFAULT
from strategies.rules.exploration import ExplorationRule
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import DecaySignal

DRAFT_STRATEGY = "Demo: groups and newcomers"
EXPLORING_STRATEGY = "Demo: exploring"


def add_demo_strategies(desk: Desk) -> None:
    """Create the draft strategy, unless it is left from an earlier demo: strategies outlive its market."""
    if desk.snapshot().registry.latest_named(DRAFT_STRATEGY):
        return
    live = BUILT_IN[INITIAL_DEFAULT][1]
    roomy = tuple(
        CapacitySignal(weight=40) if isinstance(signal, CapacitySignal) else signal for signal in live.signals
    )
    first = create_strategy(
        desk,
        SYSTEM,
        DRAFT_STRATEGY,
        live.model_copy(update={"signals": roomy}),
        description="Onion, with more for large homes and a start for newly listed ones",
        note="Groups book earlier and stay longer",
    )
    newcomers = DecaySignal(field="listed_on", weight=15, offset=30, scale=60)
    second = live.model_copy(update={"signals": (*roomy, newcomers)})
    save_version(desk, SYSTEM, first, second, note="New homes have no reviews to earn points with")


def publish_exploring(desk: Desk, market: Market) -> None:
    """Publish `balanced` with an exploration rule in a market, creating that strategy if it is missing."""
    if not desk.snapshot().registry.latest_named(EXPLORING_STRATEGY):
        balanced = BUILT_IN["balanced"][1]
        create_strategy(
            desk,
            SYSTEM,
            EXPLORING_STRATEGY,
            balanced.model_copy(update={"rules": (*balanced.rules, ExplorationRule(percent=10))}),
            description="Balanced, with a few places shuffled in one search in ten",
        )
    publish(
        desk, SYSTEM, EXPLORING_STRATEGY, market.name, reason="Demo: brokers re-post, and listings go stale"
    )

"""Save a trained model in a draft strategy. Nothing here publishes."""

from datetime import datetime

from sqlalchemy import delete, exists

from models import ArmRow, PublicationRow, VersionRow
from rankdesk.analysis.learning.reports import Plan
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.publishing.versions import (
    add_strategy,
    add_version,
    require_editable,
    validate_identity,
)
from rankdesk.store.catalog.learned import drop_unused_models, model_keys
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Write
from strategies.base.markets import Market
from strategies.index.learned.model import Model
from strategies.signals.learned import LearnedSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import MAX_SIGNALS, Strategy

MAX_NIGHTLY_DRAFTS = 7


def base_strategy(registry: StrategyRegistry, market: Market, plan: Plan, now: datetime) -> Strategy:
    """Return the strategy that the model is added to, refusing one that cannot take it.

    It is the one that the plan names, else the one that it saves to, else priority with the live page rules.
    """
    existing = _existing_draft(registry, validate_identity(plan.save_as or "").name)
    if version := registry.find(plan.strategy) if plan.strategy else existing:
        if version.strategy.sort:
            raise RankdeskError(f"{version.name} is a plain sort, which has no points to add a model's to.")
        if len(version.strategy.signals) == MAX_SIGNALS and not model_keys(version.strategy):
            raise RankdeskError(
                f"{version.name} has {MAX_SIGNALS} signals, which leaves no room for a model."
            )
        return version.strategy
    return Strategy(signals=(PrioritySignal(),), rules=registry.live(market.id, now).strategy.rules)


def with_model(base: Strategy, model: Model) -> Strategy:
    """Return `base` with the model in its first learned signal, whose settings stay, or else in a new one."""
    signals = list(base.signals if model_keys(base) else (*base.signals, LearnedSignal()))
    index = next(index for index, signal in enumerate(signals) if isinstance(signal, LearnedSignal))
    signals[index] = signals[index].model_copy(update={"model": model.key})
    return base.model_copy(update={"signals": tuple(signals)})


def save_draft(write: Write, name: str, strategy: Strategy, model: Model) -> Version:
    """Save a new strategy, or the next version of a learned one. Unchanged settings add no version."""
    identity = validate_identity(name, f"Learned from bookings in {model.market}"[:300])
    existing = _existing_draft(StrategyRegistry.load(write.session), identity.name)
    if existing is None:
        version = add_strategy(write, identity, strategy, [model])
    elif existing.strategy == strategy:
        version = existing
    else:
        version = add_version(write, existing.strategy_id, existing.number + 1, strategy, [model])
    write.change.summary = f"Trained a model in {model.market}, and saved it as the draft {version.label}"
    drop_unused_models(write.session)
    return version


def drop_old_drafts(write: Write, newest: Version) -> None:
    """Delete the nightly job's versions, except the last week's and any that was published or tested."""
    nightly_ids = [
        version.id
        for version in StrategyRegistry.load(write.session).versions_of(newest)
        if version.author == SYSTEM.name
    ]
    write.session.execute(
        delete(VersionRow).where(
            VersionRow.id.in_(nightly_ids[:-MAX_NIGHTLY_DRAFTS]),
            ~exists().where(PublicationRow.version_id == VersionRow.id),
            ~exists().where(ArmRow.version_id == VersionRow.id),
        )
    )
    drop_unused_models(write.session)


def _existing_draft(registry: StrategyRegistry, name: str) -> Version | None:
    """Return the latest version of that name, if any. Refuse one that is not editable or has no model."""
    if existing := registry.latest_named(name):
        require_editable(existing)
        if not model_keys(existing.strategy):
            raise ConflictError(
                f"There is already a strategy called “{existing.name}”, with no model. Choose another name."
            )
    return existing

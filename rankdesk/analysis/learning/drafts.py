"""A model as a draft strategy. Nothing here publishes."""

from datetime import datetime

from sqlalchemy import delete, exists

from models import ArmRow, PublicationRow, VersionRow
from rankdesk.analysis.learning.reports import Plan
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.publishing.versions import (
    add_strategy,
    add_version,
    identity_of,
    require_editable,
)
from rankdesk.store.catalog.learned import drop_unused_models, model_keys
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Write
from strategies.base.markets import Market
from strategies.index.learned.model import Model
from strategies.signals.learned import LearnedSignal
from strategies.signals.priority import PrioritySignal
from strategies.strategy import MOST_SIGNALS, Strategy

NIGHTLY_KEPT = 7


def base_of(library: Library, market: Market, plan: Plan, now: datetime) -> Strategy:
    """What the model goes into: the strategy named, else that saved to, else priority and the live rules."""
    present = _saved_to(library, identity_of(plan.save_as or "").name)
    if version := library.find(plan.strategy) if plan.strategy else present:
        if version.strategy.sort:
            raise RankdeskError(f"{version.name} is a plain sort, which has no points to add a model's to.")
        if len(version.strategy.signals) == MOST_SIGNALS and not model_keys(version.strategy):
            raise RankdeskError(
                f"{version.name} has {MOST_SIGNALS} signals, which leaves no room for a model."
            )
        return version.strategy
    return Strategy(signals=(PrioritySignal(),), rules=library.live(market.id, now).strategy.rules)


def with_model(base: Strategy, model: Model) -> Strategy:
    """The model takes the place and the settings of the first that the strategy has, if it has one."""
    signals = list(base.signals if model_keys(base) else (*base.signals, LearnedSignal()))
    place = next(place for place, one in enumerate(signals) if isinstance(one, LearnedSignal))
    signals[place] = signals[place].model_copy(update={"model": model.key})
    return base.model_copy(update={"signals": tuple(signals)})


def save_draft(write: Write, name: str, strategy: Strategy, model: Model) -> Version:
    """As a new strategy, or as the next version of a learned one. The same settings again add none."""
    identity = identity_of(name, f"Learned from bookings in {model.market}"[:300])
    present = _saved_to(Library.load(write.session), identity.name)
    if present is None:
        version = add_strategy(write, identity, strategy, [model])
    elif present.strategy == strategy:
        version = present
    else:
        version = add_version(write, present.strategy_id, present.number + 1, strategy, [model])
    write.change.summary = f"Trained a model in {model.market}, and saved it as the draft {version.label}"
    drop_unused_models(write.session)
    return version


def drop_old_drafts(write: Write, newest: Version) -> None:
    """Of the versions that the nightly job made, keep a week's, and any that was published or tested."""
    own = [one.id for one in Library.load(write.session).versions_of(newest) if one.author == SYSTEM.name]
    write.session.execute(
        delete(VersionRow).where(
            VersionRow.id.in_(own[:-NIGHTLY_KEPT]),
            ~exists().where(PublicationRow.version_id == VersionRow.id),
            ~exists().where(ArmRow.version_id == VersionRow.id),
        )
    )
    drop_unused_models(write.session)


def _saved_to(library: Library, name: str) -> Version | None:
    if present := library.named(name):
        require_editable(present)
        if not model_keys(present.strategy):
            raise ConflictError(
                f"There is already a strategy called “{present.name}”, with no model. Choose another name."
            )
    return present

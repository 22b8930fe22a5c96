"""Create, copy, save and delete strategies. Nothing here changes what guests get."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import delete, update

from models import PublicationRow, StrategyRow, VersionRow
from rankdesk.core.actors import Actor
from rankdesk.core.errors import ConflictError, RankdeskError, validating
from rankdesk.merchandising.publishing.live_status import strategy_uses
from rankdesk.merchandising.publishing.reading import snapshot_without_homes
from rankdesk.merchandising.publishing.text import diff_strategies
from rankdesk.store.catalog.learned import require_models, store_model
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk, Write
from strategies.base.phrases import join_with_and
from strategies.index.learned.model import Model
from strategies.index.text import tokenize
from strategies.strategy import Strategy

MAX_NAME_LENGTH, MAX_DESCRIPTION_LENGTH = 60, 300


class Identity(BaseModel):
    """A strategy's validated name and description."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)

    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH)]
    description: Annotated[str, Field(max_length=MAX_DESCRIPTION_LENGTH)] = ""

    @field_validator("name")
    @classmethod
    def _normalize_name(cls, name: str) -> str:
        name = " ".join(name.split())
        if "@" in name:
            raise ValueError("cannot hold “@”, which stands between a name and a version")
        if not tokenize(name):
            raise ValueError("should have at least one letter or digit")
        # Zero-width joiners and non-joiners are allowed, since some scripts and emoji need them.
        if not name.replace("\u200c", "").replace("\u200d", "").isprintable():
            raise ValueError("cannot hold invisible characters")
        return name


def validate_identity(name: str, description: str = "") -> Identity:
    with validating("The strategy"):
        return Identity(name=name, description=description)


def create_strategy(
    desk: Desk,
    actor: Actor,
    name: str,
    strategy: Strategy,
    *,
    description: str = "",
    note: str | None = None,
    models: Iterable[Model] = (),
) -> Version:
    """Create a strategy and return its first version.

    `models` are any learned models that it uses and that may not be stored yet.
    """
    identity = validate_identity(name, description)
    with desk.write(actor, "strategy", f"Created the strategy {identity.name}", note) as write:
        return add_strategy(write, identity, strategy, models)


def add_strategy(write: Write, identity: Identity, strategy: Strategy, models: Iterable[Model]) -> Version:
    """Do the work of `create_strategy` inside an open write. Raise ConflictError if the name is taken."""
    if existing := StrategyRegistry.load(write.session).latest_named(identity.name):
        raise ConflictError(f"There is already a strategy called “{existing.name}”. Choose another name.")
    row = StrategyRow(name=identity.name, description=identity.description)
    write.session.add(row)
    write.session.flush()
    return add_version(write, row.id, 1, strategy, models)


def copy_strategy(desk: Desk, actor: Actor, source: Version | str, name: str) -> Version:
    """Create a strategy as a copy of `source`, which is a version, a `name` or a `name@version`."""
    if isinstance(source, str):
        with desk.read() as session:
            source = StrategyRegistry.load(session).find(source)
    note = f"Copied from {source.label}"
    return create_strategy(desk, actor, name, source.strategy, description=source.description, note=note)


def save_version(
    desk: Desk,
    actor: Actor,
    newest: Version,
    strategy: Strategy,
    *,
    description: str | None = None,
    note: str | None = None,
    models: Iterable[Model] = (),
) -> Version:
    """Save the version that follows `newest`, or raise ConflictError if someone else already has.

    Unchanged settings add no version. The description is written only if it differs from that of `newest`,
    and never over someone else's change to it.
    """
    require_editable(newest)
    description = validate_identity(
        newest.name, newest.description if description is None else description
    ).description
    with desk.write(actor, "strategy", reason=note) as write:
        versions = StrategyRegistry.load(write.session).versions_of(newest)
        if not versions:
            raise ConflictError(
                f"{newest.name} was deleted while you were editing. Save yours under a new name."
            )
        last = versions[-1]
        if last.id != newest.id:
            their_changes = "; ".join(map(str, diff_strategies(newest.strategy, last.strategy)))
            raise ConflictError(
                f"{last.author} saved version {last.number} of {last.name} while you were editing, so yours "
                "was not saved." + (f" What changed: {their_changes}." if their_changes else "")
            )
        if description not in (newest.description, last.description):
            if last.description != newest.description:
                raise ConflictError(
                    f"Nothing was saved, because someone has since changed the description of {last.name} "
                    f"to “{last.description}”."
                )
            write.session.execute(
                update(StrategyRow).filter_by(id=last.strategy_id).values(description=description)
            )
            write.change.summary = f"Changed the description of {last.name}"
        if strategy != last.strategy:
            write.change.summary = f"Saved version {last.number + 1} of {last.name}"
            return add_version(write, last.strategy_id, last.number + 1, strategy, models)
        if not write.change.summary:
            write.discard()
        return StrategyRegistry.load(write.session).find(last.reference)


def delete_strategy(
    desk: Desk, actor: Actor, name: str, *, reason: str | None = None, seen: Version | None = None
) -> str:
    """Delete a strategy that is not live, scheduled or in an experiment. The audit log keeps its settings.

    With `seen`, the call is refused unless that is still the newest version of the strategy with this name.
    """
    if "@" in name:
        raise RankdeskError("A version cannot be deleted by itself. Give the strategy's name alone.")
    with desk.write(actor, "strategy", reason=reason) as write:
        snapshot = snapshot_without_homes(write.session)
        if seen and not snapshot.registry.latest_named(name):
            write.discard()
            return f"{seen.name} has already been deleted."
        newest = snapshot.registry.find(name)
        if seen and newest.id != seen.id:
            raise ConflictError(
                f"Nothing was deleted, because {newest.author} has since saved {newest.label}."
            )
        if newest.is_built_in:
            raise RankdeskError(f"{newest.name} is built in, so it cannot be deleted.")
        if uses := strategy_uses(snapshot, datetime.now(UTC)).get(newest.strategy_id):
            raise RankdeskError(f"{newest.name} cannot be deleted while it is {join_with_and(uses)}.")
        versions = snapshot.registry.versions_of(newest)
        write.session.execute(
            delete(PublicationRow).where(PublicationRow.version_id.in_([version.id for version in versions]))
        )
        write.session.execute(delete(StrategyRow).filter_by(id=newest.strategy_id))
        write.change.summary = f"Deleted the strategy {newest.name}"
        write.change.details = {
            "versions": [version.strategy.model_dump(mode="json") for version in versions]
        }
    return f"{write.change.summary}."


def require_editable(version: Version) -> None:
    if version.is_built_in:
        raise RankdeskError(f"{version.name} is built in and never changes. Save yours under another name.")


def add_version(
    write: Write, strategy_id: int, number: int, strategy: Strategy, models: Iterable[Model]
) -> Version:
    """Store version `number` of a strategy, and the learned models that it needs, inside an open write."""
    for model in models:
        store_model(write.session, write.revision, model)
    require_models(write.session, strategy)
    settings = strategy.model_dump(mode="json")
    write.session.add(
        VersionRow(strategy_id=strategy_id, number=number, settings=settings, change_id=write.revision)
    )
    return StrategyRegistry.load(write.session).versions[-1]

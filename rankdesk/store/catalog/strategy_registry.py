"""The stored strategies, their versions, and which version is live where."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from models import ChangeRow, ExperimentRow, PublicationRow, StrategyRow, VersionRow
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.experiments import Experiment, load_experiments
from rankdesk.store.catalog.versions import Version
from strategies.index.text import fold
from strategies.strategy import Strategy


@dataclass(frozen=True)
class Withdrawal:
    """Who rolled a publication back, or cancelled it before it went live."""

    author: str
    at: datetime
    reason: str | None
    revision: int


@dataclass(frozen=True)
class Publication:
    """`market_id` None sets the default. `version` None hands a market back to the default."""

    id: int
    market_id: int | None
    version: Version | None
    live_from: datetime
    author: str
    reason: str | None
    withdrawal: Withdrawal | None = None
    revision: int = 0


@dataclass(frozen=True)
class Library:
    """Versions as they were saved, publications as they go live, and experiments that are not over."""

    versions: tuple[Version, ...] = ()
    publications: tuple[Publication, ...] = ()
    experiments: tuple[Experiment, ...] = ()

    @classmethod
    def load(cls, session: Session) -> Self:
        saved = (
            select(VersionRow, StrategyRow, ChangeRow)
            .select_from(VersionRow)
            .join(StrategyRow)
            .join(ChangeRow)
        )
        versions = {
            row.id: Version(
                id=row.id,
                strategy_id=named.id,
                name=named.name,
                description=named.description,
                is_built_in=named.is_built_in,
                number=row.number,
                strategy=Strategy.model_validate(row.settings),
                author=change.actor,
                saved_at=change.at,
                note=change.reason,
                revision=change.id,
            )
            for row, named, change in session.execute(saved.order_by(VersionRow.id))
        }
        undoing = aliased(ChangeRow)
        published = (
            select(PublicationRow, ChangeRow, undoing)
            .join(ChangeRow, ChangeRow.id == PublicationRow.change_id)
            .outerjoin(undoing, undoing.id == PublicationRow.withdrawn_in)
            .order_by(PublicationRow.live_from, PublicationRow.id)
        )
        publications = [
            Publication(
                id=row.id,
                market_id=row.market_id,
                version=versions.get(row.version_id or 0),
                live_from=row.live_from,
                author=change.actor,
                reason=change.reason,
                withdrawal=Withdrawal(undone.actor, undone.at, undone.reason, undone.id) if undone else None,
                revision=change.id,
            )
            for row, change, undone in session.execute(published)
        ]
        unfinished = ExperimentRow.stopped_at.is_(None) & ~ExperimentRow.is_imported
        experiments = load_experiments(session, versions, unfinished)
        return cls(tuple(versions.values()), tuple(publications), experiments)

    @cached_property
    def running(self) -> dict[int | None, Experiment]:
        """The experiment that is running in a market, by the market's id."""
        return {one.market_id: one for one in self.experiments if one.state == "running"}

    @property
    def latest(self) -> dict[str, Version]:
        """Each strategy's newest version, by name."""
        return {version.name: version for version in self.versions}

    def versions_of(self, version: Version) -> list[Version]:
        """Every version of the same strategy, oldest first."""
        return [other for other in self.versions if other.strategy_id == version.strategy_id]

    def named(self, name: str) -> Version | None:
        """The newest version of the strategy with this name, whatever its case and accents."""
        if exact := self.latest.get(name):
            return exact
        wanted = fold(name)
        return next((one for one in self.latest.values() if fold(one.name) == wanted), None)

    def find(self, reference: str) -> Version:
        """A strategy's newest version by its name, or an exact one by `name@number`."""
        name, at, number = reference.partition("@")
        newest = self.named(name)
        if newest is None:
            raise RankdeskError(f"There is no strategy “{name}”. There are: {', '.join(self.latest)}.")
        for version in reversed(self.versions_of(newest)):
            if not at or str(version.number) == number.strip():
                return version
        raise RankdeskError(f"{newest.name} has no version “{number}”. Its newest is {newest.number}.")

    def stack(self, market_id: int | None, now: datetime) -> list[Publication]:
        """What has gone live for exactly this market, or as the default, and was not rolled back."""
        return [
            one
            for one in self.publications
            if one.market_id == market_id and one.live_from <= now and not one.withdrawal
        ]

    def scheduled(self, now: datetime) -> list[Publication]:
        """What is still to go live anywhere, soonest first."""
        return [one for one in self.publications if one.live_from > now and not one.withdrawal]

    def in_force(self, market_id: int | None, now: datetime) -> Publication | None:
        """The publication that decides for exactly this market, or for the default."""
        return next(reversed(self.stack(market_id, now)), None)

    def live(self, market_id: int | None, now: datetime) -> Version:
        """What guests get: the market's own strategy, else the default."""
        for publication in (self.in_force(market_id, now), self.in_force(None, now)):
            if publication and publication.version:
                return publication.version
        raise RankdeskError("No strategy is published as the default.")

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
    """The rollback of a publication, or its cancellation before it went live."""

    author: str
    at: datetime
    reason: str | None
    revision: int


@dataclass(frozen=True)
class Publication:
    """A decision to make a version live in a market from `live_from` on.

    With `market_id` None it sets the default. With `version` None it returns the market to the default.
    """

    id: int
    market_id: int | None
    version: Version | None
    live_from: datetime
    author: str
    reason: str | None
    withdrawal: Withdrawal | None = None
    revision: int = 0


@dataclass(frozen=True)
class StrategyRegistry:
    """All versions in order of saving, publications in order of going live, and unfinished experiments."""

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
                strategy_id=strategy_row.id,
                name=strategy_row.name,
                description=strategy_row.description,
                is_built_in=strategy_row.is_built_in,
                number=row.number,
                strategy=Strategy.model_validate(row.settings),
                author=change.actor,
                saved_at=change.at,
                note=change.reason,
                revision=change.id,
            )
            for row, strategy_row, change in session.execute(saved.order_by(VersionRow.id))
        }
        withdrawing_change = aliased(ChangeRow)
        published = (
            select(PublicationRow, ChangeRow, withdrawing_change)
            .join(ChangeRow, ChangeRow.id == PublicationRow.change_id)
            .outerjoin(withdrawing_change, withdrawing_change.id == PublicationRow.withdrawn_in)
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
                withdrawal=Withdrawal(withdrawn.actor, withdrawn.at, withdrawn.reason, withdrawn.id)
                if withdrawn
                else None,
                revision=change.id,
            )
            for row, change, withdrawn in session.execute(published)
        ]
        unfinished = ExperimentRow.stopped_at.is_(None) & ~ExperimentRow.is_imported
        experiments = load_experiments(session, versions, unfinished)
        return cls(tuple(versions.values()), tuple(publications), experiments)

    @cached_property
    def running_experiments(self) -> dict[int | None, Experiment]:
        """The running experiment of each market that has one, by market id."""
        return {
            experiment.market_id: experiment
            for experiment in self.experiments
            if experiment.state == "running"
        }

    @property
    def latest(self) -> dict[str, Version]:
        """Each strategy's newest version, by name."""
        return {version.name: version for version in self.versions}

    def versions_of(self, version: Version) -> list[Version]:
        """Return every version of the same strategy, oldest first."""
        return [other for other in self.versions if other.strategy_id == version.strategy_id]

    def latest_named(self, name: str) -> Version | None:
        """Return the newest version of the strategy with this name, whatever its case and accents."""
        if exact := self.latest.get(name):
            return exact
        folded_name = fold(name)
        return next((version for version in self.latest.values() if fold(version.name) == folded_name), None)

    def find(self, reference: str) -> Version:
        """Return a strategy's newest version by its name, or an exact one by `name@number`."""
        name, at, number = reference.partition("@")
        newest = self.latest_named(name)
        if newest is None:
            raise RankdeskError(f"There is no strategy “{name}”. There are: {', '.join(self.latest)}.")
        for version in reversed(self.versions_of(newest)):
            if not at or str(version.number) == number.strip():
                return version
        raise RankdeskError(f"{newest.name} has no version “{number}”. Its newest is {newest.number}.")

    def publication_stack(self, market_id: int | None, now: datetime) -> list[Publication]:
        """List the publications that went live and were not rolled back, oldest first.

        They are those of exactly this market, or of the default if `market_id` is None.
        """
        return [
            publication
            for publication in self.publications
            if publication.market_id == market_id
            and publication.live_from <= now
            and not publication.withdrawal
        ]

    def scheduled(self, now: datetime) -> list[Publication]:
        """List the publications that are yet to go live, in any market, soonest first."""
        return [
            publication
            for publication in self.publications
            if publication.live_from > now and not publication.withdrawal
        ]

    def current_publication(self, market_id: int | None, now: datetime) -> Publication | None:
        """Return the newest of `publication_stack`, without falling back from a market to the default."""
        return next(reversed(self.publication_stack(market_id, now)), None)

    def live(self, market_id: int | None, now: datetime) -> Version:
        """Return the version that guests get: the market's own, else the default."""
        for publication in (self.current_publication(market_id, now), self.current_publication(None, now)):
            if publication and publication.version:
                return publication.version
        raise RankdeskError("No strategy is published as the default.")

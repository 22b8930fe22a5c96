"""The stored strategies, their versions, and which version is live where."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import ChangeRow, PublicationRow, StrategyRow, VersionRow
from rankdesk.errors import RankdeskError
from strategies.strategy import Strategy


@dataclass(frozen=True)
class Version:
    """One immutable version of a named strategy."""

    id: int
    strategy_id: int
    name: str
    description: str
    is_built_in: bool
    number: int
    strategy: Strategy
    author: str
    saved_at: datetime
    note: str | None

    @property
    def reference(self) -> str:
        """How commands and links name exactly this version."""
        return f"{self.name}@{self.number}"

    @property
    def label(self) -> str:
        return self.name if self.is_built_in else f"{self.name}, version {self.number}"


@dataclass(frozen=True)
class Publication:
    """`market_id` None sets the default. `version` None hands a market back to the default."""

    id: int
    market_id: int | None
    version: Version | None
    live_from: datetime
    author: str
    reason: str | None


@dataclass(frozen=True)
class Library:
    """Versions in the order they were saved, and publications in the order they go live."""

    versions: tuple[Version, ...] = ()
    publications: tuple[Publication, ...] = ()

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
            )
            for row, named, change in session.execute(saved.order_by(VersionRow.id))
        }
        published = select(PublicationRow, ChangeRow).join(ChangeRow)
        publications = [
            Publication(
                row.id, row.market_id, versions.get(row.version_id or 0), row.live_from, by.actor, by.reason
            )
            for row, by in session.execute(published.order_by(PublicationRow.live_from, PublicationRow.id))
        ]
        return cls(tuple(versions.values()), tuple(publications))

    @property
    def latest(self) -> dict[str, Version]:
        """Each strategy's newest version, by name."""
        return {version.name: version for version in self.versions}

    def find(self, reference: str) -> Version:
        """A strategy's newest version by its name, or an exact one by `name@number`."""
        wanted = reference.strip().casefold()
        for version in reversed(self.versions):
            if wanted in (version.name.casefold(), version.reference.casefold()):
                return version
        raise RankdeskError(f"There is no strategy “{reference}”. There are: {', '.join(self.latest)}.")

    def in_force(self, market_id: int | None, now: datetime) -> Publication | None:
        """The last publication for exactly this market, or for the default, to have gone live."""
        for publication in reversed(self.publications):
            if publication.market_id == market_id and publication.live_from <= now:
                return publication
        return None

    def live(self, market_id: int | None, now: datetime) -> Version:
        """What guests get: the market's own strategy, else the default."""
        for publication in (self.in_force(market_id, now), self.in_force(None, now)):
            if publication and publication.version:
                return publication.version
        raise RankdeskError("No strategy is published as the default.")

"""What is live where, what is coming, and what a rollback would bring back."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from rankdesk.merchandising.publishing.clocks import clock_time
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Publication
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market


@dataclass(frozen=True)
class Standing:
    """The state of one market, or of the default if there is no `market`.

    A rollback withdraws `undone` and leaves guests with `previous`; there is none if `undone` is empty.
    """

    market: Market | None
    live: Version
    publication: Publication | None
    undone: list[Publication]
    previous: Version

    @property
    def follows_default(self) -> bool:
        return not (self.publication and self.publication.version)


def standing_of(snapshot: Snapshot, market: Market | None, now: datetime) -> Standing:
    library, market_id = snapshot.library, market.id if market else None
    newest_first = library.stack(market_id, now)[::-1]
    present = newest_first[0] if newest_first else None
    own = present.version if present else None
    # Publications of the same version go together, so that a rollback always changes something.
    undone = list(takewhile(lambda one: one.version == own, newest_first))
    earlier = newest_first[len(undone) :]
    if not earlier and not (market and own):
        undone = []
    previous = (earlier[0].version if earlier else None) or library.live(None, now)
    return Standing(market, library.live(market_id, now), present, undone, previous)


def standings(snapshot: Snapshot, now: datetime) -> list[Standing]:
    """The default, then each market."""
    return [standing_of(snapshot, market, now) for market in (None, *snapshot.markets)]


def live_versions(snapshot: Snapshot, now: datetime) -> list[Version]:
    """The versions that are live as the default or in a market, oldest first."""
    versions = {standing.live.id: standing.live for standing in standings(snapshot, now)}
    return [versions[version_id] for version_id in sorted(versions)]


def market_for(snapshot: Snapshot, publication: Publication) -> Market | None:
    return None if publication.market_id is None else snapshot.catalog.markets[publication.market_id]


def where(market: Market | None) -> str:
    return f"in {market.name}" if market else "as the default"


def what_and_where(version: Version | None, market: Market | None) -> str:
    """Such as "onion in Asheville", or "the default strategy in Asheville" for no version."""
    return f"{version.label if version else 'the default strategy'} {where(market)}"


def plan_words(snapshot: Snapshot, publication: Publication) -> str:
    """Such as "onion in Asheville from 8 March 2026, 09:00 EDT"."""
    market = market_for(snapshot, publication)
    time = clock_time(publication.live_from, snapshot, market)
    return f"{what_and_where(publication.version, market)} from {time}"


def uses_of(snapshot: Snapshot, now: datetime) -> dict[int, list[str]]:
    """Each use, such as "live in Asheville", of each strategy that has one, by the strategy's id."""
    library = snapshot.library
    found = [("live", one.live, one.market) for one in standings(snapshot, now) if not one.follows_default]
    found += [
        ("scheduled", one.version, market_for(snapshot, one)) for one in library.scheduled(now) if one.version
    ]
    uses: dict[int, list[str]] = {}
    for state, version, market in found:
        older = "" if library.latest[version.name] is version else f" with version {version.number}"
        own = uses.setdefault(version.strategy_id, [])
        if (use := f"{state} {where(market)}{older}") not in own:
            own.append(use)
    for experiment in library.experiments:
        state = "tested in" if experiment.state == "running" else "planned for"
        for strategy_id in {arm.version.strategy_id for arm in experiment.arms if arm.version}:
            uses.setdefault(strategy_id, []).append(f"{state} the experiment {experiment.name}")
    return uses

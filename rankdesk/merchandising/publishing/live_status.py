"""Work out which strategy is live or scheduled in each market, and what a rollback would restore."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from rankdesk.merchandising.publishing.clocks import format_market_time
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Publication
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market


@dataclass(frozen=True)
class LiveStatus:
    """What is live in one market, or as the default if `market` is None.

    A rollback withdraws the publications in `rollback_withdraws` and leaves guests with `previous`. If that
    list is empty, there is nothing to roll back.
    """

    market: Market | None
    live: Version
    publication: Publication | None
    rollback_withdraws: list[Publication]
    previous: Version

    @property
    def follows_default(self) -> bool:
        return not (self.publication and self.publication.version)


def live_status_of(snapshot: Snapshot, market: Market | None, now: datetime) -> LiveStatus:
    registry, market_id = snapshot.registry, market.id if market else None
    newest_first = registry.publication_stack(market_id, now)[::-1]
    current = newest_first[0] if newest_first else None
    current_version = current.version if current else None
    # Consecutive publications of one version are withdrawn together, so that a rollback changes something.
    undone = list(takewhile(lambda publication: publication.version == current_version, newest_first))
    earlier = newest_first[len(undone) :]
    if not earlier and not (market and current_version):
        undone = []
    previous = (earlier[0].version if earlier else None) or registry.live(None, now)
    return LiveStatus(market, registry.live(market_id, now), current, undone, previous)


def live_statuses(snapshot: Snapshot, now: datetime) -> list[LiveStatus]:
    """Return the live status of the default, then that of each market."""
    return [live_status_of(snapshot, market, now) for market in (None, *snapshot.markets)]


def live_versions(snapshot: Snapshot, now: datetime) -> list[Version]:
    """Return the versions that are live as the default or in a market, oldest first."""
    versions = {status.live.id: status.live for status in live_statuses(snapshot, now)}
    return [versions[version_id] for version_id in sorted(versions)]


def market_for(snapshot: Snapshot, publication: Publication) -> Market | None:
    """Return the market of a publication, or None if it sets the default."""
    return None if publication.market_id is None else snapshot.catalog.markets[publication.market_id]


def describe_scope(market: Market | None) -> str:
    return f"in {market.name}" if market else "as the default"


def describe_publication(version: Version | None, market: Market | None) -> str:
    """Describe a publication: "onion in Asheville", or "the default strategy in Asheville" for no version."""
    return f"{version.label if version else 'the default strategy'} {describe_scope(market)}"


def describe_schedule(snapshot: Snapshot, publication: Publication) -> str:
    """Describe a scheduled publication, such as "onion in Asheville from 8 March 2026, 09:00 EDT"."""
    market = market_for(snapshot, publication)
    time = format_market_time(publication.live_from, snapshot, market)
    return f"{describe_publication(publication.version, market)} from {time}"


def strategy_uses(snapshot: Snapshot, now: datetime) -> dict[int, list[str]]:
    """Map the id of each strategy in use to phrases for its uses, such as "live in Asheville"."""
    registry = snapshot.registry
    published = [
        ("live", status.live, status.market)
        for status in live_statuses(snapshot, now)
        if not status.follows_default
    ]
    published += [
        ("scheduled", publication.version, market_for(snapshot, publication))
        for publication in registry.scheduled(now)
        if publication.version
    ]
    uses: dict[int, list[str]] = {}
    for state, version, market in published:
        older = "" if registry.latest[version.name] is version else f" with version {version.number}"
        phrases = uses.setdefault(version.strategy_id, [])
        if (use := f"{state} {describe_scope(market)}{older}") not in phrases:
            phrases.append(use)
    for experiment in registry.experiments:
        state = "tested in" if experiment.state == "running" else "planned for"
        for strategy_id in {arm.version.strategy_id for arm in experiment.arms if arm.version}:
            uses.setdefault(strategy_id, []).append(f"{state} the experiment {experiment.name}")
    return uses

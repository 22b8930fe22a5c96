"""Publish a strategy version, roll it back, or cancel a scheduled publication.

Each public function returns a sentence saying what it did.
"""

from datetime import UTC, datetime

from sqlalchemy import update

from models import PublicationRow
from rankdesk.core.actors import Actor
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.merchandising.publishing.clocks import format_market_time, time_zones_of, to_utc
from rankdesk.merchandising.publishing.live_status import (
    LiveStatus,
    describe_publication,
    describe_schedule,
    describe_scope,
    live_status_of,
    market_for,
)
from rankdesk.merchandising.publishing.reading import snapshot_without_homes
from rankdesk.search.opensearch.servable import require_servable
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Publication, Withdrawal
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk, Write
from strategies.base.markets import Market


def publish(
    desk: Desk,
    actor: Actor,
    reference: str | None,
    market_name: str | None = None,
    *,
    at: datetime | None = None,
    reason: str | None = None,
    seen: int | None = None,
) -> str:
    """Make `name` or `name@version` live in a market, or as the default if none is named, now or `at` a time.

    With no `reference`, the market goes back to following the default. `seen` is the revision that the person
    saw (optimistic concurrency): the call is refused if anything has since been published, scheduled or
    withdrawn for the same guests. The same publication sent twice is made once.
    """
    with desk.write(actor, "publish", reason=reason) as write:
        return record_publication(write, desk.settings, reference, market_name, at=at, seen=seen)


def record_publication(
    write: Write,
    settings: Settings,
    reference: str | None,
    market_name: str | None,
    *,
    at: datetime | None = None,
    seen: int | None = None,
) -> str:
    """Do the work of `publish` inside an open write, which is discarded if there is nothing to do."""
    author = write.change.actor
    snapshot, now = snapshot_without_homes(write.session), datetime.now(UTC)
    registry = snapshot.registry
    version = None if reference is None else registry.find(reference)
    market = None if market_name is None else snapshot.market(market_name)
    if not (version or market):
        raise RankdeskError("Name the market that is to follow the default.")
    require_servable(write.session, settings, version or registry.live(None, now))
    market_id, subject = market.id if market else None, describe_publication(version, market)
    if at is None:
        live_from, write.change.summary = now, f"Published {subject}"
        current = registry.current_publication(market_id, now)
        if version == (current.version if current else None):
            write.discard()
            if current and seen is not None and current.revision > seen and current.author == author:
                return f"{write.change.summary}."
            return f"Nothing to do: guests already get {subject}."
    else:
        live_from = to_utc(at, time_zones_of(snapshot, market))
        time = format_market_time(live_from, snapshot, market)
        if live_from <= now:
            raise RankdeskError(f"{time} has passed. Choose a later time, or publish now.")
        write.change.summary = f"Scheduled {subject} from {time}"
        for scheduled in registry.scheduled(now):
            if (scheduled.market_id, scheduled.live_from) != (market_id, live_from):
                continue
            if (scheduled.version, scheduled.author) == (version, author):
                write.discard()
                return f"{write.change.summary}."
            description = describe_schedule(snapshot, scheduled)
            raise ConflictError(f"{scheduled.author} has already scheduled {description}. Cancel that first.")
    if seen is not None:
        _require_unchanged(snapshot, version, market, seen, now)
    version_id = version.id if version else None
    write.session.add(
        PublicationRow(
            market_id=market_id, version_id=version_id, live_from=live_from, change_id=write.revision
        )
    )
    return f"{write.change.summary}."


def _require_unchanged(
    snapshot: Snapshot, version: Version | None, market: Market | None, seen: int, now: datetime
) -> None:
    """Raise ConflictError if the version, or the publications for its guests, changed after `seen`."""
    if version and version.revision > seen:
        raise ConflictError(
            f"Nothing was published, because {version.author} has since saved other settings "
            f"as {version.label}."
        )
    if market is None:
        followers = (other for other in snapshot.markets if _follows_or_followed(snapshot, other, seen, now))
        market_ids = {None, *(other.id for other in followers)}
    elif version is None or live_status_of(snapshot, market, now).follows_default:
        market_ids = {None, market.id}
    else:
        market_ids = {market.id}
    relevant = (other for other in snapshot.registry.publications if other.market_id in market_ids)
    latest = max(relevant, key=_last_revision, default=None)
    if latest and _last_revision(latest) > seen:
        raise ConflictError(f"Nothing was published, because {_describe_last_event(snapshot, latest, now)}.")


def _follows_or_followed(snapshot: Snapshot, market: Market, seen: int, now: datetime) -> bool:
    """Return whether a market follows the default now, or did at the revision `seen`."""
    stack_seen = [
        other
        for other in snapshot.registry.publications
        if other.market_id == market.id
        and other.live_from <= now
        and other.revision <= seen
        and not (other.withdrawal and other.withdrawal.revision <= seen)
    ]
    return live_status_of(snapshot, market, now).follows_default or not (
        stack_seen and stack_seen[-1].version
    )


def _last_revision(publication: Publication) -> int:
    return (publication.withdrawal or publication).revision


def _describe_last_event(snapshot: Snapshot, publication: Publication, now: datetime) -> str:
    """Describe what was last done to a publication, such as "Ana has since published onion in Asheville"."""
    subject, schedule = (
        describe_publication(publication.version, market_for(snapshot, publication)),
        describe_schedule(snapshot, publication),
    )
    if withdrawal := publication.withdrawal:
        action = (
            f"cancelled {schedule}" if withdrawal.at < publication.live_from else f"rolled back {subject}"
        )
        return f"{withdrawal.author} has since {action}"
    action = f"scheduled {schedule}" if publication.live_from > now else f"published {subject}"
    return f"{publication.author} has since {action}"


def roll_back(
    desk: Desk,
    actor: Actor,
    market_name: str | None = None,
    *,
    seen: LiveStatus | None = None,
    reason: str | None = None,
) -> str:
    """Restore what was live before, in a market or as the default.

    Each further call goes one step further back. Scheduled publications stay scheduled. `seen` is the status
    that the person saw: the rollback then goes only from that publication to that previous version, and
    sending it twice rolls back once.
    """
    with desk.write(actor, "publish", reason=reason) as write:
        snapshot = snapshot_without_homes(write.session)
        market = None if market_name is None else snapshot.market(market_name)
        status = live_status_of(snapshot, market, datetime.now(UTC))
        if seen and _id_of(status.publication) != _id_of(seen.publication):
            withdrawal = _withdrawal_of(snapshot, _id_of(seen.publication))
            if withdrawal and withdrawal.author == actor.name and status.live.id == seen.previous.id:
                write.discard()
                return f"{_rollback_summary(seen)}."
            raise ConflictError(
                "Nothing was rolled back, because guests now get "
                f"{describe_publication(status.live, market)}."
            )
        if not status.rollback_withdraws:
            raise RankdeskError(
                f"{market.name} follows the default, so roll back the default instead."
                if market
                else f"There is nothing to roll back to: no default came before {status.live.label}."
            )
        if seen and status.previous.id != seen.previous.id:
            raise ConflictError(
                f"Nothing was rolled back, because guests would now get {status.previous.label}, "
                f"not {seen.previous.label}."
            )
        require_servable(write.session, desk.settings, status.previous)
        _withdraw(write, status.rollback_withdraws)
        write.change.summary = _rollback_summary(status)
    return f"{write.change.summary}."


def _rollback_summary(status: LiveStatus) -> str:
    return f"Rolled back from {status.live.label} to {status.previous.label} {describe_scope(status.market)}"


def _id_of(publication: Publication | None) -> int | None:
    return publication.id if publication else None


def _withdrawal_of(snapshot: Snapshot, publication_id: int | None) -> Withdrawal | None:
    publication = _find_publication(snapshot, publication_id)
    return publication.withdrawal if publication else None


def _find_publication(snapshot: Snapshot, publication_id: int | None) -> Publication | None:
    return next((other for other in snapshot.registry.publications if other.id == publication_id), None)


def cancel_publication(desk: Desk, actor: Actor, publication_id: int, *, reason: str | None = None) -> str:
    """Cancel a scheduled publication that has not gone live yet. Cancelling it again changes nothing."""
    with desk.write(actor, "publish", reason=reason) as write:
        snapshot = snapshot_without_homes(write.session)
        publication = _find_publication(snapshot, publication_id)
        withdrawal = publication.withdrawal if publication else None
        if publication is None or publication.live_from <= (
            withdrawal.at if withdrawal else datetime.now(UTC)
        ):
            raise ConflictError(
                "No such publication is waiting. It may have gone live; a live one can be rolled back."
            )
        write.change.summary = f"Cancelled {describe_schedule(snapshot, publication)}"
        if withdrawal is None:
            _withdraw(write, [publication])
        else:
            write.discard()
            if withdrawal.author != actor.name:
                return (
                    f"{withdrawal.author} has already cancelled {describe_schedule(snapshot, publication)}."
                )
    return f"{write.change.summary}."


def _withdraw(write: Write, publications: list[Publication]) -> None:
    rows = update(PublicationRow).where(
        PublicationRow.id.in_([publication.id for publication in publications])
    )
    write.session.execute(rows.values(withdrawn_in=write.revision))

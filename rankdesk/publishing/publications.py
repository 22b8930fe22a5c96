"""Putting a version before guests, and taking it back. Each function gives a sentence saying what it did."""

from datetime import UTC, datetime

from sqlalchemy import update

from models import PublicationRow
from rankdesk.actors import Actor
from rankdesk.catalog.library import Publication
from rankdesk.desk import Desk, Write
from rankdesk.errors import ConflictError, RankdeskError
from rankdesk.opensearch.servable import require_servable
from rankdesk.publishing.clocks import clock_time, moment_of, zones_of
from rankdesk.publishing.reading import without_homes
from rankdesk.publishing.standing import plan_words, standing_of, what_and_where, where


def publish(
    desk: Desk,
    actor: Actor,
    reference: str | None,
    market_name: str | None = None,
    *,
    at: datetime | None = None,
    reason: str | None = None,
) -> str:
    """Make `name` or `name@version` live in a market, or with no market the default, now or `at` a time.

    With no `reference`, the market goes back to following the default.
    """
    with desk.write(actor, "publish", reason=reason) as write:
        snapshot, now = without_homes(write.session), datetime.now(UTC)
        version = None if reference is None else snapshot.library.find(reference)
        market = None if market_name is None else snapshot.market(market_name)
        if not (version or market):
            raise RankdeskError("Name the market that is to follow the default.")
        require_servable(write.session, desk.settings, version or snapshot.library.live(None, now))
        market_id, subject = market.id if market else None, what_and_where(version, market)
        if at is None:
            present = snapshot.library.in_force(market_id, now)
            if version == (present.version if present else None):
                write.discard()
                return f"Nothing to do: guests already get {subject}."
            live_from, write.change.summary = now, f"Published {subject}"
        else:
            live_from = moment_of(at, zones_of(snapshot, market))
            time = clock_time(live_from, snapshot, market)
            if live_from <= now:
                raise RankdeskError(f"{time} has passed. Choose a later time, or publish now.")
            for plan in snapshot.library.scheduled(now):
                if (plan.market_id, plan.live_from) == (market_id, live_from):
                    theirs = plan_words(snapshot, plan)
                    raise ConflictError(f"{plan.author} has already scheduled {theirs}. Cancel that first.")
            write.change.summary = f"Scheduled {subject} from {time}"
        version_id = version.id if version else None
        write.session.add(
            PublicationRow(
                market_id=market_id, version_id=version_id, live_from=live_from, change_id=write.revision
            )
        )
    return f"{write.change.summary}."


def roll_back(
    desk: Desk,
    actor: Actor,
    market_name: str | None = None,
    *,
    seen: Publication | None = None,
    reason: str | None = None,
) -> str:
    """Bring back what was live before. Doing it again goes further back. What is scheduled stays so.

    With `seen`, it is refused unless that publication is still the one in force.
    """
    with desk.write(actor, "publish", reason=reason) as write:
        snapshot = without_homes(write.session)
        market = None if market_name is None else snapshot.market(market_name)
        standing = standing_of(snapshot, market, datetime.now(UTC))
        if seen and (standing.publication is None or standing.publication.id != seen.id):
            raise ConflictError(
                f"Nothing was rolled back, because guests now get {what_and_where(standing.live, market)}."
            )
        if not standing.undone:
            raise RankdeskError(
                f"{market.name} follows the default, so roll back the default instead."
                if market
                else f"There is nothing to roll back to: no default came before {standing.live.label}."
            )
        require_servable(write.session, desk.settings, standing.previous)
        _withdraw(write, standing.undone)
        write.change.summary = (
            f"Rolled back from {standing.live.label} to {standing.previous.label} {where(market)}"
        )
    return f"{write.change.summary}."


def cancel(desk: Desk, actor: Actor, publication_id: int, *, reason: str | None = None) -> str:
    """Call off a publication that has not gone live yet."""
    with desk.write(actor, "publish", reason=reason) as write:
        snapshot = without_homes(write.session)
        plans = {plan.id: plan for plan in snapshot.library.scheduled(datetime.now(UTC))}
        if publication_id not in plans:
            raise ConflictError(
                "No such publication is waiting. It may have been cancelled, or have gone live; "
                "a live one can be rolled back."
            )
        _withdraw(write, [plans[publication_id]])
        write.change.summary = f"Cancelled {plan_words(snapshot, plans[publication_id])}"
    return f"{write.change.summary}."


def _withdraw(write: Write, publications: list[Publication]) -> None:
    rows = update(PublicationRow).where(PublicationRow.id.in_([one.id for one in publications]))
    write.session.execute(rows.values(withdrawn_in=write.revision))

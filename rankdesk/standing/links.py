"""Read-only links to a home's report, which need no sign-in, expire and can be revoked."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, exists, func, select

from models import ChangeRow, HomeRow, ReportLinkRow
from rankdesk.actors import Actor, Right
from rankdesk.desk import Desk
from rankdesk.errors import ConflictError, RankdeskError
from rankdesk.searches import SearchRequest, parse_search, prepare
from rankdesk.standing.reports import Report, report_on
from rankdesk.standing.sightings import as_a_guest
from rankdesk.standing.subjects import Subject

USUAL_DAYS, MOST_DAYS = 14, 90


@dataclass(frozen=True)
class Link:
    id: int
    author: str
    made_at: datetime
    expires_at: datetime


def make_link(
    desk: Desk, actor: Actor, home_id: str, days: int = USUAL_DAYS, search: SearchRequest | None = None
) -> str:
    """Give the new link's token, which cannot be had again."""
    actor.require(Right.SUPPORT_OWNERS)
    if not 1 <= days <= MOST_DAYS:
        raise RankdeskError(f"A link lasts 1 to {MOST_DAYS} days, not {days}.")
    search = search and prepare(desk, as_a_guest(search)).request
    token = secrets.token_urlsafe(24)
    with desk.write(actor, "support", f"Shared a link to the report on home {home_id}") as write:
        home = write.session.get(HomeRow, home_id)
        if home is None:
            raise RankdeskError(f"There is no home with the id “{home_id}”.")
        write.session.add(
            ReportLinkRow(
                home_id=home_id,
                owner_id=home.owner_id,
                digest=_digest(token),
                search=search.model_dump(mode="json", exclude_defaults=True) if search else None,
                expires_at=datetime.now(UTC) + timedelta(days),
                made_in=write.revision,
            )
        )
    return token


def working_links(desk: Desk, actor: Actor, home_id: str) -> list[Link]:
    """The newest first."""
    actor.require(Right.SUPPORT_OWNERS)
    row = ReportLinkRow
    query = (
        select(row.id, ChangeRow.actor, ChangeRow.at, row.expires_at)
        .join(ChangeRow, ChangeRow.id == row.made_in)
        .where(row.home_id == home_id, *_working())
    )
    with desk.read() as session:
        return [Link(*values) for values in session.execute(query.order_by(row.id.desc()))]


def revoke_link(desk: Desk, actor: Actor, link_id: int) -> None:
    with desk.write(actor, "support") as write:
        link = write.session.get(ReportLinkRow, link_id)
        if link is None:
            raise RankdeskError(f"There is no link {link_id}.")
        if link.revoked_in:
            raise ConflictError("That link has been revoked already.")
        link.revoked_in = write.revision
        write.change.summary = f"Revoked a link to the report on home {link.home_id}"


def report_behind(desk: Desk, token: str) -> Report | None:
    """The report as it is now; None alike for a token that is unknown, expired or revoked."""
    with desk.read() as session:
        link = session.scalar(
            select(ReportLinkRow).where(ReportLinkRow.digest == _digest(token), *_working())
        )
    if link is None:
        return None
    snapshot = desk.snapshot()
    subject = Subject(snapshot, snapshot.row_of(link.home_id), inside=False)
    try:
        search = prepare(desk, parse_search(**link.search), snapshot).request if link.search else None
    except RankdeskError:
        search = None  # its market or area has been renamed since
    return report_on(desk, subject, search)


def _working() -> tuple[ColumnElement[bool], ...]:
    """A link also stops when the home changes hands."""
    row = ReportLinkRow
    same_owner = exists().where(
        HomeRow.id == row.home_id, HomeRow.owner_id.is_not_distinct_from(row.owner_id)
    )
    return row.revoked_in.is_(None), row.expires_at > func.now(), same_owner


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()

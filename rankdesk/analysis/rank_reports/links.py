"""Read-only links to a home's report, which need no sign-in, expire and can be revoked."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, exists, func, select

from models import ChangeRow, HomeRow, ReportLinkRow
from rankdesk.analysis.rank_reports.reports import Report, build_report
from rankdesk.analysis.rank_reports.search_check import stored_search, without_staff_options
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.search.searches import SearchRequest, parse_search, prepare_query
from rankdesk.store.desk import Desk

DEFAULT_LINK_DAYS, MAX_LINK_DAYS = 14, 90


@dataclass(frozen=True)
class Link:
    """A shared link. Only the SHA-256 `digest` of its token is stored."""

    id: int
    author: str
    made_at: datetime
    expires_at: datetime
    digest: bytes = field(repr=False)

    def has_token(self, token: str) -> bool:
        return self.digest == _digest(token)


def make_link(
    desk: Desk,
    actor: Actor,
    home_id: str,
    days: int = DEFAULT_LINK_DAYS,
    search: SearchRequest | None = None,
    *,
    seen: Mapping[str, Any] | None = None,
) -> str:
    """Create a link and return its token, which is not stored and cannot be had again.

    `seen` holds the home's details as they were shown. If it has another owner by now, no link is made.
    """
    actor.require(Right.SUPPORT_OWNERS)
    if not 1 <= days <= MAX_LINK_DAYS:
        raise RankdeskError(f"A link lasts 1 to {MAX_LINK_DAYS} days, not {days}.")
    search = search and prepare_query(desk, without_staff_options(search)).request
    token = secrets.token_urlsafe(24)
    with desk.write(actor, "support", f"Shared a link to the report on home {home_id}") as write:
        home = write.session.get(HomeRow, home_id)
        if home is None:
            raise RankdeskError(f"There is no home with the id “{home_id}”.")
        if seen and seen["owner_id"] != home.owner_id:
            raise ConflictError("No link was made, because this home has just changed hands.")
        write.session.add(
            ReportLinkRow(
                home_id=home_id,
                owner_id=home.owner_id,
                digest=_digest(token),
                search=stored_search(search) if search else None,
                expires_at=datetime.now(UTC) + timedelta(days),
                made_in=write.revision,
            )
        )
    return token


def active_links(desk: Desk, actor: Actor, home_id: str) -> list[Link]:
    """Return a home's links that still work, the newest first."""
    actor.require(Right.SUPPORT_OWNERS)
    row = ReportLinkRow
    query = (
        select(row.id, ChangeRow.actor, ChangeRow.at, row.expires_at, row.digest)
        .join(ChangeRow, ChangeRow.id == row.made_in)
        .where(row.home_id == home_id, *_active_conditions())
    )
    with desk.read() as session:
        return [Link(*values) for values in session.execute(query.order_by(row.id.desc()))]


def revoke_link(desk: Desk, actor: Actor, link_id: int) -> None:
    """Revoke a link. One that is revoked already stays as it is."""
    with desk.write(actor, "support") as write:
        link = write.session.get(ReportLinkRow, link_id)
        if link is None:
            raise RankdeskError(f"There is no link {link_id}.")
        if link.revoked_in:
            write.discard()
            return
        link.revoked_in = write.revision
        write.change.summary = f"Revoked a link to the report on home {link.home_id}"


def report_for_token(desk: Desk, token: str) -> Report | None:
    """Return the link's report as of now, or None alike for an unknown, expired or revoked token."""
    with desk.read() as session:
        link = session.scalar(
            select(ReportLinkRow).where(ReportLinkRow.digest == _digest(token), *_active_conditions())
        )
    if link is None:
        return None
    snapshot = desk.snapshot()
    subject = Subject(snapshot, snapshot.row_of(link.home_id), is_staff_view=False)
    try:
        search = prepare_query(desk, parse_search(**link.search), snapshot).request if link.search else None
    except RankdeskError:
        # Its area has gone, or its address cannot be looked up just now.
        return replace(build_report(desk, subject), is_search_lost=True)
    return build_report(desk, subject, search)


def _active_conditions() -> tuple[ColumnElement[bool], ...]:
    """Return the SQL conditions for a working link: not revoked, not expired, and the same owner."""
    row = ReportLinkRow
    same_owner = exists().where(
        HomeRow.id == row.home_id, HomeRow.owner_id.is_not_distinct_from(row.owner_id)
    )
    return row.revoked_in.is_(None), row.expires_at > func.now(), same_owner


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()

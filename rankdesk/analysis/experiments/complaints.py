"""Owners' complaints about their homes' ranks, as support records them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from models import ChangeRow, ComplaintRow, HomeRow
from rankdesk.analysis.rank_reports.requests import Note, note_of, validate_note
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk


@dataclass(frozen=True)
class Complaint:
    home_id: str
    note: Note


def record_complaint(desk: Desk, actor: Actor, home_id: str, text: str) -> None:
    actor.require(Right.SUPPORT_OWNERS)
    text = validate_note(text, "Say what the owner complained of.")
    with desk.write(actor, "support", f"Recorded a complaint about home {home_id}") as write:
        write.change.reason = text
        if write.session.get(HomeRow, home_id) is None:
            raise RankdeskError(f"There is no home with the id “{home_id}”.")
        write.session.add(ComplaintRow(home_id=home_id, made_in=write.revision))


def complaints_about(desk: Desk, actor: Actor, home_id: str) -> list[Complaint]:
    """Return the complaints about one home, the latest first."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _complaints(session, ComplaintRow.home_id == home_id)


def complaints_between(session: Session, market_id: int, start: datetime, end: datetime) -> list[Complaint]:
    """Return a market's complaints from after `start` up to `end`, the latest first."""
    return _complaints(session, HomeRow.market_id == market_id, ChangeRow.at > start, ChangeRow.at <= end)


def _complaints(session: Session, *conditions: ColumnElement[bool]) -> list[Complaint]:
    query = (
        select(ComplaintRow.home_id, ChangeRow)
        .join(ChangeRow, ChangeRow.id == ComplaintRow.made_in)
        .join(HomeRow, HomeRow.id == ComplaintRow.home_id)
        .where(*conditions)
        .order_by(ComplaintRow.id.desc())
    )
    return [Complaint(home_id, note_of(change)) for home_id, change in session.execute(query)]

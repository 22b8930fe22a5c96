"""Requests from support that the revenue managers look at a home."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, aliased

from models import ChangeRow, HomeRow, LookRequestRow
from rankdesk.analysis.rank_reports.search_check import check_search, stored_search
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.analysis.rank_reports.survey import survey_home
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.search.searches import SearchRequest, parse_search
from rankdesk.store.desk import Desk

MAX_NOTE_LENGTH = 1000  # a note is stored as its change's reason, and may be longer than other reasons
IS_OPEN = LookRequestRow.closed_in.is_(None)


@dataclass(frozen=True)
class Note:
    """What a person wrote, with their name and the time."""

    author: str
    at: datetime
    text: str


@dataclass(frozen=True)
class LookRequest:
    """A request, which is open until it has an answer. Its ranks are the home's when it was asked.

    `search` is the one that it is about, if any, and `search_rank` is None where that did not show the home.
    """

    id: int
    home_id: str
    usual_rank: int | None
    question: Note
    answer: Note | None
    search: SearchRequest | None
    search_rank: int | None


def without_member(search: SearchRequest) -> SearchRequest:
    """Return a search without its member's id, which if stored would outlast that member's erasure."""
    return search.model_copy(update={"member_id": None})


def create_look_request(
    desk: Desk, actor: Actor, home_id: str, note: str, search: SearchRequest | None = None
) -> int:
    """Open a request, recording the home's present ranks, and return its id. An open duplicate is refused."""
    actor.require(Right.SUPPORT_OWNERS)
    note = validate_note(note, "Say what the revenue managers should look at.")
    subject, search = find_subject(desk, actor, home_id), search and without_member(search)
    median_rank = survey_home(desk, subject).figures.median
    rank = check_search(desk, subject, search).explanation.rank if search else None
    with desk.write(actor, "support", f"Asked for a look at home {home_id}") as write:
        write.change.reason = note
        if write.session.get(HomeRow, home_id) is None:
            raise ConflictError("That home has just been removed.")
        for existing in _requests(write.session, IS_OPEN, LookRequestRow.home_id == home_id):
            if (existing.question.text, existing.search) == (note, search):
                raise ConflictError(
                    f"{existing.question.author} has asked exactly this already, and it is still open."
                )
        row = LookRequestRow(
            home_id=home_id,
            usual_rank=median_rank,
            search=search and stored_search(search),
            search_rank=rank,
            asked_in=write.revision,
        )
        write.session.add(row)
    return row.id


def close_request(desk: Desk, actor: Actor, request_id: int, answer: str) -> None:
    """Close a request with an answer. The same answer from the same person again changes nothing."""
    actor.require(Right.STEER)
    answer = validate_note(answer, "Say what was done or decided, so that support can tell the owner.")
    with desk.write(actor, "support") as write:
        write.change.reason = answer
        found = _requests(write.session, LookRequestRow.id == request_id)
        if not found:
            raise RankdeskError(f"There is no request {request_id}.")
        if earlier := found[0].answer:
            if (earlier.author, earlier.text) != (actor.name, answer):
                raise ConflictError(f"{earlier.author} has closed this request already: “{earlier.text}”")
            write.discard()
            return
        write.session.get_one(LookRequestRow, request_id).closed_in = write.revision
        write.change.summary = f"Closed the request about home {found[0].home_id}"


def open_requests(desk: Desk, actor: Actor, home_id: str | None = None) -> list[LookRequest]:
    """Return the open requests, the oldest first."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _requests(session, IS_OPEN, *_about(home_id))[::-1]


def closed_requests(
    desk: Desk, actor: Actor, home_id: str | None = None, limit: int = 50
) -> list[LookRequest]:
    """Return the closed requests, the most recently closed first."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _requests(session, ~IS_OPEN, *_about(home_id), limit=limit)


def _about(home_id: str | None) -> list[ColumnElement[bool]]:
    return [] if home_id is None else [LookRequestRow.home_id == home_id]


def _requests(
    session: Session, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[LookRequest]:
    row, opening, closing = LookRequestRow, aliased(ChangeRow), aliased(ChangeRow)
    query = (
        select(row, opening, closing)
        .join(opening, opening.id == row.asked_in)
        .outerjoin(closing, closing.id == row.closed_in)
        .where(*conditions)
        .order_by(row.closed_in.desc(), row.id.desc())
        .limit(limit)
    )
    return [
        LookRequest(
            request.id,
            request.home_id,
            request.usual_rank,
            note_of(opened),
            note_of(closed) if closed else None,
            parse_search(**request.search) if request.search else None,
            request.search_rank,
        )
        for request, opened, closed in session.execute(query)
    ]


def note_of(change: ChangeRow) -> Note:
    return Note(change.actor, change.at, change.reason or "")


def validate_note(text: str, if_empty: str) -> str:
    """Return a note stripped of outer spaces. Refuse a long one, or an empty one with `if_empty`."""
    if not (text := text.strip()):
        raise RankdeskError(if_empty)
    if len(text) > MAX_NOTE_LENGTH:
        raise RankdeskError(f"That is {len(text):,} characters long; the most is {MAX_NOTE_LENGTH:,}.")
    return text

"""Telling a new installation from one with something to lose."""

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from models import ChangeRow, MarketRow
from rankdesk.core.actors import SYSTEM

NOTHING_TO_LOSE = ("setup", "demo", "member")  # a restore keeps erasures


def holds_work(session: Session) -> bool:
    """Whether there is more than the built-in strategies and a demo that nobody has changed."""
    by_a_person = exists().where(ChangeRow.actor != SYSTEM.name, ChangeRow.action.not_in(NOTHING_TO_LOSE))
    return bool(session.scalar(select(or_(by_a_person, exists().where(~MarketRow.is_demo)))))

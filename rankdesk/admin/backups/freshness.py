"""Checking whether a database is newly installed, or holds data that a restore would destroy."""

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from models import ChangeRow, MarketRow
from rankdesk.core.actors import SYSTEM

DISPOSABLE_ACTIONS = ("setup", "demo", "member")  # a restore keeps members' erasures


def has_user_data(session: Session) -> bool:
    """Check whether the database has more than the built-in strategies and a demo that nobody has changed."""
    by_a_person = exists().where(ChangeRow.actor != SYSTEM.name, ChangeRow.action.not_in(DISPOSABLE_ACTIONS))
    return bool(session.scalar(select(or_(by_a_person, exists().where(~MarketRow.is_demo)))))

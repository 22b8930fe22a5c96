"""Numbering changes so that they commit in order of revision.

Readers catch up by loading the rows stamped after the revision that they have, so no change may commit after
one with a higher number. A short write draws its number under the commit lock. A bulk write stamps its rows
long before it takes that lock, so it reserves a number some way ahead, and short writes use those below it.
"""

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from models import ChangeRow

# A number is claimed by an advisory lock on its negative, because other transactions cannot see the
# uncommitted row of a reserved one.
CLAIM = text("""
    WITH drawn AS MATERIALIZED (SELECT nextval('changes_id_seq') + :headroom AS revision)
    SELECT revision FROM drawn WHERE pg_try_advisory_xact_lock(-revision)
""")
SKIP_TO = text("SELECT setval('changes_id_seq', :revision) FROM changes_id_seq WHERE last_value < :revision")


def claim_revision(session: Session, headroom: int = 0) -> int:
    """Reserve a revision number that no other change has, leaving `headroom` unused numbers below it."""
    while (revision := session.scalar(CLAIM, {"headroom": headroom})) is None:
        pass
    return int(revision)


def advance_revisions_to(session: Session, revision: int) -> None:
    """Advance the sequence, so that later changes get higher numbers than this reserved one."""
    session.execute(SKIP_TO, {"revision": revision})


def latest_revision(session: Session) -> int:
    """Return the number of the newest change that the session can see, or 0."""
    return session.scalar(select(func.max(ChangeRow.id))) or 0

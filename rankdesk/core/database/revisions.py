"""Numbering changes so that they commit in order of revision.

Readers catch up by loading the rows stamped after the revision that they have, so no change may commit after
one with a higher number. A short write draws its number under the commit lock. A bulk write stamps its rows
long before it takes that lock, so it reserves a number some way ahead, and short writes use those below it.
"""

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from models import ChangeRow

# A number is claimed by an advisory lock on its negative, since others cannot see the row of a reserved one.
CLAIM = text("""
    WITH drawn AS MATERIALIZED (SELECT nextval('changes_id_seq') + :headroom AS revision)
    SELECT revision FROM drawn WHERE pg_try_advisory_xact_lock(-revision)
""")
SKIP_TO = text("SELECT setval('changes_id_seq', :revision) FROM changes_id_seq WHERE last_value < :revision")


def claim_revision(session: Session, headroom: int = 0) -> int:
    """A number that no other change has, with `headroom` unused numbers below it."""
    while (revision := session.scalar(CLAIM, {"headroom": headroom})) is None:
        pass
    return int(revision)


def skip_to(session: Session, revision: int) -> None:
    """Give later changes higher numbers than this reserved one."""
    session.execute(SKIP_TO, {"revision": revision})


def latest_revision(session: Session) -> int:
    return session.scalar(select(func.max(ChangeRow.id))) or 0

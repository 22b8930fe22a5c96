"""Keeping the query planner's statistics in step with large writes."""

from psycopg import sql
from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import driver_connection

# Tables that this transaction has more than doubled, by the planner's count. Below 50 rows any plan is quick.
GROWN_TABLES = """
    SELECT written.relname FROM pg_stat_xact_user_tables AS written JOIN pg_class ON pg_class.oid = relid
    WHERE schemaname = current_schema() AND n_tup_ins > greatest(reltuples, 50)
"""


def analyze_grown_tables(session: Session) -> None:
    """Run ANALYZE on the tables that this transaction has filled, so that its commit brings their statistics.

    Autovacuum comes up to a minute later. Until then Postgres may take a table for empty, as it does after a
    deletion or a cancelled import, and plan joins that take hours. A table that is being vacuumed is
    skipped, since waiting for it could hold up other writers.
    """
    connection = driver_connection(session)
    for (table,) in connection.execute(GROWN_TABLES).fetchall():
        connection.execute(sql.SQL("ANALYZE (SKIP_LOCKED) {}").format(sql.Identifier(table)))

"""Moving many rows at a time, below SQLAlchemy's per-row work."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy import ClauseElement, ColumnElement, Text, any_, bindparam
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import QueryableAttribute, Session

BATCH = 20_000


def driver(session: Session) -> psycopg.Connection[Any]:
    """The psycopg connection inside the session's transaction."""
    connection = session.connection().connection.driver_connection
    assert connection is not None
    return connection


def copy_rows(session: Session, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), names)
    with driver(session).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def batches(session: Session, query: ClauseElement) -> Iterator[list[tuple[Any, ...]]]:
    """A query's rows as plain tuples, a batch at a time."""
    compiled = query.compile(session.connection())
    with driver(session).cursor("batches", binary=True) as cursor:
        cursor.execute(str(compiled).encode(), compiled.params)
        while rows := cursor.fetchmany(BATCH):
            yield rows


def is_among(column: QueryableAttribute[Any], values: Iterable[str]) -> ColumnElement[bool]:
    """Like `IN`, for more values than a statement can have parameters."""
    return column == any_(bindparam(None, list(values), ARRAY(Text)))

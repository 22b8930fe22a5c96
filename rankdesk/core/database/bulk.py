"""Moving many rows at a time, below SQLAlchemy's per-row work."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Integer,
    Select,
    SQLColumnExpression,
    Text,
    any_,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, REGCLASS
from sqlalchemy.orm import Session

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


def by_stretch(
    session: Session, table: str, totals: Select[*tuple[Any, ...]], blocks: int, *, is_whole: bool
) -> Iterator[tuple[Any, ...]]:
    """The one row of a query of aggregates, for each stretch of so many 8 kB blocks in which it finds rows.

    Postgres works on the next while the caller takes in this one, so leave the session alone meanwhile.
    `is_whole` says that it reads every row, which spares the look at where its rows lie.
    """
    if is_whole:
        size = func.pg_relation_size(cast(table, REGCLASS)) // cast(
            func.current_setting("block_size"), Integer
        )
        ends = [0, int(session.scalar(select(size)) or 0)]
    else:
        place: ColumnElement[str] = literal_column(f"{table}.ctid")
        span = totals.with_only_columns(func.min(place), func.max(place), maintain_column_froms=True)
        ends = [int(end.strip("()").partition(",")[0]) for end in session.execute(span).one() if end]
    if not ends:
        return
    within = text(f"{table}.ctid >= CAST(:start AS tid) AND {table}.ctid < CAST(:stop AS tid)")
    within = within.bindparams(start="", stop="")
    compiled, connection = totals.where(within).compile(session.connection()), driver(session)

    def ask(block: int) -> psycopg.Cursor[Any]:
        given = {"start": f"({block},0)", "stop": f"({block + blocks},0)"}
        return connection.execute(str(compiled).encode(), compiled.params | given, prepare=False, binary=True)

    with connection.pipeline():
        coming = ask(ends[0])
        for block in range(ends[0], ends[1] + 1, blocks):
            row = coming.fetchone()
            if block + blocks <= ends[1]:
                coming = ask(block + blocks)
            if row and row[0] is not None:
                yield row


def shadow(session: Session, table: str, condition: str = "true") -> None:
    """Put a temporary copy of some of a table's rows in its place, until the transaction ends.

    A preview can then run the statements of the real write, and lock none of the real rows.
    """
    statements = f"""
        CREATE TEMPORARY TABLE shadow (LIKE {table} INCLUDING ALL) ON COMMIT DROP;
        INSERT INTO shadow SELECT * FROM {table} WHERE {condition};
        ALTER TABLE shadow RENAME TO {table}; ANALYZE {table};
        DISCARD PLANS
    """  # the last, or a prepared statement would go on using the real table
    driver(session).execute(statements.encode(), prepare=False)


def is_among(column: SQLColumnExpression[Any], values: Iterable[str]) -> ColumnElement[bool]:
    """Like `IN`, for more values than a statement can have parameters."""
    return column == any_(bindparam(None, list(values), ARRAY(Text)))

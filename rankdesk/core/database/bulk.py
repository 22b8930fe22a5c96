"""Bulk reads and writes that go straight to psycopg, to avoid SQLAlchemy's cost per row."""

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

BATCH_ROWS = 20_000


def driver_connection(session: Session) -> psycopg.Connection[Any]:
    """Return the psycopg connection inside the session's transaction."""
    connection = session.connection().connection.driver_connection
    assert connection is not None
    return connection


def copy_rows(session: Session, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows into a table with COPY."""
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), names)
    with driver_connection(session).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def fetch_in_batches(session: Session, query: ClauseElement) -> Iterator[list[tuple[Any, ...]]]:
    """Yield a query's rows as lists of plain tuples, read through a server-side cursor."""
    compiled = query.compile(session.connection())
    with driver_connection(session).cursor("batches", binary=True) as cursor:
        cursor.execute(str(compiled).encode(), compiled.params)
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield rows


def scan_in_chunks(
    session: Session, table: str, aggregates: Select[*tuple[Any, ...]], blocks: int, *, is_whole: bool
) -> Iterator[tuple[Any, ...]]:
    """Run an aggregate query on each chunk of a table, and yield the result of each that has rows.

    A chunk is a `ctid` range of `blocks` 8 kB blocks. Queries are pipelined: Postgres works on the next chunk
    while the caller handles this one, so do not use the session meanwhile. `is_whole` says that the query
    reads every row, which saves looking up the blocks that its rows lie in.
    """
    if is_whole:
        size = func.pg_relation_size(cast(table, REGCLASS)) // cast(
            func.current_setting("block_size"), Integer
        )
        block_range = [0, int(session.scalar(select(size)) or 0)]
    else:
        ctid: ColumnElement[str] = literal_column(f"{table}.ctid")
        span = aggregates.with_only_columns(func.min(ctid), func.max(ctid), maintain_column_froms=True)
        block_range = [int(end.strip("()").partition(",")[0]) for end in session.execute(span).one() if end]
    if not block_range:
        return
    in_chunk = text(f"{table}.ctid >= CAST(:start AS tid) AND {table}.ctid < CAST(:stop AS tid)")
    in_chunk = in_chunk.bindparams(start="", stop="")
    compiled, connection = (
        aggregates.where(in_chunk).compile(session.connection()),
        driver_connection(session),
    )

    def send_query(block: int) -> psycopg.Cursor[Any]:
        bounds = {"start": f"({block},0)", "stop": f"({block + blocks},0)"}
        return connection.execute(
            str(compiled).encode(), compiled.params | bounds, prepare=False, binary=True
        )

    with connection.pipeline():
        pending = send_query(block_range[0])
        for block in range(block_range[0], block_range[1] + 1, blocks):
            row = pending.fetchone()
            if block + blocks <= block_range[1]:
                pending = send_query(block + blocks)
            if row and row[0] is not None:
                yield row


def shadow_table(session: Session, table: str, condition: str = "true") -> None:
    """Hide a table behind a temporary copy of the rows that match `condition`, until the transaction ends.

    A preview can then run the statements of the real write, and lock none of the real rows.
    """
    statements = f"""
        CREATE TEMPORARY TABLE shadow (LIKE {table} INCLUDING ALL) ON COMMIT DROP;
        INSERT INTO shadow SELECT * FROM {table} WHERE {condition};
        ALTER TABLE shadow RENAME TO {table}; ANALYZE {table};
        DISCARD PLANS
    """  # without DISCARD PLANS, a prepared statement would go on using the real table
    driver_connection(session).execute(statements.encode(), prepare=False)


def is_among(column: SQLColumnExpression[Any], values: Iterable[str]) -> ColumnElement[bool]:
    """Build `column = ANY(values)`: like `IN`, but for more values than a statement can have parameters."""
    return column == any_(bindparam(None, list(values), ARRAY(Text)))

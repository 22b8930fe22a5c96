"""The Postgres and DuckDB peers: one statement over a narrow table, with the static scores precomputed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any

import duckdb

from benchmarks.peers.queries import PeerQuery, Searcher
from rankdesk.core.database.bulk import driver_connection
from rankdesk.store.desk import Desk
from strategies.base.geo import EARTH_RADIUS_MILES, circle_bounds

# From the stored rows, so that no peer depends on the engine's arithmetic.
TABLE = """
CREATE TABLE peer_homes AS
SELECT homes.id, floor(latitude * 10)::int AS band, latitude, longitude, capacity, bedrooms, price,
    cosd(latitude) * cosd(longitude) AS x, cosd(latitude) * sind(longitude) AS y, sind(latitude) AS z,
    coalesce(score, 50) + 7.5 * log(1 + least(99, coalesce(reviews * greatest(0, rating - 4), 0))) AS points
FROM homes LEFT JOIN priorities ON home_id = homes.id ORDER BY band, longitude;
CREATE INDEX ON peer_homes (band, longitude) INCLUDE (id, capacity, bedrooms, price, x, y, z, points)
"""
SCORED = f"""
WITH near AS (
    SELECT id, capacity, points,
        {2 * EARTH_RADIUS_MILES}::float8
            * asin(sqrt((x - $x) * (x - $x) + (y - $y) * (y - $y) + (z - $z) * (z - $z)) / 2) AS miles
    FROM peer_homes WHERE band BETWEEN $south AND $north AND longitude BETWEEN $west AND $east {{filters}}
    {{fence}}
), scored AS (
    SELECT id, miles, points + least(capacity, $beds) * 1.5625::float8
        + 10 * exp(miles * miles * {math.log(0.5) / 25}::float8) AS score
    FROM near WHERE miles <= $miles
)
"""
ORDERS = {
    "priority": "SELECT id FROM scored ORDER BY score DESC, miles, id LIMIT 50",
    "onion": """
        SELECT id FROM (
            SELECT id, ring, row_number() OVER (PARTITION BY ring ORDER BY score DESC, miles, id) AS place
            FROM (
                SELECT *,
                    (miles > 0.25)::int + (miles > 5)::int + (miles > 10)::int + (miles > 15)::int AS ring
                FROM scored
            )
        ) WHERE place <= 50
        ORDER BY floor((place - 1) / CASE ring WHEN 0 THEN 3 ELSE 10 END), ring, place LIMIT 50
    """,
}


def _statement(query: PeerQuery, fence: str = "") -> tuple[str, dict[str, Any]]:
    """Return a query's SQL, with `$name` placeholders, and their values. `fence` is an optimization fence."""
    south, west, north, east = circle_bounds(query.centre, query.miles)
    latitude, longitude = map(math.radians, query.centre)
    values = {
        "south": math.floor(south * 10),
        "north": math.floor(north * 10),
        "west": west,
        "east": east,
        "x": math.cos(latitude) * math.cos(longitude),
        "y": math.cos(latitude) * math.sin(longitude),
        "z": math.sin(latitude),
        "beds": 2 * query.guests,
        "miles": float(query.miles),
    }
    filters = ""
    for column, operator, value in (
        ("capacity", ">=", query.guests),
        ("bedrooms", ">=", query.bedrooms),
        ("price", "<=", query.max_price),
    ):
        if value:
            filters += f" AND {column} {operator} ${column}"
            values[column] = value
    return SCORED.format(filters=filters, fence=fence) + ORDERS[query.strategy], values


def export(desk: Desk, file: Path) -> None:
    """Make the peers' table in Postgres, and write it as CSV for the others, unless that has been done."""
    if file.exists():
        return
    with desk.unaudited_transaction() as session:
        driver_connection(session).execute(f"DROP TABLE IF EXISTS peer_homes; {TABLE}".encode())
    with desk.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE peer_homes")
    unfinished = file.with_suffix(".part")
    with (
        desk.read() as session,
        driver_connection(session).cursor().copy("COPY peer_homes TO STDOUT (FORMAT csv, HEADER)") as lines,
        unfinished.open("wb") as out,
    ):
        out.writelines(lines)
    unfinished.rename(file)


@contextmanager
def postgres_searcher(desk: Desk) -> Iterator[Searcher]:
    """Yield a Postgres searcher.

    It uses prepared statements over a covering index, on a Unix socket, and sorts in memory.
    """
    with desk.read() as session:
        connection = driver_connection(session)
        connection.execute("SET LOCAL work_mem = '64MB'")

        def answer(query: PeerQuery) -> list[str]:
            # Without the fence, Postgres works the distance out again wherever it is used.
            statement, values = _statement(query, fence="OFFSET 0")
            statement = Template(statement).substitute({name: f"%({name})s" for name in values})
            rows = connection.execute(statement.encode(), values, prepare=True, binary=True).fetchall()
            return [home_id for (home_id,) in rows]

        yield answer


def load_homes(connection: duckdb.DuckDBPyConnection, file: Path) -> None:
    types = "{'id': 'VARCHAR', 'price': 'DOUBLE'}"
    connection.execute(f"CREATE TABLE peer_homes AS FROM read_csv(?, types = {types})", [str(file)])


@contextmanager
def duckdb_searcher(file: Path) -> Iterator[Searcher]:
    """Yield an in-process, in-memory DuckDB searcher. Small sorted row groups let it skip other cities."""
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("ATTACH ':memory:' AS peer (ROW_GROUP_SIZE 8192); USE peer")
        load_homes(connection, file)
        prepared: dict[str, str] = {}

        def answer(query: PeerQuery) -> list[str]:
            statement, values = _statement(query)
            if statement not in prepared:
                prepared[statement] = f"search_{len(prepared)}"
                connection.execute(f"PREPARE {prepared[statement]} AS {statement}")
            arguments = ", ".join(
                f"{name} := {value:.17e}" if isinstance(value, float) else f"{name} := {value}"
                for name, value in values.items()
            )
            rows = connection.execute(f"EXECUTE {prepared[statement]}({arguments})").fetchall()
            return [home_id for (home_id,) in rows]

        yield answer

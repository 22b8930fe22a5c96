"""How long the job `rpv` takes from each source, until the scores are in the catalog.

    python -m benchmarks.revenue [--homes 100000] [--days 30]

The traffic is generated: a row, or a click, for every home and day, and a booking for one in fifty of those.
ClickHouse is the chDB engine in this process, so no network is counted. Its dates are YYYYMMDD strings.
"""

import argparse
import os
from datetime import date
from pathlib import Path

import clickhouse_connect
from sqlalchemy import text

from benchmarks.priorities import report
from benchmarks.scratch import scratch_home
from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.core.settings import Settings
from rankdesk.inventory.markets import create_market
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.base.geo import Point

AS_OF = date(2025, 10, 1)
ROUNDS = 3
HOMES = """
    INSERT INTO homes (id, market_id, revision, latitude, longitude)
    SELECT 1000000000000000000 + n, :market, :revision, 36 + random() / 3, -87 + random() / 3
    FROM generate_series(1, :homes) AS n
"""
TRAFFIC = """
    INSERT INTO traffic (day, home_id, views, revenue)
    SELECT :as_of - ago, id, 1 + random() * 50, CASE WHEN random() < 0.02 THEN 500 ELSE 0 END
    FROM generate_series(1, :days) AS ago, homes ORDER BY 1, 2
"""
EVENTS = """
    INSERT INTO events (id, occurred_at, market_id, type, home_id, revenue, booking_id, source, sent_by)
    SELECT concat(day, type, home_id), day + time '12:00' + random() * interval '6 hours', :market, type,
        home_id, CASE type WHEN 'booking' THEN revenue END, CASE type WHEN 'booking' THEN day || home_id END,
        'sent', 'benchmark'
    FROM traffic, unnest(ARRAY['click', 'booking']) AS type WHERE type = 'click' OR revenue > 0 ORDER BY 2
"""
CLICKHOUSE = """
    CREATE TABLE google_analytics.ecommerce_purchases_item_id_report ENGINE = MergeTree ORDER BY date AS
    SELECT toString(1000000000000000001 + number % {homes}) AS itemId, 1 + rand(1) % 50 AS itemsViewed,
        if(rand(2) % 50 = 0, 500.0, 0) AS itemRevenue,
        toString(toYYYYMMDD(toDate('{as_of}') - 1 - intDiv(number, {homes}))) AS date
    FROM numbers({homes} * {days})
"""


def fill_postgres(desk: Desk, homes: int, days: int) -> None:
    with desk.write(SYSTEM, "import", "Generated traffic") as write:
        market = create_market(write, "Market", Point(36.16, -86.78))
        parameters = {
            "market": market.id,
            "revision": write.revision,
            "homes": homes,
            "days": days,
            "as_of": AS_OF,
        }
        for statement in (HOMES, TRAFFIC, EVENTS):
            write.session.execute(text(statement), parameters)
    with desk.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")


def time_sources(desk: Desk, folder: Path, homes: int, days: int) -> None:
    url = f"chdb://{folder / 'clickhouse'}"
    with clickhouse_connect.get_client(dsn=url) as client:
        client.command("CREATE DATABASE google_analytics")
        client.command(CLICKHOUSE.format(homes=homes, days=days, as_of=AS_OF))
        desk.snapshot()

        def run() -> None:
            [done] = run_job_here(desk, SYSTEM, "rpv", day=AS_OF)
            assert done.outcome and done.outcome.startswith(f"Scored {homes:,} homes"), done.outcome

        for source in ("traffic", "events", "clickhouse"):
            desk.settings = Settings(rpv_source=source, clickhouse_url=url)
            report(f"From {source}", run, 5000, ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--homes", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=30)
    options = parser.parse_args()
    with scratch_home() as folder, open_desk() as desk:
        fill_postgres(desk, options.homes, options.days)
        print(f"{options.homes:,} homes, {options.days} days, load {os.getloadavg()[0]:.1f}")
        time_sources(desk, folder, options.homes, options.days)


if __name__ == "__main__":
    main()

"""A window that has views but no revenue yet is neutral for every home."""

from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import text

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database import schema
from rankdesk.core.database.connection import connect
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.scores import FIGURES
from rankdesk.store.startup import open_desk
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import send
from tests.tracking.revenue.town import AS_OF, NEUTRAL, add_traffic, exported


def test_being_seen_on_a_day_without_revenue_costs_no_points(desk, tmp_path, command):
    add_homes(desk, [home("seen"), home("unseen"), home("booked")])
    add_traffic(desk, tmp_path, [("2025-09-30", "seen", 40, 0), ("2025-09-28", "booked", 40, 900)])
    [run] = run_job_here(desk, SYSTEM, "rpv", "Nashville", AS_OF)
    assert (
        "The last day has no revenue from viewed homes, so scores over that time are neutral" in run.outcome
    )
    assert exported(desk) == {"seen": (1, 0.5, 0.5), "unseen": NEUTRAL, "booked": (1, 1.5, 1.5)}
    search = "--market", "Nashville", "--strategy", "revenue", "--format", "json"
    seen, unseen = (
        next(part for part in command("explain", name, *search).json["parts"] if part["name"] == "rpv_1d")
        for name in ("seen", "unseen")
    )
    assert seen == unseen


def test_clicks_without_bookings_leave_every_home_neutral(desk):
    add_homes(desk, [home("a"), home("b")])
    send(desk, "click", occurred_at=datetime.now(UTC) - timedelta(2))
    run_job_here(desk, SYSTEM, "rpv", "Nashville", None)
    assert exported(desk) == {"a": NEUTRAL, "b": NEUTRAL}


def test_scores_that_an_earlier_release_stored_become_neutral_in_a_new_revision(new_database):
    settings = Settings(database_url=new_database())
    with connect(settings) as engine, engine.begin() as connection:
        schema.upgrade(connection, "0015")
        connection.exec_driver_sql("""
            INSERT INTO changes (actor, action, summary) VALUES ('someone', 'import', 'Homes');
            INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit,
                cluster_radius, cluster_last_zoom) VALUES ('Nashville', 36, -86, 'UTC', 'USD', 'mi', 50, 16);
            INSERT INTO homes (id, market_id, revision, latitude, longitude) VALUES ('a', 1, 1, 36, -86)
        """)
        scores = text(
            "INSERT INTO revenue_scores VALUES (1, 1, 'traffic', current_date, now(), 'a', :figures)"
        )
        connection.execute(scores, {"figures": np.array([(0, 0, 0.5, 40, 0)], FIGURES).tobytes()})
    with open_desk(settings) as desk:
        assert exported(desk) == {"a": (1, 1, 0.5)}
        traffic = desk.snapshot().catalog.traffic[1]
        assert traffic.revision > 1 and (traffic.views[0], traffic.revenue[0]) == (40, 0)

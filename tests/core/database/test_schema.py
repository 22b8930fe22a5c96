import struct
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from psycopg.conninfo import make_conninfo
from sqlalchemy import text

from models import Base
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database import schema
from rankdesk.core.database.connection import connect
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.store.startup import open_desk
from strategies.base.arrays import day_number
from tests.ingest.files import stored_term
from tests.support.stock import order_of


def test_the_models_are_what_the_migrations_make(desk):
    with desk.engine.connect() as connection:
        options = {"compare_server_default": True}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), Base.metadata) == []


def test_a_database_from_the_first_migration_opens_with_its_data(new_database):
    settings = Settings(database_url=new_database())
    with connect(settings) as engine, engine.begin() as connection:
        schema.upgrade(connection, "0001")
        connection.exec_driver_sql(
            """
            INSERT INTO changes (actor, action, summary) VALUES ('someone', 'import', 'Homes');
            INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit,
                cluster_radius, cluster_last_zoom)
                VALUES ('Nashville', 36, -86, 'America/Chicago', 'USD', 'mi', 50, 16);
            INSERT INTO homes (id, market_id, revision, latitude, longitude)
                VALUES ('a', 1, 1, 36, -86), ('b', 1, 1, 36, -86);
            INSERT INTO priorities (home_id, score, reason, set_in, added_in) VALUES ('b', 80, 'Why', 1, 1);
            """
        )
    with open_desk(settings) as desk:
        assert order_of(desk) == ["b", "a"]


def test_names_from_before_an_upgrade_still_find_their_market_and_area(new_database):
    settings = Settings(database_url=new_database())
    with connect(settings) as engine, engine.begin() as connection:
        schema.upgrade(connection, "0015")
        connection.exec_driver_sql(
            """
            INSERT INTO changes (actor, action, summary, details) VALUES
                ('someone', 'market', '', '{"market": 1, "fields": {"name": ["Nashville", "Music City"]}}'),
                ('someone', 'market', '', '{"market": 1, "fields": {"currency": ["EUR", "USD"]}}');
            INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit,
                cluster_radius, cluster_last_zoom)
                VALUES ('Music City', 36, -86, 'America/Chicago', 'USD', 'mi', 50, 16);
            INSERT INTO areas (market_id, code, name, revision) VALUES (1, '37201', 'Downtown', 1);
            INSERT INTO homes (id, market_id, revision, latitude, longitude, area)
                VALUES ('a', 1, 1, 36, -86, '37201'), ('b', 1, 1, 36.5, -86, '37203');
            """
        )
    with open_desk(settings) as desk:
        assert order_of(desk, market="Nashville", place="37201", radius_miles=1) == ["a"]
        assert desk.snapshot().market("Nashville").page_size == 50


def test_the_released_calendars_upgrade_whole_and_take_prices(new_database):
    settings, first = Settings(database_url=new_database()), date(2090, 3, 1)
    night = day_number(first)
    blocked = (0b1100 << night % 64).to_bytes(16, "little")  # its third and fourth nights
    minimums = struct.pack("<4H", night + 4, 3, night + 6, 0)
    with connect(settings) as engine, engine.begin() as connection:
        schema.upgrade(connection, "0015")
        connection.exec_driver_sql(
            f"""
            INSERT INTO changes (actor, action, summary) VALUES ('someone', 'import', '');
            INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit,
                cluster_radius, cluster_last_zoom)
                VALUES ('Nashville', 36, -86, 'America/Chicago', 'USD', 'mi', 50, 16);
            INSERT INTO homes (id, market_id, revision, latitude, longitude) VALUES ('a', 1, 1, 36, -86);
            INSERT INTO calendars (home_id, revision, first_night, last_night, blocked, minimums)
                VALUES ('a', 1, '{first}', '2090-03-09', '\\x{blocked.hex()}', '\\x{minimums.hex()}');
            """
        )

    def bookable_days(desk):
        stays = {
            day: {"check_in": date(2090, 3, day), "check_out": date(2090, 3, day + 1)} for day in range(1, 12)
        }
        return [day for day, stay in stays.items() if order_of(desk, market="Nashville", **stay)]

    with open_desk(settings) as desk:
        assert bookable_days(desk) == [1, 2, 7, 8, 9]
        update_availability(
            desk, SYSTEM, [NightsUpdate(home_id="a", check_in=first, check_out=date(2090, 4, 1), price=90)]
        )
        assert bookable_days(desk) == [1, 2, 7, 8, 9]
        assert stored_term(desk, "a") == [90] * 7


def test_a_database_from_a_newer_release_is_refused(new_database):
    settings = Settings(database_url=new_database())
    with connect(settings) as engine, engine.begin() as connection:
        connection.execute(text("CREATE TABLE alembic_version AS SELECT '9999' AS version_num"))
    with pytest.raises(RankdeskError, match="newer release"), open_desk(settings):
        pass


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@/db?host={folder}", "not available"),
        ("mysql://me:hunter2@", "not a Postgres address"),
    ],
)
def test_a_wrong_address_gets_one_line_without_the_password(tmp_path, url, cause):
    settings = Settings(database_url=url.format(folder=tmp_path))
    with pytest.raises(RankdeskError, match=cause) as refusal, open_desk(settings):
        pass
    assert "hunter2" not in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_the_servers_own_defaults_do_not_matter(postgres):
    options = "-c DateStyle=German -c default_transaction_isolation=serializable"
    settings = Settings(database_url=make_conninfo(postgres, options=options))
    with connect(settings) as engine, engine.connect() as connection:
        assert connection.scalar(text("SELECT timestamptz '2026-03-04 12:00Z'")).month == 3
        assert connection.scalar(text("SHOW transaction_isolation")) == "read committed"
        connection.rollback()
        assert connection.scalar(text("SHOW transaction_isolation")) == "read committed"

"""A database that other programs use too, and one with Supabase's roles and default privileges."""

import shutil
from contextlib import suppress
from urllib.parse import urlencode

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from rankdesk.admin.backups.restoring import restore
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database import schema
from rankdesk.core.database.connection import connect
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.store.startup import open_desk
from tests.core.database.contents import OLD_BACKUP

KINDS = ("TABLES", "SEQUENCES", "FUNCTIONS")
ROLES = "anon, authenticated, service_role"
OPEN_TO = """
    SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE
        WHEN relkind = 'S' THEN has_sequence_privilege(%(role)s, oid, 'USAGE, SELECT, UPDATE')
        WHEN relkind IN ('r', 'v', 'p', 'm')
            THEN has_table_privilege(%(role)s, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')
    END
    UNION SELECT proname FROM pg_proc
    WHERE pronamespace = 'public'::regnamespace AND has_function_privilege(%(role)s, oid, 'EXECUTE')
"""
THEIRS = {"todos", "todos_id_seq", "greet"}
LATER_MIGRATION = """
from alembic import op
revision, down_revision = "9000", "{last}"
def upgrade():
    op.execute("CREATE VIEW all_homes AS TABLE homes; CREATE SEQUENCE tickets")
    op.execute("CREATE FUNCTION answer(int) RETURNS int RETURN 42")
"""


def run(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statements)


def open_to(url, role):
    with psycopg.connect(url) as connection:
        return {name for (name,) in connection.execute(OPEN_TO, {"role": role})}


def start(url):
    with open_desk(Settings(database_url=url)) as desk:
        return desk.snapshot()


@pytest.fixture
def supabase(new_database):
    """The address of a project with a table of its own. As there, its user is no superuser."""
    url = new_database()
    for role in ("anon", "authenticated", "service_role", "analyst", "project"):
        with suppress(psycopg.errors.DuplicateObject, psycopg.errors.UniqueViolation):
            run(url, f"CREATE ROLE {role}")
    run(url, f"ALTER DATABASE {conninfo_to_dict(url)['dbname']} OWNER TO project")
    url = make_conninfo(url, options="-c role=project")
    for kind in KINDS:
        run(url, f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO {ROLES}")
    run(url, "CREATE TABLE todos (id serial); CREATE FUNCTION greet() RETURNS text RETURN 'Hello'")
    run(url, "ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO analyst")
    return url


def test_on_supabase_only_the_projects_own_objects_stay_open(supabase):
    with open_desk(Settings(database_url=supabase)) as desk:
        assert open_to(supabase, "anon") == open_to(supabase, "authenticated") == THEIRS
        restore(desk, SYSTEM, OLD_BACKUP)
    assert open_to(supabase, "anon") == THEIRS

    for kind in KINDS:  # as an earlier release left it
        run(supabase, f"GRANT ALL ON ALL {kind} IN SCHEMA public TO {ROLES}")
    run(supabase, "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO PUBLIC")
    run(supabase, "CREATE VIEW shown_on_purpose AS SELECT id FROM homes")
    assert "accounts" in open_to(supabase, "anon")
    assert len(start(supabase).catalog.homes) == 6
    assert open_to(supabase, "anon") == open_to(supabase, "authenticated") == THEIRS | {"shown_on_purpose"}
    assert "homes" in open_to(supabase, "analyst") & open_to(supabase, "service_role")


def test_on_supabase_a_later_migration_opens_nothing(supabase, tmp_path, monkeypatch):
    folder = shutil.copytree(schema.FOLDER, tmp_path / "migrations")
    (folder / "versions" / "9000_later.py").write_text(
        LATER_MIGRATION.format(last=schema.migration_ids()[-1])
    )
    start(supabase)
    monkeypatch.setattr(schema, "FOLDER", folder)
    start(supabase)
    assert "all_homes" in open_to(supabase, "analyst")
    assert open_to(supabase, "anon") == THEIRS


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        ("CREATE TABLE accounts (name text)", '"accounts" already exists'),
        ("CREATE TYPE markets AS ENUM ('open')", '"markets" already exists'),
        ("CREATE TABLE procrastinate_jobs ()", '"procrastinate_jobs" already exists'),
        ("CREATE TABLE alembic_version AS SELECT 'ae1027a6acf' AS version_num", "alembic_version"),
        ("CREATE TABLE alembic_version AS SELECT '0003' AS version_num", "alembic_version"),
        ("CREATE TABLE alembic_version AS SELECT '{last}' AS version_num", "alembic_version"),
        ("CREATE TABLE alembic_version (version_num text)", "alembic_version"),
    ],
)
def test_another_programs_database_gets_one_line_and_is_left_untouched(new_database, theirs, cause):
    run(url := new_database(), theirs.format(last=schema.migration_ids()[-1]))
    before = open_to(url, "pg_read_all_data")
    with pytest.raises(RankdeskError, match=f"{cause}.*Name an empty database") as refusal:
        start(url)
    assert "\n" not in str(refusal.value)
    assert open_to(url, "pg_read_all_data") == before


def test_the_advised_schema_works_beside_another_programs_tables(new_database):
    theirs = "CREATE TABLE accounts (); CREATE TABLE alembic_version AS SELECT 'ae10' AS version_num"
    run(url := new_database(), f"{theirs}; CREATE SCHEMA rankdesk")
    address = f"postgresql://?options=-csearch_path%3Drankdesk&{urlencode(conninfo_to_dict(url))}"
    with open_desk(Settings(database_url=address)) as desk:
        restore(desk, SYSTEM, OLD_BACKUP)
    assert len(start(address).catalog.homes) == 6
    assert open_to(url, "pg_read_all_data") == {"accounts", "alembic_version"}


def test_a_clash_in_an_upgrade_does_not_send_anyone_away_from_their_data(new_database):
    with connect(Settings(database_url=(url := new_database()))) as engine, engine.begin() as connection:
        schema.upgrade(connection, "0001")
        connection.exec_driver_sql("CREATE TABLE accounts ()")
    with pytest.raises(RankdeskError, match=r'"accounts" already exists\. Rename that one'):
        start(url)

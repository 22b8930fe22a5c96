"""A large log costs work in proportion to its size, and is worked on in pieces that change no result."""

import tracemalloc
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sqlalchemy import text

from rankdesk.analysis.learning import log as search_log
from rankdesk.analysis.learning import spool
from rankdesk.analysis.learning.conditional_logit import fit_conditional_logit
from rankdesk.analysis.learning.engagement import engagement_before
from rankdesk.analysis.learning.log import QueryGroups, read_log
from rankdesk.core.settings import Settings
from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.store.startup import open_desk
from rankdesk.tracking.tastes import tastes_at
from tests.ingest.files import write_rows
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

SEARCHES = 400
START = datetime(2026, 3, 2, tzinfo=UTC)
ROWS_READ = """
    SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname = ANY(:names)
"""


@pytest.fixture
def robot(desk):
    """One visitor and member, with a search every six hours, and a click at the time of each."""
    add_homes(desk, [home(name) for name in "abcde"])
    every = f"""
        FROM markets, generate_series(0, {SEARCHES - 1}) AS n,
        LATERAL (SELECT timestamptz '{START}' + n * interval '6 hours' AS at) AS moment;
    """
    rows(
        desk,
        f"""
        INSERT INTO searches (id, searched_at, market_id, source, visitor_id)
        SELECT n, at, markets.id, 'search', 'robot' {every}
        INSERT INTO search_pages (search_id, first_position, shown_at, home_ids)
        SELECT n, 1, at, CASE WHEN n % 50 = 0 THEN ARRAY['a', 'b', 'c'] ELSE ARRAY['d', 'a'] END {every}
        INSERT INTO events (id, occurred_at, market_id, type, home_id, visitor_id, member_id, source, sent_by)
        SELECT n, at, markets.id, 'click', CASE n % 50 WHEN 0 THEN 'a' WHEN 28 THEN 'b' WHEN 29 THEN 'c'
            ELSE 'e' END, 'robot', 'robot', 'import', '' {every}
        ANALYZE searches, search_pages, events
        """,
    )
    return desk.snapshot()


def rows_read(session, *tables):
    return session.scalar(text(ROWS_READ), {"names": list(tables)})


def test_a_visitors_searches_are_not_read_again_for_each_event_that_names_none(desk, robot):
    with desk.read() as session:
        session.execute(text("SET LOCAL enable_seqscan = off"))  # which a table this small may get
        before = rows_read(session, "searches", "search_pages")
        log = read_log(session, robot.catalog, robot.market("Nashville"), lambda: None)
        assert rows_read(session, "searches", "search_pages") - before < 10 * SEARCHES
    is_clicked = np.isfinite(log.clicked_at)
    searches = log.lists.broadcast(np.array(log.ids, int))[is_clicked]
    clicked = set(zip(searches, robot.catalog.homes["id"].take(log.rows[is_clicked]), strict=True))
    # A click at the very time of a search counts, and one seven days later, but none after that.
    assert clicked == {(number, name) for number in range(0, SEARCHES, 50) for name in "ab"}


def test_a_log_imported_into_emptied_tables_is_read_in_one_pass(new_database, actor, tmp_path):
    size, tables = 60, ("searches", "search_pages", "events")
    header = ("search_id", "searched_at", "home_id", "position", "clicked")
    path = write_rows(tmp_path / "log.csv", [header, *((n, START, "a", 1, 1) for n in range(size))])
    with open_desk(Settings(database_url=new_database())) as desk:
        add_homes(desk, [home("a")])
        for table in tables:
            rows(desk, f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        import_events(desk, actor, path, "Nashville")
        rows(desk, "DELETE FROM events; DELETE FROM searches")
        rows(desk, "ANALYZE")  # as autovacuum may: Postgres now expects no rows, however the tables grow
        import_events(desk, actor, path, "Nashville")
        snapshot = desk.snapshot()
        with desk.read() as session:
            session.execute(text("SET LOCAL enable_seqscan = off"))
            before = rows_read(session, *tables)
            log = read_log(session, snapshot.catalog, snapshot.market("Nashville"), lambda: None)
            assert rows_read(session, *tables) - before < 10 * size
    assert np.isfinite(log.clicked_at).sum() == size


def test_a_members_later_events_are_not_read_for_an_earlier_taste(desk, robot):
    moments = [("robot", START + timedelta(minutes=minutes)) for minutes in range(100)]
    with desk.read() as session:
        session.execute(text("SET LOCAL enable_seqscan = off"))
        before = rows_read(session, "events")
        tastes = tastes_at(session, moments)
        assert rows_read(session, "events") - before < 5 * SEARCHES
    assert tastes[0] is None and {taste.home_ids for taste in tastes[1:]} == {("a",)}


def test_an_event_from_a_fast_clock_counts_from_when_it_was_received(desk, robot):
    rows(desk, f"UPDATE events SET source = 'sent', received_at = '{START}' WHERE id = '2'")
    with desk.read() as session:
        many = tastes_at(session, [("robot", START + timedelta(hours=1))] * 2)
    assert set(many[0].home_ids) == {"a", "e"}


def test_engagement_is_the_same_in_pieces(desk, robot, monkeypatch):
    with desk.read() as session:
        log = read_log(session, robot.catalog, robot.market("Nashville"), lambda: None)
    day = (START + timedelta(99)).date()
    whole = engagement_before(log, robot.catalog.homes, day)
    monkeypatch.setattr(search_log, "CHUNK_IMPRESSIONS", 7)
    assert (
        whole.counts.any() and (engagement_before(log, robot.catalog.homes, day).counts == whole.counts).all()
    )


def test_a_linear_model_is_the_same_in_pieces_and_copies_no_table(monkeypatch):
    table = np.random.default_rng(1).normal(size=(20_000, 10))
    chosen, lists = (table[:, 0] > 1) * 1.0, QueryGroups.from_sizes(np.full(4_000, 5))
    whole = fit_conditional_logit([table], chosen, lists)
    monkeypatch.setattr(search_log, "CHUNK_IMPRESSIONS", 999)
    tracemalloc.start()
    pieces = fit_conditional_logit([table[:, :3], table[:, 3:]], chosen, lists)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pieces.coefficients == pytest.approx(whole.coefficients) and peak < table.nbytes / 2


def test_a_spooled_table_gives_back_its_columns_from_disk(monkeypatch):
    monkeypatch.setattr(spool, "MAX_BYTES_IN_MEMORY", 100)
    values, table = np.arange(30.0).reshape(10, 3), spool.SpooledTable(10)
    for piece in np.split(values, [1, 7]):
        table.append(piece)
    assert [table.column(index).tolist() for index in range(3)] == values.T.tolist()

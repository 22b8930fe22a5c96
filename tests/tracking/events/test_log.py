import threading
import time

import pytest
from sqlalchemy import create_engine

from rankdesk.store.desk import Desk
from rankdesk.tracking.events.log import LogState, SearchLog, new_search_id
from tests.support.stock import query_of
from tests.tracking.events.guests import rows, show

PAGES = "SELECT search_id, first_position, home_ids FROM search_pages ORDER BY 1, 2"


def test_a_search_is_one_row_however_its_pages_arrive(town):
    query = query_of(town, guests=2, strategy="price")
    with SearchLog(town) as log:
        show(log, query, "s", size=2, visitor_id="tab\\t", experiment="test", arm="B")
        show(log, query, "s", size=2, visitor_id="tab\\t", experiment="test", arm="B")
        log.flush()
        show(log, query, "s", size=3)
        show(log, query, "s", first=4)
        show(log, query_of(town, guests=9), "empty")
    assert rows(town, PAGES) == [("empty", 1, []), ("s", 1, ["a", "b", "c"]), ("s", 4, ["d", "e"])]
    columns = "visitor_id, experiment, arm, strategy, revision, total, latency_ms, searched_at, options"
    assert rows(town, f"SELECT {columns} FROM searches WHERE id = 's'") == [
        (
            *("tab\\t", "test", "B", "price@1", query.snapshot.revision, 5, 1.5, query.search.now),
            {"market": "Nashville", "guests": 2, "strategy": "price"},
        )
    ]


def test_the_thread_writes_unasked_while_a_writer_holds_the_catalog(town, actor):
    query = query_of(town)
    with SearchLog(town) as log, town.write(actor, "import"):
        show(log, query, new_search_id())
        for _ in range(1000):
            if log.state.written:
                break
            time.sleep(0.02)
        assert len(rows(town, PAGES)) == 1


def test_pages_wait_while_postgres_is_away_and_the_overflow_is_counted(town, tmp_path, caplog):
    desk = Desk(create_engine("postgresql+psycopg://", connect_args={"host": str(tmp_path)}), town.settings)
    with SearchLog(desk, capacity=2) as log:
        for name in "xyz":
            show(log, query_of(town), name)
            log.flush()
        assert (log.state.waiting, log.state.dropped) == (2, 1)
        assert "not available" in log.state.problem
        desk.engine = town.engine
        log.flush()
        assert log.state == LogState(written=2, waiting=0, dropped=1, problem=None)
    assert [row[0] for row in rows(town, PAGES)] == ["x", "y"]
    assert "dropped 1 pages" in caplog.text


def test_closing_without_postgres_says_what_was_lost(town, tmp_path, caplog):
    desk = Desk(create_engine("postgresql+psycopg://", connect_args={"host": str(tmp_path)}), town.settings)
    with SearchLog(desk) as log:
        show(log, query_of(town), "x")
    assert log.state.dropped == 1
    assert "dropped 1 pages" in caplog.text


@pytest.mark.parametrize("visitor", ["a\0b", "\ud800"])
def test_a_page_that_postgres_refuses_costs_no_other(town, visitor):
    query = query_of(town)
    with SearchLog(town) as log:
        for number in range(5):
            show(log, query, str(number), visitor_id=visitor if number == 3 else "v")
    assert [row[0] for row in rows(town, PAGES)] == ["0", "1", "2", "4"]
    assert log.state == LogState(written=4, waiting=0, dropped=1, problem=None)


def test_many_threads_lose_nothing(town):
    query = query_of(town)

    def search():
        for _ in range(500):
            log.add(new_search_id(), query, ["a"], total=1, latency_ms=1)

    with SearchLog(town) as log:
        threads = [threading.Thread(target=search) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            log.flush()
            thread.join()
    assert rows(town, "SELECT count(*) FROM searches JOIN search_pages ON id = search_id") == [(2000,)]

"""The log's writer outlasts bad pages, unexpected errors and a database that does not answer."""

from threading import Event, Thread

import pytest

from rankdesk.tracking.events import log as search_log
from rankdesk.tracking.events.log import LogState, SearchLog
from tests.api.callers import until
from tests.support.stock import query_of
from tests.tracking.events.guests import rows, show


def logged(desk):
    return {search_id for (search_id,) in rows(desk, "SELECT id FROM searches")}


@pytest.mark.parametrize(
    "fault",
    [{"home_ids": [1]}, {"source": "unheard of"}, {"first_position": None}, {"visitor_id": object()}],
    ids=["cannot be encoded", "breaks a check", "lacks a value", "cannot be sent"],
)
def test_bad_pages_neither_block_nor_lose_the_rest(town, fault):
    query, bad = query_of(town), search_log.MAX_FAILURES_PER_FLUSH + 2
    with SearchLog(town) as log:
        for number in range(bad):
            log.add(str(number), query, **{"home_ids": ["a"]} | fault, total=1, latency_ms=1)
        show(log, query, "good")
        for _ in range(3):
            log.flush()
        assert log.state == LogState(written=1, waiting=0, dropped=bad, problem=None)
    assert logged(town) == {"good"}


def test_an_unexpected_error_is_shown_and_costs_no_page(town, monkeypatch):
    query = query_of(town)
    with SearchLog(town) as log:
        with monkeypatch.context() as patch:
            patch.setattr(search_log, "copy_rows", lambda *_: 1 / 0)
            for name in "xyz":
                show(log, query, name)
            until(lambda: log.state.problem)
            log.flush()
            assert "ZeroDivisionError" in log.state.problem
        until(lambda: log.state == LogState(written=3, waiting=0, dropped=0, problem=None))
    assert logged(town) == set("xyz")


def test_closing_gives_up_on_a_database_that_does_not_answer(town, monkeypatch, caplog):
    monkeypatch.setattr(search_log, "CLOSE_SECONDS", 0.05, raising=False)
    query, log, closed = query_of(town), SearchLog(town), Event()
    with town.engine.begin() as connection:
        connection.exec_driver_sql("LOCK searches")
        show(log, query, "s")
        Thread(target=lambda: (log.close(), closed.set())).start()
        has_closed = closed.wait(20)
    until(lambda: log.state.written)
    assert has_closed
    assert "1 pages are not logged" in caplog.text

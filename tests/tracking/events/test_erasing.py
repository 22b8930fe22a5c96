"""Nothing that a member did before their erasure is stored after it, by any road."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
from sqlalchemy import create_engine, text

from rankdesk.admin.backups.restoring import restore
from rankdesk.admin.backups.saving import back_up
from rankdesk.core.errors import UnavailableError
from rankdesk.store.desk import Desk
from rankdesk.tracking.events import erasures
from rankdesk.tracking.events.erasures import drop_erased
from rankdesk.tracking.events.log import SearchLog
from rankdesk.tracking.events.recording import Receipt
from rankdesk.tracking.members import Erased, erase_member
from tests.api.callers import until
from tests.support.stock import query_of
from tests.tracking.events.guests import log_search, rows, send, show

CLICK = """
    INSERT INTO events (id, occurred_at, type, home_id, member_id, search_id, source, sent_by)
    VALUES ('in flight', now(), 'click', 'a', :member, :search, 'sent', '')
"""
HERE = " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"


def stored(desk):
    ids = "SELECT id FROM events UNION SELECT id FROM searches UNION SELECT search_id FROM search_pages"
    return {name for (name,) in rows(desk, ids)}


@pytest.fixture
def polling(monkeypatch):
    """An event that is set once an erasure waits for a writer."""
    event, sleep = Event(), erasures.time.sleep

    def note(seconds):
        if seconds == erasures.POLL_SECONDS:
            event.set()
        sleep(seconds)

    monkeypatch.setattr(erasures.time, "sleep", note)
    return event


def test_a_member_with_no_rows_now_does_not_return_with_a_backup(desk, actor, tmp_path):
    send(desk, "theirs", member_id="m")
    send(desk, "another's", member_id="other")
    back_up(desk, actor, tmp_path / "backup.zip")
    rows(desk, "DELETE FROM events")
    assert erase_member(desk, actor, "m") == Erased(0, 0)
    restore(desk, actor, tmp_path / "backup.zip")
    assert stored(desk) == {"another's"}


def test_a_backlog_loses_their_earlier_searches_with_the_events_of_those(town, actor, tmp_path):
    away = Desk(create_engine("postgresql+psycopg://", connect_args={"host": str(tmp_path)}), town.settings)
    with SearchLog(away) as log:
        show(log, query_of(town), "before", member_id="m")
        show(log, query_of(town), "another's", member_id="other")
        send(town, "its click", search_id="before")
        erase_member(town, actor, "m")
        show(log, query_of(town), "after", member_id="m")
        away.engine = town.engine
    assert stored(town) == {"another's", "after"}


def test_retried_and_late_events_are_left_out_and_new_ones_are_stored(town, actor):
    log_search(town, "s", member_id="m")
    send(town, "click", member_id="m", occurred_at=datetime.now(UTC) + timedelta(hours=1))
    send(town, "booking", "booking", search_id="s", revenue=1)
    before = datetime.now(UTC)
    assert erase_member(town, actor, "m") == Erased(1, 2)
    assert {
        send(town, "click", member_id="m"),
        send(town, "booking", "booking", search_id="s", revenue=1),
        send(town, "from another system", "booking", booking_id="booking", revenue=1),
        send(town, "late", member_id="m", occurred_at=before),
        send(town, "late, of their search", search_id="s", occurred_at=before),
        send(town, "late cancellation", "cancellation", booking_id="booking", occurred_at=before),
    } == {Receipt(0, 1)}
    assert send(town, "new", member_id="m", search_id="s") == Receipt(1, 0)
    send(town, "of a shared link", member_id="other", search_id="s", occurred_at=before)
    assert stored(town) == {"new", "of a shared link"}


def test_a_long_write_holds_up_no_erasure_and_loses_their_rows_at_its_end(town, actor):
    with town.unaudited_transaction() as session:
        session.execute(text(CLICK), {"member": "m", "search": None})
        erase_member(town, actor, "m")
        assert drop_erased(session, events="true").event_ids == ["in flight"]
    assert not stored(town)


def test_an_erasure_waits_for_a_write_about_to_commit_and_nothing_waits_for_the_erasure(town, actor, polling):
    with ThreadPoolExecutor() as threads:
        with town.unaudited_transaction() as session:
            session.execute(text(CLICK), {"member": "m", "search": None})
            drop_erased(session, events="true")
            erasing = threads.submit(erase_member, town, actor, "m")
            assert polling.wait(20)
            send(town, "event", member_id="other")
            log_search(town, "search")
            with town.write(actor, "import"):
                pass
        assert erasing.result() == Erased(0, 1)
    assert stored(town) == {"event", "search"}


def test_a_suspended_writer_makes_an_erasure_busy_and_does_not_stop_the_log(town, actor, monkeypatch):
    monkeypatch.setattr(erasures, "WAIT_SECONDS", 0.05)
    monkeypatch.setattr(erasures, "STRAGGLER_SECONDS", 0.05)
    query = query_of(town)
    with town.unaudited_transaction() as suspended:
        drop_erased(suspended)
        with pytest.raises(UnavailableError, match="not erased yet"):
            erase_member(town, actor, "m")
        with SearchLog(town) as log:
            show(log, query, "theirs", member_id="m")
            show(log, query, "another's")
        assert stored(town) == {"another's"}


def test_an_event_that_commits_just_after_its_search_was_dropped_goes_too(town, actor, polling):
    query = query_of(town)
    with ThreadPoolExecutor() as threads, SearchLog(town) as log:
        with town.unaudited_transaction() as session:
            session.execute(text(CLICK), {"member": None, "search": "s"})
            erase_member(town, actor, "m")
            drop_erased(session, events="true")
            show(log, query, "s", member_id="m")
            flushing = threads.submit(log.flush)
            assert polling.wait(20)
        flushing.result()
    assert not stored(town)


def test_an_erasure_that_waits_for_a_row_lets_other_writers_in(town, actor):
    send(town, "theirs", member_id="m")
    with ThreadPoolExecutor() as threads:
        with town.unaudited_transaction() as session:
            session.execute(text("UPDATE events SET visitor_id = 'v'"))
            erasing = threads.submit(erase_member, town, actor, "m")
            until(lambda: rows(town, "SELECT FROM pg_locks WHERE NOT granted AND locktype = 'transactionid'"))
            assert not rows(town, "SELECT FROM pg_locks WHERE locktype = 'advisory'" + HERE)
            drop_erased(session, events="true")
        erasing.result()
    assert not stored(town)

"""Deleting a market, by service and by command."""

from datetime import UTC, date, datetime

import pytest

from models import Base, CalendarChangeRow, ExperimentRow, TrafficRow
from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.core.database.locks import Lock, acquire
from rankdesk.core.errors import AccessError
from rankdesk.ingest import market_deletion
from rankdesk.ingest.market_deletion import MarketGoneError, delete_market
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.tracking.events.log import SearchLog
from strategies.index.priorities import Priority
from tests.core.database.contents import contents
from tests.strategies.builders import home
from tests.support.stock import add_homes, order_of, query_of
from tests.tracking.events.guests import log_search, rows, send, show

NIGHTS = {"check_in": date(2090, 3, 6), "check_out": date(2090, 3, 9)}
# The tables that can name a market, a home or a search.
OWNED = [
    table.name
    for table in Base.metadata.sorted_tables
    if {"market_id", "home_id", "search_id"} & set(table.columns.keys())
]


def book(desk, home_id):
    update_availability(desk, SYSTEM, [NightsUpdate(home_id=home_id, available=False, **NIGHTS)])


def add_market(desk, name):
    """A market of one home, with a row in each table that has no foreign key. It gives the market's id."""
    send(desk, f"before {name}", home_id=name)
    add_homes(desk, [home(name, blocked=set())], name)
    save_priorities(desk, SYSTEM, [Edit(name, Priority(80))], "A launch")
    log_search(desk, f"search {name}", {"market": name})
    send(desk, f"click {name}", home_id=name, search_id=f"search {name}")
    with desk.unaudited_transaction() as session:
        session.add(TrafficRow(home_id=name, day=date(2026, 3, 1), views=5, revenue=0))
        session.add(CalendarChangeRow(revision=1, home_id=name))
        acquire(session, Lock.CALENDARS)
        book(desk, name)
    return desk.snapshot().market(name).id


def owned(desk):
    return {name: stored for name, stored in contents(desk.engine).items() if name in OWNED and stored}


def test_a_market_goes_with_all_its_rows_and_no_others(desk):
    add_market(desk, "Memphis")
    before = owned(desk)
    assert before.keys() >= {"traffic", "queued_nights", "calendar_changes", "events", "search_pages"}
    market_id = add_market(desk, "Nashville")
    delete_market(desk, SYSTEM, market_id)
    assert owned(desk) == before
    assert [market.name for market in desk.snapshot().markets] == ["Memphis"]
    latest = list_changes(desk, SYSTEM)[0]
    assert latest.summary.startswith("Deleted the market Nashville, with 1 home, 1 calendar, 1 priority")
    assert not latest.can_be_undone

    add_market(desk, "Nashville")
    with pytest.raises(MarketGoneError):
        delete_market(desk, SYSTEM, market_id)
    assert order_of(desk) == ["Nashville"]


def test_what_guests_do_during_and_after_a_deletion_leaves_no_rows(desk, monkeypatch):
    market_id, remove = add_market(desk, "Nashville"), market_deletion.remove_markets
    query = query_of(desk)

    def remove_beside_guests(write, ids):
        remove(write, ids)
        log_search(desk, "during")
        send(desk, "during", home_id="Nashville")
        book(desk, "Nashville")

    monkeypatch.setattr(market_deletion, "remove_markets", remove_beside_guests)
    delete_market(desk, SYSTEM, market_id)
    with SearchLog(desk) as log:
        show(log, query, "after")
    assert owned(desk).keys() == {"publications"}, "the one for all markets"


def test_the_command_says_what_would_go_and_needs_yes(desk, command):
    add_market(desk, "Nashville")
    asked = command("market", "delete", "nashville")
    assert asked.code and "1 logged search" in asked.err and "--yes" in asked.err
    assert order_of(desk) == ["Nashville"]
    assert command("market", "delete", "nashville", "--yes").code == 0
    assert command("market", "list", "--format", "json").json == []
    assert "no market" in command("market", "delete", "nashville", "--yes").err


def test_a_running_experiment_and_a_lesser_role_are_refused(desk, command):
    market_id = add_market(desk, "Nashville")
    with pytest.raises(AccessError):
        delete_market(desk, Actor("sam", Role.SUPPORT), market_id)
    with desk.write(SYSTEM, "experiment") as write:
        plan = {"salt": "", "measure": "revenue", "change": 5, "enrolment": 100, "ramps": {}}
        start = {"started_at": datetime.now(UTC), "created_in": write.revision}
        write.session.add(ExperimentRow(name="Rings", market_id=market_id, **plan, **start))
    for more in ((), ("--yes",)):
        assert "experiment “Rings” is running" in command("market", "delete", "Nashville", *more).err
    rows(desk, "UPDATE experiments SET stopped_at = now()")
    assert "1 experiment" in delete_market(desk, SYSTEM, market_id).contents

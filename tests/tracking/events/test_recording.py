import pytest
from pydantic import ValidationError

from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import ConflictError
from rankdesk.inventory.homes import edit_home
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.recording import Receipt, record_events
from tests.tracking.events.guests import log_search, rows, send


def test_a_repeat_counts_once_and_the_sender_is_kept(town):
    click = Event(event_id="1", type="click", home_id="a", search_id="unknown")
    booking = Event(event_id="2", type="booking", home_id="gone", revenue=420.1, booking_id="R7")
    key = Actor("key website", Role.REVENUE_MANAGER)
    assert record_events(town, key, [click, booking, click]) == Receipt(2, 1)
    assert record_events(town, key, [booking, booking.model_copy(update={"event_id": "3"})]) == Receipt(0, 2)
    assert record_events(town, key, []) == Receipt(0, 0)
    assert send(town, "4", "cancellation", "gone", booking_id="R7") == Receipt(1, 0)
    assert rows(
        town, "SELECT id, search_id, revenue, market_id IS NULL, sent_by FROM events ORDER BY id"
    ) == [
        ("1", "unknown", None, False, "key website"),
        ("2", None, 420.1, True, "key website"),
        ("4", None, None, True, "Rankdesk"),
    ]


def test_an_unknown_home_takes_the_market_of_its_search(town):
    log_search(town, "s")
    send(town, "1", home_id="new", search_id="s")
    assert rows(town, "SELECT name FROM events JOIN markets ON markets.id = market_id") == [("Nashville",)]


@pytest.mark.parametrize(
    ("other", "field"),
    [
        ({"event_id": "1", "home_id": "b"}, "event_id"),
        ({"event_id": "1", "visitor_id": "other"}, "event_id"),
        ({"event_id": "2", "booking_id": "1", "revenue": 9}, "booking_id"),
    ],
)
def test_an_id_used_for_something_else_stores_nothing(town, actor, other, field):
    first = {"event_id": "1", "type": "booking", "home_id": "a", "visitor_id": "v", "revenue": 5}
    record_events(town, actor, [Event(**first)])
    with pytest.raises(ConflictError, match=f"{field} “1”"):
        record_events(town, actor, [Event(event_id="9", type="click", home_id="a"), Event(**first | other)])
    assert rows(town, "SELECT id FROM events") == [("1",)]


def test_events_do_not_wait_for_a_writer(town, actor):
    edit_home(town, actor, "a", {"price": 5})
    with town.write(actor, "import") as write:
        write.session.connection().exec_driver_sql("DELETE FROM markets")
        assert send(town, "1") == Receipt(1, 0)
        write.discard()


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"type": "booking"}, "needs its revenue"),
        ({"revenue": 1}, "only a booking has revenue"),
        ({"type": "cancellation"}, "needs the booking_id"),
        ({"booking_id": "1"}, "only a booking or a cancellation"),
        ({"type": "booking", "revenue": float("nan")}, "finite"),
        ({"home_id": "a\0"}, "home_id"),
        ({"visitor_id": "v" * 201}, "visitor_id"),
        ({"occurred_at": "2026-01-01T10:00:00"}, "timezone"),
        ({"occurred_at": "0001-01-01T00:00:00+14:00"}, "between the year 2000 and now"),
        ({"occurred_at": "2999-01-01T00:00:00Z"}, "between the year 2000 and now"),
    ],
)
def test_a_wrong_event_is_refused_with_the_cause(details, cause):
    with pytest.raises(ValidationError, match=cause):
        Event(**{"event_id": "1", "type": "click", "home_id": "a"} | details)

from datetime import UTC, date, datetime

import pytest

from rankdesk.core.errors import FieldError
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.ingest.updates.batches import Updated
from rankdesk.ingest.updates.homes import HomesUpdated, HomeUpdate, update_homes
from rankdesk.inventory.markets import rename_areas
from rankdesk.merchandising.history import list_changes, undo
from rankdesk.merchandising.priorities.batches import PrioritiesUpdated, PriorityUpdate, update_priorities
from rankdesk.merchandising.priorities.timeline import priorities_of
from tests.strategies.builders import home
from tests.support.stock import add_homes, detail, order_of

PLACED = {"market": "nashville", "latitude": 36.2, "longitude": -86.8}


def june(day):
    return date(2090, 6, day)


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(desk, [home("a", area="37203", price=90, capacity=2), home("b", 2, last_night=june(10))])


def test_homes_are_added_and_changed_and_what_is_left_out_stays(desk, actor):
    rename_areas(desk, actor, "Nashville", {"37203": "Gulch"})
    updates = [
        HomeUpdate(id="a", price=None, area="Gulch", attributes={"view": "lake", "floor": 3}),
        HomeUpdate(id="b", rating=0.0),
        HomeUpdate(id="c", **PLACED, area="Gulch", tags=["Pool", "Pool"]),
    ]
    done = update_homes(desk, actor, updates)
    assert done == HomesUpdated(list_changes(desk, actor, text="a and c")[0].id, 1, 1, 1, [], [])
    assert update_homes(desk, actor, updates) == HomesUpdated(None, 0, 0, 3, [], [])
    update_homes(desk, actor, [HomeUpdate(id="a", attributes={"view": None})])
    rename_areas(desk, actor, "Nashville", {"Gulch": "The Gulch"})
    snapshot = desk.snapshot()
    a, c = (snapshot.catalog.homes.record(snapshot.row_of(one)) for one in "ac")
    assert (a["price"], a["capacity"], detail(desk, "a", "attributes")) == (None, 2, {"floor": 3})
    today = snapshot.market("Nashville").today(datetime.now(UTC))
    assert (c["area"], c["tags"], c["listed_on"], c["active"]) == ("The Gulch", ("Pool",), today, True)


def test_one_bad_home_stops_its_batch(desk, actor):
    add_homes(desk, [], "Memphis", (35.1, -90))
    for field, bad in [
        ("market", {"id": "c", "price": 5.0}),
        ("market", {"id": "c", **PLACED, "market": "Atlantis"}),
        ("market", {"id": "b", "market": "Memphis"}),
        ("longitude", {"id": "c", "market": "Nashville", "latitude": 36.0}),
        ("latitude", {"id": "b", "latitude": 0.0, "longitude": 0.0}),
        ("latitude", {"id": "c", **PLACED, "latitude": -86.8, "longitude": 36.2}),
    ]:
        with pytest.raises(FieldError) as refusal:
            update_homes(desk, actor, [HomeUpdate(id="a", price=1.0), HomeUpdate(**bad)])
        assert refusal.value.field == f"homes.1.{field}"
    assert detail(desk, "a", "price") == 90


def test_nights_are_blocked_and_freed_in_order_and_freeing_moves_a_calendars_end(desk, actor):
    def send(*spans):
        updates = [
            NightsUpdate(home_id=one, check_in=june(a), check_out=june(b), **news)
            for one, a, b, news in spans
        ]
        return update_availability(desk, actor, updates)

    def free(first, last):
        return order_of(desk, check_in=june(first), check_out=june(last), strategy="distance")

    assert send(("a", 1, 9, {"available": True})).change is None
    booked = (
        ("a", 3, 8, {"available": False}),
        ("a", 6, 8, {"available": True}),
        ("a", 1, 9, {"min_nights": 2}),
    )
    assert send(*booked).changed == 1
    assert send(*booked) == Updated(None, 0, 0, 1)
    assert [free(1, 3), free(5, 7), free(6, 8), free(6, 7)] == [["a", "b"], ["b"], ["a", "b"], ["b"]]
    assert free(20, 22) == ["a"]
    send(("b", 20, 22, {"available": True}))
    assert [free(20, 22), free(20, 23), free(12, 14)] == [["a", "b"], ["a"], ["a"]]


def test_priorities_are_set_and_ended_in_one_change_that_can_be_undone(desk, actor):
    def send(*updates):
        return update_priorities(desk, actor, [PriorityUpdate(**one) for one in updates], "Pricing tool")

    def scores():
        return [[one.priority.score for one in priorities_of(desk, actor, own, june(1))] for own in "ab"]

    boost = {"home_id": "a", "score": 90, "live_until": june(9)}
    assert send(boost).changed == 1
    assert send(boost, {"home_id": "b", "score": None}) == PrioritiesUpdated(None, 0, 0, 2, [])
    both = send(boost | {"score": None}, {"home_id": "b", "score": 0})
    assert (both.changed, scores()) == (2, [[], [0]])
    undo(desk, actor, both.change)
    assert scores() == [[90], []]
    for field, bad in (("score", {"score": None}), ("live_until", {"live_from": june(10)})):
        with pytest.raises(FieldError) as refusal:
            send(boost, boost | bad)
        assert refusal.value.field == f"priorities.1.{field}"
    with pytest.raises(FieldError, match="has passed") as refusal:
        send(boost, {"home_id": "b", "score": 70, "stay_until": date(2020, 1, 1)})
    assert refusal.value.field == "priorities.1.stay_until"
    assert (send(boost | {"score": None}).changed, scores()) == (1, [[], []])


def test_a_batch_changes_a_home_only_if_it_ends_up_different(desk, actor):
    rename_areas(desk, actor, "Nashville", {"37203": "Gulch"})
    there_and_back = [HomeUpdate(id="a", price=120.0), HomeUpdate(id="a", price=90.0, area="37203")]
    assert update_homes(desk, actor, there_and_back) == HomesUpdated(None, 0, 0, 1, [], [])
    update_homes(desk, actor, [HomeUpdate(id="a", attributes={name: 1}) for name in ("floor", "pets")])
    assert detail(desk, "a", "attributes") == {"floor": 1, "pets": 1}

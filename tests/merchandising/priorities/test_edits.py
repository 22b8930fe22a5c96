from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from threading import Barrier

import pytest

from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import AccessError, ConflictError, RankdeskError
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.edits import (
    Edit,
    PriorityConflictError,
    end_priorities,
    save_priorities,
)
from rankdesk.merchandising.priorities.timeline import dated_timeline, priorities_of, state_on
from rankdesk.store.desk import Desk
from strategies.engine import rank
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.stock import add_homes, detail, order_of, query_of

OTHER = Actor("other", Role.REVENUE_MANAGER)
PAST = date(2026, 3, 9)
MARCH = {day: date(2090, 3, day) for day in range(1, 32)}


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(desk, [home("a", 1), home("b", 2), home("c", 3)])


def test_a_priority_reorders_and_is_there_for_the_next_process(desk, actor):
    save_priorities(desk, actor, [Edit("c", Priority(80))], "New sofa")
    assert order_of(desk) == order_of(Desk(desk.engine, desk.settings)) == ["c", "a", "b"]
    change = list_changes(desk, actor)[0]
    assert (change.actor, change.summary, change.reason) == (
        "tester",
        "Set the priority of home c to 80",
        "New sofa",
    )


def test_saving_what_is_there_records_nothing(desk, actor):
    revision = desk.snapshot().revision
    assert save_priorities(desk, actor, [Edit("a", Priority(50))], "Same").change is None
    assert desk.snapshot().revision == revision


@pytest.mark.parametrize(
    ("edit", "reason", "cause"),
    [
        (Edit("b", Priority(101)), "Why", "from 0 to 100, not 101"),
        (Edit("b", Priority(-1)), "Why", "not -1"),
        (Edit("b", Priority(70.5)), "Why", "not 70.5"),
        (Edit("b", Priority(70)), "  ", "Give a reason"),
        (Edit("b", Priority(70)), "x" * 501, "500 characters"),
        (Edit("nowhere", Priority(70)), "Why", "no home with the id “nowhere”"),
        (Edit("a", Priority(70)), "Why", "two priorities"),
        (Edit("b", Priority(70, MARCH[9], MARCH[8])), "Why", "is before its first"),
        (Edit("b", Priority(70, stay_until=date(2300, 1, 1))), "Why", "2000 to 2099"),
        (Edit("b", Priority(70, None, PAST)), "Why", "Its last day, 9 March 2026, has passed"),
        (
            Edit("b", Priority(70, stay_until=PAST)),
            "Why",
            "last night of its stays, 9 March 2026, has passed",
        ),
        (Edit("b", Priority(70, MARCH[9], stay_until=MARCH[8])), "Why", "is before it starts"),
    ],
)
def test_one_bad_edit_stops_the_whole_batch(desk, actor, edit, reason, cause):
    revision = desk.snapshot().revision
    with pytest.raises(RankdeskError, match=cause):
        save_priorities(desk, actor, [Edit("a", Priority(90)), edit], reason)
    assert desk.snapshot().revision == revision


def test_support_may_not_set_priorities(desk):
    with pytest.raises(AccessError):
        save_priorities(desk, Actor("support", Role.SUPPORT), [Edit("a", Priority(90))], "Asked to")


def test_the_second_editor_is_told_and_overwrites_nothing(desk, actor):
    seen = desk.snapshot().revision
    save_priorities(desk, OTHER, [Edit("a", Priority(20), seen)], "Complaints")
    with pytest.raises(PriorityConflictError, match=r"other set home a to 20 \(“Complaints”\)") as refusal:
        save_priorities(desk, actor, [Edit("a", Priority(90), seen), Edit("b", Priority(60), seen)], "Push")
    assert refusal.value.home_ids == ["a"]
    assert [detail(desk, one, "priority") for one in "ab"] == [20, 50]
    save_priorities(desk, actor, [Edit("b", Priority(60), seen)], "Push")
    assert [detail(desk, one, "priority") for one in "ab"] == [20, 60]


def test_a_save_that_is_sent_twice_is_one_save(desk, actor):
    seen = desk.snapshot().revision
    edits = [Edit("a", Priority(90), seen), Edit("b", Priority(70, None, MARCH[9]), seen)]
    first, second = (save_priorities(desk, actor, edits, "Push") for _ in range(2))
    assert (first.change, second.change) == (desk.snapshot().revision, None)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_priority_may_end_today_in_its_market_and_no_earlier(desk, actor, zone):
    edit_market(desk, actor, "Nashville", {"time_zone": zone})
    today = desk.snapshot().market("Nashville").today(datetime.now(UTC))
    with pytest.raises(RankdeskError, match="has passed"):
        save_priorities(desk, actor, [Edit("a", Priority(90, None, today - timedelta(1)))], "Late")
    assert save_priorities(desk, actor, [Edit("a", Priority(90, None, today))], "Last day").change


def test_an_ended_priority_is_for_old_exports_and_may_be_sent_again(desk, actor, command):
    ended = [Edit("c", Priority(90, None, PAST))]
    with pytest.raises(RankdeskError, match="has passed"):
        save_priorities(desk, actor, ended, "Trial", as_of=PAST + timedelta(1))
    assert "have passed" in command("priority", "set", "c", 90, "--until", PAST, "--reason", "Trial").err
    assert order_of(desk, as_of=PAST)[0] == "c"
    save_priorities(desk, actor, [Edit("c", Priority(60, MARCH[1]))], "Later")
    assert save_priorities(desk, actor, ended, "Trial").change is None


def test_concurrent_editors_lose_no_increment(desk):
    editors, rounds = 4, 3
    together = Barrier(editors)

    def add_one_each_round(number):
        own, done, refused = Desk(desk.engine, desk.settings), 0, 0
        while done < rounds:
            seen = own.snapshot()
            score = int(seen.catalog.homes["priority"][seen.row_of("a")])
            if not done + refused:
                together.wait()
            try:
                save_priorities(
                    own,
                    replace(OTHER, name=f"editor {number}"),
                    [Edit("a", Priority(score + 1), seen.revision)],
                    "One more",
                )
                done += 1
            except ConflictError:
                refused += 1
        return refused

    with ThreadPoolExecutor(editors) as pool:
        assert sum(pool.map(add_one_each_round, range(editors))) >= editors - 1
    assert detail(desk, "a", "priority") == 50 + editors * rounds
    assert len(list_changes(desk, OTHER, actions=["priority"])) == editors * rounds


@pytest.mark.parametrize(
    ("day", "first_moment", "last_moment"),
    [
        (date(2026, 3, 8), "2026-03-08T06:00:00", "2026-03-09T04:59:59"),  # 23 hours in Chicago
        (date(2026, 11, 1), "2026-11-01T05:00:00", "2026-11-02T05:59:59"),  # 25 hours
    ],
)
def test_a_one_day_priority_lasts_the_whole_of_a_daylight_saving_day(
    desk, actor, day, first_moment, last_moment
):
    save_priorities(desk, actor, [Edit("c", Priority(90, day, day))], "One day", as_of=day)
    query = query_of(desk)
    first, last = (
        datetime.fromisoformat(one).replace(tzinfo=UTC).timestamp() for one in (first_moment, last_moment)
    )

    def leader(second):
        search = replace(query.search, now=datetime.fromtimestamp(second, UTC))
        return rank(query.snapshot.catalog, query.version.strategy, search).home_ids[0]

    assert [leader(second) for second in (first - 1, first, last, last + 1)] == ["a", "c", "c", "a"]


def test_the_dated_priority_set_last_wins_even_when_set_again(desk, actor):
    high, low = Priority(90, MARCH[1], MARCH[20]), Priority(10, MARCH[5], MARCH[9])
    for priority, leader in ((high, "c"), (low, "a"), (Priority(100), "a"), (high, "c")):
        save_priorities(desk, actor, [Edit("c", priority)], "Why")
        assert order_of(desk, as_of=MARCH[7])[0] == leader


def test_stay_dates_limit_a_priority_to_stays_with_a_night_among_them(desk, actor):
    save_priorities(desk, actor, [Edit("c", Priority(90, stay_from=MARCH[10], stay_until=MARCH[12]))], "Gap")
    stays = [(8, 10), (8, 11), (12, 14), (13, 14)]
    leaders = [order_of(desk, as_of=MARCH[1], check_in=MARCH[a], check_out=MARCH[b])[0] for a, b in stays]
    assert leaders == ["a", "c", "c", "a"]
    assert order_of(desk, as_of=MARCH[11])[0] == "a"


def test_the_timeline_tells_live_ending_and_coming_apart(desk, actor):
    windows = [("a", 1, 30), ("a", 1, 9), ("b", 1, 16), ("c", 11, 31)]
    edits = [Edit(one, Priority(70, MARCH[first], MARCH[last])) for one, first, last in windows]
    save_priorities(desk, actor, [*edits, Edit("b", Priority(60))], "Spring")
    found = dated_timeline(desk, actor, desk.snapshot().markets[0], MARCH[10])
    assert [(one.home_id, state_on(MARCH[10], one.priority), one.author) for one in found] == [
        ("b", "Ending soon", "tester"),
        ("a", "Live", "tester"),
        ("c", "Coming", "tester"),
    ]


def test_ending_a_priority_twice_tells_the_second_person(desk, actor):
    save_priorities(desk, actor, [Edit("c", Priority(90, MARCH[1], MARCH[20]))], "Spring")
    dated = priorities_of(desk, actor, "c", MARCH[2])
    end_priorities(desk, OTHER, dated, "Sold out")
    assert order_of(desk, as_of=MARCH[2]) == ["a", "b", "c"]
    assert end_priorities(desk, OTHER, dated, "Sold out").change is None  # their own second click
    with pytest.raises(ConflictError, match="other changed home c"):
        end_priorities(desk, actor, dated, "Sold out")

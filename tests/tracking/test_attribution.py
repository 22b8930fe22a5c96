"""The rules that all figures from the log share, and that no other file spells them out."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from rankdesk.analysis.comparison.actuals import actuals_of
from rankdesk.analysis.comparison.comparing import compare
from rankdesk.analysis.experiments.tallies import EVERYONE, tally_market
from rankdesk.analysis.learning.log import BOOKED, read_log
from rankdesk.core.actors import SYSTEM
from rankdesk.tracking import attribution
from rankdesk.tracking.revenue.sources import read_totals
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import log_search, rows, send

ROOT = Path(__file__).parents[2]
ATTRIBUTION = "rankdesk/tracking/attribution.py"
# A column compared with a value, in SQL or SQLAlchemy. A keyword argument is no comparison.
IS = r"""(?!=")\s*(?:==?|<>|!=|(?:NOT )?IN \(|\.(?:in_|not_in)\()[\s(\['"\w,]*?['"]"""
RULES = {
    "the table of pages": (r"search_pages|SearchPageRow", {"rankdesk/tracking/impressions.py"}),
    "what cancels a booking": (
        rf"'cancellation'|type{IS}cancellation",
        {
            ATTRIBUTION,
            "rankdesk/tracking/events/event.py",  # checks the fields of one event
            "rankdesk/console/guests/replay.py",  # words one event
        },
    ),
    "what a booking is": (
        rf"type{IS}booking",
        {
            ATTRIBUTION,
            "rankdesk/tracking/events/event.py",
            "rankdesk/tracking/events/erasures.py",  # deletes, and counts nothing
        },
    ),
    "whose rows count": (
        rf"source{IS}(?:simulated|recommendation)",
        {ATTRIBUTION, "rankdesk/console/guests/finder.py"},  # which labels single searches
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_no_other_file_spells_out(rule):
    pattern, allowed = RULES[rule]
    files = [path for folder in ("rankdesk", "pages") for path in (ROOT / folder).rglob("*.py")]
    found = {
        path.relative_to(ROOT).as_posix() for path in files if re.search(pattern, path.read_text("utf-8"))
    }
    assert found == allowed, "use tracking's functions: see docs/developing/log.md"


def book(desk, booking_id, home_id="a", revenue=100, **details):
    send(desk, booking_id, "booking", home_id, revenue=revenue, **details)


def cancel(desk, booking_id, event_id=None, **details):
    send(desk, event_id or f"cancel {booking_id}", "cancellation", booking_id=booking_id, **details)


def events_where(desk, condition):
    return {event_id for (event_id,) in rows(desk, f"SELECT id FROM events WHERE {condition}")}


def figures(desk):
    """The revenue by each figure that has one, and the bookings that training has as labels."""
    snapshot, now = desk.snapshot(), datetime.now(UTC)
    market, comparison = (
        snapshot.market("Nashville"),
        compare(desk, SYSTEM, "Nashville", ("distance", "price")),
    )
    with desk.read() as session:
        log = read_log(session, snapshot.catalog, market, lambda: None)
        totals = read_totals(session, desk.settings, "events", market, market.today(now) + timedelta(1))
        tally = tally_market(session, market.id, now - timedelta(1), now).arms[EVERYONE]
    return {
        "actual bookings": sum(period.revenue for period in actuals_of(desk, SYSTEM, comparison).periods),
        "revenue per view": totals.revenue[-1].sum(),
        "experiments": tally.total("revenue"),
        "labels": np.count_nonzero(log.grades == BOOKED),
    }


def test_every_figure_drops_a_booking_once_however_its_cancellation_arrives(desk):
    add_homes(desk, [home(name) for name in "abc"])
    log_search(desk, "s", visitor_id="v")
    cancel(desk, "cancelled first")
    for booking_id, home_id in (("kept", "a"), ("cancelled first", "b"), ("cancelled twice", "c")):
        book(desk, booking_id, home_id, search_id="s")
    cancel(desk, "cancelled twice")
    cancel(desk, "cancelled twice", "again")
    cancel(desk, "never made")
    assert events_where(desk, attribution.is_net_booking()) == {"kept"}
    expected = {"actual bookings": 100, "revenue per view": 100, "experiments": 100, "labels": 1}
    assert figures(desk) == expected


def test_every_figure_counts_a_booking_that_arrived_before_its_home(desk):
    add_homes(desk, [home("a")])
    log_search(desk, "s", visitor_id="v")
    rows(desk, "UPDATE search_pages SET home_ids = '{a,late}'")  # as a rerank or an imported search can have
    book(desk, "early", "late", visitor_id="v")
    book(desk, "elsewhere", "far", 999)
    add_homes(desk, [home("late")])
    add_homes(desk, [home("far", 500)], "Elsewhere", (43, -86.78))
    expected = {"actual bookings": 100, "revenue per view": 100, "experiments": 100, "labels": 1}
    assert figures(desk) == expected


def test_a_cancellation_is_not_known_before_it_arrives(desk):
    book(desk, "b", occurred_at=datetime(2025, 3, 1, tzinfo=UTC))
    cancel(desk, "b", occurred_at=datetime(2025, 3, 2, tzinfo=UTC))
    for moment, expected in (("now() - interval '1 hour'", set()), ("now()", {"b"})):
        is_cancelled = attribution.is_cancelled(known_before=moment)
        assert events_where(desk, f"{attribution.is_booking()} AND {is_cancelled}") == expected


def test_last_touch_credits_the_named_search_or_else_the_latest_that_showed_the_home(desk):
    add_homes(desk, [home(name, miles) for miles, name in enumerate("abc", 1)])
    for search_id, size, source in (("1", 3, "search"), ("2", 1, "search"), ("3", 3, "recommendation")):
        log_search(desk, search_id, {"strategy": "distance"}, size=size, source=source, visitor_id="v")
    send(desk, "named", search_id="1", visitor_id="v")
    send(desk, "on both", visitor_id="v")
    send(desk, "on the first", home_id="c", visitor_id="v")
    send(desk, "a stranger's", visitor_id="w")
    credits = attribution.last_touch_credits("(SELECT id FROM markets)", "SELECT id FROM searches")
    found = rows(desk, f"SELECT event_id, search_id FROM {credits} AS credits ORDER BY 1")
    assert found == [("named", "1"), ("on both", "2"), ("on the first", "1")]


def test_the_manuals_example_counts_each_net_booking_once(desk):
    add_homes(desk, [home(name, miles) for miles, name in enumerate("abc", 1)])
    for first in (1, 2):  # overlapping pages
        log_search(desk, "s", {"strategy": "distance"}, first=first, visitor_id="v")
    book(desk, "cancelled", "a", search_id="s")
    cancel(desk, "cancelled")
    book(desk, "named", "b", search_id="s")
    book(desk, "unnamed", "c", visitor_id="v")
    example = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/developing/log.md").read_text("utf-8"), re.S)[1],
        example,
    )
    with desk.read() as session:
        assert example["bookings_by_position"](session, desk.snapshot().market("Nashville").id) == {
            2: 1,
            3: 1,
        }

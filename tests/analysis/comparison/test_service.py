import re
import weakref
from datetime import UTC, date, datetime, timedelta

import pytest

from rankdesk.admin.keys import create_key
from rankdesk.analysis.comparison.actuals import Period, StrategyChange, actuals_of
from rankdesk.analysis.comparison.comparing import compare
from rankdesk.analysis.comparison.summary import comparison_notes, describe_scope
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy, save_version
from tests.analysis.comparison.paper import HOMES
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows, send

BOTH = ("distance", "capacity")
FEW = ("--market", "Nashville", "--searches", 40)
MARKUP = "<b>x</b>"


@pytest.fixture(autouse=True)
def _town(desk):
    add_homes(desk, [one | {"area": "Centre", "name": MARKUP} for one in HOMES[:3]])


def compared(desk, names=BOTH, searches=40):
    return compare(desk, SYSTEM, "Nashville", names, searches=searches)


def book(desk, name, moment, revenue, home_id="a"):
    send(desk, name, "booking", home_id, revenue=revenue, occurred_at=datetime.fromisoformat(moment))


def test_what_was_ranked_is_kept_until_the_data_changes(desk):
    first = compared(desk)
    create_key(desk, SYSTEM, "Nothing to do with ranking")
    assert compared(desk, ("reviews", "distance")).results[1] is first.results[0]
    edit_home(desk, SYSTEM, "a", {"active": False})
    assert (first.figures[0].homes_reached, compared(desk).figures[0].homes_reached) == (3, 2)
    replaced = weakref.ref(first.sample.catalog)
    del first
    assert replaced() is None


def test_logged_searches_are_used_once_there_are_enough(desk):
    rows(
        desk,
        """INSERT INTO searches (id, searched_at, market_id, source, latitude, longitude, options)
        SELECT n, now() - interval '2 days', id, 'search', 36.16, -86.78, jsonb_build_object('guests', 6)
        FROM markets, generate_series(1, 250) AS n""",
    )
    comparison = compared(desk, searches=1000)
    assert describe_scope(comparison).startswith("250 logged searches over 3 homes of 2 owners")
    assert (comparison.figures[0].homes_reached, comparison.figures[0].price) == (1, 300)


def test_bookings_are_summed_by_the_markets_day_without_cancelled_ones_and_marked_with_publishes(desk):
    assert actuals_of(desk, SYSTEM, compared(desk)) is None
    add_homes(desk, [home("far", 500)], "Elsewhere", (43, -86.78))
    edit_market(desk, SYSTEM, "Nashville", {"time_zone": "America/Chicago"})
    book(desk, "noon", "2025-03-04T18:00Z", 100)
    book(desk, "that evening", "2025-03-05T03:00Z", 50.5)
    book(desk, "undone", "2025-03-06T18:00Z", 999)
    book(desk, "elsewhere", "2025-03-06T18:00Z", 999, "far")
    send(
        desk, "undoing", "cancellation", booking_id="undone", occurred_at=datetime(2025, 3, 6, 20, tzinfo=UTC)
    )
    publish(desk, SYSTEM, "reviews", "Nashville")
    publish(desk, SYSTEM, "price", "Elsewhere")
    rows(desk, "UPDATE publications SET live_from = '2025-03-05 18:00Z' WHERE market_id IS NOT NULL")
    rows(desk, "UPDATE publications SET live_from = '2025-01-01 00:00Z' WHERE market_id IS NULL")

    actuals = actuals_of(desk, SYSTEM, compared(desk))
    assert [(one.bookings, one.revenue) for one in actuals.periods] == [(2, 150.5), (0, 0), (0, 0)]
    assert (actuals.periods[0].first_day, actuals.cancelled) == (date(2025, 3, 4), 1)
    assert actuals.publishes == (StrategyChange(date(2025, 3, 5), "reviews", "onion"),)

    book(desk, "in summer", "2025-06-03T18:00Z", 70)  # a Tuesday, as was the first
    weeks = actuals_of(desk, SYSTEM, compared(desk)).periods
    assert (weeks[0], weeks[1].days) == (Period(date(2025, 3, 4), 6, 2, 150.5), 7)
    assert weeks[-1] == Period(date(2025, 6, 2), 2, 1, 70)


def test_the_command_compares_versions_as_a_table_or_json(desk, command):
    first = copy_strategy(desk, SYSTEM, "distance", "mine")
    save_version(desk, SYSTEM, first, desk.snapshot().registry.find("capacity").strategy)
    found = command("compare", "mine@1", "mine", *FEW, "--format", "json").json
    old, new = found["strategies"]
    assert (old["version"], new["version"], found["searches"], found["forecast"]) == (1, 2, 40, None)
    assert new["new_homes_share"] > old["new_homes_share"]
    assert [one["id"] for one in new["against_first"]["owners"]["gain_most"]] == ["y"]

    add_homes(desk, [home("bare", 500)], "Bare", (43, -86.78))
    table = command("compare", *BOTH, "--market", "Bare", "--searches", 40)
    assert re.search(r"Sleeps +Not enough data +Not enough data\n", table.out)
    assert "forecast run distance@1 capacity@1 --market Nashville" in command("compare", *BOTH, *FEW).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["onion"], "2 to 4 strategies to compare, not 1"),
        (["onion", "ONION@1"], "onion is named twice"),
        (["onion", "nope"], "no strategy “nope”"),
        ([*BOTH, "--as-of", "soon"], "as_of"),
    ],
)
def test_the_command_names_what_is_wrong(command, arguments, cause):
    refusal = command("compare", *arguments, *FEW)
    assert (refusal.code, refusal.out) == (1, "")
    assert cause in refusal.err


@pytest.mark.slow
def test_the_report_needs_nothing_else_and_keeps_text_as_text(desk, command, tmp_path):
    copy_strategy(desk, SYSTEM, "capacity", MARKUP)
    book(desk, "one", (datetime.now(UTC) - timedelta(2)).isoformat(), 1234)
    assert command("compare", "distance", MARKUP, *FEW, "--report", tmp_path / "report.html").code == 0
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "If “&lt;b&gt;x&lt;/b&gt; (version 1)” took the place of “distance”" in report
    assert MARKUP not in report
    assert "1 booking worth $1,234" in report
    assert re.findall(r'(?:src|href)="(\w+)', report) == ["data"] * 6  # the icon and five charts


def test_page_one_is_as_long_as_the_markets_page(desk):
    add_homes(desk, [home(f"more {number}", 4, area="Centre", capacity=1) for number in range(9)])
    before = compared(desk)
    edit_market(desk, SYSTEM, "Nashville", {"page_size": 5})
    after = compared(desk)
    assert [one.results[0].pages.positions.max() + 1 for one in (before, after)] == [12, 5]
    assert any(note.startswith("Page one holds 5 homes.") for note in comparison_notes(after))

from datetime import date

import pytest
from playwright.sync_api import expect

from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.timeline import dated_timeline
from tests.strategies.builders import home
from tests.support.browsing import choose, click_away, click_row, enter, press, type_days, type_in_cell, visit
from tests.support.stock import add_homes, detail, order_of

TICK, SET_TO = 17, 540  # pixels from the table's left edge


def type_priority(page, row, score):
    type_in_cell(page.get_by_test_id("stDataFrame").first, row, SET_TO, score)


@pytest.mark.slow
def test_a_revenue_managers_monday_in_asheville(page, console, desk, actor, asheville):
    search = {"market": "Asheville", "as_of": "2025-09-22"}
    before = order_of(desk, **search)
    visit(page, f"{console.url}/priorities?market=Asheville&as_of=2025-09-22&view=Suggestions")

    # Suggestions change nothing until they are accepted, one or all.
    accept = page.get_by_role("button", name="Accept", exact=True)
    expect(page.get_by_text("Under-booked", exact=True).first).to_be_visible()
    expect(page.get_by_role("button", name="Suggest again")).to_be_visible()
    proposed = accept.count()
    assert order_of(desk, **search) == before
    accept.first.click()
    press(page, f"Accept {proposed - 1} ticked")
    expect(page.get_by_text("You have accepted every suggestion")).to_be_visible()
    boosts = dated_timeline(desk, actor, desk.snapshot().market("Asheville"), date(2025, 9, 22))
    assert len(boosts) == proposed > 3

    # Large, empty homes of one area get a boost until the end of October, after a look at who pays.
    page.get_by_role("radio", name="Homes").click()
    choose(page, "Areas", "28806")
    click_away(page)
    press(page, "Narrow")
    enter(page, "Sleeps from", 10)
    enter(page, "% booked, next 60 days to", 25)
    click_away(page)
    press(page, "Set all")
    enter(page, "New priority", 80)
    press(page, "Apply to")
    type_priority(page, 0, 95)
    expect(page.locator(".st-key-outcome_leaving td").nth(1)).to_contain_text("▼")
    unsaved = order_of(desk, **search)
    enter(page, "Reason", "Empty October")
    press(page, "Dates")
    type_days(page.get_by_test_id("stDateInput").filter(has_text="Last day"), "2025-10-31")
    click_away(page)
    press(page, "Save changes")
    expect(page.get_by_text("Saved the priority of")).to_be_visible()
    october = dated_timeline(desk, actor, desk.snapshot().market("Asheville"), date(2025, 9, 22))
    october = [one for one in october if one.reason == "Empty October"]
    assert sorted({one.priority.score for one in october}) == [80, 95]
    assert {one.priority.live_until for one in october} == {date(2025, 10, 31)}
    assert all(detail(desk, one.home_id, "capacity") >= 10 for one in october)
    assert order_of(desk, **search)[:50] != unsaved[:50]

    page.get_by_role("radio", name="Timeline").click()
    expect(page.get_by_text(f"{len(boosts) + len(october)} live")).to_be_visible()

    visit(page, f"{console.url}/history")
    expect(page.get_by_text("“Empty October”")).to_be_visible()
    press(page, "Undo this change")
    expect(page.get_by_test_id("stToast")).to_contain_text("Undid change")
    assert order_of(desk, **search) == unsaved


@pytest.mark.slow
def test_two_editors_lose_nothing(page, console, desk, actor):
    add_homes(desk, [home(f"h{n}", 1 + n / 4) for n in range(5)])
    other = page.context.new_page()
    for tab in (page, other):
        visit(tab, f"{console.url}/priorities")
    type_priority(other, 1, 20)
    type_priority(other, 2, 30)
    enter(other, "Reason", "Complaints")
    type_priority(page, 1, 90)
    enter(page, "Reason", "New photos")
    press(page, "Save changes")
    expect(page.get_by_text("Saved the priority of 1 home")).to_be_visible()

    press(other, "Save changes")
    expect(other.get_by_role("alert").first).to_contain_text("set home h1 to 90 (“New photos”)")
    assert [detail(desk, name, "priority") for name in ("h1", "h2")] == [90, 50]
    press(other, "Save changes")
    expect(other.get_by_text("Saved the priority of 1 home")).to_be_visible()
    assert [detail(desk, name, "priority") for name in ("h1", "h2")] == [90, 30]
    assert [one.reason for one in list_changes(desk, actor)[:2]] == ["Complaints", "New photos"]

    click_row(other.get_by_test_id("stDataFrame").first, 0, TICK)
    expect(other.locator(".st-key-priority_panel")).to_contain_text("Rank 1 of 5")

"""The forms of Priorities save what they show, once, and never over a colleague."""

import re
from datetime import UTC, date, datetime, timedelta

import pytest
from playwright.sync_api import expect

from rankdesk.core.actors import Actor, Role
from rankdesk.inventory.markets import edit_market, rename_areas
from rankdesk.merchandising.history import list_changes, undo
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.timeline import market_priorities, priorities_of
from rankdesk.merchandising.publishing.publications import publish
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.browsing import cell, click_row, enter, press, settle, type_days, type_in_cell, visit
from tests.support.stock import add_homes, detail, order_of

TICK, SET_TO = 17, 540  # pixels from the table's left edge
COLLEAGUE = Actor("maria", Role.REVENUE_MANAGER)
END = date(2090, 1, 31)


@pytest.fixture(autouse=True)
def _homes(desk, actor):
    """Twelve homes in order of rank, of which the odd ones are dearer, and five to a page."""
    homes = [home(f"h{n}", 1 + n / 4, name=f"Cabin {n}", price=100 + n % 2, reviews=9) for n in range(12)]
    add_homes(desk, homes)
    edit_market(desk, actor, "Nashville", {"page_size": 5})


def stored(desk):
    found = market_priorities(desk, COLLEAGUE, desk.snapshot().market("Nashville"), date(2000, 1, 1))
    return [(one.home_id, one.priority) for one in found]


def table(page):
    return page.get_by_test_id("stDataFrame").first


def panel(page):
    return page.locator(".st-key-priority_panel")


def toast(page, text):
    return page.get_by_test_id("stToast").filter(has_text=text)


def tick(page, row, then_shown, **sizes):
    """Tick a row. Clicks are lost while the table's canvas is laid out, so it waits for that first."""
    table(page).get_by_test_id(f"glide-cell-1-{row}").wait_for(state="attached")
    page.wait_for_timeout(400)
    click_row(table(page), row, TICK, **sizes)
    expect(page.get_by_role("button", name=then_shown)).to_be_visible()
    settle(page)


def last_day(page, day):
    type_days(page.get_by_test_id("stDateInput").filter(has_text="Last day"), day)


def view(page, name):
    page.get_by_role("radio", name=name).click()
    settle(page)


def double_click(page, name):
    page.get_by_role("button", name=name, exact=True).first.dblclick()
    settle(page)


def click_twice(page, name):
    """Two clicks that both reach the server, unlike those of a double click."""
    button = page.get_by_role("button", name=name, exact=True).first
    button.evaluate("e => { e.click(); setTimeout(() => e.click(), 100) }")
    page.wait_for_timeout(200)
    settle(page)


@pytest.mark.slow
def test_a_dated_boost_in_bulk_saves_what_its_preview_says(page, console, desk, actor):
    save_priorities(desk, COLLEAGUE, [Edit("h11", Priority(20)), Edit("h1", Priority(90))], "Decided")
    before = stored(desk)
    visit(page, f"{console.url}/priorities?min_price=101")
    expect(page.get_by_text("Also list 6 homes that this search leaves out")).to_be_visible()
    press(page, "Set all 6")
    enter(page, "New priority", 850)
    press(page, "Apply to 6 homes")
    expect(panel(page)).not_to_contain_text("unsaved")
    enter(page, "New priority", 70)
    press(page, "Apply to 6 homes")
    press(page, "Dates")
    last_day(page, "2090-01-31")
    page.keyboard.press("Escape")
    press(page, "Save changes")
    expect(panel(page)).to_contain_text("Give a reason")

    view(page, "Timeline")
    view(page, "Homes")
    expect(panel(page)).to_contain_text("If saved, until 31 January 2090")
    expect(panel(page)).to_contain_text(
        "lifts 1 home that staff had lowered, and lowers 1 home that staff had"
    )
    expect(panel(page)).to_contain_text("maria set 20: “Decided”")
    press(page, "Leave out 2 homes")
    enter(page, "Reason", "Empty January")
    double_click(page, "Save changes")
    expect(toast(page, "Saved the priority of 4 homes, until 31 January 2090")).to_be_visible()
    assert stored(desk) == before + [(f"h{n}", Priority(70, None, END)) for n in (3, 5, 7, 9)]
    expect(page.get_by_text("Nothing was saved")).to_have_count(0)


@pytest.mark.slow
def test_the_table_refuses_bad_cells_and_dates_and_discards_everything(page, console, desk):
    visit(page, f"{console.url}/priorities")
    for typed in (850, -5, 7.5):
        type_in_cell(table(page), 9, SET_TO, typed)
        expect(panel(page)).to_contain_text(f"from 0 to 100, not {typed}. Correct “Set to” for Cabin 9")
        enter(page, "Reason", "Push")
        press(page, "Save changes")
    type_in_cell(table(page), 9, SET_TO, 85)
    expect(panel(page)).to_contain_text("If saved, with no end date")
    expect(panel(page).locator("th").first).to_have_text("Drops off page one (1)")
    expect(panel(page).locator("td").first).to_have_text("Cabin 4")

    press(page, "Dates")
    for day, refusal in (
        ("2090-01", None),
        ("2090-02-31", None),
        ("1990-01-01", None),
        ("2020-01-01", "has passed"),
    ):
        last_day(page, day)
        press(page, "Save changes")
        if refusal:
            expect(panel(page)).to_contain_text(refusal)
        assert stored(desk) == []

    press(page, "Discard")
    type_in_cell(table(page), 2, SET_TO, 60)
    expect(panel(page)).to_contain_text("1 unsaved change")
    expect(panel(page)).to_contain_text("If saved, with no end date")
    expect(page.get_by_label("Reason", exact=True)).to_have_value("")


@pytest.mark.slow
def test_ticks_outlast_find_and_other_views(page, console, desk):
    visit(page, f"{console.url}/priorities")
    tick(page, 2, "Set 1 ticked")
    enter(page, "Find", "Cabin 7")
    expect(page.get_by_role("button", name="Clear 1 tick, 1 not listed here")).to_be_visible()
    tick(page, 0, "Set 2 ticked")
    view(page, "Timeline")
    view(page, "Homes")
    enter(page, "Find", "")
    tick(page, 4, "Set 3 ticked")
    tick(page, 2, "Set 2 ticked")
    press(page, "Set 2 ticked")
    press(page, "Apply to 2 homes")
    expect(page.get_by_role("button", name="Set all 12")).to_be_visible()
    enter(page, "Reason", "Both")
    press(page, "Save changes")
    expect(toast(page, "Saved the priority of 2 homes, with no end date")).to_be_visible()
    assert sorted(stored(desk)) == [("h4", Priority(70)), ("h7", Priority(70))]


@pytest.mark.slow
def test_one_homes_form_never_replaces_a_colleagues_priority_unasked(page, console, desk, actor):
    visit(page, f"{console.url}/search?home=h8")
    form = page.locator(".st-key-home_panel")
    enter(page, "Reason", "Push")
    enter(page, "Priority", 850)
    press(page, "Save priority")
    enter(page, "Priority", 85)
    save_priorities(desk, COLLEAGUE, [Edit("h8", Priority(10))], "Complaints")
    press(page, "Dates")
    last_day(page, "2020-01-01")
    press(page, "Save priority")
    expect(form).to_contain_text("Its last day, 1 January 2020, has passed")
    press(page, "No dates")
    for click in (double_click, click_twice):
        click(page, "Save priority")
        expect(form).to_contain_text("maria set home h8 to 10")
    assert stored(desk) == [("h8", Priority(10))]
    click_twice(page, "Replace theirs")
    expect(toast(page, "Saved priority 85 with no end date. The home moved from rank 12 to 1")).to_have_count(
        1
    )
    assert stored(desk) == [("h8", Priority(85))]


@pytest.mark.slow
def test_what_would_it_take_keeps_its_promise_over_a_dated_priority(page, console, desk, actor):
    save_priorities(desk, COLLEAGUE, [Edit("h8", Priority(20, None, END))], "Complaints")
    visit(page, f"{console.url}/priorities")
    tick(page, 11, "Save priority")
    enter(page, "Priority", 99)
    expect(panel(page)).to_contain_text(
        "stays at rank 12 in this search, where its dated priority of 20 wins"
    )
    press(page, "Close")
    tick(page, 11, "Save priority")
    expect(page.get_by_label("Priority", exact=True)).to_have_value("50")

    press(page, "What would it take")
    enter(page, "Rank to reach", 1)
    expect(page.get_by_text("until 31 January 2090 puts it at rank 1")).to_be_visible()
    press(page, "Use priority")
    enter(page, "Reason", "Resolved")
    double_click(page, "Save priority")
    expect(toast(page, "until 31 January 2090. The home moved from rank 12 to 1")).to_have_count(1)
    assert order_of(desk)[0] == "h8"

    tick(page, 0, "Save priority")
    double_click(page, "End")
    expect(toast(page, "Ended priority")).to_have_count(1)
    expect(page.get_by_text("Nothing was saved")).to_have_count(0)
    assert stored(desk) == []


@pytest.mark.slow
def test_the_timeline_ends_the_ticked_priority_whatever_colleagues_do(page, console, desk, actor):
    def boost(home_id, days):
        save_priorities(desk, COLLEAGUE, [Edit(home_id, Priority(70, None, END + timedelta(days)))], "Why")

    boost("h1", 1)
    boost("h2", 2)
    visit(page, f"{console.url}/priorities?view=Timeline")
    tick(page, 0, "End 1 ticked now", row_height=57)
    boost("h0", 0)  # it takes the first row
    enter(page, "Reason for ending", "Booked up")
    expect(page.get_by_text("3 live")).to_be_visible()
    click_twice(page, "End 1 ticked now")
    expect(toast(page, "Ended the dated priority of 1 home (until 1 February 2090)")).to_have_count(1)
    expect(page.get_by_text("Nothing was saved")).to_have_count(0)
    assert [home_id for home_id, _ in stored(desk)] == ["h2", "h0"]

    enter(page, "Reason for ending", "Booked up")
    tick(page, 1, "End 1 ticked now", row_height=57)
    save_priorities(desk, COLLEAGUE, [Edit("h2", Priority(95, None, END + timedelta(2)))], "Higher")
    press(page, "End 1 ticked now")
    expect(page.get_by_text("maria set home h2 to 95")).to_be_visible()
    assert len(stored(desk)) == 2


@pytest.mark.slow
def test_suggestions_are_accepted_once_and_come_back_after_an_undo(page, console, desk, actor):
    today = datetime.now(UTC).date()
    add_homes(desk, [home(f"new{n}", 4 + n / 4, listed_on=today, reviews=9) for n in range(2)])
    visit(page, f"{console.url}/priorities?view=Suggestions")
    expect(page.get_by_role("button", name="Accept 2 ticked")).to_be_visible()
    double_click(page, "Accept")
    expect(toast(page, "Boosted 1 home, until")).to_have_count(1)
    assert len(stored(desk)) == 1
    click_twice(page, "Accept 1 ticked")
    expect(page.get_by_text("You have accepted every suggestion")).to_be_visible()
    expect(page.get_by_text("Nothing was saved")).to_have_count(0)

    last = stored(desk)[-1][0]
    undo(desk, actor, list_changes(desk, actor)[0].id)
    view(page, "Timeline")
    view(page, "Suggestions")
    expect(page.get_by_role("button", name="Accept 1 ticked")).to_be_visible()
    save_priorities(desk, COLLEAGUE, [Edit(last, Priority(10))], "Complaints")
    press(page, "Accept 1 ticked")
    expect(page.get_by_text(f"maria set home {last} to 10")).to_be_visible()
    assert [one.priority for one in priorities_of(desk, actor, last, today)] == [Priority(10)]


@pytest.mark.slow
def test_a_sheet_is_imported_only_as_it_was_previewed(page, console, desk, actor, tmp_path):
    (path := tmp_path / "boosts.csv").write_text(
        "id,priority,Boost ends\nh7,80,2090-01-31\nh8,80,2090-01-31\n"
    )
    visit(page, f"{console.url}/priorities?view=Spreadsheet")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("The dates in “Boost ends” would be left out")).to_be_visible()
    expect(page.get_by_text("--column")).to_have_count(0)
    press(page, "They are not a priority's dates")
    expect(page.get_by_text("If saved, with no end date")).to_be_visible()

    save_priorities(desk, COLLEAGUE, [Edit("h8", Priority(10))], "Complaints")
    main = page.get_by_test_id("stMain")
    main.get_by_role("button", name="Import").click()
    expect(page.get_by_text("maria set home h8 to 10")).to_be_visible()
    assert stored(desk) == [("h8", Priority(10))]
    press(page, "Preview it again")
    expect(page.get_by_text("This lifts 1 home that staff had lowered: h8")).to_be_visible()
    main.get_by_role("button", name="Import").dblclick()
    expect(page.get_by_text("Imported priorities from 2 rows: 2 changed")).to_be_visible()
    assert [detail(desk, one, "priority") for one in ("h7", "h8")] == [80, 80]
    assert len(list_changes(desk, actor, actions=["priority"])) == 2


@pytest.mark.slow
def test_a_renamed_area_still_narrows_the_table(page, console, desk, actor):
    add_homes(desk, [home("east", area="East"), home("west", area="West")])
    rename_areas(desk, actor, "Nashville", {"East": "Riverside"})
    visit(page, f"{console.url}/priorities?area=East")
    expect(page.get_by_role("button", name="Set all")).to_contain_text(re.compile(r"Set all 1(?!\d)"))


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 820])
def test_tables_keep_their_room_on_narrow_screens(page, console, desk, width):
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, f"{console.url}/priorities")
    homes, below = table(page).bounding_box(), panel(page).bounding_box()
    assert homes["width"] > width - 60 and below["x"] + below["width"] <= width
    assert homes["y"] + homes["height"] <= below["y"]


@pytest.mark.slow
def test_the_table_follows_a_colleagues_publication(page, console, desk):
    visit(page, f"{console.url}/priorities")
    expect(cell(table(page), 0, 1)).to_have_text("Cabin 0")
    publish(desk, COLLEAGUE, "price-high")
    tick(page, 0, "Save priority")
    expect(cell(table(page), 0, 1)).to_have_text(f"Cabin {order_of(desk)[0][1:]}")
    expect(panel(page)).to_contain_text("Cabin 0")
    assert order_of(desk)[0] != "h0"


@pytest.mark.slow
def test_the_home_panel_cuts_off_neither_a_note_nor_what_it_would_take(page, console):
    visit(page, f"{console.url}/?home=h11")
    press(page, "What would it take")
    expect(page.get_by_role("button", name="Use priority")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    enter(page, "Priority", 850)
    row = page.get_by_test_id("stHorizontalBlock").filter(has=page.get_by_label("Priority", exact=True)).last
    expect(row).to_have_css("overflow-y", "visible")

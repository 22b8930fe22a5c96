"""The forms of Strategies, the editor and History under two people, double clicks and half-typed fields."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy, save_version
from strategies.index.priorities import Priority
from tests.merchandising.publishing.changes import ANA, guests_get, with_capacity_weight
from tests.support.browsing import choose, click_row, enter, settle, visit
from tests.support.stock import detail

pytestmark = pytest.mark.usefixtures("markets")


def button(scope, name):
    return scope.get_by_role("button", name=re.compile(rf"(^| ){re.escape(name)}$")).first


def click(scope, name):
    button(scope, name).click()
    settle(scope)


def double_click(page, target):
    """The page is drawn again between the clicks, and so can put something else under the pointer."""
    target.hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        page.wait_for_timeout(300)
        settle(page)


def send_twice(target):
    """Two clicks that both reach the server, as when it is slow to answer the first."""
    target.evaluate("button => { button.click(); setTimeout(() => button.click(), 15) }")
    settle(target)


def dismiss(page):
    page.get_by_role("dialog").get_by_label("Close", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def plans(desk):
    return desk.snapshot().registry.scheduled(datetime.now(UTC))


@pytest.mark.slow
def test_publishing_never_replaces_a_colleagues_strategy_unseen(desk, actor, summer, console, page):
    publish(desk, actor, "price", "Basel")
    visit(page, f"{console.url}/strategies?show=Summer")
    publish(desk, ANA, "newest", "Basel")
    click(page, "Use the default")
    expect(page.get_by_text("Ana has since published newest in Basel")).to_be_visible()
    assert guests_get(desk, "Basel") == "newest@1"

    dialog = page.get_by_role("dialog")
    click(page, "Publish")
    expect(dialog).to_contain_text("Guests in Nashville get it from now on. Basel keeps its own strategy.")
    publish(desk, ANA, "reviews")
    double_click(page, button(dialog, "Publish now"))
    expect(dialog).to_contain_text("Ana has since published reviews as the default")
    click(dialog, "Publish now")
    expect(dialog).to_contain_text("Changes from reviews")
    assert guests_get(desk) == "reviews@1"
    send_twice(button(dialog, "Publish anyway"))
    expect(page.get_by_text("Published Summer (version 1) as the default.")).to_be_visible()

    double_click(page, button(page, "Roll back to reviews"))
    expect(page.get_by_text("Guests in Nashville get reviews.")).to_be_visible()
    assert (guests_get(desk), guests_get(desk, "Basel")) == ("reviews@1", "newest@1")


@pytest.mark.slow
def test_a_schedule_has_the_day_that_was_typed_or_is_not_made(desk, actor, summer, console, page):
    visit(page, f"{console.url}/strategies?show=Summer")
    dialog = page.get_by_role("dialog")
    click(page, "Publish")
    choose(dialog, "Where", "Only in Basel")
    enter(dialog, "Why (optional)", "Never mind")
    dismiss(page)
    click(page, "Publish")
    expect(dialog.get_by_role("combobox", name="Where")).to_have_value("As the default")
    expect(dialog.get_by_label("Why (optional)")).to_have_value("")

    choose(dialog, "Where", "Only in Basel")
    dialog.get_by_text("At a set time").click()

    def schedule(keys):
        dialog.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
        page.keyboard.type(keys)
        dialog.get_by_text("Give guests").click()
        settle(page)
        click(dialog, "Schedule")

    for day in ("20900231", "21500101", "20200101"):
        schedule(day)
        expect(button(dialog, "Schedule")).to_be_visible()
        assert not plans(desk)
    expect(dialog).to_contain_text("1 January 2020, 06:00 CET has passed")
    dialog.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
    page.keyboard.type("20900228")
    minutes = dialog.get_by_test_id("stTimeInput").get_by_role("spinbutton").last
    minutes.click()
    page.keyboard.press("Backspace")
    click(dialog, "Schedule")
    assert not plans(desk)
    minutes.click()
    page.keyboard.type("30")
    double_click(page, button(dialog, "Schedule"))
    expect(page.get_by_test_id("stToast")).to_contain_text("in Basel from 28 February 2090, 06:30 CET")

    publish(desk, ANA, "price", "Basel", at=datetime.fromisoformat("2091-01-01"))
    click(page, "Publish")
    choose(dialog, "Where", "Only in Basel")
    expect(dialog).to_contain_text("until 1 January 2091, 00:00 CET, when price is scheduled to take over")
    dismiss(page)
    double_click(page, button(page, "Cancel"))
    assert [plan.author for plan in plans(desk)] == ["Ana"]


@pytest.mark.slow
def test_the_page_opens_on_the_live_version_and_deletes_only_what_it_showed(
    desk, actor, summer, console, page
):
    publish(desk, actor, "Summer")
    save_version(desk, ANA, summer, with_capacity_weight(summer, 40))
    winter = copy_strategy(desk, ANA, "onion", "Winter")
    visit(page, f"{console.url}/strategies")
    expect(page.get_by_role("radio", name=re.compile("^Summer"))).to_be_checked()
    expect(page.get_by_text("Version 1. The strategy is live as the default with version 1.")).to_be_visible()
    sorts = page.get_by_test_id("stRadio").filter(has_text="Guests’ sorts")
    expect(sorts.get_by_role("radio")).to_have_count(7)
    expect(sorts).to_contain_text("Cheapest first")
    click(page, "Show the newest, version 2, saved by Ana")
    expect(page.get_by_text("Version 2. It is live as the default with version 1.")).to_be_visible()

    page.get_by_text("Winter", exact=True).click()
    expect(page.get_by_role("heading", name="Winter")).to_be_visible()
    expect(page.get_by_role("radio", checked=True)).to_have_count(1)
    dialog = page.get_by_role("dialog")
    click(page, "Delete")
    save_version(desk, ANA, winter, with_capacity_weight(winter, 1))
    click(dialog, "Delete strategy")
    expect(dialog).to_contain_text("Ana has since saved Winter (version 2)")
    click(dialog, "Drop my change")
    expect(dialog).to_have_count(0)
    click(page, "Delete")
    expect(dialog).to_contain_text("2 versions")
    double_click(page, button(dialog, "Delete strategy"))
    expect(page.get_by_role("heading", name="Summer")).to_be_visible()
    assert desk.snapshot().registry.latest_named("Winter") is None

    click(page, "New strategy")
    enter(dialog, "Name", "Never mind")
    dismiss(page)
    click(page, "New strategy")
    expect(dialog.get_by_label("Name")).to_have_value("")
    dialog.get_by_label("Name").fill("Autumn")
    double_click(page, button(dialog, "Create and edit"))
    expect(page.get_by_label("Weight of Capacity")).to_have_value("25")
    expect(page.get_by_text("already a strategy")).to_have_count(0)
    delete_strategy(desk, ANA, "Autumn")
    page.get_by_role("tab", name="Rings").click()
    expect(page.get_by_role("combobox", name="Strategy")).to_have_value("Summer")


@pytest.mark.slow
def test_a_double_click_adds_or_removes_one_ring_and_bad_numbers_stop_the_save(desk, actor, console, page):
    copy_strategy(desk, actor, "onion", "Mine")
    visit(page, f"{console.url}/strategy_editor?edit=Mine&market=Nashville")
    page.get_by_role("tab", name="Rings").click()
    edges, take = page.get_by_label("Outer edge (mi)"), page.get_by_label("Homes taken each turn").first
    expect(edges).to_have_count(4)
    double_click(page, page.locator(".st-key-ring_1").get_by_role("button", name="delete").first)
    double_click(page, button(page, "Add a ring"))
    assert [edge.input_value() for edge in edges.all()] == ["0.25", "10", "15", "20"]
    send_twice(page.locator(".st-key-ring_1").get_by_role("button", name="delete").first)
    expect(edges.nth(1)).to_have_value("15")

    for typed in ("850", "2.5", ""):
        take.fill(typed)
        take.press("Tab")
        expect(page.get_by_text("should be a whole number, at least 1 and at most 500")).to_be_visible()
        expect(take).to_have_value(typed)
        expect(button(page, "Save")).to_be_disabled()
        take.fill("4")
        take.press("Tab")
        expect(button(page, "Save")).to_be_enabled()
    take.fill("850")
    button(page, "Save").click()
    expect(button(page, "Save")).to_be_disabled()
    expect(page.get_by_role("dialog")).to_have_count(0)
    take.fill("4")
    take.press("Tab")
    click(page, "Save")
    double_click(page, button(page.get_by_role("dialog"), "Save version"))
    expect(page.get_by_text("Saved Mine (version 2)")).to_be_visible()
    rings = desk.snapshot().registry.find("Mine").strategy.onion.rings
    assert [(ring.edge_miles, ring.take) for ring in rings] == [(0.25, 4), (15, 10), (20, 10)]


@pytest.mark.slow
def test_signals_come_and_go_one_at_a_time_and_drops_are_listed_first(desk, actor, summer, console, page):
    edit_market(desk, actor, "Nashville", {"page_size": 6})
    publish(desk, actor, "distance")
    visit(page, f"{console.url}/strategy_editor?edit=Summer&market=Nashville")
    enter(page, "Weight of Capacity", 400)
    drops = page.get_by_role("table").first
    expect(drops).to_contain_text(re.compile(r"6 homes drop off page one.*Home no\. 1\D", re.S))
    expect(page.get_by_role("table").last.get_by_role("row")).to_have_count(7)

    weights = page.get_by_label(re.compile("^Weight of"))
    click(page, "Add a signal")
    double_click(page, page.get_by_role("menuitem", name="More of a value"))
    page.get_by_label("Cap", exact=True).press_sequentially("1e")
    click(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    enter(page, "Cap", 7)
    click(page, "All signals")
    expect(weights).to_have_count(5)
    click(page, "Closeness")
    double_click(page, button(page, "Remove"))
    expect(weights).to_have_count(4)

    dialog = page.get_by_role("dialog")
    click(page, "Save as new")
    enter(dialog, "Name", "Never mind")
    dismiss(page)
    click(page, "Save as new")
    expect(dialog.get_by_label("Name")).to_have_value("")
    dialog.get_by_label("Name").fill("Autumn")
    double_click(page, button(dialog, "Save strategy"))
    expect(page.get_by_role("combobox", name="Strategy")).to_have_value("Autumn")
    assert desk.snapshot().registry.find("Autumn").strategy.signals[-1].cap == 7


@pytest.mark.slow
def test_a_file_is_imported_once_and_never_over_a_version_unseen(desk, summer, example, console, page):
    visit(page, f"{console.url}/strategies")
    dialog, upload = page.get_by_role("dialog"), page.locator("input[type=file]")
    click(page, "Import")
    upload.set_input_files(example)
    enter(dialog, "Name", "Never mind")
    dismiss(page)
    click(page, "Import")
    expect(upload).to_be_attached()
    expect(button(dialog, "Import strategy")).to_have_count(0)
    upload.set_input_files(example)
    enter(dialog, "Name", "Summer")
    expect(dialog).to_contain_text("It will be saved as version 2 of Summer")
    save_version(desk, ANA, summer, with_capacity_weight(summer, 40))
    click(dialog, "Import strategy")
    expect(dialog).to_contain_text(re.compile("saved as version 3 of Summer.*Ana saved version 2", re.S))
    send_twice(button(dialog, "Import strategy"))
    expect(page.get_by_text("Imported Summer (version 3).")).to_be_visible()
    assert desk.snapshot().registry.find("Summer").number == 3


@pytest.mark.slow
def test_undo_takes_back_the_change_that_was_shown_once(desk, actor, console, page):
    edit_home(desk, actor, "Basel-3", {"price": 90})
    visit(page, f"{console.url}/history")
    edit_home(desk, ANA, "Basel-4", {"price": 70})
    double_click(page, button(page, "Undo this change"))
    panel = page.locator(".st-key-change_panel")
    expect(panel).to_contain_text(re.compile(r"Edited home Basel-3.*Undid change.*Home no\. 3", re.S))
    expect(panel.get_by_role("button", name="Undo")).to_have_count(0)
    assert [change.summary.split()[0] for change in list_changes(desk, actor, limit=3)] == [
        "Undid",
        *["Edited"] * 2,
    ]
    assert detail(desk, "Basel-4", "price") == 70

    edits = [Edit(f"Basel-{n}", Priority(80)) for n in (11, 12)]
    save_priorities(desk, actor, edits, "New photos")
    enter(page, "Find", "home no. 12")
    expect(panel).to_contain_text("New photos")
    steps = panel.get_by_test_id("stDataFrame")
    expect(steps.get_by_test_id("glide-cell-1-0")).to_be_attached()
    click_row(steps, 0, 15)
    double_click(page, button(panel, "Undo for 1 ticked"))
    assert sorted(detail(desk, edit.home_id, "priority") for edit in edits) == [50, 80]
    send_twice(button(panel, "Undo this change"))
    expect(panel.get_by_role("button", name="Undo")).to_have_count(0)
    assert [detail(desk, edit.home_id, "priority") for edit in edits] == [50, 50]
    expect(page.get_by_text("nothing to undo")).to_have_count(0)


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 820])
def test_on_a_narrow_screen_each_pane_has_the_pages_width(console, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for path, name in (("history", "history"), ("strategies", "strategies"), ("strategy_editor", "editor")):
        visit(page, f"{console.url}/{path}")
        panes = page.locator(f".st-key-{name}_panes > *")
        expect(page.locator(f".st-key-{name}_panes")).to_have_css("flex-direction", "column")
        expect(panes).to_have_count(2)
        upper, lower = (pane.bounding_box() for pane in panes.all())
        assert upper["y"] + upper["height"] <= lower["y"]
        assert width - 60 < min(upper["width"], lower["width"]) <= max(upper["width"], lower["width"]) < width

from datetime import date
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.browsing import choose, click_away, enter, press, settle, type_days, visit
from tests.support.stock import add_homes, detail, order_of, query_of


def rows(page):
    return page.locator(".results .list .rows .row")


def link(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


@pytest.mark.slow
@pytest.mark.webgl
def test_a_new_user_imports_asheville_searches_and_raises_a_home(page, console, desk, actor, asheville):
    search = {
        "market": "Asheville",
        "guests": "6",
        "check_in": "2026-03-13",
        "check_out": "2026-03-16",
        "as_of": "2025-09-22",
    }
    order = order_of(desk, **search)

    visit(page, console.url)
    enter(page, "Guests", 6)
    type_days(page.locator(".st-key-linked_dates"), "2026-03-13", "2026-03-16")
    click_away(page)
    press(page, "Filters")
    type_days(page.locator(".st-key-linked_as_of"), "2025-09-22")
    click_away(page)
    expect(page.get_by_text("As of 22 September 2025")).to_be_visible()
    expect(page.get_by_text(f"{len(order):,} homes", exact=True)).to_be_visible()
    assert link(page) == search

    raised = order[39]
    page.locator(f'.results .list .row[data-home="{raised}"]').click()
    panel = page.locator(".st-key-home_panel")
    expect(panel).to_contain_text("Rank 40 of")
    expect(panel.locator(".vega-embed")).to_be_visible()
    enter(page, "Priority", 95)
    enter(page, "Reason", "Empty in March")
    press(page, "Save priority")

    rank = order_of(desk, **search).index(raised) + 1
    assert rank < 40
    expect(panel).to_contain_text(f"Rank {rank} of")
    expect(rows(page).nth(rank - 1)).to_have_attribute("data-home", raised)
    expect(page.locator(".results .map .marker.selected")).to_have_text(str(rank))
    assert list_changes(desk, actor)[0].reason == "Empty in March"


@pytest.mark.slow
def test_every_view_is_a_link_and_an_empty_one_names_its_filter(page, console, desk):
    add_homes(
        desk,
        [home(f"h{n}", n / 10, area="East" if n > 60 else "West", capacity=4, price=n) for n in range(130)],
    )
    visit(page, console.url)
    choose(page, "Place", "East")
    choose(page, "Strategy", "price-high")
    press(page, "Page 2")
    expected = order_of(desk, place="East", strategy="price-high")[50]
    expect(rows(page).first).to_have_attribute("data-home", expected)

    visit(page, page.url)
    expect(rows(page).first).to_have_attribute("data-home", expected)
    expect(page.get_by_text("Preview: guests get onion")).to_be_visible()
    enter(page, "Guests", 9)
    expect(page.get_by_text("none is known to sleep 9 guests")).to_be_visible()
    assert "page" not in link(page)
    press(page, "Filters")
    expect(page.get_by_label("Bedrooms, at least", exact=True)).to_be_disabled()

    visit(page, f"{console.url}/?market=Nashville&guests=many")
    expect(page.get_by_role("alert")).to_contain_text("The guests should be a whole number")
    press(page, "Start a new search")
    expect(rows(page)).to_have_count(50)


@pytest.mark.slow
def test_a_home_is_aimed_at_a_rank_guarded_from_overwriting_and_deactivated(page, console, desk, actor):
    add_homes(desk, [home(f"h{n}", 1 + n / 4, price=100) for n in range(9)])
    visit(page, f"{console.url}/?market=Nashville&home=h8")
    panel = page.locator(".st-key-home_panel")
    press(page, "What would it take")
    enter(page, "Rank to reach", 1)
    press(page, "Use priority 52")
    expect(panel).to_contain_text("If saved, it moves from rank 9 to 1")
    press(page, "Save priority")
    expect(panel).to_contain_text("Give a reason")

    save_priorities(desk, actor, [Edit("h8", Priority(10))], "Complaints")
    enter(page, "Reason", "Push")
    press(page, "Save priority")
    expect(panel).to_contain_text("tester set home h8 to 10")
    assert detail(desk, "h8", "priority") == 10

    press(page, "Dates")
    type_days(page.get_by_test_id("stDateInput").filter(has_text="Last day"), "2090-01-31")
    click_away(page)
    press(page, "Replace theirs")
    expect(panel).to_contain_text("52 until 31 January 2090")
    expect(rows(page).first).to_have_attribute("data-home", "h8")
    assert query_of(desk, as_of=date(2090, 2, 1)).run().home_ids[-1] == "h8"

    page.locator(".st-key-edit_home button").first.click()
    page.get_by_text("Active: shown in searches").click()
    page.get_by_label("Price (USD)", exact=True).fill("140")
    press(page, "Save home")
    settle(page)
    expect(panel).to_contain_text("Deactivated, so it shows in no search")
    expect(rows(page)).to_have_count(8)
    assert detail(desk, "h8", "price") == 140


@pytest.mark.slow
def test_pages_are_counted_in_the_markets_page_size(page, console, desk, actor):
    add_homes(desk, [home(f"h{n}", 1 + n / 10) for n in range(12)])
    edit_market(desk, actor, "Nashville", {"page_size": 5})
    visit(page, f"{console.url}/?market=Nashville&strategy=distance&page=3&home=h11")
    expect(page.get_by_text("Rank 12 of 12, on page 3")).to_be_visible()
    expect(page.locator(".results .list .rows")).to_contain_text("h11")

"""Searches with dates: totals, flexible dates, ways out of an empty search, calendars and gaps."""

from datetime import date
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from tests.pages.test_search import link, rows
from tests.strategies.builders import home
from tests.support.browsing import (
    cell,
    choose,
    click_away,
    click_twice,
    enter,
    press,
    settle,
    type_days,
    visit,
)
from tests.support.stock import add_homes

SEARCH = "market=Nashville&as_of=2026-03-02&guests=5&check_in=2026-03-12&check_out=2026-03-15"


def march(*days):
    return {date(2026, 3, day) for day in days}


@pytest.fixture(autouse=True)
def _homes(desk, actor):
    fees = {"cleaning_fee": 80, "guests_included": 4, "extra_guest_fee": 15, "bathrooms": 1.5}
    rules = {"min_nights": 3, "minimums": {date(2026, 3, 25): 5}, "no_departure": march(26)}
    calendar = {
        "blocked": march(5, 8, 20),
        "prices": {date(2026, 3, 14): 160},
        "last_night": date(2026, 4, 9),
    }
    url = "https://example.com/a_(b)>*c*?d=1&copy;=2"
    homes = [
        home("free", 1, capacity=6, price=100, url=url, tags=["pool"], **fees, **rules, **calendar),
        home(
            "taken", 2, capacity=6, price=50, url="javascript:alert(1)", tags=["gym"], blocked=march(12, 13)
        ),
    ]
    add_homes(desk, homes)
    edit_market(desk, actor, "Nashville", {"service_fee": 10})


def test_a_stay_shows_its_total_its_lines_and_its_calendar(page, console):
    visit(page, f"{console.url}/?{SEARCH}&flex_days=2&home=free&panel=price")
    expect(rows(page).first).to_contain_text("$533.50 total")
    expect(rows(page).first).to_contain_text("12–15 Mar$177.83 a night")
    expect(rows(page).last).to_contain_text("14–17 Mar, 2 days later")
    panel = page.locator(".st-key-home_panel")
    expect(panel).to_contain_text("1.5 bathrooms")
    address = "https://example.com/a_(b)%3E*c*?d=1&copy;=2"
    expect(panel.get_by_role("link", name="Its web page")).to_have_attribute("href", address)
    expect(panel.locator(".bill td")).to_have_text(["$360.00", "$45.00", "$80.00", "$48.50", "$533.50"])

    panel.get_by_role("tab", name="Calendar").click()
    expect(panel.locator("td.stay data")).to_have_text(["$100", "$100", "$160"])
    for mark, days in {"blocked": "5 8 20", "unsellable": "6 7", "no_departure": "26", "past": "1"}.items():
        expect(panel.locator(f"td.{mark} time")).to_have_text(days.split())
    expect(panel.locator("td", has_text="min 5").locator("time")).to_have_text("25")
    expect(panel.get_by_text("A minimum of 2 would sell it.")).to_be_visible()

    rows(page).last.click()
    expect(panel.locator("td.stay time")).to_have_text(["14", "15", "16"])
    expect(panel).not_to_contain_text("Its web page")


@pytest.mark.slow
def test_an_empty_search_leads_on_and_back_returns(page, console):
    visit(page, f"{console.url}/?{SEARCH}&max_price=100&flex_days=1&home=taken")
    expect(page.locator(".st-key-home_panel")).to_contain_text("booked or blocked on 12 March 2026")
    page.get_by_role("button", name="14–17 Mar · 1 home").dblclick()
    expect(rows(page).first).to_contain_text("$165 total")
    assert (link(page)["check_in"], link(page).get("flex_days")) == ("2026-03-14", None)

    page.go_back()
    expect(page.get_by_text("No homes found.")).to_be_visible()
    expect(page.get_by_role("combobox", name="Flexible dates")).to_have_value("± 1 day")
    press(page, "Remove filter: up to $100 a night · 1 home")
    expect(rows(page).first).to_have_attribute("data-home", "free")

    visit(page, f"{console.url}/?market=Nashville&tags=pool&tags=sauna")
    press(page, "sauna” · 1 home")
    assert link(page) == {"market": "Nashville", "tags": "pool"}


@pytest.mark.slow
def test_flexible_dates_outlast_the_dates_but_are_in_the_address_only_with_them(page, console, desk, actor):
    visit(page, f"{console.url}/?market=Nashville&as_of=2026-03-02&flex_days=5")
    expect(rows(page)).to_have_count(2)
    choose(page, "Flexible dates", "± 2 days")
    assert "flex_days" not in link(page)
    dates = page.locator(".st-key-linked_dates")
    type_days(dates, "2026-03-12", "2026-03-15")
    click_away(page)
    expect(rows(page).last).to_contain_text("2 days later")
    assert link(page)["flex_days"] == "2"

    dates.get_by_role("button", name="Clear").click()
    expect(rows(page).last).not_to_contain_text("total")
    assert link(page).keys() == {"market", "as_of"}
    page.go_back()
    expect(rows(page).last).to_contain_text("2 days later")

    edit_market(desk, actor, "Nashville", {"lets_by": "month"})
    visit(page, f"{console.url}/?market=Nashville&home=free")
    expect(page.get_by_text("Rank 1 of 2")).to_be_visible()
    expect(page.get_by_text("Flexible dates").or_(page.get_by_role("tab"))).to_have_count(0)


@pytest.mark.slow
def test_the_list_of_gaps_leads_to_a_calendar_whose_months_turn(page, console):
    visit(page, f"{console.url}/health?view=gaps&as_of=2026-03-02")
    expect(
        page.get_by_text("1 of 2 gaps between bookings cannot be booked: 2 nights, worth $200")
    ).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert "free,,,2026-03-06,2026-03-08,2,200,min_nights,3,2" in Path(download.value.path()).read_text(
        "utf-8"
    )

    visit(page, f"{console.url}/{cell(page, 0, 0).text_content()}")
    expect(page.locator("td.unsellable time")).to_have_text(["6", "7"])
    page.get_by_role("tab", name="Rank").click()
    enter(page, "Reason", "Kept")
    page.get_by_role("tab", name="Calendar").click()
    settle(page)
    page.locator('[class*="st-key-repeatable-"] button:visible').last.dblclick(delay=200)
    expect(page.get_by_role("table", name="May 2026").locator("td.not_covered")).to_have_count(31)
    page.go_back()
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Reason", exact=True)).to_be_visible()
    expect(page.get_by_label("Reason", exact=True)).to_have_value("Kept")


@pytest.mark.slow
def test_the_edit_form_says_what_the_calendar_overrides(page, console):
    dialog = page.get_by_role("dialog")
    visit(page, f"{console.url}/?{SEARCH}&home=free")
    page.locator(".st-key-edit_home button").first.click()
    expect(dialog).to_contain_text("Its calendar overrides the price on 1 of the next 365 nights.")
    expect(dialog).to_contain_text("Its calendar overrides the minimum nights on 1 of the next 365 nights.")

    visit(page, f"{console.url}/?{SEARCH}&home=taken")
    page.locator(".st-key-edit_home button").first.click()
    expect(dialog).to_contain_text("Save home")
    expect(dialog).not_to_contain_text("Its calendar overrides")


@pytest.mark.slow
def test_an_extra_guest_fee_that_is_never_charged_is_pointed_out(page, console, desk, actor):
    edit_home(desk, actor, "free", {"guests_included": None})
    for search in (SEARCH, "market=Nashville"):
        visit(page, f"{console.url}/?{search}&home=free&panel=price")
        expect(page.get_by_text("Its extra guest fee of $15 is never charged")).to_be_visible()


@pytest.mark.slow
def test_a_click_before_the_address_has_changed_still_turns_a_month(page, console):
    visit(page, f"{console.url}/?{SEARCH}&home=free&panel=calendar")
    click_twice(page.locator('[class*="st-key-repeatable-"] button:visible').last)
    expect(page.get_by_role("table", name="May 2026")).to_be_visible()

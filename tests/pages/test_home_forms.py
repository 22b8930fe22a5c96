"""The forms of Home rank and Requests as people use them: twice, two at once, cancelled, and going back."""

import pytest
from playwright.sync_api import expect

from rankdesk.analysis.experiments.complaints import complaints_about
from rankdesk.analysis.rank_reports.links import active_links, revoke_link
from rankdesk.analysis.rank_reports.requests import (
    close_request,
    closed_requests,
    create_look_request,
    open_requests,
)
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from tests.analysis.rank_reports.street import MANAGER, SUPPORT, add_street
from tests.support.browsing import enter, press, settle, visit

TWICE = "(button) => { button.click(); setTimeout(() => button.click(), 100) }"
SEARCH = "market=Nashville&place=Riverside&guests=2&max_price=90&keyword=loft&strategy=price"
IN_WORDS = "within 15 mi of Riverside, for 2 guests, up to $90, matching “loft”"


def press_twice(page, name):
    """Both clicks reach the server, unlike those of a real double click."""
    page.get_by_role("button", name=name).first.evaluate(TWICE)
    page.wait_for_timeout(200)
    settle(page)


def dismiss(page):
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.slow
def test_back_returns_to_the_matches_and_to_the_home_before(desk, console, page):
    add_street(desk)
    visit(page, f"{console.url}/home")
    find, heading = page.get_by_label("Find a home"), page.locator(".st-key-home_heading")
    for typed, found in (("cottage", "69 homes found"), (" 6", "16 homes found")):
        find.press_sequentially(typed)
        expect(page.get_by_text(found)).to_be_visible()
    press(page, "Cottage 16")
    expect(heading).to_contain_text("Cottage 16")
    find.fill("h\u206070")
    expect(heading).to_contain_text("Cottage 70")
    settle(page)
    for shown, typed in (
        (heading.get_by_text("Cottage 16"), ""),
        (page.get_by_text("16 homes found"), "cottage 6"),
    ):
        page.go_back()
        expect(shown).to_be_visible()
        expect(find).to_have_value(typed)
        settle(page)
    page.go_back()
    expect(page.get_by_text("70 homes. Choose one")).to_be_visible()


@pytest.mark.slow
def test_a_request_carries_its_search_and_is_sent_and_answered_once(desk, console, page):
    add_street(desk)
    create_look_request(desk, SUPPORT, "h5", "Another matter")
    visit(page, f"{console.url}/home?home=mine&view=search&{SEARCH}")
    note = page.get_by_label("What should they look at?")
    press(page, "Ask for a look")
    note.fill("Never mind")
    page.get_by_text("Include the search").click()
    dismiss(page)
    press(page, "Ask for a look")
    expect(note).to_have_value("")
    note.fill("Why is it missing?")
    press_twice(page, "Send the request")
    expect(page.get_by_text("Waiting for a look")).to_be_visible()
    other, mine = open_requests(desk, SYSTEM)

    edit_market(desk, SYSTEM, "Nashville", {"name": "Music City"})
    visit(page, f"{console.url}/requests")
    expect(
        page.get_by_text(f"The search {IN_WORDS}, under the strategy “price”, did not show it.")
    ).to_be_visible()
    answers = page.get_by_label("What was done or decided")
    answers.nth(0).fill("Mine")
    answers.nth(1).fill("It costs too much")
    close_request(desk, MANAGER, other.id, "Theirs")
    press(page, "Answer and close")
    expect(page.get_by_text("mia has closed this request already")).to_be_visible()
    expect(answers).to_have_value("It costs too much")
    press_twice(page, "Answer and close")
    expect(page.get_by_text("Closed. Support sees")).to_have_count(1)
    expect(page.get_by_text("“It costs too much”")).to_have_count(0)  # as a refusal would quote it
    assert [(one.id, one.answer.text) for one in closed_requests(desk, SYSTEM)] == [
        (mine.id, "It costs too much"),
        (other.id, "Theirs"),
    ]
    page.get_by_role("link", name="Where it ranks").first.click()
    expect(page.get_by_text("A price of $90 instead of $100")).to_be_visible()


@pytest.mark.slow
def test_links_and_complaints_are_made_once_and_as_shown(desk, console, page):
    add_street(desk)
    visit(page, f"{console.url}/home?home=mine&view=search&{SEARCH}")
    dialog, days = page.get_by_role("dialog"), page.get_by_label("Days until it expires", exact=True)
    press(page, "Share a link")
    expect(dialog).to_contain_text("and so not under the strategy “price”")
    enter(page, "Days until it expires", 3)
    dismiss(page)
    press(page, "Share a link")
    expect(days).to_have_value("14")
    days.fill("400")
    press(page, "Make a link")
    assert active_links(desk, SYSTEM, "mine") == []
    days.fill("30")
    page.get_by_role("button", name="Make a link").dblclick()
    address = dialog.get_by_text("/report/").inner_text()
    [first] = active_links(desk, SYSTEM, "mine")
    assert round((first.expires_at - first.made_at).total_seconds() / 86_400) == 30
    assert f"A search {IN_WORDS}, does not show" in page.request.get(address).text()

    dialog.get_by_text("Include the search").click()
    settle(page)
    press_twice(page, "Make a link")
    revokes = dialog.get_by_role("button", name="Revoke")
    expect(revokes).to_have_count(2)
    assert "you asked about" not in page.request.get(dialog.get_by_text("/report/").inner_text()).text()
    press_twice(page, "Revoke")
    expect(dialog.get_by_text("/report/")).to_have_count(0)
    assert active_links(desk, SYSTEM, "mine") == [first]
    revoke_link(desk, SUPPORT, first.id)
    press(page, "Revoke")
    expect(revokes).to_have_count(0)
    edit_home(desk, SYSTEM, "mine", {"owner_id": "bob"})
    press(page, "Make a link")
    expect(dialog).to_contain_text("has just changed hands")
    page.evaluate("document.activeElement.blur()")  # as after a save, which draws new buttons
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)

    said = page.get_by_label("What did the owner say")
    press(page, "Record a complaint")
    said.fill("Never mind")
    dismiss(page)
    press(page, "Record a complaint")
    expect(said).to_have_value("")
    said.fill("Too low")
    press_twice(page, "Record it")
    expect(page.get_by_text("1 complaint")).to_be_visible()
    page.get_by_text("By place").click()
    expect(page.get_by_text("Each circle is a place")).to_be_visible()
    assert [one.note.text for one in complaints_about(desk, SYSTEM, "mine")] == ["Too low"]

"""Driving Streamlit pages."""

from playwright.sync_api import expect


def settle(page):
    """Wait until the page's script has finished running."""
    page.wait_for_timeout(100)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def visit(page, url):
    page.goto(url)
    page.get_by_test_id("stElementContainer").first.wait_for(state="attached")
    settle(page)


def choose(page, label, option):
    """Pick an option of a select box or a multiselect."""
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def enter(page, label, value):
    """Type into a text or number box, and leave it."""
    box = page.get_by_label(label, exact=True)
    box.fill(str(value))
    box.press("Tab")
    settle(page)

"""Driving Streamlit pages."""

from contextlib import suppress

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect


def settle(page):
    """Wait until the page's script has finished running."""
    page = getattr(page, "page", page)  # the helpers below also take a part of a page, such as a dialog
    page.wait_for_timeout(100)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def visit(page, url):
    page.goto(url)
    # Streamlit fetches the code for `st.html` late, so the page's styles follow its first elements.
    page.get_by_test_id("stHtml").first.wait_for(state="attached")
    page.get_by_test_id("stElementContainer").first.wait_for(state="attached")
    settle(page)


def choose(page, label, option):
    """Pick an option of a select box or a multiselect."""
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    box.page.get_by_role("option", name=option).first.click()
    settle(page)


def enter(page, label, value):
    """Type into a text or number box, and leave it."""
    box = page.get_by_label(label, exact=True)
    box.fill(str(value))
    box.press("Tab")
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def type_days(field, *days):
    """Type ISO dates into a date box, given as a locator of the whole widget. The next click sends them."""
    for place, day in enumerate(days):
        field.get_by_role("spinbutton").nth(3 * place).click()
        field.page.keyboard.type(day.replace("-", ""))


def click_away(page):
    page.mouse.click(1000, 25)
    settle(page)


def cell(table, row, column):
    """A cell of a table. It is drawn on a canvas, so this is the copy made for screen readers."""
    return table.get_by_test_id(f"glide-cell-{column}-{row}")


def click_row(table, row, x, row_height=30, header=35):
    table.locator(".dvn-scroller").click(position={"x": x, "y": header + row_height * (row + 0.5)})


def type_in_cell(table, row, x, text):
    """Edit the cell that is `x` pixels from the table's left edge."""
    page, editor = table.page, table.page.locator(".gdg-input:enabled")
    page.bring_to_front()
    cell(table, row, 0).wait_for(state="attached")
    for _ in range(20):  # A click on the chosen cell opens it. Clicks are lost while the canvas is laid out.
        click_row(table, row, x)
        with suppress(PlaywrightTimeout):
            editor.wait_for(timeout=700)
            break
    editor.fill(str(text))
    page.keyboard.press("Enter")
    settle(page)


def click_twice(button):
    """Two clicks that both reach the server, as the second of a real double click does not."""
    button.evaluate("button => { button.click(); setTimeout(() => button.click(), 100) }")
    button.page.wait_for_timeout(150)
    settle(button)

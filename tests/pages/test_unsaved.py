import pytest
from playwright.sync_api import expect

from tests.strategies.builders import home
from tests.support.browsing import press, visit
from tests.support.stock import add_homes

ASKS = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"


@pytest.mark.slow
def test_the_browser_asks_before_a_draft_is_lost(page, console, desk):
    add_homes(desk, [home("a")])
    visit(page, f"{console.url}/strategy_editor")
    weight = page.get_by_label("Weight of Capacity")
    weight.fill("30")
    assert not page.evaluate(ASKS)
    weight.press("Enter")
    page.wait_for_function(ASKS)
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    expect(weight).to_have_value("30")
    press(page, "Discard changes")
    page.wait_for_function(f"!({ASKS})")

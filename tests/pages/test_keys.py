import shlex

import httpx
import pytest
from playwright.sync_api import expect

from tests.api.callers import until
from tests.strategies.builders import home
from tests.support.browsing import enter, press, visit
from tests.support.stock import add_homes


@pytest.mark.slow
def test_a_new_key_is_shown_once_with_a_request_that_works_until_it_is_revoked(desk, console, page):
    add_homes(desk, [home("a")], "St. John's & Co")
    visit(page, f"{console.url}/access?view=keys")
    press(page, "New key")
    enter(page, "Who uses it", "**Web**")
    press(page, "Make the key")
    _, _, header, address = shlex.split(page.locator("code", has_text="curl").inner_text())
    token = header.rpartition(" ")[2]

    def status():
        return httpx.get(address, headers=dict([header.split(": ")]), trust_env=False).status_code

    until(lambda: status() == 200)
    press(page, "Done")
    expect(page.get_by_text("**Web**", exact=True)).to_be_visible()
    expect(page.get_by_text(token)).to_have_count(0)

    with page.expect_popup() as opened:
        page.get_by_role("link", name="API reference").click()
    expect(opened.value.get_by_text("A page of homes in the order that guests get")).to_be_visible()
    opened.value.close()

    press(page, "Revoke")
    press(page, "Revoke for good")
    expect(page.get_by_text("1 revoked key")).to_be_visible()
    until(lambda: status() == 401)

"""Signing in, as people do it in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from rankdesk.admin.accounts.managing import create_account, set_disabled
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Role
from tests.strategies.builders import home
from tests.support.browsing import enter, press, visit
from tests.support.people import PASSWORD
from tests.support.stock import add_homes


def submit(page, button, fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name=button).click()


def sign_in(page, login, password):
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    submit(page, "Sign in", {"Email or username": login, "Password": password})


def sign_out(page):
    page.locator(".st-key-own_account").get_by_role("button").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()


@pytest.mark.slow
def test_the_first_admin_adds_an_owner_who_signs_in_and_is_later_disabled(page, console, desk):
    add_homes(desk, [home("a", name="Olga's loft", owner_id="o1"), home("b", 2, owner_id="o2")])
    visit(page, f"{console.url}/access")
    first = {"Email or username": "ada", "Password": PASSWORD, "Password again": PASSWORD}
    submit(page, "Create the first admin", first)
    sign_in(page, "ada", "not the password")
    expect(page.get_by_role("alert")).to_contain_text("not right")
    sign_in(page, "ada", PASSWORD)

    press(page, "Add an account")
    dialog = page.get_by_role("dialog")
    enter(page, "Email or username", "olga@example.com")
    for label, option in (("Role", "Owner"), ("Owner ids", "o1")):
        dialog.get_by_role("combobox", name=label).click()
        page.get_by_role("option", name=option, exact=True).click()
    dialog.get_by_text("They see 1 home as their own.").wait_for()
    dialog.get_by_text("Add an account").click()
    dialog.get_by_role("button", name="Add", exact=True).click()
    temporary = page.get_by_test_id("stCode").inner_text().strip()
    sign_out(page)

    page.goto(f"{console.url}/home?home=a&view=why")
    sign_in(page, "Olga@example.com", temporary)
    new = {"Temporary password": temporary, "New password": PASSWORD, "New password again": PASSWORD}
    submit(page, "Save password", new)
    expect(page.get_by_text("Olga's loft")).to_be_visible()
    expect(page).to_have_url(f"{console.url}/home?home=a&view=why")
    page.goto(console.url)
    expect(page.get_by_text("Olga's loft")).to_be_visible()
    expect(page).to_have_url(re.compile("/home"))

    set_disabled(desk, SYSTEM, "olga@example.com", True)
    sign_in(page, "olga@example.com", PASSWORD)
    expect(page.get_by_role("alert")).to_contain_text("This account is disabled")


@pytest.mark.slow
def test_single_sign_on_keeps_the_deep_link_and_admits_only_those_with_an_account(page, site):
    address = f"{site.server.url}/requests?from=mail"
    site.provider.claims = {"sub": "1", "email": "eve@example.com", "email_verified": True}
    page.goto(address)
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.get_by_text(re.compile("There is no account for eve"))).to_be_visible()

    create_account(site.desk, SYSTEM, "eve@example.com", Role.EXECUTIVE, None)
    page.get_by_role("link", name="Back to signing in").click()
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.get_by_role("heading", name="Requests")).to_be_visible()
    expect(page).to_have_url(address)
    sign_out(page)
    assert not [one["name"] for one in page.context.cookies() if re.search("rankdesk|user", one["name"])]


@pytest.mark.slow
def test_each_failure_of_single_sign_on_is_named_and_leads_back_to_the_form(page, site, monkeypatch):
    address, claims = f"{site.server.url}/requests", {"sub": "7", "email": "fay@example.com"}
    create_account(site.desk, SYSTEM, claims["email"], Role.EXECUTIVE, None)
    site.provider.claims = claims | {"email_verified": True}
    page.goto(address)
    for fault, shown, logged in [
        ("down", "cannot be reached", "503"),
        ("cancelled", "was cancelled", "access_denied"),
        ("wrong secret", "could not be checked", "invalid_client"),
        ("wrong key", "could not be checked", "signature"),
    ]:
        monkeypatch.setattr(site.provider, "fault", fault)
        page.get_by_role("link", name="Continue with single sign-on").click()
        expect(page.get_by_role("alert")).to_contain_text(shown)
        assert logged in site.server.log()
        assert COOKIE not in [cookie["name"] for cookie in page.context.cookies()]
        if fault.startswith("wrong"):
            page.get_by_role("link", name="Back to signing in").click()

    site.provider.fault = None
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.get_by_role("heading", name="Requests")).to_be_visible()
    expect(page).to_have_url(address)

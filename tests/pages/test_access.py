"""The forms of the Access page, with a colleague at work, double clicks and second thoughts."""

import pytest
from playwright.sync_api import Locator, expect

from rankdesk.admin.accounts.account import list_accounts
from rankdesk.admin.accounts.managing import change_account, remove_account, reset_password
from rankdesk.admin.accounts.sign_ins import sign_in
from rankdesk.admin.keys import Keyring, Scope, create_key, list_keys, revoke_key
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.merchandising.history import list_changes
from tests.support.browsing import cell, choose, click_row, click_twice, enter, press, settle, visit
from tests.support.people import PASSWORD, add_person, token_for

BO, SAM = Actor("bo", Role.ADMIN), "sam@example.com"


@pytest.fixture
def admin(page, console, desk):
    """Ada's tab, on a console that also has Sam, a support agent."""
    add_person(desk, "ada", Role.ADMIN)
    add_person(desk, SAM, Role.SUPPORT, name="Sam O'Neil")
    page.context.add_cookies([{"name": COOKIE, "value": token_for(desk, "ada"), "url": console.url}])
    return page


def account(desk, login=SAM):
    return next((one for one in list_accounts(desk, SYSTEM) if one.login == login), None)


def button(scope, name):
    return scope.get_by_role("button", name=name)


def dismiss(dialog):
    button(dialog, "Close").click()
    expect(dialog).to_be_hidden()


def done_by_ada(desk):
    return [one.summary for one in reversed(list_changes(desk, SYSTEM)) if one.actor == "ada"]


@pytest.mark.slow
def test_an_account_keeps_a_colleagues_change_unless_it_is_replaced_knowingly(admin, console, desk):
    visit(admin, f"{console.url}/access?find=o’neil")
    enter(admin, "Name", "Samuel O'Neil")
    change_account(desk, BO, SAM, role=Role.EXECUTIVE)
    click_twice(button(admin, "Save"))
    expect(admin.get_by_role("combobox", name="Role")).to_have_value("Executive")
    assert (account(desk).name, account(desk).role) == ("Samuel O'Neil", Role.EXECUTIVE)
    expect(admin.get_by_test_id("stAlert")).to_have_count(0)

    choose(admin, "Role", "Revenue manager")
    change_account(desk, BO, SAM, role=Role.SUPPORT)
    for _ in range(2):
        press(admin, "Save")
        expect(admin.get_by_test_id("stAlert")).to_contain_text(f"bo has since changed {SAM} from executive")
        assert account(desk).role is Role.SUPPORT
    press(admin, "Replace theirs")
    expect(admin.get_by_test_id("stAlert")).to_have_count(0)
    assert account(desk).role is Role.REVENUE_MANAGER and len(done_by_ada(desk)) == 2


@pytest.mark.slow
def test_a_password_that_is_shown_works_and_each_action_is_taken_once(admin, console, desk):
    dialog, shown = admin.get_by_role("dialog"), admin.get_by_test_id("stCode")
    visit(admin, f"{console.url}/access?find=sam")
    press(admin, "Reset password")
    click_twice(button(dialog, "Reset"))
    sams = shown.inner_text().strip()
    assert sign_in(desk, SAM, sams, "127.0.0.1")

    press(admin, "Add an account")
    enter(dialog, "Email or username", "mistake")
    choose(dialog, "Role", "Admin")
    dismiss(dialog)
    press(admin, "Add an account")
    expect(dialog.get_by_label("Email or username")).to_have_value("")
    enter(dialog, "Email or username", "zoe")
    click_twice(dialog.get_by_role("button", name="Add", exact=True))
    expect(shown).to_have_count(2)
    assert sign_in(desk, "zoe", shown.last.inner_text().strip(), "127.0.0.1")
    assert account(desk, "zoe").role is Role.SUPPORT

    reset_password(desk, BO, SAM, PASSWORD)
    button(admin, "Disable").dblclick()
    expect(button(admin, "Enable")).to_be_visible()
    expect(admin.get_by_text(f"for {SAM} no longer works")).to_be_visible()
    expect(admin.get_by_text(sams)).to_have_count(0)
    click_twice(button(admin, "Enable"))
    expect(button(admin, "Disable")).to_be_visible()

    change_account(desk, BO, "zoe", role=Role.ADMIN)
    press(admin, "Remove")
    press(dialog, "Remove for good")
    expect(dialog.get_by_test_id("stAlert")).to_contain_text("bo has since changed zoe from support to admin")
    dismiss(dialog)
    press(admin, "Remove")
    click_twice(button(dialog, "Remove for good"))
    expect(admin.get_by_text("Removed zoe.")).to_be_visible()
    assert [summary.split()[0] for summary in done_by_ada(desk)] == [
        "Reset",
        "Added",
        "Disabled",
        "Enabled",
        "Removed",
    ]


@pytest.mark.slow
def test_an_edit_of_a_removed_account_reaches_no_other(admin, console, desk):
    add_person(desk, "sam2@example.com", Role.SUPPORT)
    visit(admin, f"{console.url}/access?find=sam")
    [other, chosen] = [one.login for one in list_accounts(desk, SYSTEM)[1:]]
    table = admin.get_by_test_id("stDataFrame")
    expect(cell(table, 1, 1)).to_have_text(chosen)
    click_row(table, 1, 15, row_height=32)
    expect(admin.locator("strong", has_text=chosen)).to_be_visible()
    choose(admin, "Role", "Admin")
    remove_account(desk, BO, chosen)
    press(admin, "Save")
    expect(admin.get_by_text(f"bo has since removed the account {chosen}")).to_be_visible()
    expect(admin.get_by_role("combobox", name="Role")).to_have_value("Support")
    assert account(desk, other).role is Role.SUPPORT


@pytest.mark.slow
def test_the_first_admin_is_made_once_after_a_refusal(page, console, desk):
    visit(page, f"{console.url}/access")
    for label, text in {"Email or username": "ada", "Password": PASSWORD, "Password again": "other"}.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Create the first admin")
    expect(page.get_by_test_id("stAlert")).to_contain_text("not the same")
    page.get_by_label("Password again", exact=True).fill(PASSWORD)
    button(page, "Create the first admin").dblclick()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert sign_in(desk, "ada", PASSWORD, "127.0.0.1")


@pytest.mark.slow
def test_a_key_is_made_once_as_shown_and_only_the_one_seen_is_revoked(admin, console, desk):
    dialog = admin.get_by_role("dialog")
    visit(admin, f"{console.url}/access?view=keys")
    press(admin, "New key")
    dialog.get_by_text("Set priorities").click()
    press(dialog, "Make the key")
    expect(dialog.get_by_test_id("stAlert")).to_contain_text("Fill in “Who uses it”")
    dismiss(dialog)
    for name, click in (("Website", click_twice), ("App", Locator.dblclick)):
        press(admin, "New key")
        enter(dialog, "Who uses it", name)
        click(button(dialog, "Make the key"))
        expect(dialog).to_be_hidden()
    settle(admin)
    with desk.read() as session:
        keyring = Keyring.load(session)
    tokens = admin.get_by_test_id("stCode").filter(has_not_text="curl").all_inner_texts()
    assert [keyring.find(token.strip()).name for token in tokens] == ["App", "Website"]
    assert [key.scopes for key in keyring.keys.values()] == [(Scope.SEARCH, Scope.EVENTS)] * 2

    revoke_key(desk, BO, "App")
    create_key(desk, BO, "App")
    press(admin, "Revoke")
    press(dialog, "Revoke for good")
    expect(dialog.get_by_test_id("stAlert")).to_contain_text("bo has since revoked the key App")
    assert list_keys(desk, SYSTEM)[0].name == "App"
    dismiss(dialog)
    press(admin, "Revoke")
    click_twice(button(dialog, "Revoke for good"))
    expect(admin.get_by_text("2 revoked keys")).to_be_visible()
    expect(admin.get_by_test_id("stAlert")).to_have_count(0)
    assert done_by_ada(desk)[2:] == ["Revoked the key App"]

"""Every role against every page. A new page fails here until it has a line in `views.PAGES`."""

import sys
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from rankdesk.console import navigation
from rankdesk.console.widgets import page_paths
from rankdesk.core.actors import SYSTEM, Role
from rankdesk.merchandising.history import list_changes
from tests.console.access.roles import ADMINS, MANAGERS, STAFF, SUPPORTERS
from tests.console.access.tab import open_tab
from tests.console.access.views import PAGES, addresses, pages_of
from tests.support.people import add_person, token_for
from tests.support.servers import free_port, running

# Buttons that write, and who is offered them.
CONTROLS = {
    ("search", "Save priority"): MANAGERS,
    ("search", ":material/edit:"): MANAGERS,
    ("home", "Share a link"): SUPPORTERS,
    ("home", "Ask for a look"): SUPPORTERS,
    ("home", "Record a complaint"): SUPPORTERS,
    ("requests", "Answer and close"): MANAGERS,
    ("priorities", "Accept"): MANAGERS,
    ("history", "Undo this change"): MANAGERS,
    ("strategies", "New strategy"): MANAGERS,
    ("strategies", "Publish"): MANAGERS,
    ("strategies", "Cancel"): MANAGERS,
    ("learning", "Train a model"): MANAGERS,
    ("learning", "Replay a strategy"): MANAGERS,
    ("learning", "Start an A/B test"): MANAGERS,
    ("compare", "Run the forecast"): STAFF,
    ("compare", "New forecast"): STAFF,
    ("compare", "Save as a draft"): MANAGERS,
    ("experiments", "New experiment"): MANAGERS,
    ("experiments", "Start"): MANAGERS,
    ("experiments", "Delete"): MANAGERS,
    ("experiments", "Ramp up"): MANAGERS,
    ("experiments", "Stop"): MANAGERS,
    ("experiments", "Publish the winner"): MANAGERS,
    ("experiments", "Give its plan"): MANAGERS,
    ("health", "Not a re-post"): MANAGERS,
    ("health", "Take back"): MANAGERS,
    ("markets", "Save settings"): MANAGERS,
    ("markets", "Save names"): MANAGERS,
    ("jobs", "Run now"): MANAGERS,
    ("access", "Add an account"): ADMINS,
    ("access", "New key"): ADMINS,
}
OPEN_TO_ALL_STAFF = {"Run the forecast"}  # pressing these is rightly recorded


def test_every_page_has_an_expectation():
    in_menu = {entry[0] for group in navigation.MENU.values() for entry in group}
    assert in_menu == {path.stem for path in page_paths.PAGES.glob("[!_]*.py")} == PAGES.keys()


@pytest.mark.slow
@pytest.mark.parametrize("role", Role)
def test_a_role_opens_its_own_pages_and_is_offered_only_what_it_may_do(site, role):
    offered, last_change = set(), list_changes(site.desk, SYSTEM, limit=1)
    with site.tab(role) as tab:
        for name, (roles, _) in PAGES.items():
            for address in addresses(name):
                shown = tab.open(address)
                assert (shown.is_refused, shown.errors) == (role not in roles, []), address
                assert shown.menu == set(pages_of(role)) - set(navigation.OFF_MENU)
                new = [label for label in shown.buttons if (name, label) not in offered]
                offered |= {(name, label) for label in new}
                if role not in MANAGERS:
                    assert not shown.elements("file_uploader"), address
                    for label in set(new) - OPEN_TO_ALL_STAFF:
                        assert tab.open(address, shown.buttons[label]).errors == [], (address, label)
                        tab.open(address)
    assert offered & CONTROLS.keys() == {control for control, roles in CONTROLS.items() if role in roles}
    assert list_changes(site.desk, SYSTEM, limit=1) == last_change


def test_an_owner_with_no_homes_yet_meets_no_error(site):
    add_person(site.desk, "newcomer", Role.OWNER, ["nobody"])
    with open_tab(site.server, token_for(site.desk, "newcomer")) as tab:
        assert [tab.open(addresses(name)[0]).errors for name in pages_of(Role.OWNER)] == [[], [], []]


def test_a_stranger_is_sent_from_every_page_to_sign_in_and_gets_no_socket(site):
    for name in PAGES:
        answer = site.ask(None, "GET", f"/{name}?home=own")
        assert answer.headers["Location"] == f"/sign-in?next=%2F{name}%3Fhome%3Down"
    for token in (None, "made-up"):
        with pytest.raises(InvalidStatus, match="403"), open_tab(site.server, token):
            pass


def test_a_tab_on_its_way_through_single_sign_on_gets_no_page(site):
    with open_tab(site.server, Cookie="rankdesk_single_sign_on=made-up") as tab:
        for name in PAGES:
            shown = tab.open(addresses(name)[0])
            assert b"/sign-in/finish" in shown.content
            assert b"zq" not in shown.content


@pytest.mark.slow
def test_a_deep_link_as_the_first_request_after_start_is_checked(site, tmp_path):
    """With a script beside `pages/`, Streamlit would run the first page asked for by itself."""
    assert site.first_page.is_refused

    port, url = free_port(), site.desk.settings.database_url.get_secret_value()
    app = Path(__file__).parents[3] / "app.py"
    command = [sys.executable, "-m", "streamlit", "run", app, "--server.port", str(port)]
    with running(command, port, tmp_path, RANKDESK_DATABASE_URL=url) as server:
        assert httpx.get(f"{server.url}/strategies", trust_env=False).status_code == 303
        with open_tab(server, site.tokens[Role.OWNER]) as tab:
            assert tab.open("strategies").is_refused

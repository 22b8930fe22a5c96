"""What reaches an owner's browser: on the socket, from the map's routes and in reports."""

import re
import struct
from urllib.parse import urlencode

import pytest

from rankdesk.analysis.rank_reports.links import make_link
from rankdesk.core.actors import SYSTEM, Role
from rankdesk.inventory.homes import edit_home
from tests.console.access.town import DRAFT, HIDDEN, MARKET, OTHER, OWN, REVENUE, SECRETS, set_priorities
from tests.console.access.views import addresses, pages_of
from tests.support.stock import order_of

MAP = re.compile(rb"/result-map/results/[\w-]+")
CLOCK = re.compile(rb"\b\d\d:\d\d\b")
PRYING = [
    *(f"{page}?home={home}" for page in ("", "home") for home in (OTHER, HIDDEN)),
    f"?{urlencode({'market': MARKET, 'strategy': DRAFT, 'home': OWN})}",
    f"home?{urlencode({'market': MARKET, 'strategy': DRAFT, 'home': OWN, 'view': 'search'})}",
]


def received(site, role, views):
    """All that some views send, with the rows that their maps fetch and the files that they offer."""
    got = {}
    with site.tab(role) as tab:
        for address in views:
            shown = tab.open(address)
            paths = [
                f"{one.decode()}/{end}" for one in MAP.findall(shown.content) for end in ("areas", "rows")
            ]
            paths += [button.url for button in shown.elements("download_button")]
            assert all(paths), "a file that is made on a click needs fetching here too"
            ranks = ",".join(map(str, range(1, 61)))
            answers = [site.ask(role, "GET", path, params={"ranks": ranks}) for path in paths]
            assert all(one.status_code == 200 for one in answers) or "nowhere" in address
            got[address] = MAP.sub(b"", b"\n".join([shown.content, *(one.content for one in answers)]))
    return got


@pytest.mark.slow
def test_nothing_sent_to_an_owner_holds_or_depends_on_a_secret(site):
    views = [address for name in pages_of(Role.OWNER) for address in addresses(name)] + PRYING
    reports = [f"/report/{make_link(site.desk, SYSTEM, OWN)}", f"/printable?home={OWN}"]

    def look():
        printed = {path: CLOCK.sub(b"", site.ask(Role.OWNER, "GET", path).content) for path in reports}
        return (
            received(site, Role.OWNER, views) | printed,
            received(site, Role.EXECUTIVE, [f"?home={OWN}", f"home?home={OWN}&view=search"]),
            order_of(site.desk, market=MARKET),
        )

    owner, staff, order = look()
    secrets = [*map(str.encode, SECRETS), struct.pack("<d", REVENUE), struct.pack("<q", REVENUE)]
    for address, content in owner.items():
        assert [one for one in secrets if one in content] == [], address
    assert all(b"Home" in owner[address] for address in (views[0], *reports))
    assert any(b"Unsaid" in content for content in staff.values())

    # The order stays, so whatever else changes for an owner gives away a priority or a revenue.
    set_priorities(site.desk, 96, 4)
    edit_home(site.desk, SYSTEM, OTHER, {"revenue": 5})
    owner_after, staff_after, order_after = look()
    revision = re.compile(rb'"areas":"\d+ \d+"')
    assert order_after == order
    for address, content in owner.items():
        assert revision.sub(b"", owner_after[address]) == revision.sub(b"", content), address
    assert all(revision.sub(b"", staff_after[one]) != revision.sub(b"", staff[one]) for one in staff)


@pytest.mark.slow
def test_addresses_that_staff_were_given_do_not_open_for_an_owner(site):
    with site.tab(Role.EXECUTIVE) as tab:
        rows = f"{MAP.search(tab.open('search?page=1').content)[0].decode()}/rows?ranks=1"
        assert "priority" in site.ask(Role.EXECUTIVE, "GET", rows).json()[0]
        assert site.ask(Role.OWNER, "GET", rows).status_code == 404
        file = tab.open("strategies").elements("download_button")[0].url
        codes = [site.ask(role, "GET", file).status_code for role in (Role.EXECUTIVE, Role.OWNER, None)]
        assert codes == [200, 403, 401]


def test_an_owner_gets_the_calendar_of_their_own_home_only(site):
    with site.tab(Role.OWNER) as tab:
        own, other = (tab.open(f"?home={home}&panel=calendar").content for home in (OWN, OTHER))
    assert b'class="month"' in own
    assert b'class="bill"' in other and b'class="month"' not in other


def test_only_those_who_have_as_of_are_sent_to_it(site):
    for role, has_as_of in ((Role.OWNER, False), (Role.EXECUTIVE, True)):
        with site.tab(role) as tab:
            content = tab.open("?check_in=2020-03-12&check_out=2020-03-15").content
        assert b"Choose later dates" in content
        assert (b"as of an earlier day" in content) == has_as_of

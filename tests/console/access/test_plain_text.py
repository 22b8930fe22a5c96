"""Names that are HTML, Markdown and formulas stay plain text."""

import csv
import io
import zipfile

import pytest
from playwright.sync_api import expect

from rankdesk.analysis.rank_reports.links import make_link
from rankdesk.console.navigation import MENU
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Role
from rankdesk.ingest.exports import export_homes, homes_workbook
from rankdesk.merchandising.priorities.sheet_export import export_priorities
from tests.console.access.tab import fields_in
from tests.console.access.town import MARKET, MARKUP, OWN, marked
from tests.console.access.views import PAGES, addresses
from tests.support.browsing import settle, visit
from tests.support.stock import query_of

# The text nodes with a part of the markup, and the elements it would make, also in shadow roots and frames.
FIND = """() => {
  const found = {texts: [], made: []};
  const walk = node => {
    if (node.nodeType === 3 && node.data.includes("zq")) found.texts.push(node.parentNode.textContent);
    if (node.matches?.("[src=zq], [href=zq]")) found.made.push(node.outerHTML);
    [...node.childNodes, node.shadowRoot, node.contentDocument].filter(Boolean).forEach(walk);
  };
  walk(document);
  return found;
}"""
TITLES = {entry[0]: entry[1] for group in MENU.values() for entry in group}
DIALOGS = {
    "search": [":material/edit:"],
    "home": ["Share a link"],
    "strategies": ["Copy", "Publish"],
    "experiments": ["New experiment", "Publish the winner"],
    "access": ["Reset password", "Remove"],
}


def assert_plain(page):
    found = page.evaluate(FIND)
    texts = set(found["texts"])
    # A chart cuts a long label short.
    broken = [text for text in texts if "zq" in text.replace(MARKUP, "") and not text.endswith("…")]
    assert (broken, found["made"]) == ([], []), page.url


@pytest.mark.slow
def test_every_page_and_report_shows_them_as_they_are(site, page):
    page.context.add_cookies([{"name": COOKIE, "value": site.tokens[Role.ADMIN], "url": site.server.url}])
    visit(page, f"{site.server.url}/{addresses('search')[0]}")
    expect(page.locator(".results .list .rows .row").first).to_contain_text(marked("Home"))
    for name in PAGES:
        for address in addresses(name):
            page.evaluate(
                "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')) }",
                f"/{address}",
            )
            expect(page).to_have_title(f"{TITLES[name]} · Rankdesk")
            settle(page)
            expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
            assert_plain(page)
    for path in (f"/printable?home={OWN}", f"/report/{make_link(site.desk, SYSTEM, OWN)}"):
        page.goto(site.server.url + path)
        expect(page.get_by_text(marked("Home")).first).to_be_visible()
        assert_plain(page)


@pytest.mark.slow
def test_dialogs_and_hints_escape_them_too(site):
    with site.tab(Role.ADMIN) as tab:
        for name, labels in DIALOGS.items():
            address = addresses(name)[name == "home"]
            for label in labels:
                shown = tab.open(address, tab.open(address).buttons[label])
                assert any(one.delta.add_block.HasField("dialog") for one in shown.messages), label
                fields = [one for message in shown.messages for one in fields_in(message.delta)]
                read = [value for _, field, value in fields if field in ("body", "label", "help", "title")]
                read = [text for text in read if "own-account" not in text and 'class="arms"' not in text]
                assert [text for text in read if "**zq**" in text] == []  # those two are HTML, not Markdown


def test_no_download_holds_a_formula(site):
    export_homes(site.desk, SYSTEM, table := io.StringIO())
    cells = [cell for row in csv.reader(table.getvalue().splitlines()) for cell in row]
    assert f"'{marked('Home')}" in cells
    assert not any(cell.startswith("=") for cell in cells)

    priorities = export_priorities(site.desk, SYSTEM, query_of(site.desk, market=MARKET))
    for file in (homes_workbook(site.desk, SYSTEM), priorities):
        with zipfile.ZipFile(io.BytesIO(file)) as book:
            content = b"".join(book.read(name) for name in book.namelist())
        assert b"=Home&lt;img" in content
        assert b"<f>" not in content

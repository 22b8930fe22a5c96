"""Access, Data health and Jobs on a phone and on a tablet."""

import pytest

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.admin.keys import create_key
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Role
from tests.inventory.reposts.photos import add_copy
from tests.support.browsing import visit
from tests.support.people import add_person, token_for

# The tables, texts and buttons that are squeezed, cut off at the side, or laid over another.
MISFITS = """() => {
    const main = document.querySelector("[data-testid=stMain]");
    const parts = [...main.querySelectorAll("[data-testid=stDataFrame], .stMarkdown p, .stButton button")]
        .map((node) => ({node, box: node.getBoundingClientRect()}))
        .filter(({box}) => box.height);
    const overlap = (a, b) =>
        Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 &&
        Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const misfits = parts.filter(({node, box}) =>
        box.right > innerWidth ||
        (node.matches(".stDataFrame") ? box.width < 0.7 * innerWidth : box.width < 150 && box.height > 60) ||
        parts.some((other) => other.node !== node && overlap(box, other.box)));
    return misfits.map(({node}) => node.textContent.slice(0, 40) || "a table");
}"""


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 820])
def test_nothing_collapses_or_overlaps(page, console, desk, width):
    add_copy(desk, "Main")
    add_person(desk, "ada", Role.ADMIN)
    create_key(desk, SYSTEM, "The booking system")
    run_job_here(desk, SYSTEM, "retention")
    page.context.add_cookies([{"name": COOKIE, "value": token_for(desk, "ada"), "url": console.url}])
    page.set_viewport_size({"width": width, "height": 800})
    for path in ("access", "access?view=keys", "health", "health?view=reposts", "jobs"):
        visit(page, f"{console.url}/{path}")
        if "view" not in path:
            page.get_by_test_id("stDataFrame").first.wait_for(state="attached")
        assert page.evaluate(MISFITS) == [], path

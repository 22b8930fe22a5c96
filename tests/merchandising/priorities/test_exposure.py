from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.exposure import POOR_SCORE
from rankdesk.merchandising.priorities.needs import homes_in_need
from rankdesk.merchandising.priorities.remedies import find_remedies
from rankdesk.merchandising.priorities.table import homes_table
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.browsing import cell, visit
from tests.support.stock import add_homes, query_of
from tests.tracking.revenue.town import add_traffic

TODAY = datetime.now(UTC).date()


def booked(home_id, nights, **fields):
    blocked = [TODAY + timedelta(night) for night in range(1, nights + 1)]
    usual = {
        "capacity": 4,
        "reviews": 30,
        "price": 100,
        "photo_count": 20,
        "last_night": TODAY + timedelta(99),
    }
    return home(home_id, blocked=blocked, **usual | fields)


@pytest.fixture
def street(desk, tmp_path):
    usual = [f"usual{number}" for number in range(7)]
    homes = [booked(name, 30) for name in (*usual, "content")]
    homes += [booked("dear", 2, price=200, photo_count=4), booked("plain", 2), booked("full", 55)]
    add_homes(desk, [*homes, booked("hidden", 2), booked("quiet", 24)])
    traffic = [(name, 100, 1000) for name in usual] + [("dear", 900, 0), ("plain", 400, 0), ("full", 400, 0)]
    add_traffic(desk, tmp_path, [(TODAY - timedelta(3), *row) for row in (*traffic, ("quiet", 2, 0))])
    return desk


def test_a_home_that_is_seen_gets_a_remedy_and_one_that_is_not_a_boost(street, actor, command):
    def advice(now):
        query = query_of(street)
        about = query.snapshot.catalog, query.search.market, now
        needs = {about[0].homes["id"][need.row]: need for need in homes_in_need(*about)}
        return needs, {one.home_id: one.advice for one in find_remedies(*about)}

    now = datetime.now(UTC)
    needs, _ = advice(now)
    assert {name: need.kind for name, need in needs.items()} == {"hidden": "under-booked", "quiet": "unseen"}
    assert needs["hidden"].evidence.endswith(
        "No views in 30 days; homes that are seen usually get 100 views."
    )
    lapsed, none = advice(now + timedelta(3))
    assert (lapsed.keys(), none) == ({"hidden", "dear", "plain"}, {})

    save_priorities(street, actor, [Edit("plain", Priority(80), street.snapshot().revision)], "Empty")
    listed = command("priority", "remedies", "--market", "Nashville", "--format", "json").json
    assert [(one["home_id"], one["advice"]) for one in listed] == [
        (
            "dear",
            "Compare it with similar homes nearby: price $200 against their $100; 4 photos against their 20.",
        ),
        ("plain", "Check its price, photos and description. Its boost is not paying off."),
    ]
    table = homes_table(actor, query_of(street).run()).set_index("id")
    assert table.loc["dear", ["views", "rpv_1d", "rpv_30d"]].tolist() == [900, 1, 0.1]


def test_a_cheap_home_that_sells_as_often_as_the_others_is_not_passed_over(desk, tmp_path):
    usual = [f"usual{number}" for number in range(7)]
    cheap = [booked(name, 2, price=10) for name in ("sells", "sits")]
    add_homes(desk, [*(booked(name, 30) for name in usual), *cheap])
    traffic = [(name, 100, 1000) for name in usual] + [("sells", 900, 900), ("sits", 900, 90)]
    add_traffic(desk, tmp_path, [(TODAY - timedelta(3), *row) for row in traffic])
    query = query_of(desk)
    homes = query.snapshot.catalog.homes
    assert homes["rpv_30d"][homes.rows_of(["sells"])] < POOR_SCORE
    found = find_remedies(query.snapshot.catalog, query.search.market, query.search.now)
    assert [one.home_id for one in found] == ["sits"]


@pytest.mark.slow
def test_the_page_shows_scores_and_remedies(street, page, console):
    visit(page, f"{console.url}/priorities?rpv_30d_to=0.15")
    expect(page.get_by_text("is from imported traffic in the 30 days to")).to_be_visible()
    expect(cell(page.get_by_test_id("stDataFrame").first, 0, 7)).to_have_text("0.1")
    page.get_by_role("radio", name="Seen, not booked").click()
    expect(page.get_by_text("900 views and no revenue")).to_be_visible()
    expect(page.get_by_text("$200 against their $100")).to_be_visible()

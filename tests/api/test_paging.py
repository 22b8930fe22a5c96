"""A guest who follows cursors sees each result once, whatever changes between pages."""

from dataclasses import replace
from random import Random

import pytest
from sqlalchemy import select

from models import SearchPageRow
from rankdesk.api.serving.cursors import Cursor
from rankdesk.api.serving.paging import MAX_PINNED
from rankdesk.api.serving.requests import PageRequest
from rankdesk.api.serving.searches import Page, guest_query
from strategies.index.homes import columns_of
from strategies.index.learned.model import Learned
from strategies.rules.exploration import ExplorationRule
from strategies.rules.price_variety import PriceVarietyRule
from strategies.rules.variety import VarietyRule
from tests.analysis.learning.test_signal import learned, model
from tests.api.callers import ids, until
from tests.strategies.builders import home
from tests.support.stock import add_homes

SECRET = bytes(32)
ASKED = {"strategy": "priority", "check_in": "2090-06-01", "check_out": "2090-06-04", "page_size": 8}
RULES = (VarietyRule(), PriceVarietyRule(), ExplorationRule(first=1, last=50, percent=100))


@pytest.fixture
def api(api):
    """With homes of one size, which `priority` puts in the order of their numbers."""
    api.submit("homes", homes=[{"id": f"h{n}", "capacity": 4} for n in range(30)])
    return api


def book(api, home_id):
    night = {"home_id": home_id, "check_in": "2090-06-01", "check_out": "2090-06-02", "available": False}
    api.submit("availability", nights=[night])


def prioritise(api, **scores):
    priorities = [{"home_id": home_id, "score": score} for home_id, score in scores.items()]
    api.submit("priorities", priorities=priorities, reason="Between pages")


def after(api, earlier, **more):
    return api.search(**ASKED, cursor=earlier["next_cursor"], **more)


def ranks(page):
    return {result["home_id"]: result["rank"] for result in page["results"]}


def test_no_change_between_pages_skips_or_repeats_a_home_and_the_log_has_their_ranks(api, desk):
    pages = [api.search(**ASKED)]
    book(api, "h2")
    pages.append(after(api, pages[-1]))
    prioritise(api, h28=100, h0=0)
    new = {"id": "new", "market": "Nashville", "latitude": 36.17, "longitude": -86.78, "capacity": 4}
    api.submit("homes", homes=[new])
    while pages[-1]["next_cursor"]:
        pages.append(after(api, pages[-1]))

    shown = [home_id for page in pages for home_id in ids(page)]
    assert shown == [f"h{n}" for n in range(16)] + ["h28", "new"] + [f"h{n}" for n in (*range(16, 28), 29)]
    assert [rank for page in pages for rank in ranks(page).values()] == list(range(1, 32))
    until(lambda: not api.health()["search_log"]["waiting"])
    with desk.read() as session:
        logged = session.scalars(select(SearchPageRow).order_by(SearchPageRow.first_position))
        assert [(page.first_position, page.home_ids) for page in logged] == [
            (page["results"][0]["rank"], ids(page)) for page in pages
        ]


def test_going_back_gives_a_pages_own_homes_and_markers_have_their_ranks(api):
    first = api.search(**ASKED)
    third = after(api, first, page=3)
    book(api, "h2")
    prioritise(api, h0=0, h29=100)

    again = after(api, third, page=1, cluster_zoom=19)
    assert ranks(again) == {home_id: rank for home_id, rank in ranks(first).items() if home_id != "h2"}
    pages = [again]
    while pages[-1]["next_cursor"]:
        pages.append(after(api, pages[-1]))
    assert ids(pages[1]) == [f"h{n}" for n in range(8, 16)]
    assert ranks(pages[2]) == ranks(third)
    assert ids(pages[3]) == ["h29", "h24", "h25", "h26", "h27", "h28"]
    on_the_map = {marker["home_id"]: marker["rank"] for marker in again["clusters"]["markers"]}
    assert on_the_map == {home_id: rank for page in pages for home_id, rank in ranks(page).items()}


def test_the_last_page_is_the_one_with_the_last_unseen_home(api):
    asked = ASKED | {"page_size": 29}
    first = api.search(**asked)
    book(api, "h0")
    last = api.search(**asked, cursor=first["next_cursor"])
    assert (ranks(last), last["total"], last["next_cursor"]) == ({"h29": 30}, 29, None)


@pytest.fixture
def city(desk):
    homes = [home(f"{n}é", 0.01 * n, 37 * n, price=50 + n % 90, owner_id=f"o{n // 9}") for n in range(800)]
    add_homes(desk, homes)
    snapshot = desk.snapshot()
    return replace(snapshot, catalog=replace(snapshot.catalog, learned=Learned({model().key: model()})))


def page_on(snapshot, settings, cursor, rules=(), is_learned=False, **asked):
    request = PageRequest(market="Nashville", cursor=cursor, **asked)
    opened = Cursor.decrypt(request, SECRET)
    query = guest_query(request, snapshot, settings, opened)
    strategy = learned(top=100) if is_learned else query.version.strategy.model_copy(update={"rules": rules})
    query = replace(query, version=replace(query.version, strategy=strategy))
    return Page.from_request(request, query, opened).answer(SECRET), query


@pytest.mark.parametrize(
    ("page_size", "order"),
    [
        (7, {}),
        (50, {"sort": "price"}),
        (50, {"strategy": "priority", "rules": RULES}),
        (120, {"strategy": "priority", "is_learned": True}),
        (499, {}),
        (500, {}),
    ],
)
def test_each_page_is_the_best_unseen_results_while_the_catalog_churns(desk, city, page_size, order):
    random, shown, cursor = Random(page_size), [], None
    while len(shown) <= MAX_PINNED:
        page, query = page_on(city, desk.settings, cursor, page_size=page_size, **order)
        assert ids(page) == [one for one in query.run().home_ids if one not in shown][:page_size]
        shown, cursor = shown + ids(page), page["next_cursor"]
        edits = [
            {"id": f"{n}é", "priority": random.random() * 100, "price": n % 70 + 9, "active": n % 3 > 0}
            for n in random.sample(range(800), 12)
        ]
        # An id longer than any so far changes how all are stored.
        added = {"id": "n" * (9 + len(shown) // 7), "latitude": 36.16, "longitude": -86.78, "active": True}
        catalog = city.catalog.with_changes(homes=columns_of(edits))
        catalog = catalog.with_changes(homes=columns_of([added | {"market": query.search.market.id}]))
        city = replace(city, catalog=catalog)


def test_a_cursor_stops_growing_and_later_pages_go_by_position(desk, city):
    shown, cursor, longest = [], None, 0
    while cursor or not shown:
        page, query = page_on(city, desk.settings, cursor, page_size=70)
        shown, cursor = shown + ids(page), page["next_cursor"]
        longest = max(longest, len(cursor or ""))
    assert shown == query.run().home_ids
    assert longest < 4200

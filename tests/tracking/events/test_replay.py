from datetime import UTC, date, datetime, timedelta

import pytest
from playwright.sync_api import expect

from rankdesk.core.errors import RankdeskError
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy
from rankdesk.tracking.events import lookup
from rankdesk.tracking.events.lookup import find_searches
from rankdesk.tracking.events.replay import replay
from tests.strategies.builders import home
from tests.support.browsing import cell, click_row, enter, visit
from tests.support.stock import add_homes
from tests.tracking.events.guests import log_search, rows, send, set_rates


def test_searches_are_found_by_id_visitor_home_and_time(town, actor, monkeypatch):
    def found(*arguments, **named):
        return [row.id for row in find_searches(town, actor, *arguments, **named).searches]

    add_homes(town, [home("far", 500)], "Elsewhere", (43, -86))
    log_search(town, "first", visitor_id="v")
    between = datetime.now(UTC)
    log_search(town, "first", first=4, visitor_id="v")
    log_search(town, "second", {"strategy": "price-high"}, visitor_id="v")
    log_search(town, "third", {"market": "Elsewhere"})
    log_search(town, "fourth")
    nashville = town.snapshot().market("Nashville").id
    assert found() == ["fourth", "third", "second", "first"]
    assert found(market_id=nashville) == ["fourth", "second", "first"]
    assert found(until=between) == found("v", until=between) == ["first"]
    assert found(" v ") == ["second", "first"]
    assert found("third", nashville, between) == found("far") == ["third"]
    assert find_searches(town, actor, "e").positions == {"second": 1, "first": 5}
    send(town, "1", search_id="lost")
    assert find_searches(town, actor, "lost\0").stray_events == 1

    monkeypatch.setattr(lookup, "MAX_SCANNED", 2)
    some = find_searches(town, actor, "e")
    assert (list(some.positions), some.looked_back_to) == (["second"], some.searches[0].searched_at)


def test_a_replay_outlasts_changes_to_homes_the_market_and_the_strategy(town, actor):
    copy_strategy(town, actor, "price-high", "Mine")
    edit_home(town, actor, "e", {"area": "North"})
    log_search(town, "s", {"strategy": "Mine", "place": "North"}, visitor_id="v")
    edit_home(town, actor, "e", {"price": 1, "active": False, "area": None, "latitude": 37})
    edit_market(town, actor, "Nashville", {"name": "Music City"})
    delete_strategy(town, actor, "Mine")
    send(town, "earlier", home_id="e", visitor_id="v", occurred_at=datetime.now(UTC) - timedelta(1))
    send(town, "click", home_id="d", search_id="s")
    send(town, "not shown", home_id="a", visitor_id="v")
    send(town, "booking", "booking", "d", visitor_id="v", revenue=9)
    send(town, "cancellation", "cancellation", "d", booking_id="booking")

    seen = replay(town, actor, "s")
    assert seen.ranking.home_ids == ["e", "d", "c"]
    assert seen.ranking.catalog.homes["price"][seen.ranking.rows].tolist() == [140, 130, 120]
    assert seen.ranking.miles == pytest.approx([0, 0.5, 1], abs=1e-3)
    assert (seen.version, seen.row.strategy, seen.has_later_details) == (None, "Mine@1", False)
    assert [event.id for event in seen.events] == ["click", "booking", "cancellation"]
    with pytest.raises(RankdeskError, match="No search with the id “x”"):
        replay(town, actor, "x")


def test_positions_survive_gaps_strangers_and_repeats(town, actor):
    log_search(town, "none", {"guests": 9})
    log_search(town, "s", first=4)
    rows(town, "INSERT INTO search_pages VALUES ('s', 6, now(), NULL, '{stranger,e,a}')")
    seen = replay(town, actor, "s")
    assert dict(zip(seen.positions, seen.ranking.home_ids, strict=True)) == {4: "d", 5: "e", 8: "a"}
    assert replay(town, actor, "none").ranking.total == 0


@pytest.mark.slow
def test_support_opens_what_a_guest_saw_and_previews_are_not_logged(town, actor, console, page):
    log_search(town, "s", {"guests": 2, "max_price": 500}, first=3, visitor_id="guest 7")
    send(town, "1", "booking", "d", search_id="s", revenue=390)
    edit_home(town, actor, "d", {"price": 999})
    visit(page, f"{console.url}/?market=Nashville")
    visit(page, f"{console.url}/guest_searches")
    enter(page, "Find", "d")
    table = page.get_by_test_id("stDataFrame")
    expect(cell(table, 0, 3)).to_have_text("4")
    click_row(table, 0, 60)
    expect(table).to_have_count(0)
    expect(page.get_by_text("3 of 5 homes in Nashville, for 2 guests, up to $500")).to_be_visible()
    expect(page.get_by_text("onion, version 1")).to_be_visible()
    expect(page.get_by_text("Booked for $390")).to_be_visible()
    frame = page.locator(".results")
    expect(frame.locator(".rows .rank")).to_have_text(["3", "4", "5"])
    expect(frame.locator('.rows [data-home="d"]')).to_contain_text("$130")
    expect(frame.locator('.rows [data-home="d"] .mark')).to_have_text("Booked")
    expect(frame.get_by_label("Rank 4: House D")).to_have_text("4")
    assert rows(town, "SELECT id FROM searches") == [("s",)]


@pytest.mark.slow
def test_support_sees_the_total_and_the_dates_that_the_guest_saw(town, actor, console, page):
    first = date(2090, 7, 3)
    add_homes(town, [home("moved", 0.5, name="Busy loft", price=90, cleaning_fee=40, blocked=[first])])
    set_rates(town, first, {"a": [199.99, 250]})
    options = {"check_in": first, "check_out": first + timedelta(2), "flex_days": 2, "strategy": "distance"}
    log_search(town, "s", options)
    set_rates(town, first, {"a": [1, 1]})
    visit(page, f"{console.url}/guest_searches?search=s")
    listed = page.locator(".results .rows")
    expect(listed.locator(".price")).to_have_text(["$220 total", "$449.99 total", "$220 total"])
    expect(listed.locator('[data-home="moved"]')).to_contain_text("4–6 Jul")

    rows(town, "UPDATE search_pages SET prices = NULL, check_ins = NULL")
    visit(page, f"{console.url}/guest_searches?search=s")
    expect(listed.locator(".price")).to_have_text(["$90", "$100", "$110"])
    expect(page.get_by_text("A home whose total was not logged")).to_be_visible()

"""The list and the map, driven on the search page in Chromium."""

import re
from itertools import combinations
from math import cos, dist, radians

import numpy as np
import pytest
from PIL import ImageColor
from playwright.sync_api import expect

from rankdesk.console.widgets.colours import DANGER, RINGS
from rankdesk.inventory.markets import edit_market
from rankdesk.search.searches import parse_search, prepare_query
from tests.console.shown import Shown
from tests.console.town import ODD_AREA, ODD_NAME, TOTAL, TOWER, add_town
from tests.support.browsing import choose

RED = f"rgb{ImageColor.getrgb(DANGER)}"


@pytest.fixture
def town(desk, actor):
    add_town(desk, actor)


def order(desk, **search):
    return prepare_query(desk, parse_search(market="Town", **search)).run().home_ids


def check_apart(markers):
    for one, other in combinations(markers, 2):
        assert dist(one["at"], other["at"]) >= (one["width"] + other["width"]) / 2, (one, other)


def homes_shown(markers):
    """Added up as a reader would: a cluster by its number, and a pin as one."""
    return sum(int(one["text"].replace(",", "")) if one["kind"] == "cluster" else 1 for one in markers)


def fill_of(pin):
    return pin.evaluate("(pin) => getComputedStyle(pin, '::before').backgroundColor")


@pytest.mark.webgl
@pytest.mark.slow
def test_the_first_load_shows_every_result_with_rings_areas_and_a_scale(page, console, desk, town):
    shown = Shown(page, console)
    shown.expect_order(order(desk)[:50])
    markers = shown.markers()
    assert homes_shown(markers) == TOTAL
    assert sorted(int(one["text"]) for one in markers if one["kind"] == "ranked") == list(range(1, 51))
    check_apart(markers)
    assert page.locator(".plain").first.evaluate("(pin) => getComputedStyle(pin, '::after').content") == '""'

    for words in (
        ODD_NAME,
        "Sleeps 8",
        "3 bedrooms",
        "★ 4.9 (120)",
        "$1,250",
        "Priority 95",
        "Within 0.25 mi",
    ):
        expect(shown.row(1)).to_contain_text(words)
    expect(shown.row(1).locator(".distance")).to_have_text("0.07 mi")
    expect(shown.row(4).locator(".ring")).to_have_text("0.25–5 mi")
    expect(page.locator(".list .priority")).to_have_count(1)
    expect(page.locator(".results img")).to_have_count(0)
    assert fill_of(shown.pin(4)) == f"rgb{ImageColor.getrgb(RINGS[1])}"

    shown.drawn("land borders rings")
    assert (np.abs(shown.pixels() - ImageColor.getrgb(RINGS[1])).max(axis=1) < 24).sum() > 200
    assert {"West End", ODD_AREA} <= set(page.locator(".area-name").all_text_contents())
    expect(page.locator(".attribution")).to_be_hidden()
    expect(page.get_by_role("button", name="Search this area")).to_be_hidden()
    _, west, _, east = shown.bounds
    miles_a_pixel = (east - west) * 69.09 * cos(radians(36)) / shown.map.bounding_box()["width"]
    scale = page.locator(".scale")
    assert scale.bounding_box()["width"] * miles_a_pixel == pytest.approx(
        float(scale.text_content().removesuffix(" mi")), rel=0.02
    )


@pytest.mark.slow
def test_clusters_split_and_add_up_at_every_zoom(page, console, town):
    shown = Shown(page, console)
    sizes = [len(shown.markers())]
    for _ in range(3):
        shown.press("Zoom out", 2)
        markers = shown.markers()
        assert homes_shown(markers) == TOTAL
        check_apart(markers)
        sizes.append(len(markers))
    assert sizes[0] > sizes[1] >= sizes[-1]

    # Even a home that has no room for a pin of its own turns red.
    folded = max(set(range(1, 51)) - {one["rank"] for one in markers})
    shown.row(folded).hover()
    assert fill_of(shown.pin(folded)) == RED
    expect(page.locator(".cluster.holding")).to_have_count(1)

    shown.press("Show all results")
    before = shown.zoom
    largest = max(one["count"] for one in shown.markers())
    page.locator(f'.cluster[data-count="{largest}"]').first.click()
    shown.rest()
    assert shown.zoom > before + 0.5
    assert max(one["count"] for one in shown.markers()) < largest
    for _ in range(4):
        check_apart(shown.markers())
        shown.press("Zoom in", 2)


@pytest.mark.slow
def test_in_a_crowd_clusters_stay_on_their_homes_and_every_pin_leads_to_its_own(page, console, desk, town):
    search = {"lat": TOWER[0], "lon": TOWER[1] + 0.002, "radius_miles": 15, "strategy": "distance"}
    shown = Shown(page, console, **search)
    homes = desk.snapshot().catalog.homes
    rows = homes.rows_of(order(desk, **search))
    for button in ("Zoom out", "Zoom in", "Zoom in"):
        shown.press(button)
        spots = shown.on_screen(homes["latitude"][rows], homes["longitude"][rows])
        markers, dots = shown.markers(), shown.dots(".leaders")
        check_apart(markers)
        for marker in markers:
            if marker["kind"] == "cluster":
                assert min(dist(marker["at"], spot) for spot in spots) < 2, marker
                continue
            spot = spots[marker["rank"] - 1]
            assert dist(marker["point"], spot) < 30, marker
            assert min(dist(end, spot) for end in [marker["point"], *dots]) < 2, marker
        pinned = sum(marker["kind"] == "ranked" for marker in markers)
        expect(page.locator(".unpinned")).to_have_text(f"Clusters hold {50 - pinned} of this page's homes")

    # A cluster may hide a pin's spot, so pointing at the pin's row draws it on top.
    rank = int(page.locator(".ranked.moved").first.get_attribute("data-rank"))
    shown.row(rank).hover()
    [dot] = shown.dots(".tracer")
    assert dist(dot, spots[rank - 1]) < 2


@pytest.mark.slow
def test_the_list_and_the_pins_follow_the_markets_page_size(page, console, desk, actor, town):
    edit_market(desk, actor, "Town", {"page_size": 12})
    ids = order(desk)
    shown = Shown(page, console, home=ids[30])
    shown.expect_order(ids[:12])
    expect(page.locator(".elsewhere")).to_contain_text("on page 3")
    assert {one["rank"] for one in shown.markers() if one["kind"] == "ranked"} == {*range(1, 13), 31}


def test_a_row_and_its_pin_answer_each_other_by_pointer_and_keyboard(page, console, desk, town):
    shown = Shown(page, console)
    shown.row(3).hover()
    assert [fill_of(shown.pin(rank)) == RED for rank in (2, 3)] == [False, True]
    shown.pin(40).hover()
    expect(page.locator(".list .row.hovered")).to_have_attribute("data-rank", "40")
    shown.expect_in_sight(shown.row(40), page.locator(".results .list"))
    assert fill_of(shown.pin(3)) != RED

    shown.leave()
    shown.row(1).focus()
    page.keyboard.press("ArrowDown")
    assert fill_of(shown.pin(2)) == RED
    page.keyboard.press("Enter")
    expect(shown.row(2)).to_have_attribute("aria-current", "true")
    expect(shown.row(2)).to_be_focused()
    expect(page.locator(".marker.selected")).to_have_text("2")
    expect(page.locator(".st-key-home_panel .vega-embed").first).to_be_visible()

    # A home off the page is named on hover, and is marked in list and map once selected.
    shown.rest()
    middle = shown.map.bounding_box()
    middle = (middle["x"] + middle["width"] / 2, middle["y"] + middle["height"] / 2)
    pins = [one for one in shown.markers() if one["kind"] == "plain"]
    rank = min(pins, key=lambda one: dist(one["at"], middle))["rank"]
    home = order(desk)[rank - 1]
    page.locator(f'.plain[data-rank="{rank}"]').hover()
    expect(page.locator(".tip .row")).to_have_attribute("data-home", home)
    page.locator(f'.plain[data-rank="{rank}"]').click()
    expect(page.locator(".elsewhere")).to_contain_text(f"on page {(rank - 1) // 50 + 1}")
    expect(page.locator(".marker.selected")).to_have_text(str(rank))
    assert shown.link["home"] == home


@pytest.mark.slow
def test_homes_on_one_spot_open_as_a_list(page, console, desk, town):
    shown = Shown(page, console, lat=TOWER[0], lon=TOWER[1], radius_miles=0.01, strategy="price")
    assert homes_shown(shown.markers()) == 130
    page.locator(".cluster").click()
    listed = page.get_by_role("dialog", name="130 homes on this spot")
    expect(listed.locator(".row")).to_have_count(100)
    listed.get_by_role("button", name="Show more").click()
    expect(listed.locator(".rank")).to_have_text([str(rank) for rank in range(1, 131)])
    last = listed.locator(".row").last
    expect(last.locator(".name")).to_have_text("Condo tower-129")
    expect(last.locator(".new")).to_have_text("New")
    last.click()
    expect(page.locator(".marker.selected")).to_have_text("130")
    assert shown.link["home"] == "tower-129"
    page.keyboard.press("Escape")
    expect(listed).to_be_hidden()


@pytest.mark.webgl
@pytest.mark.slow
def test_the_view_stays_until_the_place_changes_and_can_be_searched(page, console, desk, town):
    shown = Shown(page, console)
    shown.drawn("land borders rings")
    page.locator(".map iframe").evaluate("(frame) => (frame.contentWindow.isFirstLoad = true)")
    box, fitted, zoom = shown.map.bounding_box(), shown.bounds, shown.zoom
    page.mouse.move(box["x"] + 300, box["y"] + 250)
    page.mouse.down()
    page.mouse.move(box["x"] + 360, box["y"] + 280, steps=3)
    page.mouse.up()
    shown.rest()
    assert shown.bounds[1] < fitted[1] and shown.zoom == zoom and "home" not in shown.link
    page.mouse.wheel(0, -500)
    page.wait_for_function("([map, zoom]) => map.dataset.zoom > zoom", arg=[shown.map.element_handle(), zoom])
    moved = shown.bounds

    choose(page, "Strategy", "distance")
    shown.expect_order(order(desk, strategy="distance")[:50])
    shown.drawn("land borders")
    page.get_by_role("button", name="Next page").click()
    shown.expect_order(order(desk, strategy="distance")[50:100])
    assert shown.bounds == moved

    shown.press("Search this area")
    page.wait_for_url(re.compile("box="))
    assert [float(edge) for edge in shown.link["box"].split(",")] == pytest.approx(moved, abs=1e-5)
    inside = order(desk, strategy="distance", box=shown.link["box"])
    shown.expect_order(inside[:50])
    assert homes_shown(shown.markers()) == len(inside) < TOTAL
    assert shown.bounds == moved

    choose(page, "Place", "West End")
    expect(page.locator(".results")).to_have_attribute("data-total", str(len(order(desk, place="West End"))))
    assert shown.bounds[1] < moved[1] and shown.bounds[3] > moved[3]

    # Selecting narrows the map without reloading it, and brings the home into sight.
    shown.press("Zoom in", 6)
    zoom = shown.zoom
    shown.row(50).click()
    expect(page.locator(".marker.selected")).to_have_text("50")
    shown.expect_in_sight(page.locator(".marker.selected"), shown.map)
    assert shown.map.bounding_box()["width"] < box["width"] and shown.zoom == zoom
    assert page.locator(".map iframe").evaluate("(frame) => frame.contentWindow.isFirstLoad")


@pytest.mark.slow
def test_a_market_across_the_date_line_is_one_map_with_its_own_settings(page, console, desk, actor):
    page.emulate_media(reduced_motion="no-preference")
    add_town(desk, actor, east=266)
    edit_market(desk, actor, "Town", {"distance_unit": "km", "currency": "EUR"})
    shown = Shown(page, console)
    markers = shown.markers()
    assert homes_shown(markers) == TOTAL and shown.zoom > 8
    expect(shown.row(1)).to_contain_text(re.compile(r"€1,250.*0\.11 km"))
    expect(page.locator(".scale")).to_contain_text("km")

    edit_market(desk, actor, "Town", {"cluster_radius": 160})
    shown.press("Zoom out")
    shown.press("Show all results")
    page.get_by_role("button", name="Next page").click()
    expect(shown.rows.first).to_have_attribute("data-rank", "51")
    assert len(shown.markers()) - 50 < (len(markers) - 50) / 2

    shown.press("Zoom in")
    shown.press("Search this area")
    page.wait_for_url(re.compile("box="))
    _, west, _, east = map(float, shown.link["box"].split(","))
    assert west > 179 and east < -179

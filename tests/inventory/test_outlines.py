import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import shapely
from shapely.geometry import shape

from rankdesk.inventory.outlines import outlines_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.geo import Point, wrap_longitude
from strategies.base.markets import Market
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of


def market_with(homes, imported=(), centre=None):
    """A snapshot and its market, from (area, latitude, longitude) and (name, shape)."""
    market = Market(1, "Town", Point(*(centre or homes[0][1:])))
    records = [
        {"id": str(number), "market": 1, "area": area, "latitude": latitude, "longitude": longitude}
        for number, (area, latitude, longitude) in enumerate(homes)
    ]
    catalog = Catalog().with_changes(markets=[market], homes=columns_of(records) if records else None)
    return Snapshot(1, catalog, outlines={1: tuple((name, one.wkb) for name, one in imported)}), market


def district(name, latitude, longitude, size=150):
    points = np.random.default_rng(len(name)).uniform(-0.02, 0.02, (size, 2))
    return [(name, latitude + north, wrap_longitude(longitude + east)) for north, east in points]


def check_tidy(outlines):
    for outline in outlines:
        assert outline.shape.is_valid
        labels = [
            shapely.Point(outline.label.longitude + turn, outline.label.latitude) for turn in (-360, 0, 360)
        ]
        assert outline.shape.contains(labels).any()
    for one, other in combinations(outlines, 2):
        assert one.shape.intersection(other.shape).area < 1e-6 * one.shape.area


def share_inside(outlines, homes):
    shapes = {outline.name: outline.shape for outline in outlines}
    return np.mean([area in shapes and shapely.contains_xy(shapes[area], x, y) for area, y, x in homes])


def test_neighbouring_areas_share_a_border_and_hold_their_homes():
    homes = district("West", 36, -86.04) + district("Middle", 36, -86) + district("Far east", 36, -85.96)
    outlines = outlines_of(*market_with(homes))
    check_tidy(outlines)
    assert [outline.name for outline in outlines] == ["Far east", "Middle", "West"]
    assert share_inside(outlines, homes) > 0.95
    assert outlines[0].shape.distance(outlines[1].shape) < 1e-9


def test_a_home_filed_under_the_wrong_area_makes_no_island():
    homes = [*district("West", 36, -86.04), *district("Middle", 36, -86), ("West", 36, -85.995)]
    middle, west = outlines_of(*market_with(homes))
    for outline in (middle, west):
        [piece] = outline.shape.geoms
        assert not piece.interiors


def test_a_home_with_wrong_coordinates_does_not_stretch_its_area():
    homes = [*district("West", 36, -86.04), *district("Middle", 36, -86), ("West", 0, 0)]
    outlines = outlines_of(*market_with(homes))
    assert share_inside(outlines, homes) > 0.95
    assert sum(outline.shape.area for outline in outlines) < 0.01


@pytest.mark.parametrize(
    "homes",
    [
        [("A", 36, -86)],
        [("A", 36, -86)] * 3 + [("B", 36, -86)],
        [("A", 36, -86), ("B", 36, -86.01)],
        [("AB"[step // 5], 36, -86 + step / 100) for step in range(10)],
        [("ABC"[x // 4], 36 + y / 100, -86 + x / 100) for x in range(12) for y in range(12)],
        [("ABCDE"[n % 5], *home[1:]) for n, home in enumerate(district("Mixed", 36, -86, 400))],
    ],
    ids=["one home", "one spot", "two homes", "a line", "a grid", "areas mixed at random"],
)
def test_awkward_markets_get_tidy_outlines(homes):
    outlines = outlines_of(*market_with(homes))
    check_tidy(outlines)
    assert outlines[0].name == "A"


def test_homes_without_areas_get_the_outline_of_the_market():
    [outline] = outlines_of(*market_with([(None, *home[1:]) for home in district("Any", 36, -86)]))
    assert outline.name == "Town"


def test_a_market_without_homes_has_no_outlines():
    assert outlines_of(*market_with([], centre=(36, -86))) == ()


def test_an_area_across_the_date_line_is_one_small_shape():
    outlines = outlines_of(*market_with(district("Taveuni", -16.8, 180)))
    check_tidy(outlines)
    west, _, east, _ = outlines[0].shape.bounds
    assert east - west < 0.1


def test_outlines_are_kept_until_an_area_changes():
    snapshot, market = market_with(district("West", 36, -86.04) + district("Middle", 36, -86))
    first = outlines_of(snapshot, market)

    def after(**change):
        catalog = snapshot.catalog.with_changes(homes=columns_of([{"id": "0", **change}]))
        return outlines_of(Snapshot(2, catalog), market)

    assert after(priority=90) is first
    assert "Corner" in [outline.name for outline in after(area="Corner")]


def test_imported_outlines_win_and_are_simplified_and_repaired():
    disc = shapely.Point(-86, 36).buffer(0.05, quad_segs=2000)
    bow_tie = shapely.Polygon([(-85.9, 36), (-85.8, 36.1), (-85.8, 36), (-85.9, 36.1)])
    imported = [("Disc", disc), ("Bow tie", bow_tie), ("Road", shapely.LineString([(-86, 36), (-85, 36)]))]
    outlines = outlines_of(*market_with(district("West", 36, -86), imported))
    check_tidy(outlines)
    assert [outline.name for outline in outlines] == ["Disc", "Bow tie"]
    assert shapely.get_num_coordinates(outlines[0].shape) < 200
    assert outlines[0].shape.symmetric_difference(disc).area < 0.01 * disc.area


def test_ashevilles_imported_areas_keep_their_shape(real_file):
    features = json.loads(real_file("markets/asheville-areas.geojson").read_text())["features"]
    imported = [(one["properties"]["neighbourhood"], shape(one["geometry"])) for one in features]
    outlines = outlines_of(*market_with([(None, 35.6, -82.55)], imported))
    for outline, (name, exact) in zip(outlines, imported, strict=True):
        assert outline.name == name
        assert outline.shape.area == pytest.approx(exact.area, rel=0.01)


def test_austins_derived_areas_hold_their_homes(real_file):
    table = pd.read_csv(real_file("markets/austin-2023-09-summary.csv.gz"), dtype={"neighbourhood": str})
    homes = list(table[["neighbourhood", "latitude", "longitude"]].itertuples(index=False))
    outlines = outlines_of(*market_with(homes))
    check_tidy(outlines)
    assert len(outlines) == table["neighbourhood"].nunique()
    assert share_inside(outlines, homes) > 0.9

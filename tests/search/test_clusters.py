import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy.spatial import KDTree

from rankdesk.search.clusters import MAX_ZOOM, PIN_PIXELS, cluster

ZOOMS = range(MAX_ZOOM + 1)


def clustered(points, radius=50, last_zoom=16):
    latitudes, longitudes = np.array(points, float).reshape(-1, 2).T
    return cluster(latitudes, longitudes, radius, last_zoom)


def groups(clusters, zoom):
    """The homes in each marker, with the one it stands on first."""
    return [
        clusters.homes[start : start + count] for start, count in zip(*clusters.markers_at(zoom), strict=True)
    ]


def on_screen(points, zoom):
    """Pixels by the textbook formula."""
    latitudes, longitudes = np.array(points, float).reshape(-1, 2).T
    north = np.log(np.tan(np.pi / 4 + np.radians(latitudes.clip(-85.0511, 85.0511)) / 2))
    return np.column_stack([(longitudes + 180) / 360 % 1 % 1, 0.5 - north / (2 * np.pi)]) * 512 * 2**zoom


def check(points, radius=50, last_zoom=16):
    clusters = clustered(points, radius, last_zoom)
    assert sorted(clusters.homes) == list(range(len(points)))
    for zoom in ZOOMS:
        starts, counts = clusters.markers_at(zoom)
        assert counts.sum() == len(points)
        world = 512 * 2**zoom
        apart = max(radius, PIN_PIXELS) if zoom <= last_zoom else PIN_PIXELS
        pixels = on_screen(points, zoom)[clusters.homes]
        assert not KDTree(pixels[starts], boxsize=[world, 4 * world]).query_pairs(apart - 0.2)
        gaps = np.abs(pixels - pixels[starts].repeat(counts, axis=0))
        # A home can be handed on twice at each zoom, and each zoom's reach is half the one before.
        assert (np.hypot(np.minimum(gaps[:, 0], world - gaps[:, 0]), gaps[:, 1]) <= 4 * apart).all()
    return clusters


def city(size, spread=0.03, centre=(36.16, -86.78)):
    random = np.random.default_rng(size)
    return centre + random.normal(0, spread, (size, 2)) * random.random((size, 1)) ** 2


@pytest.mark.parametrize(("radius", "last_zoom"), [(50, 16), (10, 3), (120, 19), (600, 22)])
def test_a_city_adds_up_and_stays_apart_at_every_zoom(radius, last_zoom):
    check(city(6000), radius, last_zoom)


def test_austin_adds_up_and_its_tower_stays_whole(real_file):
    homes = pd.read_csv(real_file("markets/austin-2023-09-summary.csv.gz"))
    clusters = check(homes[["latitude", "longitude"]].to_numpy())
    assert (
        clusters.markers_at(MAX_ZOOM).counts.max()
        >= homes.value_counts(["latitude", "longitude"]).max()
        == 61
    )


@settings(max_examples=60, deadline=None)
@given(
    centres=some.lists(some.tuples(some.floats(-84, 84), some.floats(-180, 180)), min_size=1, max_size=5),
    spread=some.sampled_from([0, 1e-6, 1e-4, 0.01, 0.2]),
    radius=some.integers(10, 200),
    last_zoom=some.integers(0, 22),
)
def test_homes_anywhere_add_up_and_stay_apart(centres, spread, radius, last_zoom):
    check(np.concatenate([city(40, spread, centre) for centre in centres]), radius, last_zoom)


def test_no_homes_make_no_markers():
    assert all(groups(clustered([]), zoom) == [] for zoom in ZOOMS)


def test_homes_on_one_spot_never_part():
    clusters = clustered([(35.6, -82.55)] * 14)
    assert [clusters.markers_at(zoom).counts.tolist() for zoom in (-1, 0, 16.5, 30)] == [[14]] * 4


def test_a_pile_of_homes_within_a_few_metres_is_gathered():
    assert len(check(city(20_000, 2e-5)).markers_at(16).counts) == 1


def test_two_homes_part_at_the_first_zoom_that_puts_them_a_radius_apart():
    pair = [(0, 10), (0, 10 + 360 * 51 / (512 * 2**12))]
    assert [len(groups(clustered(pair, 50), zoom)) for zoom in (11, 11.9, 12)] == [1, 1, 2]
    assert [len(groups(clustered(pair, 52), zoom)) for zoom in (12, 13)] == [1, 2]


def test_past_the_last_zoom_only_pins_that_would_touch_are_joined():
    pair = [(0, 10), (0, 10 + 360 * 30 / (512 * 2**12))]
    assert len(groups(clustered(pair, last_zoom=12), 12)) == 1
    assert [len(groups(clustered(pair, last_zoom=5), zoom)) for zoom in (11, 12)] == [1, 2]


def test_homes_either_side_of_the_date_line_join():
    clusters = check([(-16.8, 179.999), (-16.8, -179.999), (-16.8, 0)])
    assert sorted(sorted(group) for group in groups(clusters, 10)) == [[0, 1], [2]]
    assert len(groups(clusters, 17)) == 3


def test_wrapped_longitudes_and_the_poles_are_on_the_map():
    assert len(groups(clustered([(10, 180), (10, -180), (10, 540)]), MAX_ZOOM)) == 1
    assert len(groups(clustered([(90, 0), (-90, 0), (89, 0)]), 5)) == 2


def test_a_cluster_stands_on_its_busiest_spot():
    points = [(36.1, -86.7001), *[(36.1, -86.7)] * 5, (36.1, -86.6999)]
    [group] = groups(clustered(points), 8)
    assert points[group[0]] == (36.1, -86.7)


def test_the_order_of_the_homes_changes_nothing():
    points = city(5000).round(4)
    one, other = clustered(points), clustered(np.random.default_rng(1).permutation(points))
    for name in ("x", "y", "first_zooms"):
        assert np.array_equal(getattr(one, name), getattr(other, name))

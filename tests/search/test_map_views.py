"""Searches from a map that is dragged round the world, or zoomed out past its edges."""

import pytest

from rankdesk.core.errors import RankdeskError
from tests.support.stock import add_homes, order_of, query_of

SPOTS = {
    "nashville": (36.16, -86.78),
    "taveuni": (-16.8, 179.9),
    "samoa": (-13.8, -172),
    "oslo": (59.9, 10.7),
}


@pytest.fixture(autouse=True)
def _world(desk):
    add_homes(desk, [{"id": name, "latitude": lat, "longitude": lon} for name, (lat, lon) in SPOTS.items()])


@pytest.mark.parametrize(
    ("view", "found"),
    [
        ((-20, 179, -10, 181), {"taveuni"}),
        ((-20, -181, -10, -170), {"taveuni", "samoa"}),
        ((30, -447, 40, -445), {"nashville"}),
        ((30, 993, 40, 994), {"nashville"}),
        ((-60, 100, 70, 300), {"taveuni", "samoa", "nashville"}),
        ((-85, -445, 85, -85), set(SPOTS)),
        ((-85, -180, 85, 180), set(SPOTS)),
        ((-120, -700, 135, 650), set(SPOTS)),
        ((50, -10, 100, 20), {"oslo"}),
    ],
)
def test_a_view_finds_the_homes_in_it_as_a_box_and_as_a_polygon(desk, view, found):
    south, west, north, east = view
    corners = [(south, west), (south, east), (north, east), (north, west)]
    assert set(order_of(desk, box=",".join(map(str, view)))) == found
    assert set(order_of(desk, polygon=corners)) == found


def test_a_centre_is_wrapped_and_a_view_of_the_world_keeps_its_own(desk):
    assert order_of(desk, lat=36.16, lon=-446.78) == ["nashville"]
    assert query_of(desk, box="-100,-660,100,-260").search.centre == (0, -100)


@pytest.mark.parametrize("area", [{"box": "-122,37,-121,38"}, {"polygon": "-122,37;-121,37;-121,38"}])
def test_latitude_and_longitude_the_wrong_way_round_are_still_refused(desk, area):
    with pytest.raises(RankdeskError, match="beyond a pole"):
        query_of(desk, **area)

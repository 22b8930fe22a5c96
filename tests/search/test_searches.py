import pytest

from rankdesk.core.errors import RankdeskError
from tests.strategies.builders import home
from tests.support.stock import add_homes, order_of, query_of

MEMPHIS = (35.15, -90.05)


@pytest.fixture(autouse=True)
def _markets(desk):
    add_homes(desk, [home("a", 1, area="Midtown"), home("b", 10, area="Côte"), home("c", 40)])
    add_homes(
        desk,
        [{"id": "m", "latitude": MEMPHIS[0], "longitude": MEMPHIS[1], "area": "Midtown"}],
        "Memphis",
        MEMPHIS,
    )


def test_a_market_alone_is_all_of_it_and_a_place_is_fifteen_miles(desk):
    assert order_of(desk) == ["a", "b", "c"]
    assert order_of(desk, market=None, place="cote") == ["b", "a"]


def test_a_point_belongs_to_the_nearest_market(desk):
    assert query_of(desk, market=None, lat=35.3, lon=-89.9).search.market.name == "Memphis"


def test_boxes_and_polygons_are_written_as_text(desk):
    assert order_of(desk, box="36.2,-87,36.4,-86") == ["b"]
    assert order_of(desk, polygon="36.1,-87;36.1,-86.5;36.25,-86.78") == ["a"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"market": None}, "say where"),
        ({"market": "Paris"}, "There are: Memphis, Nashville"),
        ({"market": None, "place": "Midtown"}, "several markets"),
        ({"place": "1 Main Street"}, "set RANKDESK_GEOCODER"),
        ({"lat": 36}, "both lat and lon"),
        ({"lat": 91, "lon": 0}, "lat: should be at most 90"),
        ({"lat": "nan", "lon": 0}, "lat"),
        ({"guests": 0}, "guests"),
        ({"check_in": "2026-03-02"}, "both check-in and check-out"),
        ({"check_in": "2026-03-02", "check_out": "2026-03-02"}, "days after check-in"),
        ({"check_in": "03/02/2026", "check_out": "2026-03-04"}, "check_in"),
        ({"min_price": 9, "max_price": 8}, "lowest price is above"),
        ({"polygon": "0,0;1,1;0,1;1,0"}, "crosses itself"),
        ({"strategy": "best"}, "no strategy “best”"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(desk, options, cause):
    with pytest.raises(RankdeskError, match=cause):
        query_of(desk, **options)

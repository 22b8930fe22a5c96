import pytest

from rankdesk.errors import ConflictError, RankdeskError
from rankdesk.markets import edit_market, rename_areas
from tests.stock import add_homes, order_of
from tests.strategies.builders import home


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(desk, [home("a", 1, area="37201"), home("b", 8, area="37203")])


def test_searches_by_every_former_name_find_the_same_homes(desk, actor):
    before = order_of(desk, market="Nashville", place="37203", radius_miles=1)
    for old, new in (("37203", "Gulch"), ("Gulch", "The Gulch")):
        rename_areas(desk, actor, "Nashville", {old: new})
    for old, new in (("Nashville", "Music City"), ("Music City", "Athens")):
        edit_market(desk, actor, old, {"name": new})
    for market in ("nashville", "Music City", "Athens"):
        for place in ("37203", "gulch", "The Gulch", "Gulch, Nashville"):
            assert order_of(desk, market=market, place=place, radius_miles=1) == before == ["b"]
    assert order_of(desk, place="Music City") == order_of(desk, place="Athens")


def test_a_present_name_wins_over_a_former_one(desk, actor):
    rename_areas(desk, actor, "Nashville", {"37201": "37203", "37203": "Gulch"})
    assert order_of(desk, market="Nashville", place="37203", radius_miles=1) == ["a"]
    edit_market(desk, actor, "Nashville", {"name": "Old Nashville"})
    add_homes(desk, [home("c")], "Nashville")
    assert order_of(desk, market="Nashville") == ["c"]


def test_renaming_what_a_colleague_has_renamed_is_refused(desk, actor):
    rename_areas(desk, actor, "Nashville", {"37201": "Downtown"})
    with pytest.raises(ConflictError, match="since renamed “37201” to “Downtown”"):
        rename_areas(desk, actor, "Nashville", {"37201": "Centre"})


def test_a_market_is_deleted_only_by_its_present_name(desk, actor, command):
    edit_market(desk, actor, "Nashville", {"name": "Music City"})
    assert "is now called “Music City”" in command("market", "delete", "Nashville", "--yes").err
    assert order_of(desk, market="Music City")


def test_a_centre_without_its_minus_sign_is_refused(desk, actor):
    longitude = desk.snapshot().market("Nashville").centre.longitude
    with pytest.raises(RankdeskError, match="longitude seems to have lost or gained a minus sign"):
        edit_market(desk, actor, "Nashville", {"longitude": -longitude})
    assert desk.snapshot().market("Nashville").centre.longitude == longitude

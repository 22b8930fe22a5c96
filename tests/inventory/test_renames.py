import pytest

from rankdesk.analysis.rank_reports.search_check import nearby_search
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.inventory.markets import edit_market, existing_market, rename_areas, write_settings
from tests.strategies.builders import home
from tests.support.stock import add_homes, detail, order_of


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


def test_a_centre_that_is_already_wrong_can_be_put_right(desk, actor):
    longitude = desk.snapshot().market("Nashville").centre.longitude
    with desk.write(actor, "market") as write:
        write_settings(write, existing_market(write.session, "Nashville"), {"longitude": -longitude}, {})
    assert edit_market(desk, actor, "Nashville", {"page_size": 24}) == ["page_size"]
    assert edit_market(desk, actor, "Nashville", {"longitude": longitude}) == ["longitude"]


def test_an_area_with_its_markets_name_is_still_a_homes_own_search(desk, actor):
    rename_areas(desk, actor, "Nashville", {"37203": "Nashville"})
    search = nearby_search(find_subject(desk, actor, "b"))
    assert order_of(desk, market=search.market, place=search.place, radius_miles=1) == ["b"]


def test_an_import_by_a_former_name_updates_the_market_that_has_the_homes(desk, actor, command, tmp_path):
    edit_market(desk, actor, "Nashville", {"name": "Music City"})
    file = tmp_path / "homes.csv"
    file.write_text("id,price\na,120\nb,130\n")
    assert "into Music City" in command("import", "homes", file, "--market", "Nashville").out
    file.write_text("id,market,price\na,nashville,121\nb,Music City,131\n")
    assert command("import", "homes", file).code == 0
    assert [detail(desk, home_id, "price") for home_id in "ab"] == [121, 131]
    assert [market.name for market in desk.snapshot().markets] == ["Music City"]

    file.write_text("id,latitude,longitude\nc,36.16,-86.78\n")
    assert "Nashville is a new market" in command("import", "homes", file, "--market", "Nashville").err

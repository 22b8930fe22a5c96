import pytest

from models import HomeRow
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import rename_areas
from tests.strategies.builders import home
from tests.support.stock import add_homes, detail, order_of


@pytest.fixture
def seen(desk):
    add_homes(desk, [home("a", 1, price=100, area="37203", tags=["Pool"]), home("b", 2, area="37206")])
    snapshot = desk.snapshot()
    return snapshot.catalog.homes.record(snapshot.row_of("a"))


def form(seen, **changes):
    return {name: value for name, value in seen.items() if name != "id"} | changes


def test_a_deactivated_or_moved_home_leaves_the_results(desk, actor, seen):
    edit_home(desk, actor, "a", {"active": False})
    assert order_of(desk) == ["b"]
    edit_home(desk, actor, "a", {"active": True, "latitude": 40})
    assert order_of(desk, radius_miles=15) == ["b"]
    assert order_of(desk) == ["b", "a"]


def test_an_untouched_form_changes_nothing(desk, actor, seen):
    revision = desk.snapshot().revision
    assert edit_home(desk, actor, "a", form(seen, name=""), seen=seen) == []
    assert desk.snapshot().revision == revision


def test_two_editors_keep_each_others_fields_and_clash_on_the_same_one(desk, actor, seen):
    edit_home(desk, actor, "a", form(seen, price=120), seen=seen)
    assert edit_home(desk, actor, "a", form(seen, capacity=4), seen=seen) == ["capacity"]
    with pytest.raises(ConflictError, match=r"tester has since changed the price to 120[.]$"):
        edit_home(desk, actor, "a", form(seen, price=90), seen=seen)
    assert (detail(desk, "a", "price"), detail(desk, "a", "capacity")) == (120, 4)


def test_a_clash_is_told_in_plain_words_and_blames_nobody_for_anothers_change(desk, actor, seen):
    edit_home(desk, actor, "a", {"price": 120, "tags": ["Spa"], "area": None})
    with desk.write(actor, "import") as write:
        write.session.get(HomeRow, "a").price = 1300
    done = "cleared the area, changed the price to 1,300 and changed the tags"
    with pytest.raises(ConflictError, match=f"someone has since {done}[.]$"):
        edit_home(desk, actor, "a", {"area": "East", "price": 90, "tags": ["Gym"]}, seen=seen)


def test_a_home_moved_to_a_renamed_area_follows_its_next_renaming(desk, actor, seen):
    rename_areas(desk, actor, "Nashville", {"37206": "East"})
    edit_home(desk, actor, "a", {"area": "East"})
    rename_areas(desk, actor, "Nashville", {"East": "East Nashville"})
    assert detail(desk, "a", "area") == detail(desk, "b", "area") == "East Nashville"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rating": 7}, "rating: should be at most 5"),
        ({"latitude": None}, "latitude"),
        ({"latitude": 0, "longitude": 0}, "open sea"),
        ({"capacity": 2.5}, "capacity"),
        ({"price": float("nan")}, "price"),
        ({"gender": "dogs"}, "gender"),
        ({"id": "z"}, "id"),
    ],
)
def test_a_bad_detail_is_refused_by_name(desk, actor, seen, changes, cause):
    with pytest.raises(RankdeskError, match=cause):
        edit_home(desk, actor, "a", {"name": "New name"} | changes)
    assert detail(desk, "a", "name") is None

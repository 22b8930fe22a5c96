from datetime import date

import pytest

from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import AccessError, ConflictError, RankdeskError
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market, market_settings_of
from rankdesk.merchandising.history import list_changes, priority_steps, undo, undone_by
from rankdesk.merchandising.priorities.edits import Edit, end_priorities, save_priorities
from rankdesk.merchandising.priorities.timeline import priorities_of
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.stock import add_homes, detail, order_of

DAY = date(2026, 3, 5)


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(desk, [home("a", 1, price=100, listed_on=DAY), home("b", 2), home("c", 3)])


@pytest.fixture
def set_to(desk, actor):
    return lambda **scores: (
        save_priorities(desk, actor, [Edit(one, Priority(n)) for one, n in scores.items()], "Why").change
    )


def scores(desk):
    return [detail(desk, one, "priority") for one in "abc"]


def test_changes_undo_in_reverse_order_and_an_undo_can_be_undone(desk, actor, set_to):
    first, second = set_to(a=60, b=60), set_to(a=90)
    undo(desk, actor, second)
    assert scores(desk) == [60, 60, 50]
    undo(desk, actor, first)
    assert scores(desk) == [50, 50, 50]
    undo(desk, actor, list_changes(desk, actor)[0].id)
    assert scores(desk) == [60, 60, 50]


def test_undoing_a_batch_leaves_later_changes_and_says_so(desk, actor, set_to):
    batch = set_to(a=60, b=60, c=60)
    set_to(b=90)
    undo(desk, actor, batch, ["c"])
    assert [step.state for step in priority_steps(desk, actor, batch)] == [
        "stands",
        "changed since",
        "undone",
    ]
    assert "for 1 priority; 1 changed since and stayed" in undo(desk, actor, batch)
    assert scores(desk) == [50, 90, 50]
    with pytest.raises(ConflictError, match="1 home had a later change"):
        undo(desk, actor, batch)


def test_a_restored_dated_priority_takes_its_old_place_among_the_others(desk, actor):
    save_priorities(desk, actor, [Edit("c", Priority(10, DAY))], "Earlier")
    save_priorities(desk, actor, [Edit("c", Priority(90, None, DAY))], "Later", as_of=DAY)
    ended = end_priorities(desk, actor, priorities_of(desk, actor, "c", DAY)[:1], "Oops")
    undo(desk, actor, ended.change)
    assert order_of(desk, as_of=DAY)[0] == "c"
    assert [one.reason for one in priorities_of(desk, actor, "c", DAY)] == ["Earlier", "Later"]


def test_edits_of_a_home_and_a_market_can_be_undone_once(desk, actor):
    before = desk.snapshot()
    edit_home(
        desk, actor, "a", {"price": None, "tags": ["Pool"], "listed_on": date(2020, 1, 1), "active": False}
    )
    edit_market(desk, actor, "Nashville", {"name": "Music City", "currency": "eur"})
    for change in list_changes(desk, actor, limit=2):
        undo(desk, actor, change.id)
        with pytest.raises(RankdeskError, match="undone already"):
            undo(desk, actor, change.id)
    after = desk.snapshot()
    assert [market_settings_of(market) for market in after.markets] == [market_settings_of(before.markets[0])]
    assert after.catalog.homes.record(after.row_of("a")) == before.catalog.homes.record(before.row_of("a"))


def test_an_edit_counts_as_undone_until_its_undo_is_undone(desk, actor):
    edit_home(desk, actor, "a", {"price": 80})
    edit = list_changes(desk, actor)[0].id
    assert undone_by(desk, actor, edit) is None
    undo(desk, actor, edit)
    undoing = undone_by(desk, actor, edit)
    assert undoing == list_changes(desk, actor)[0]
    undo(desk, actor, undoing.id)
    assert undone_by(desk, actor, edit) is None


def test_an_import_cannot_be_undone(desk, actor):
    with pytest.raises(RankdeskError, match="Only changes to priorities"):
        undo(desk, actor, list_changes(desk, actor)[0].id)


def test_the_history_finds_a_home_inside_a_batch_and_takes_wildcards_as_text(desk, actor, set_to):
    add_homes(desk, [home("z-9")])
    batch = set_to(**{"a": 60, "z-9": 60})
    set_to(b=70)
    assert [change.id for change in list_changes(desk, actor, text="z-9")] == [batch]
    assert list_changes(desk, actor, text="%") == []


def test_the_history_finds_every_kind_of_change_to_a_home_by_its_name(desk, actor, set_to):
    add_homes(desk, [home("h7", name="Zoë's Savannah Loft"), home("h77", name="Barn")])
    batch = set_to(h7=60, a=60, b=60, c=60)
    edit_home(desk, actor, "h7", {"price": 90})
    edit_home(desk, actor, "h77", {"price": 90})
    with desk.write(actor, "availability", "Updated the availability of homes h7, h77 and a"):
        pass
    booking, _, edit = (change.id for change in list_changes(desk, actor, limit=3))
    for text in ("Zoë's Savannah Loft", "zoe’s loft", "savann"):
        assert [change.id for change in list_changes(desk, actor, text=text)] == [booking, edit, batch]
    assert list_changes(desk, actor, text="annah") == []


def test_the_history_finds_the_reasons_in_a_sheet(desk, actor, command, tmp_path):
    sheet = tmp_path / "priorities.csv"
    sheet.write_text("id,priority,reason\na,70,Owner's complaint\nb,80,New photos\n")
    assert command("import", "priorities", sheet, "--reason", "March").code == 0
    for text in ("new PHOTOS", "owner’s complaint", "Ma\u2060rch"):
        assert list_changes(desk, actor, text=text) == list_changes(desk, actor, limit=1)


def test_owners_cannot_read_it_and_support_cannot_undo(desk, set_to):
    change = set_to(a=60)
    with pytest.raises(AccessError):
        list_changes(desk, Actor("owner", Role.OWNER))
    with pytest.raises(AccessError):
        undo(desk, Actor("support", Role.SUPPORT), change)

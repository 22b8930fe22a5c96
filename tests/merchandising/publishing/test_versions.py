from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from models import ChangeRow
from rankdesk.admin.demo.markets import DEMO_MARKET, remove_demo
from rankdesk.admin.demo.strategies import DRAFT_STRATEGY, add_demo_strategies
from rankdesk.core.actors import Role
from rankdesk.core.errors import AccessError, ConflictError, RankdeskError
from rankdesk.merchandising.publishing.publications import publish, roll_back
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy, save_version
from strategies.strategy import Strategy
from tests.merchandising.publishing.changes import ANA, guests_get, with_capacity_weight


def test_saving_adds_a_version_and_rewrites_none(desk, actor, summer):
    second = save_version(desk, actor, summer, with_capacity_weight(summer, 40), note="Groups")
    library = desk.snapshot().registry
    assert (second.reference, second.author, second.note) == ("Summer@2", "tester", "Groups")
    assert library.find("summer") == second
    assert library.find("Summer@1") == summer
    assert summer.strategy == library.find("priority").strategy


def test_the_same_settings_add_no_version_but_a_description_can_change(desk, actor, summer):
    revision = desk.snapshot().revision
    assert save_version(desk, actor, summer, summer.strategy) == summer
    assert desk.snapshot().revision == revision
    save_version(desk, actor, summer, summer.strategy, description="For July")
    assert desk.snapshot().registry.find("Summer") == replace(summer, description="For July")


def test_the_second_editor_is_told_what_the_first_changed(desk, actor, summer):
    theirs = save_version(desk, replace(actor, name="Ana"), summer, with_capacity_weight(summer, 40))
    with pytest.raises(ConflictError, match=r"Ana saved version 2 .* Capacity, weight: 25 → 40"):
        save_version(desk, actor, summer, with_capacity_weight(summer, 5), description="Lost?")
    assert desk.snapshot().registry.find("Summer") == theirs


def test_of_editors_who_save_at_once_exactly_one_succeeds(desk, actor, summer):
    with ThreadPoolExecutor(4) as pool:
        saves = [
            pool.submit(save_version, desk, actor, summer, with_capacity_weight(summer, n)) for n in range(4)
        ]
    assert sum(isinstance(save.exception(), ConflictError) for save in saves) == 3
    assert [save.result() for save in saves if not save.exception()] == [
        desk.snapshot().registry.find("Summer")
    ]


def test_an_edit_never_lands_on_another_strategy_that_took_the_name(desk, actor, summer):
    delete_strategy(desk, actor, "Summer")
    copy_strategy(desk, actor, "price", "Summer")
    with pytest.raises(ConflictError, match="was deleted"):
        save_version(desk, actor, summer, with_capacity_weight(summer, 5))


def test_a_colleagues_description_is_never_overwritten(desk, actor, summer):
    save_version(desk, ANA, summer, summer.strategy, description="For July")
    with pytest.raises(ConflictError, match="description of Summer to “For July”"):
        save_version(desk, actor, summer, summer.strategy, description="For June")
    saved = save_version(desk, actor, summer, with_capacity_weight(summer, 5), description=summer.description)
    assert (saved.number, saved.description) == (2, "For July")


def test_a_deletion_takes_only_the_versions_that_were_seen(desk, actor, summer):
    theirs = save_version(desk, ANA, summer, with_capacity_weight(summer, 40))
    with pytest.raises(ConflictError, match=r"Ana has since saved Summer \(version 2\)"):
        delete_strategy(desk, actor, "Summer", seen=summer)
    delete_strategy(desk, ANA, "Summer", seen=theirs)
    assert delete_strategy(desk, actor, "Summer", seen=theirs) == "Summer has already been deleted."
    copy_strategy(desk, ANA, "price", "Summer")
    with pytest.raises(ConflictError, match="Nothing was deleted"):
        delete_strategy(desk, actor, "Summer", seen=theirs)


def test_built_in_strategies_are_copied_not_edited_or_deleted(desk, actor):
    onion = desk.snapshot().registry.find("onion")
    with pytest.raises(RankdeskError, match="built in"):
        save_version(desk, actor, onion, with_capacity_weight(onion, 1))
    with pytest.raises(RankdeskError, match="built in"):
        delete_strategy(desk, actor, "price")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("summer@2", "cannot hold “@”"),
        ("  ", "letter or digit"),
        ("x" * 61, "at most 60"),
        ("a\0b", "invisible"),
        ("a\u202eb", "invisible"),
        (" ÓNION ", "already a strategy called “onion”"),
    ],
)
def test_bad_names_are_refused(desk, actor, name, cause):
    with pytest.raises(RankdeskError, match=cause):
        copy_strategy(desk, actor, "price", name)


@pytest.mark.parametrize(
    ("reference", "cause"), [("Winter", "no strategy “Winter”"), ("Summer@7", "newest is 1")]
)
def test_an_unknown_reference_says_what_there_is(desk, summer, reference, cause):
    with pytest.raises(RankdeskError, match=cause):
        desk.snapshot().registry.find(reference)


@pytest.mark.parametrize(
    ("market", "at", "use"),
    [
        (None, None, "live as the default"),
        ("Basel", None, "live in Basel"),
        ("Basel", datetime.fromisoformat("2090-01-01"), "scheduled in Basel"),
    ],
)
def test_a_strategy_in_use_cannot_be_deleted(desk, actor, markets, summer, market, at, use):
    publish(desk, actor, "Summer", market, at=at)
    save_version(desk, actor, summer, with_capacity_weight(summer, 40))
    with pytest.raises(RankdeskError, match=f"{use} with version 1"):
        delete_strategy(desk, actor, "Summer")


def test_deleting_one_that_was_once_live_leaves_guests_alone_and_keeps_its_settings(
    desk, actor, markets, summer
):
    for name in ("newest", "Summer", "price"):
        publish(desk, actor, name)
    with pytest.raises(RankdeskError, match="name alone"):
        delete_strategy(desk, actor, "Summer@1")
    delete_strategy(desk, actor, "Summer")
    assert (desk.snapshot().registry.latest_named("Summer"), guests_get(desk)) == (None, "price@1")
    with desk.read() as session:
        record = session.scalars(select(ChangeRow).order_by(ChangeRow.id.desc())).first()
        assert Strategy.model_validate(record.details["versions"][0]) == summer.strategy
    roll_back(desk, actor)
    assert guests_get(desk) == "newest@1"


def test_a_role_that_only_looks_can_neither_save_nor_publish(desk, actor, summer):
    looker = replace(actor, role=Role.EXECUTIVE)
    with pytest.raises(AccessError):
        save_version(desk, looker, summer, with_capacity_weight(summer, 1))
    with pytest.raises(AccessError):
        publish(desk, looker, "Summer")


@pytest.mark.slow
def test_the_demo_brings_a_draft_that_outlives_it_and_leaves_no_publication_behind(desk, actor, demo):
    assert (desk.snapshot().registry.find(DRAFT_STRATEGY).number, guests_get(desk, DEMO_MARKET)) == (
        2,
        "onion@1",
    )
    publish(desk, actor, DRAFT_STRATEGY, DEMO_MARKET)
    publish(desk, actor, f"{DRAFT_STRATEGY}@1", DEMO_MARKET, at=datetime(2090, 7, 1, tzinfo=UTC))

    remove_demo(desk, actor)
    add_demo_strategies(desk)
    library = desk.snapshot().registry
    assert [one.market_id for one in library.publications] == [None]
    assert library.find(DRAFT_STRATEGY).number == 2
    assert delete_strategy(desk, actor, DRAFT_STRATEGY).startswith("Deleted")

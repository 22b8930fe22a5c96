from datetime import date

import pytest

from rankdesk.merchandising.priorities.batches import Overridden, PriorityUpdate, update_priorities
from rankdesk.merchandising.priorities.edits import Edit, overrides_of, save_priorities
from strategies.index.priorities import Priority
from tests.strategies.builders import home
from tests.support.stock import add_homes

JUNE = {day: date(2090, 6, day) for day in range(1, 31)}
WEEK = Priority(70, JUNE[10], JUNE[16])


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(desk, [home(name) for name in ("low", "high", "plain")])


@pytest.fixture
def steered(desk, actor):
    save_priorities(desk, actor, [Edit("low", Priority(20)), Edit("high", Priority(90))], "Decided")


@pytest.mark.parametrize(
    ("earlier", "new", "expected"),
    [
        ([Priority(20)], WEEK, ("lifts", 20)),
        ([Priority(90)], WEEK, ("lowers", 90)),
        ([Priority(20)], Priority(50), ("lifts", 20)),
        ([Priority(60)], WEEK, None),
        ([Priority(70)], WEEK, None),
        ([Priority(50)], WEEK, None),
        ([Priority(20)], Priority(10, JUNE[1]), None),
        ([Priority(20, JUNE[16])], WEEK, ("lifts", 20)),
        ([Priority(20, JUNE[17])], WEEK, None),
        ([Priority(20, None, JUNE[9])], WEEK, None),
        ([Priority(20, stay_until=JUNE[9])], WEEK, None),
        ([Priority(20, stay_from=JUNE[20])], Priority(70, stay_until=JUNE[19]), None),
        ([Priority(20, JUNE[1])], Priority(70), None),  # the dated one still wins
        ([Priority(20), Priority(60, JUNE[1], JUNE[30])], WEEK, None),  # lifted for those days already
        ([Priority(20), Priority(60, JUNE[1], JUNE[15])], WEEK, ("lifts", 20)),
        ([Priority(20), Priority(60, stay_from=JUNE[1])], WEEK, ("lifts", 20)),
    ],
)
def test_an_edit_overrides_only_what_would_have_applied_and_pointed_the_other_way(
    desk, actor, earlier, new, expected
):
    for priority in earlier:
        save_priorities(desk, actor, [Edit("plain", priority)], "Decided")
    previewed = overrides_of(desk, actor, [Edit("plain", new)])
    assert [(one.effect, one.earlier.priority.score) for one in previewed] == ([expected] if expected else [])
    assert save_priorities(desk, actor, [Edit("plain", new)], "Campaign").overrides == previewed


def test_a_batch_from_the_api_reports_them(desk, actor, steered):
    updates = [PriorityUpdate(home_id=one, score=70, live_until=JUNE[9]) for one in ("high", "plain", "low")]
    assert update_priorities(desk, actor, updates, "Campaign").overridden == [
        Overridden("low", "lifts", 20, 70),
        Overridden("high", "lowers", 90, 70),
    ]


def test_the_commands_say_so(command, steered, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,priority,until\nlow,70,2090-06-09\nhigh,70,2090-06-09\n")
    preview = command("import", "priorities", path, "--dry-run")
    assert "lifts 1 home that staff had lowered, and lowers 1 home that staff had raised" in preview.err
    assert "Decided" in preview.out
    said = command("priority", "set", "low", 70, "--until", JUNE[9], "--reason", "Campaign").err
    assert "This lifts home low, which tester lowered to 20 (“Decided”)." in said

from datetime import UTC, datetime, timedelta

import pytest

from rankdesk.analysis.experiments import managing
from rankdesk.analysis.experiments.plans import build_imported_plan
from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import ConflictError, UnavailableError
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.publishing.publications import publish, roll_back
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy
from tests.analysis.experiments.trials import NAME, crowd, plan, start
from tests.support.stock import query_of

ANA, BEN = (Actor(name, Role.REVENUE_MANAGER) for name in ("ana", "ben"))


def imported(desk):
    for arm in "AB":
        crowd(desk, arm, 5, 1)


def draft(desk):
    managing.create_experiment(desk, ANA, plan())


def running(desk):
    start(desk, enrolment=20)


STEPS = {
    "create": (lambda desk: None, managing.create_experiment, [plan()]),
    "start": (draft, managing.start_experiment, [NAME]),
    "delete": (draft, managing.delete_experiment, [NAME]),
    "ramp": (running, managing.ramp_experiment, [NAME, 50]),
    "stop": (running, managing.stop_experiment, [NAME]),
    "publish": (running, managing.publish_arm, [NAME, "B"]),
    "describe": (imported, managing.describe_experiment, [NAME, build_imported_plan(split={"A": 1, "B": 1})]),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_step_sent_twice_is_one_and_a_colleagues_is_refused(town, step):
    prepare, act, arguments = STEPS[step]
    prepare(town)
    seen = town.snapshot().revision
    said, revision = act(town, ANA, *arguments, seen=seen), town.snapshot().revision
    assert act(town, ANA, *arguments, seen=seen) == said
    with pytest.raises(ConflictError, match=f"because ana has since .* {NAME}"):
        act(town, BEN, *arguments, seen=seen)
    assert town.snapshot().revision == revision


def test_a_draft_that_took_a_deleted_ones_name_is_not_started_in_its_place(town):
    draft(town)
    seen = town.snapshot().revision
    managing.delete_experiment(town, BEN, NAME)
    managing.create_experiment(town, BEN, plan(arms=("onion", "price")))
    with pytest.raises(ConflictError, match="ben has since set up the experiment Trial"):
        managing.start_experiment(town, ANA, NAME, seen=seen)


def test_a_plan_is_refused_once_its_strategies_or_the_live_one_are_others(town):
    copy_strategy(town, ANA, "onion", "mine")
    seen = town.snapshot().revision
    delete_strategy(town, BEN, "mine")
    copy_strategy(town, BEN, "priority", "mine")
    with pytest.raises(ConflictError, match="ben has since saved other settings as mine"):
        managing.create_experiment(town, ANA, plan(arms=("onion", "mine@1")), seen=seen)
    publish(town, BEN, "capacity", "Nashville")
    with pytest.raises(ConflictError, match="guests now get capacity"):
        managing.create_experiment(town, ANA, plan(), seen=seen)
    seen = town.snapshot().revision
    roll_back(town, BEN, "Nashville")
    with pytest.raises(ConflictError, match="guests now get onion"):
        managing.create_experiment(town, ANA, plan(), seen=seen)


def test_an_arm_is_not_published_over_a_colleagues_strategy_or_under_their_new_experiment(town):
    start(town)
    seen = town.snapshot().revision
    publish(town, BEN, "capacity", "Nashville")
    with pytest.raises(ConflictError, match="ben has since published capacity"):
        managing.publish_arm(town, ANA, NAME, "B", seen=seen)
    managing.stop_experiment(town, ANA, NAME)
    seen = town.snapshot().revision
    managing.create_experiment(town, BEN, plan("Second"), start=True)
    with pytest.raises(ConflictError, match="ben has since started the experiment Second"):
        managing.publish_arm(town, ANA, NAME, "B", seen=seen)
    assert query_of(town).live.name == "capacity"


def test_publishing_an_arm_says_who_will_not_get_it_and_what_takes_over(town):
    start(town)
    managing.stop_experiment(town, ANA, NAME)
    start(town, "Second", enrolment=20)
    publish(town, BEN, "capacity", "Nashville", at=datetime.now(UTC) + timedelta(3))
    said = managing.publish_arm(town, ANA, NAME, "B")
    assert "20% of visitors in the experiment Second" in said and "capacity is scheduled to take over" in said


def test_an_arm_is_not_published_if_its_experiment_cannot_be_ended(town):
    start(town)
    before = town.snapshot().revision
    with town.engine.begin() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql "
            "AS 'BEGIN RAISE disk_full; END'; "
            "CREATE TRIGGER full_disk BEFORE UPDATE ON experiments EXECUTE FUNCTION full_disk()"
        )
    try:
        with pytest.raises(UnavailableError):
            managing.publish_arm(town, ANA, NAME, "B")
    finally:
        with town.engine.begin() as connection:
            connection.exec_driver_sql("DROP FUNCTION full_disk CASCADE")
    assert town.snapshot().revision == before and query_of(town).live.name == "onion"


def test_history_has_only_what_publishing_an_arm_changed(town):
    def recorded(arm):
        before = town.snapshot().revision
        managing.publish_arm(town, ANA, NAME, arm)
        return {change.action: change.summary for change in list_changes(town, ANA) if change.id > before}

    start(town)
    publish(town, ANA, "onion", "Nashville")
    assert recorded("A") == {"experiment": "Ended the experiment Trial in favour of arm A"}
    assert recorded("A") == {}
    other = recorded("B")
    assert other["experiment"] == "Chose arm B of the finished experiment Trial" and "publish" in other
    roll_back(town, ANA, "Nashville")
    assert recorded("B") == other

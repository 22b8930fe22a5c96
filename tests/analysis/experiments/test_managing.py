import pytest

from rankdesk.analysis.experiments.managing import create_experiment
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy, save_version
from tests.analysis.experiments.trials import NAME, crowd, plan, start, start_earlier
from tests.support.stock import query_of

CREATE = ("experiment", "create", NAME, "onion", "distance", "--market", "Nashville")


def test_from_a_draft_to_a_published_arm(town, command):
    def run(verb, *more):
        return command("experiment", verb, NAME, *more).err

    assert "not known yet" in command(*CREATE, "--split", "90,10", "--page-sizes", ",20").err
    assert not town.snapshot().registry.running_experiments
    assert "has not started, so it cannot be stopped" in run("stop")
    assert "with 20% of visitors" in run("start")
    assert all("A ramp goes up" in run("ramp", share) for share in (10, 20, 101, "nan"))
    assert "up to 50%" in run("ramp", 50)
    assert "cannot be deleted" in run("delete")
    assert "There is no winner. Too early" in run("publish")
    assert "held 20 homes. They go back to 50" in run("publish", "--arm", "b")
    assert (query_of(town).live.name, town.snapshot().registry.running_experiments) == ("distance", {})
    assert "has stopped, so it cannot be started" in run("start")
    assert command("experiment", "list", "--format", "json").json == [
        {
            "name": NAME,
            "state": "stopped",
            "market": "Nashville",
            "arms": ["A: onion", "B: distance, 20 a page"],
        }
    ]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--split", "1,0"], "arms.1.weight"),
        (["--split", "1,2,3"], "2 numbers"),
        (["--page-sizes", "x,5"], "arms.0.page_size"),
        (["--enrol", "0"], "enrolment"),
        (["--measure", "clicks"], "measure"),
        (["nowhere"], "no strategy “nowhere”"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(town, command, more, cause):
    assert cause in command(*CREATE, *more).err
    assert not town.snapshot().registry.experiments


def test_nothing_else_disturbs_a_running_experiment(town, actor, command):
    mine = copy_strategy(town, actor, "distance", "Mine")
    before = start(town, arms=("onion", "Mine"))
    save_version(town, actor, mine, town.snapshot().registry.find("reviews").strategy)
    publish(town, actor, "capacity", "Nashville")
    assert "tested in the experiment Trial" in command("strategy", "delete", "Mine").err
    assert "already an experiment" in command(*CREATE).err
    create_experiment(town, actor, plan("Second"))
    assert "Trial is running in this market" in command("experiment", "start", "Second").err
    assert list(town.snapshot().registry.running_experiments.values()) == [before]

    for words in (
        ("experiment", "stop", NAME),
        ("strategy", "delete", "Mine"),
        ("experiment", "start", "Second"),
    ):
        assert command(*words).code == 0
    assert "B: Mine (version 1)" in command("experiment", "report", NAME).out
    assert "has been deleted" in command("experiment", "publish", NAME, "--arm", "B").err


def test_the_duration_follows_traffic_and_agrees_with_the_time_left(town, command):
    def days(*more):
        asked = ("experiment", "duration", "onion", "distance", "--market", "Nashville", "--format", "json")
        return command(*asked, *more).json["days"]

    start_earlier(town)
    for arm in "AB":
        crowd(town, arm, 1000, 100)
    whole = days("--enrol", 100)
    assert whole == pytest.approx(days("--enrol", 100, "--visitors-a-day", 200, "--conversion", 10), abs=1)
    assert days("--enrol", 50) == pytest.approx(2 * whole, abs=1)
    report = command("experiment", "report", NAME, "--format", "json").json
    assert report["remaining"]["days"] == pytest.approx(whole - 10, rel=0.06)
    assert report["headline"] == "Too early to tell: about 9 more months"

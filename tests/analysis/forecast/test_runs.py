import pytest

from rankdesk.admin.demo.markets import remove_demo
from rankdesk.analysis.forecast.plans import build_plan
from rankdesk.analysis.forecast.runs import (
    cancel_forecast,
    changes_since_forecast,
    get_forecast,
    latest_forecast,
    list_forecasts,
    run_forecast_in_process,
    start_forecast,
)
from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.market_deletion import delete_market
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import create_market, edit_market
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy, save_version
from strategies.index.priorities import Priority
from tests.analysis.forecast.stored_runs import run_of, store_forecast
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

SMALL = {"months": 1, "searches": 30, "runs": 3}
OPTIONS = ("--market", "Nashville", "--months", 1, "--searches", 30, "--runs", 3)


@pytest.fixture
def market(desk):
    homes = [home(name, 1, price=100, reviews=30, area="All") for name in ("near", "next door")]
    add_homes(desk, [*homes, home("far", 2, price=110, reviews=0, area="All")])
    return desk.snapshot().market("Nashville")


def versions(desk, *names):
    return [desk.snapshot().registry.find(name) for name in names]


def test_a_result_is_kept_found_by_its_versions_and_says_what_has_changed_since(desk, actor, market):
    mine, distance, reviews = (
        copy_strategy(desk, actor, "priority", "mine"),
        *versions(desk, "distance", "reviews"),
    )
    done = run_forecast_in_process(desk, actor, market, build_plan([mine, distance], **SMALL))
    assert latest_forecast(desk, actor, market, [distance, mine]) == done
    assert [one.label for one in done.outcomes_of([distance, mine])] == ["distance", "mine (version 1)"]
    assert latest_forecast(desk, actor, market, [distance, reviews]) is None

    add_homes(desk, [home("elsewhere")], "Memphis")
    edit_market(desk, actor, "Memphis", {"needs_calendar": True})
    delete_market(desk, actor, desk.snapshot().market("Memphis").id)
    assert changes_since_forecast(desk, done) == []
    edit_market(desk, actor, "Nashville", {"needs_calendar": True})
    edit_home(desk, actor, "near", {"price": 120})
    save_priorities(desk, actor, [Edit("far", Priority(80))], "Why")
    save_version(desk, actor, mine, reviews.strategy)
    assert changes_since_forecast(desk, done) == [
        "The market's homes, calendars and priorities have changed since.",
        "mine has been changed since, to version 2.",
    ]
    delete_strategy(desk, actor, "mine")
    assert (
        changes_since_forecast(desk, get_forecast(desk, actor, done.id))[-1] == "mine has been deleted since."
    )


def test_guests_see_one_page_of_the_markets_size_and_a_result_says_when_that_has_changed(desk, actor, market):
    add_homes(desk, [home(f"more {number}", 3, price=100, reviews=30, area="All") for number in range(20)])
    plan = build_plan(versions(desk, "distance"), **SMALL)
    long = run_forecast_in_process(desk, actor, market, plan)
    edit_market(desk, actor, "Nashville", {"page_size": 5})
    short = run_forecast_in_process(desk, actor, market, plan)
    conversions = [one.result.outcomes[0].mean("conversion") for one in (short, long)]
    assert conversions[0] < 0.8 * conversions[1]
    assert changes_since_forecast(desk, long) == ["Page one held 50 homes then, and holds 5 now."]
    assert changes_since_forecast(desk, short) == []


def test_an_executive_can_cancel_their_own_and_the_work_stops(desk, market):
    eve, shares = Actor("eve", Role.EXECUTIVE), []

    def cancel(share):
        shares.append(share)
        cancel_forecast(desk, eve, list_forecasts(desk, eve)[0].id)

    with pytest.raises(RankdeskError, match="eve cancelled it"):
        run_forecast_in_process(
            desk, eve, market, build_plan(versions(desk, "onion"), months=24, searches=30, runs=50), cancel
        )
    (stopped,) = list_forecasts(desk, eve)
    assert (stopped.state, stopped.result, len(shares)) == ("cancelled", None, 1)


def test_two_run_at_once_and_one_that_lost_its_process_frees_its_place(desk, actor, market):
    plan = build_plan(versions(desk, "distance"), **SMALL)
    lost, _ = (store_forecast(desk, market, "running") for _ in range(2))
    with pytest.raises(RankdeskError, match="Only 2 forecasts run at once"):
        run_forecast_in_process(desk, actor, market, plan)
    rows(desk, f"UPDATE job_runs SET heard_at = now() - interval '3 minutes' WHERE id = {run_of(desk, lost)}")
    assert get_forecast(desk, actor, lost).state == "failed"
    assert run_forecast_in_process(desk, actor, market, plan).result


def test_the_same_forecast_asked_for_twice_from_one_page_runs_once(desk, actor, market, monkeypatch):
    def forecast_of(run_id):
        return rows(desk, f"SELECT id FROM forecasts WHERE task_run_id = {run_id}")[0][0]

    children = []
    monkeypatch.setattr(
        "rankdesk.analysis.forecast.runs.run_in_child", lambda _, number: children.append(forecast_of(number))
    )
    plan, seen = build_plan(versions(desk, "distance"), **SMALL), desk.snapshot().revision
    asked = [
        start_forecast(desk, who, market, plan, seen=seen) for who in (actor, Actor("eve", Role.EXECUTIVE))
    ]
    assert asked == children * 2
    assert start_forecast(desk, actor, market, plan, seen=desk.snapshot().revision) not in asked


def test_commands_run_show_and_save(desk, market, command):
    ran = command("forecast", "run", "distance", "price-high", *OPTIONS, "--assume", "review_pull=4")
    assert "simulated" in ran.out and "“distance” earns the most" in ran.out
    (listed,) = command("forecast", "list", "--format", "json").json
    shown = command("forecast", "show", listed["id"], "--format", "json").json
    assert (shown["assumptions"]["review_pull"], shown["sources"]["review_pull"]) == (4, "set")
    assert shown["verdict"][2]["leaders"][0] == "price-high"

    found = command("forecast", "find", *OPTIONS, "--tries", 4, "--format", "json").json
    assert command("forecast", "save", found["id"], 4, "--save-as", "found").code == 0
    (saved,) = versions(desk, "found")
    assert saved.strategy.model_dump(mode="json") == found["tried"][-1]["contender"]["strategy"]

    for arguments, cause in [
        (("run", "onion", *OPTIONS, "--assume", "luck=1"), "no assumption “luck”"),
        (("run", "onion", *OPTIONS, "--assume", "charm=0"), "charm: should be at least 1"),
        (("run", "onion", *OPTIONS, "--assume", "charm=nan"), "finite"),
        (("run", "onion", "onion", *OPTIONS), "onion is in it twice"),
        (("run", "onion", *OPTIONS, "--runs", 1), "runs: should be at least 3"),
        (("save", found["id"], 9, "--save-as", "x"), "no strategy called “Try 9”"),
        (("cancel", found["id"]), "not running any more"),
        (("show", 10**30), "There is no forecast"),
    ]:
        assert cause in command("forecast", *arguments).err


def test_removing_a_demo_does_not_outdate_another_markets_forecast(desk, actor):
    add_homes(desk, [home("a", price=100)])
    market = desk.snapshot().market("Nashville")
    with desk.write(actor, "demo") as write:
        create_market(write, "Elsewhere (demo)", market.centre, is_demo=True)
    number = store_forecast(desk, market, "finished", "forecast")
    remove_demo(desk, actor)
    assert changes_since_forecast(desk, get_forecast(desk, actor, number)) == []

import pytest

from rankdesk.analysis.learning.runs import list_runs, start_run
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy
from tests.analysis.learning.stored_runs import REPLAY, report_on, store_run
from tests.console.access.tab import open_tab
from tests.strategies.builders import home
from tests.support.stock import add_homes


@pytest.fixture
def market(desk):
    add_homes(desk, [home("a")])
    return desk.snapshot().market("Nashville")


@pytest.mark.parametrize("has_id", [True, False], ids=["by its id", "stored with only a name"])
def test_a_report_is_not_about_a_new_strategy_of_a_deleted_ones_name(desk, actor, market, has_id):
    first = copy_strategy(desk, actor, "onion", "mine")
    store_run(desk, market, report_on("mine").for_version(first) if has_id else report_on("mine"))
    (run,) = list_runs(desk, actor, market)
    assert run.version_of(run.report.strategy, desk.snapshot().registry) == first
    delete_strategy(desk, actor, "mine")
    copy_strategy(desk, actor, "priority", "mine")
    assert run.version_of(run.report.strategy, desk.snapshot().registry) is None


@pytest.mark.slow
def test_the_page_says_what_has_been_deleted_and_published_since_a_report(desk, actor, market, console):
    copy_strategy(desk, actor, "onion", "mine")
    store_run(desk, market, report_on("mine"))
    with open_tab(console) as tab:
        shown = tab.open("learning")
        assert "Start an A/B test" in shown.buttons and b"Guests now get" not in shown.content
        delete_strategy(desk, actor, "mine")
        copy_strategy(desk, actor, "priority", "mine")
        publish(desk, actor, "distance", "Nashville")
        shown = tab.open("learning")
        assert "Start an A/B test" not in shown.buttons and b"has been deleted since" in shown.content
        assert "Guests now get “distance”".encode() in shown.content


def test_a_plan_that_is_under_way_is_not_started_again(desk, actor, market):
    running = store_run(desk, market)
    assert start_run(desk, actor, market, REPLAY) == running
    assert len(list_runs(desk, actor, market)) == 1

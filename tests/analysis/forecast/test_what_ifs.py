import pytest

from rankdesk.analysis.comparison.answers import answers_of
from rankdesk.analysis.comparison.comparing import compare
from rankdesk.analysis.forecast.runs import default_forecast, save_as_draft
from rankdesk.core.actors import Actor, Role
from tests.analysis.forecast.stored_runs import store_forecast
from tests.console.access.tab import open_tab
from tests.strategies.builders import home
from tests.support.stock import add_homes

ANN, EVE = Actor("ann", Role.REVENUE_MANAGER), Actor("eve", Role.EXECUTIVE)
BY_HAND = {"asked_by": "ann", "assumed": {"review_pull": 10}}
WARNING = "This is a what-if: ann set “Pull of reviews” to 10 by hand."


@pytest.fixture
def market(desk):
    add_homes(desk, [home("a", price=100, area="All")])
    return desk.snapshot().market("Nashville")


def test_a_what_if_is_not_the_summarys_answer(desk, market):
    def compared():
        return compare(desk, EVE, "Nashville", ["reviews", "onion"], searches=40)

    store_forecast(desk, market, "finished", "forecast", **BY_HAND)
    store_forecast(desk, market, "running", "forecast", **BY_HAND)
    assert answers_of(compared()).earning.headline == "No forecast yet"
    usual = store_forecast(desk, market, "finished", "forecast")
    store_forecast(desk, market, "finished", "forecast", **BY_HAND)
    assert compared().forecast.id == usual


@pytest.mark.parametrize("kind", ["forecast", "frontier"])
def test_a_what_if_displaces_the_usual_result_only_for_whoever_ran_it(desk, market, kind):
    def defaults():
        return [default_forecast(desk, who, market, kind).id for who in (ANN, EVE)]

    only = store_forecast(desk, market, "finished", kind, **BY_HAND)
    assert defaults() == [only, only]
    usual = store_forecast(desk, market, "finished", kind)
    later = store_forecast(desk, market, "finished", kind, **BY_HAND)
    assert defaults() == [later, usual]


@pytest.mark.slow
def test_a_what_if_is_marked_wherever_it_is_shown(desk, market, command, console):
    forecast, search = (
        store_forecast(desk, market, "finished", kind, **BY_HAND) for kind in ("forecast", "frontier")
    )
    printed = " ".join(command("forecast", "show", forecast).out.split())
    assert WARNING in printed and "Clear:" not in printed
    assert command("forecast", "list").out.count("what-if") == 2
    assert command("forecast", "show", search, "--format", "json").json["what_if"]
    assert "set by hand" in save_as_draft(desk, ANN, search, "Try 1", "Found").description
    with open_tab(console) as tab:
        for view in ("forecast", "frontier"):
            shown = tab.open(f"compare?view={view}&strategies=reviews&strategies=onion")
            assert any(
                WARNING in one.body.replace("\\", "").replace("\u2060", "") for one in shown.elements("alert")
            )
            assert b"Clear:" not in shown.content

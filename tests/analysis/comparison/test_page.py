import pytest
from playwright.sync_api import expect

from rankdesk.analysis.forecast.plans import build_plan
from rankdesk.analysis.forecast.runs import run_forecast_in_process
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Role
from rankdesk.inventory.homes import edit_home
from tests.analysis.comparison.paper import HOMES
from tests.support.browsing import click_twice, settle, visit
from tests.support.people import add_person, token_for
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows


@pytest.mark.slow
def test_an_executive_lands_on_the_answers_runs_the_forecast_again_and_looks_at_the_maps(desk, console, page):
    add_homes(desk, [one | {"area": "Centre"} for one in HOMES[:3]])
    snapshot = desk.snapshot()
    versions = [snapshot.registry.find(name) for name in ("onion", "reviews", "distance", "capacity")]
    run_forecast_in_process(
        desk, SYSTEM, snapshot.markets[0], build_plan(versions, months=1, searches=30, runs=3)
    )
    # The next one takes its size from this one, and must last until it is cancelled.
    rows(desk, "UPDATE forecasts SET plan = plan || jsonb_build_object('searches', 20000)")
    edit_home(desk, SYSTEM, "a", {"price": 110})
    add_person(desk, "ada", Role.ADMIN)
    add_person(desk, "eve", Role.EXECUTIVE)
    page.context.add_cookies([{"name": COOKIE, "value": token_for(desk, "eve"), "url": console.url}])

    visit(page, console.url)
    earning, fairness, _ = (page.locator(".verdict").nth(place) for place in range(3))
    expect(earning).to_contain_text("Simulated")
    for card in (earning, fairness):
        expect(card.locator(".clear, .unclear")).to_be_in_viewport(ratio=1)
    expect(page.locator(".st-key-unseen .vega-embed .marks")).to_be_attached()
    expect(page.get_by_text("Attention among owners", exact=True)).to_be_hidden()
    click_twice(page.get_by_role("button", name="Run it again"))
    expect(page.get_by_text("eve's forecast is")).to_be_visible()
    assert rows(desk, "SELECT count(*) FROM forecasts") == [(2,)]
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The forecast did not finish. eve cancelled it.")).to_be_visible()

    page.get_by_role("radio", name="One search").click()
    firsts = page.locator(".list .row[data-rank='1']")
    expect(firsts).to_have_count(4)
    assert [one.get_attribute("data-home") for one in firsts.all()[2:]] == ["a", "c"]
    firsts.last.click()
    expect(page.locator(".compared.column").nth(2)).to_contain_text("Chosen home is no. 3")
    settle(page)
    assert all(part in page.url for part in ("/compare?", "strategies=capacity", "view=search", "home=c"))

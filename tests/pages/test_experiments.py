from playwright.sync_api import expect

from tests.browsing import choose, enter, press, visit
from tests.experiments.trials import NAME, crowd
from tests.stock import add_homes, query_of
from tests.strategies.builders import home


def test_a_manager_plans_an_experiment_and_publishes_its_winner(desk, console, page):
    add_homes(desk, [home("old", reviews=9), home("new", 1, reviews=0)])
    visit(page, f"{console.url}/experiments")
    press(page, "New experiment")
    enter(page, "Name", NAME)
    choose(page, "Arm B", "distance")
    enter(page, "Visitors a day", 50_000)
    enter(page, "Of whom book (%)", 3)
    expect(page.get_by_text("It takes about 21 days to detect a 10% change in conversion")).to_be_visible()
    press(page, "Start now")
    expect(page.get_by_role("heading", name="Too early to tell")).to_be_visible()

    crowd(desk, "A", 1000, 100, ("old", "new"))
    crowd(desk, "B", 1000, 200)
    page.reload()
    verdict = page.get_by_role("heading", name="“distance” is better than “onion”, but it starves new homes")
    expect(verdict).to_be_in_viewport()
    press(page, "Publish the winner")
    press(page, "Publish now")
    expect(page.get_by_text("Arm B was published")).to_be_visible()
    assert query_of(desk).live.name == "distance"

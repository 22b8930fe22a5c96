from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.analysis.experiments import managing
from rankdesk.analysis.experiments.lookup import list_experiments
from rankdesk.analysis.experiments.plans import build_imported_plan
from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.merchandising.publishing.publications import publish
from tests.analysis.experiments.trials import NAME, crowd, plan, start
from tests.strategies.builders import home
from tests.support.browsing import choose, click_twice, enter, press, settle, visit
from tests.support.stock import add_homes, query_of
from tests.tracking.events.guests import rows

BEN = Actor("ben", Role.REVENUE_MANAGER)


def opened(page, label):
    page.get_by_role("button", name=label).first.click()
    dialog = page.get_by_role("dialog")
    expect(
        dialog.get_by_role("button", name="Cancel").or_(dialog.get_by_text("Start now")).first
    ).to_be_visible()
    settle(page)  # until then it can still hold the fields of its last opening
    return dialog


def saved_twice(dialog, label):
    click_twice(dialog.get_by_role("button", name=label))
    expect(dialog).to_be_hidden()
    expect(confirmation := dialog.page.get_by_test_id("stToast")).to_have_count(1)
    expect(confirmation).not_to_contain_text("Nothing was")
    confirmation.get_by_role("button", name="Close").click()  # it covers the page's buttons


def refused(dialog, label, cause):
    press(dialog, label)
    expect(dialog.get_by_role("alert").last).to_contain_text(cause)


def dropped(dialog, label="Drop my change"):
    press(dialog, label)
    expect(dialog).to_be_hidden()


def steps(desk):
    """The first word of each change to an experiment that was not made behind the page's back."""
    mine = "action = 'experiment' AND actor NOT IN ('ben', 'Rankdesk')"
    return [
        summary.split()[0]
        for (summary,) in rows(desk, f"SELECT summary FROM changes WHERE {mine} ORDER BY id")
    ]


@pytest.mark.slow
def test_a_manager_plans_an_experiment_and_publishes_its_winner(desk, console, page):
    add_homes(desk, [home("old", reviews=9), home("new", 1, reviews=0)])
    visit(page, f"{console.url}/experiments")
    press(page, "New experiment")
    page.get_by_role("textbox", name="Name").fill(NAME)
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


@pytest.mark.slow
def test_every_click_after_a_change_of_state_is_about_the_experiment_on_screen(desk, console, page):
    add_homes(desk, [home("a")])
    start(desk, "Older", arms=("onion", "capacity"))
    managing.stop_experiment(desk, BEN, "Older")
    managing.create_experiment(desk, BEN, plan(enrolment=20))
    visit(page, f"{console.url}/experiments")
    for button, action in (("Start", "Start now"), ("Ramp up", "Ramp up now"), ("Stop", "Stop now")):
        dialog = opened(page, button)
        expect(dialog).to_contain_text(NAME)
        saved_twice(dialog, action)

    # It heads the list now, and its arms are the wrong ones.
    managing.create_experiment(desk, BEN, plan("Second", ("onion", "price"), enrolment=30), start=True)
    publish(desk, BEN, "reviews", "Nashville", at=datetime.now(UTC) + timedelta(3))
    dialog = opened(page, "Publish an arm")
    refused(dialog, "Publish now", "Fill in “Arm”")
    dialog.get_by_text("B: distance").click()
    for words in (NAME, "30% of visitors in the experiment Second", "reviews is scheduled to take over"):
        expect(dialog).to_contain_text(words)
    expect(dialog).not_to_contain_text("every guest")
    saved_twice(dialog, "Publish now")
    expect(page.get_by_text("Arm B was published")).to_be_visible()
    expect(page.get_by_text("There is no experiment")).to_have_count(0)
    assert (query_of(desk).live.name, steps(desk)) == ("distance", ["Started", "Ramped", "Stopped", "Chose"])


@pytest.mark.slow
def test_no_dialog_overwrites_a_colleague_or_keeps_a_cancelled_edit(desk, console, page):
    add_homes(desk, [home("a")])
    managing.create_experiment(desk, BEN, plan(enrolment=20))
    visit(page, f"{console.url}/experiments")
    for button, action, rival in (("Delete", "Delete it", "price"), ("Start", "Start now", "reviews")):
        managing.delete_experiment(desk, BEN, NAME)  # before the dialog opens, on a page that is out of date
        managing.create_experiment(desk, BEN, plan(arms=("onion", rival), enrolment=20))
        refused(dialog := opened(page, button), action, "ben has since set up the experiment Trial")
        dropped(dialog)
    saved_twice(opened(page, "Start"), "Start now")

    share = (dialog := opened(page, "Ramp up")).get_by_label("Visitors who take part (%)")
    enter(dialog, "Visitors who take part (%)", 90)
    dropped(dialog, "Cancel")
    opened(page, "Ramp up")
    expect(share).to_have_value("40")
    share.fill("850")
    press(dialog, "Ramp up now")
    share.fill("60")
    managing.ramp_experiment(desk, BEN, NAME, 30)
    refused(dialog, "Ramp up now", "ben has since ramped the experiment Trial up to 30%")
    dropped(dialog)

    enter(opened(page, "Stop"), "Why (optional)", "Never mind")
    page.keyboard.press("Escape")
    expect(opened(page, "Stop").get_by_label("Why (optional)")).to_have_value("")
    managing.stop_experiment(desk, BEN, NAME)
    refused(dialog, "Stop now", "ben has since stopped")
    dropped(dialog)

    opened(page, "Publish an arm").get_by_text("A: onion").click()
    dropped(dialog, "Cancel")
    expect(opened(page, "Publish an arm").get_by_role("radio", checked=True)).to_have_count(0)
    dialog.get_by_text("B: reviews").click()
    publish(desk, BEN, "capacity", "Nashville")
    refused(dialog, "Publish now", "ben has since published capacity")
    assert (query_of(desk).live.name, steps(desk)) == ("capacity", ["Started"])
    saved_twice(dialog, "Publish it all the same")
    assert query_of(desk).live.name == "reviews"


@pytest.mark.slow
def test_a_new_experiment_and_an_imported_ones_plan_are_saved_as_shown_and_once(desk, console, page):
    add_homes(desk, [home("old")])
    for arm in "AB":
        crowd(desk, arm, 5, 1, experiment="Elsewhere")
    visit(page, f"{console.url}/experiments")
    enter(dialog := opened(page, "Give its plan"), "Weight of A", 7)
    dropped(dialog, "Cancel")
    expect(opened(page, "Give its plan").get_by_label("Weight of A")).to_have_value("1")
    expect(dialog).to_contain_text("Elsewhere")
    managing.describe_experiment(desk, BEN, "Elsewhere", build_imported_plan(split={"A": 2, "B": 1}))
    refused(dialog, "Save the plan", "ben has since recorded the plan")
    dropped(dialog)
    choose(opened(page, "Give its plan"), "The control", "B")
    saved_twice(dialog, "Save the plan")
    expect(page.get_by_text("Split 1 : 2")).to_be_visible()

    name = opened(page, "New experiment").get_by_role("textbox", name="Name")
    name.fill("Cancelled")
    choose(dialog, "Arm B", "price-high")
    page.keyboard.press("Escape")
    opened(page, "New experiment")
    expect(name).to_have_value("")
    expect(dialog).not_to_contain_text("price-high")
    name.fill(NAME)
    choose(dialog, "Arm B", "distance")
    publish(desk, BEN, "capacity", "Nashville")
    refused(dialog, "Save as a draft", "guests now get capacity")
    expect(dialog).to_contain_text("get “A: capacity”")
    dialog.get_by_label("Weight of B").fill("3")  # which arrives with the click
    press(dialog, "Save as a draft")
    expect(page.get_by_text("No guest has met it yet")).to_be_visible()
    page.get_by_test_id("stToast").get_by_role("button", name="Close").click()
    arms = list_experiments(desk, BEN)[0].arms
    assert [(arm.strategy, arm.weight) for arm in arms] == [("capacity", 1), ("distance", 3)]
    saved_twice(opened(page, "Delete"), "Delete it")
    expect(page.get_by_text("There is no experiment")).to_have_count(0)
    opened(page, "New experiment").get_by_role("textbox", name="Name").fill("Again")
    name.press("Tab")
    saved_twice(dialog, "Start now")
    assert steps(desk) == ["Recorded", "Set", "Deleted", "Started"]


@pytest.mark.slow
def test_the_dialogs_say_what_is_true_of_the_market_now(desk, console, page):
    add_homes(desk, [home("a")])
    start(desk)
    managing.create_experiment(desk, BEN, plan("Next"))
    publish(desk, BEN, "capacity", "Nashville")
    visit(page, f"{console.url}/experiments?experiment=Next")
    expect(dialog := opened(page, "Start")).to_contain_text(
        "get capacity, which is not the control, A: onion"
    )
    expect(dialog).to_contain_text(f"It can start once “{NAME}” has stopped")
    expect(dialog.get_by_role("button", name="Start now")).to_be_disabled()

    visit(page, f"{console.url}/experiments?experiment={NAME}")
    expect(opened(page, "Publish an arm")).to_contain_text("The experiment ends")
    managing.stop_experiment(desk, BEN, NAME)
    dialog.get_by_text("B: distance").click()
    expect(dialog).not_to_contain_text("The experiment ends")


@pytest.mark.slow
def test_a_new_experiment_does_not_propose_a_nightly_draft(desk, demo, console, page):
    run_job_here(desk, SYSTEM, "train")
    assert desk.snapshot().registry.find("nightly Nashville (demo)")
    visit(page, f"{console.url}/experiments")
    rival = opened(page, "New experiment").get_by_role("combobox", name="Arm B")
    assert rival.input_value().startswith("Demo: ")

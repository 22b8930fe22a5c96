import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from rankdesk.admin.accounts.managing import create_account
from rankdesk.admin.accounts.sign_ins import sign_in
from rankdesk.admin.jobs.registry import JOBS
from rankdesk.admin.jobs.runs import jobs_overview, run_job_here
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Role
from tests.analysis.rank_reports.street import NAME, SECRET, add_street, set_priority, today
from tests.support.browsing import choose, enter, press, settle, visit

PASSWORD = "a long enough pass phrase"
USUAL = "Guests usually find this home at rank 70, on page 2."


def stock(desk):
    add_street(desk, capacity=4)
    run_job_here(desk, SYSTEM, "snapshots", day=today() - timedelta(3))
    set_priority(desk, "mine", 37)


@pytest.mark.slow
def test_support_answers_an_owner_hands_on_a_link_and_asks_for_a_look(desk, console, page):
    stock(desk)
    visit(page, f"{console.url}/home")
    page.get_by_label("Find a home").press_sequentially("olive")
    expect(page.get_by_text(USUAL)).to_be_in_viewport()
    for text in (
        NAME,
        "37 of 100",
        f"Priority 37 (“{SECRET}”)",
        "rank 70 to",
        "no dates or filters",
        "Hollow points are simulated",
    ):
        expect(page.get_by_text(text).first).to_be_visible()

    page.get_by_text("One search").click()
    expect(page.get_by_text("This search shows it at rank 70 of 70, on page 2.")).to_be_in_viewport()
    expect(page.locator(".results .list .rows .row")).to_have_count(20)
    enter(page, "Guests", 6)
    expect(page.get_by_text("Sleeps 4; the search was for 6.")).to_be_in_viewport()

    press(page, "Share a link")
    press(page, "Make a link")
    address = page.get_by_role("dialog").get_by_text("/report/").inner_text()
    report = page.context.new_page()
    report.goto(address)
    expect(report.get_by_role("heading", level=1)).to_have_text(NAME)
    expect(report.locator("main")).to_contain_text("Sleeps 4; the search was for 6.")
    assert report.get_by_role("img").evaluate("(picture) => picture.naturalWidth") > 0
    assert not re.search(f"(?i)priorit|{SECRET}|987", report.locator("main").inner_text())
    for media, paper in (("screen", "rgb(17, 23, 26)"), ("print", "rgb(255, 255, 255)")):
        report.emulate_media(media=media, color_scheme="dark")
        expect(report.locator("main")).to_have_css("background-color", paper)
    press(page, "Revoke")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    assert report.reload().status == 404
    report.close()
    page.keyboard.press("Escape")

    press(page, "Ask for a look")
    page.get_by_label("What should they look at?").fill("Is *37* still meant?")
    press(page, "Send the request")
    expect(page.get_by_text("Waiting for a look")).to_be_visible()
    visit(page, f"{console.url}/requests")
    expect(page.get_by_text("Is *37* still meant?")).to_be_visible()
    page.get_by_label("What was done or decided").fill("Yes, until spring")
    press(page, "Answer and close")
    expect(page.get_by_text("No request is waiting")).to_be_visible()
    page.get_by_role("link", name="Where it ranks").click()
    expect(page.get_by_text("Yes, until spring")).to_be_visible()
    expect(page.get_by_text(USUAL)).to_be_visible()


@pytest.mark.slow
def test_staff_bring_a_search_along_try_a_home_not_yet_listed_and_run_a_job(desk, console, page):
    stock(desk)
    visit(page, f"{console.url}/?market=Nashville&guests=3&home=mine")
    page.get_by_role("link", name="Where it ranks").click()
    expect(page.get_by_text("This search shows it at rank 70")).to_be_visible()
    settle(page)
    expect(page.get_by_label("Guests", exact=True)).to_have_value("3")
    visit(page, f"{console.url}/prospect?home_capacity=16")
    choose(page, "Where it is", "Riverside")
    expect(page.get_by_text("Guests would usually find this home at rank")).to_be_visible()
    for job in JOBS:
        if job.name != "snapshots":  # which has run
            run_job_here(desk, SYSTEM, job.name)
    visit(page, f"{console.url}/jobs")
    expect(page.get_by_text("Every job's last run succeeded.")).to_be_visible()
    press(page, "Run now")
    expect(page.get_by_text("The job “Revenue per view” is waiting to run in Nashville.")).to_be_visible()
    assert [run.state for run in jobs_overview(desk, SYSTEM).recent] == ["waiting"] + ["succeeded"] * len(
        JOBS
    )


@pytest.mark.slow
def test_an_owner_on_a_phone_gets_their_answer_and_nothing_from_inside(desk, console, page):
    stock(desk)
    create_account(desk, SYSTEM, "admin", Role.ADMIN, PASSWORD)
    create_account(desk, SYSTEM, "olive", Role.OWNER, PASSWORD, owner_ids=["olive"])
    token = sign_in(desk, "olive", PASSWORD, "127.0.0.1")
    page.context.add_cookies([{"name": COOKIE, "value": token, "url": console.url}])
    page.set_viewport_size({"width": 390, "height": 780})
    sent = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))

    visit(page, console.url)
    expect(page.get_by_text(USUAL)).to_be_in_viewport()
    expect(page.get_by_text("Our staff have placed this home lower, which")).to_be_visible()
    for view, sign in (
        ("By place", "Each circle is a place"),
        ("One search", "This search shows it at rank 70"),
    ):
        page.get_by_text(view).click()
        expect(page.get_by_text(sign)).to_be_visible()
        assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")
    expect(
        page.get_by_text("Ten more five-star reviews").or_(page.get_by_text("Tried, with")).first
    ).to_be_visible()
    expect(page.get_by_role("button", name="Share a link")).to_have_count(0)
    page.get_by_test_id("stMain").evaluate("(main) => main.scrollTo(0, 0)")
    press(page, "Filters")
    for label in ("Keyword", "Highest price", "Home type"):
        expect(page.get_by_label(label).first).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    own = page.request.get(console.url + page.get_by_role("link", name="Report").get_attribute("href"))
    assert USUAL in own.text()
    everything = b"".join(sent).replace(b"\\", b"") + own.body()
    assert b"rank 70" in everything
    assert not re.search(
        rb'(?i)37 of 100|"priority":|priority of|Quiet deal|987,?654|by [\d.]+ point', everything
    )

    assert page.request.get(f"{console.url}/printable?home=h1").status == 403
    visit(page, f"{console.url}/home?home=h1")
    expect(page.get_by_text("None of your homes has the id")).to_be_visible()
    visit(page, f"{console.url}/how_ranking_works")
    expect(page.get_by_text("Staff can adjust placement")).to_be_visible()


@pytest.mark.slow
def test_a_home_not_yet_listed_keeps_the_cents_of_its_price_and_fee(desk, console, page):
    add_street(desk)
    search = f"view=search&check_in={today() + timedelta(7)}&check_out={today() + timedelta(9)}"
    visit(page, f"{console.url}/prospect?home_at=Riverside&{search}")
    enter(page, "Price (USD)", 149.5)
    enter(page, "Cleaning fee", 79.99)
    expect(page.locator(".results .list").get_by_text("$378.99 total").first).to_be_attached()
    first, last = (page.get_by_label(name, exact=True).bounding_box() for name in ("Sleeps", "Their rating"))
    assert first["y"] == last["y"]

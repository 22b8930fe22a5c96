import pytest
from playwright.sync_api import expect

from rankdesk.admin.jobs.runs import jobs_overview, queue_job, run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.history import list_changes
from tests.strategies.builders import home
from tests.support.browsing import click_twice, visit
from tests.support.stock import add_homes


def test_a_run_that_began_after_the_one_seen_is_not_doubled(desk, actor):
    add_homes(desk, [home("a")])
    [theirs] = run_job_here(desk, SYSTEM, "retention")
    assert queue_job(desk, actor, "retention", seen=0) == [theirs.id]
    assert list_changes(desk, actor)[0].actor == SYSTEM.name
    assert queue_job(desk, actor, "retention", seen=theirs.id) != [theirs.id]


@pytest.mark.slow
def test_a_double_click_runs_a_job_once_and_the_page_quotes_no_command(desk, actor, console, page):
    add_homes(desk, [home("a")])
    visit(page, f"{console.url}/jobs")
    expect(page.get_by_text("No worker is running")).to_be_visible()
    expect(page.locator("code")).to_have_count(0)
    buttons = page.get_by_role("button", name="Run now")
    for place in range(2):
        click_twice(buttons.nth(place))
        expect(buttons.nth(place)).to_be_disabled()
    assert len(jobs_overview(desk, actor).recent) == 2
    assert [one.action for one in list_changes(desk, actor)].count("job") == 2

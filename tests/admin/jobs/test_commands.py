import os
import subprocess
import time
from datetime import timedelta

import pytest

from rankdesk.admin.jobs.registry import JOBS
from rankdesk.admin.jobs.runs import jobs_overview, queue_job
from rankdesk.analysis.rank_reports.snapshots import daily_ranks_of
from rankdesk.core.actors import SYSTEM
from tests.analysis.rank_reports.street import add_street, today
from tests.support.servers import RANKDESK, running_console


def wait_for(desk, condition):
    deadline = time.monotonic() + 90
    while not condition(found := jobs_overview(desk, SYSTEM)):
        assert time.monotonic() < deadline, found
        time.sleep(0.1)
    return found


def test_a_job_is_run_for_a_day_and_then_listed(desk, command):
    add_street(desk)
    day = today() - timedelta(5)
    [run] = command("jobs", "run", "snapshots", "--as-of", day, "--format", "json").json
    assert (run["day"], run["state"], run["outcome"]) == (
        str(day),
        "succeeded",
        "Recorded the ranks of 70 homes.",
    )
    with desk.read() as session:
        [stored] = daily_ranks_of(session, desk.snapshot().markets[0], "mine", today())
    assert (stored.day, stored.figures.median) == (day, 61)
    listed = command("jobs", "list")
    assert "03:00 C" in listed.out
    assert "succeeded" in listed.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing"], "There is no job “nothing”. There are: rpv, snapshots"),
        (["snapshots", "--as-of", "soon"], "YYYY-MM-DD, not “soon”"),
        (["snapshots", "--as-of", "1900-01-01"], "must be from 2000-01-01"),
        (["snapshots", "--market", "Oz"], "There is no market “Oz”"),
    ],
)
def test_a_wrong_argument_is_named(desk, command, arguments, cause):
    add_street(desk)
    result = command("jobs", "run", *arguments)
    assert result.code == 1
    assert cause in result.err


@pytest.mark.slow
def test_a_server_and_a_worker_share_the_runs_and_both_stop_cleanly(desk, tmp_path):
    add_street(desk)
    settings = {
        "RANKDESK_DATABASE_URL": desk.settings.database_url.get_secret_value(),
        "RANKDESK_JOBS": "true",
    }
    worker = subprocess.Popen(
        [*RANKDESK, "worker"], env=os.environ | settings, stderr=subprocess.PIPE, text=True
    )
    try:
        with running_console(tmp_path, **settings) as server:
            wait_for(desk, lambda found: found.workers == 2 and len(found.recent) == len(JOBS))
            wait_for(desk, lambda found: all(run.state == "succeeded" for run in found.recent))
            queue_job(desk, SYSTEM, "snapshots")
            found = wait_for(desk, lambda found: found.recent[0].state == "succeeded")
    finally:
        worker.terminate()
        log = worker.communicate(timeout=60)[1]
    assert [(run.asked_by, run.attempts) for run in found.recent] == [(SYSTEM.name, 1)] + [(None, 1)] * len(
        JOBS
    )
    assert (worker.returncode, jobs_overview(desk, SYSTEM).workers) == (0, 0)
    assert "Traceback" not in log + server.log()

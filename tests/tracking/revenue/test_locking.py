"""A refresh holds the commit lock only to store its scores."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import UnavailableError
from rankdesk.tracking.revenue import refreshing
from tests.api.callers import until
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows
from tests.tracking.revenue.town import add_traffic, exported

DAY = datetime.now(UTC).date() - timedelta(4)
IS_FREE = f"SELECT pg_try_advisory_xact_lock({Lock.COMMIT.value})"


@pytest.fixture
def town(desk, tmp_path):
    add_homes(desk, [home("a"), home("b")])
    add_traffic(desk, tmp_path, [(DAY, "a", 10, 40), (DAY, "b", 10, 0)])
    return desk


def test_other_writers_get_in_while_it_scores_and_while_it_scores_again(town, monkeypatch):
    scores_of, was_free = refreshing.rpv_scores, []

    def noting_the_lock(views, revenue):
        was_free.append(rows(town, IS_FREE) == [(True,)])
        if len(was_free) == 1:
            rows(town, "UPDATE revenue_scores SET refreshed_at = now()")  # as an import does
        return scores_of(views, revenue)

    monkeypatch.setattr(refreshing, "rpv_scores", noting_the_lock)
    assert run_job_here(town, SYSTEM, "rpv", "Nashville", None)[0].state == "succeeded"
    assert was_free == [True] * 6


def test_postgres_takes_the_commit_lock_back_from_a_refresh_that_is_suspended(town, monkeypatch):
    store = refreshing._store

    def suspended(*arguments):
        until(lambda: rows(town, IS_FREE) == [(True,)])
        store(*arguments)

    monkeypatch.setattr(refreshing, "BULK_IDLE_SECONDS", 0.2)
    monkeypatch.setattr(refreshing, "_store", suspended)
    with pytest.raises(UnavailableError), town.unaudited_transaction() as session:
        now = datetime.now(UTC)
        refreshing.refresh(session, town.settings, town.snapshot().market("Nashville"), now.date(), now)


def test_it_waits_for_an_import_of_traffic_without_the_commit_lock(town):
    lock = refreshing._lock_key(town.snapshot().market("Nashville"))
    with ThreadPoolExecutor() as threads:
        with town.unaudited_transaction() as importing:
            importing.execute(select(func.pg_advisory_xact_lock(lock)))
            running = threads.submit(run_job_here, town, SYSTEM, "rpv", "Nashville", None)
            until(lambda: rows(town, f"SELECT FROM pg_locks WHERE NOT granted AND classid = {lock >> 32}"))
            assert rows(town, IS_FREE) == [(True,)]
        assert running.result()[0].outcome.startswith("Scored 2 homes")
    assert exported(town)["a"] == (1, 1.5, 1.5)

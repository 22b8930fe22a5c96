from dataclasses import replace

from rankdesk.analysis.forecast.runs import get_forecast
from rankdesk.analysis.forecast.task import FORECASTING
from rankdesk.store.tasks import lifecycle
from rankdesk.store.tasks.attached import run_attached
from tests.analysis.forecast.stored_runs import run_of, store_forecast
from tests.api.callers import until
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows


def test_a_task_that_reports_no_progress_for_minutes_is_not_taken_for_dead(desk, actor, monkeypatch):
    monkeypatch.setattr(lifecycle, "HEARTBEAT_SECONDS", 0.01)
    add_homes(desk, [home("a", price=100)])

    def slow_query(_work):
        rows(desk, "UPDATE job_runs SET heard_at = now() - interval '3 minutes'")
        until(lambda: get_forecast(desk, actor, task_id).is_running)

    task_id = store_forecast(desk, desk.snapshot().market("Nashville"), "running")
    run_attached(desk, run_of(desk, task_id), [replace(FORECASTING, work=slow_query)])
    assert get_forecast(desk, actor, task_id).state == "finished"

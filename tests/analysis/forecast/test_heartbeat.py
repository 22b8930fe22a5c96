from dataclasses import replace

from rankdesk.analysis.forecast.process import FORECASTING
from rankdesk.analysis.forecast.runs import get_forecast
from rankdesk.store.background import tasks
from tests.analysis.forecast.stored_runs import store_forecast
from tests.api.callers import until
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows


def test_a_task_that_reports_no_progress_for_minutes_is_not_taken_for_dead(desk, actor, monkeypatch):
    monkeypatch.setattr(tasks, "HEARTBEAT_SECONDS", 0.01, raising=False)
    add_homes(desk, [home("a", price=100)])

    def slow_query(desk, task_id, _progress):
        rows(desk, "UPDATE forecasts SET heard_at = now() - interval '3 minutes'")
        until(lambda: get_forecast(desk, actor, task_id).is_running)
        return {}

    task_id = store_forecast(desk, desk.snapshot().market("Nashville"), "running")
    replace(FORECASTING, work=slow_query).carry_out(desk, task_id)
    assert get_forecast(desk, actor, task_id).state == "finished"

"""Carrying out a stored plan: here, or in a child of the server, whose pages it must not slow."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from models import ForecastRow
from rankdesk.analysis.forecast.plans import Plan
from rankdesk.search.searches import moment_on
from rankdesk.store.background.tasks import NoLongerWantedError, Task, Watcher
from rankdesk.store.desk import Desk


def _work(desk: Desk, forecast_id: int, progress: Watcher) -> dict[str, Any]:
    from rankdesk.analysis.forecast.fitting import fit_assumptions
    from rankdesk.analysis.forecast.guests import KINDS_OF_SEARCH
    from rankdesk.analysis.forecast.study import study
    from rankdesk.tracking.query_sets import typical_of

    snapshot = desk.snapshot()
    with desk.read() as session:
        if (row := session.get(ForecastRow, forecast_id)) is None:
            raise NoLongerWantedError
        plan, market = Plan.model_validate(row.plan), snapshot.catalog.markets[row.market_id]
    now = moment_on(plan.as_of, market, datetime.now(UTC))
    typical = typical_of(desk, snapshot, market, now, KINDS_OF_SEARCH)
    fit = replace(fit_assumptions(desk, market, now), typical=typical)
    result = study(snapshot.catalog, market, now, plan, fit, progress)
    return {"result": result.model_dump(mode="json")}


FORECASTING = Task(ForecastRow, ("forecast", "as-child"), _work)
start_child, carry_out = FORECASTING.start_child, FORECASTING.carry_out

"""The task that simulates a stored forecast's plan, and stores the result."""

from dataclasses import replace

from sqlalchemy import select, update

from models import ForecastRow
from rankdesk.analysis.forecast.plans import Plan
from rankdesk.search.searches import moment_on
from rankdesk.store.tasks.task import RunCancelledError, Task, Work


def _work(work: Work) -> None:
    from rankdesk.analysis.forecast.fitting import fit_assumptions
    from rankdesk.analysis.forecast.guests import QUERY_SET_SIZE
    from rankdesk.analysis.forecast.study import run_study
    from rankdesk.tracking.query_sets import query_set_of

    desk, snapshot = work.desk, work.desk.snapshot()
    with desk.read() as session:
        if (row := session.scalar(select(ForecastRow).filter_by(task_run_id=work.run_id))) is None:
            raise RunCancelledError
        plan, market = Plan.model_validate(row.plan), snapshot.catalog.markets[row.market_id]
    now = moment_on(plan.as_of, market, work.now)
    query_set = query_set_of(desk, snapshot, market, now, QUERY_SET_SIZE)
    fit = replace(fit_assumptions(desk, market, now), query_set=query_set)
    result = run_study(snapshot.catalog, market, now, plan, fit, work.progress).model_dump(mode="json")
    work.session.execute(update(ForecastRow).filter_by(task_run_id=work.run_id).values(result=result))


FORECASTING = Task("forecast", _work)

"""The scheduler, which queues due runs. Every worker calls it every few seconds, under an advisory lock."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select, tuple_
from sqlalchemy.orm import Session

from models import MarketRow, TaskRunRow
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.lifecycle import FAILED, IS_UNFINISHED, SUCCEEDED, WAITING
from rankdesk.store.tasks.queued import INTERRUPTED, MAX_ATTEMPTS, is_abandoned, runs_marked_running
from rankdesk.store.tasks.task import Job

SCHEDULE_LOCK = int.from_bytes(b"schedule")
RETRY_AFTER = timedelta(minutes=10)
RETENTION, FREQUENT_RETENTION = timedelta(90), timedelta(1)
# The runs of one job, market and argument are a series. They never overlap, and the latest gives the status.
SERIES_COLUMNS = (TaskRunRow.job, TaskRunRow.market_id, TaskRunRow.argument)


def queue_due_runs(desk: Desk, now: datetime, jobs: Sequence[Job]) -> list[int]:
    """Queue each job's latest due run if it has not happened, and any that was abandoned; return their ids.

    So the latest missed run is made up. Earlier slots stay missed, since their data is gone.
    """
    with desk.unaudited_transaction() as session:
        session.execute(select(func.pg_advisory_xact_lock(SCHEDULE_LOCK)))
        runs = [run for run in runs_marked_running(session) if is_abandoned(session, run)]
        for run in runs:
            run.outcome = INTERRUPTED
        runs += _due_runs(session, desk.settings, now, jobs)
        for run in runs:
            run.state = WAITING
            session.add(run)
        session.flush()
        _delete_old_runs(session, now, jobs)
        return [run.id for run in runs]


def _due_runs(session: Session, settings: Settings, now: datetime, jobs: Sequence[Job]) -> list[TaskRunRow]:
    """Return new runs for the current slots that have none, and those slots' failed runs to retry."""
    unfinished = {tuple(series) for series in session.execute(select(*SERIES_COLUMNS).where(IS_UNFINISHED))}
    slots = dict.fromkeys(
        (job.name, market.id, argument, *job.last_due(settings, market, now))
        for market in map(market_from_row, session.scalars(select(MarketRow)).all())
        for job in jobs
        for argument in job.arguments(session, market)
        # Runs that take longer than their interval must not pile up.
        if not (job.every and (job.name, market.id, argument) in unfinished)
    )
    key = (*SERIES_COLUMNS, TaskRunRow.day, TaskRunRow.slot)
    scheduled = select(TaskRunRow).filter_by(asked_by=None).where(tuple_(*key).in_(list(slots)))
    run_by_slot = {
        (run.job, run.market_id, run.argument, run.day, run.slot): run for run in session.scalars(scheduled)
    }
    due = []
    for slot in slots:
        if (run := run_by_slot.get(slot)) is None:
            due.append(TaskRunRow(**{column.key: value for column, value in zip(key, slot, strict=True)}))
        elif run.state == FAILED and run.attempts < MAX_ATTEMPTS:
            due += [run] if run.finished_at and run.finished_at + RETRY_AFTER <= now else []
    return due


def _delete_old_runs(session: Session, now: datetime, jobs: Sequence[Job]) -> None:
    """Delete old queued runs.

    A frequent job's are deleted sooner, except for its last success, which a metric reads.
    """
    run = TaskRunRow
    is_old = run.finished_at < now - RETENTION
    if frequent := [job.name for job in jobs if job.every]:
        last_successes = (
            select(func.max(run.id)).filter_by(state=SUCCEEDED).group_by(*SERIES_COLUMNS).correlate(None)
        )
        is_superseded = run.job.in_(frequent) & run.id.not_in(last_successes)
        is_old |= is_superseded & (run.finished_at < now - FREQUENT_RETENTION)
    session.execute(delete(run).where(run.is_queued, is_old).execution_options(synchronize_session=False))

"""The worker: procrastinate's own, beside a loop that queues what is due."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException

from rankdesk.admin.jobs.queue import SILENT_SECONDS, TASK
from rankdesk.admin.jobs.running import carry_out
from rankdesk.admin.jobs.schedule import queue_due_runs
from rankdesk.core.database.bulk import driver
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk

LOOK_EVERY_SECONDS = 15
PAUSE_SECONDS = 5

log = logging.getLogger(__name__)


async def work(desk: Desk) -> None:
    """Run jobs until cancelled, finishing the present one first. It outlasts a database that goes away."""
    while True:
        try:
            await _work_while_connected(desk)
        except* (RankdeskError, ConnectorException, psycopg.OperationalError) as errors:
            log.warning("The worker is waiting for the database. %s", errors.exceptions[0])
        await asyncio.sleep(PAUSE_SECONDS)


async def _work_while_connected(desk: Desk) -> None:
    with desk.read() as session:
        info = driver(session).info
        options = info.get_parameters() | ({"password": info.password} if info.password else {})
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(kwargs=options, min_size=1, max_size=3))

    # A job's own failure is recorded with its run, so this retries only when that could not be done.
    @app.task(name=TASK, retry=procrastinate.RetryStrategy(wait=PAUSE_SECONDS))
    def run(run_id: int) -> None:
        carry_out(desk, run_id)

    async with app.open_async(), asyncio.TaskGroup() as tasks:
        scheduling = tasks.create_task(_keep_scheduling(desk, app))
        await app.run_worker_async(
            install_signal_handlers=False, delete_jobs="always", stalled_worker_timeout=SILENT_SECONDS
        )
        scheduling.cancel()


async def _keep_scheduling(desk: Desk, app: procrastinate.App) -> None:
    while True:
        await asyncio.to_thread(queue_due_runs, desk, datetime.now(UTC))
        for stalled in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=SILENT_SECONDS):
            with suppress(ConnectorException):  # another worker has just done the same
                await app.job_manager.retry_job(stalled)
        await asyncio.sleep(LOOK_EVERY_SECONDS)

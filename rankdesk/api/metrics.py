"""Prometheus metrics. Workers keep their figures in one shared folder, so any of them answers for all."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func, select

from models import MarketRow, TaskRunRow
from rankdesk.api.service import Service
from rankdesk.core.database.locks import count_waiting
from rankdesk.core.errors import UnavailableError
from rankdesk.core.logs import log_and_suppress
from rankdesk.store.tasks.lifecycle import SUCCEEDED
from rankdesk.store.tasks.queued import format_job_label

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
UPDATE_SECONDS = 1


class Metrics:
    """The metrics of one worker: request times, the search log, and how current its catalog is."""

    def __init__(self, service: Service) -> None:
        self._service, self._registry = service, CollectorRegistry()
        requests = Histogram(
            "rankdesk_api_request_seconds",
            "The time from a request's arrival at its route until its answer is ready.",
            ["route", "status"],
            buckets=BUCKETS,
            registry=self._registry,
        )
        self._requests = cache(requests.labels)
        self._pages = Counter(
            "rankdesk_search_log_pages",
            "Pages written to the log, or dropped.",
            ["outcome"],
            registry=self._registry,
        )
        self._counted = {"written": 0, "dropped": 0}
        self._workers = self._gauge("api_workers", "livesum", "Processes that serve the API.")
        self._memory = self._gauge("api_memory_bytes", "livesum", "Their resident memory.")
        self._database = self._gauge("database_up", "livemin", "1 while every worker reaches Postgres.")
        self._homes = self._gauge("homes", "livemin", "Homes in the catalog.")
        self._behind = self._gauge("revisions_behind", "livemax", "Changes that searches do not yet reflect.")
        self._waiting = self._gauge("search_log_waiting_pages", "livesum", "Pages that are not yet logged.")

    def _gauge(self, name: str, mode: Literal["livesum", "livemin", "livemax"], meaning: str) -> Gauge:
        return Gauge(f"rankdesk_{name}", meaning, registry=self._registry, multiprocess_mode=mode)

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Update this worker's gauges every second, so that they are current whichever worker is scraped."""
        stopping = threading.Event()

        def watch() -> None:
            while not stopping.wait(UPDATE_SECONDS):
                with log_and_suppress("Noting the worker's metrics"):
                    self._update_gauges()

        self._update_gauges()
        threading.Thread(target=watch, name="metrics", daemon=True).start()
        try:
            yield
        finally:
            stopping.set()

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).observe(seconds)

    def text(self) -> bytes:
        """Render all metrics in Prometheus's text format, leaving out the gauges of dead workers."""
        registry = self._registry
        if folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            for pid in {int(path.stem.rpartition("_")[2]) for path in Path(folder).glob("gauge_live*.db")}:
                if not psutil.pid_exists(pid):
                    with suppress(FileNotFoundError):  # another worker is doing the same
                        multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry) + generate_latest(DatabaseMetrics(self._service))

    def _update_gauges(self) -> None:
        listener, snapshot, log = (
            self._service.change_listener,
            self._service.warm.snapshot,
            self._service.log.state,
        )
        self._workers.set(1)
        self._memory.set(psutil.Process().memory_info().rss)
        self._database.set(not listener.problem)
        self._homes.set(self._service.home_count)
        self._behind.set(max((listener.revision or 0) - snapshot.revision, 0))
        self._waiting.set(log.waiting)
        for outcome, before in self._counted.items():
            self._counted[outcome] = getattr(log, outcome)
            self._pages.labels(outcome).inc(self._counted[outcome] - before)


class DatabaseMetrics:
    """Figures of all processes together, read from the database. They are left out while it is away."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if self._service.change_listener.problem:
            return
        successes = GaugeMetricFamily(
            "rankdesk_job_last_success_timestamp_seconds",
            "When a job last succeeded in a market.",
            labels=["name", "market"],
        )
        series = TaskRunRow.job, TaskRunRow.argument, MarketRow.name
        latest = (
            select(*series, func.extract("epoch", func.max(TaskRunRow.finished_at)))
            .join(MarketRow)
            .where(TaskRunRow.is_queued, TaskRunRow.state == SUCCEEDED)
            .group_by(*series)
        )
        with suppress(UnavailableError), self._service.desk.read() as session:
            for job, argument, market, at in session.execute(latest):
                successes.add_metric([format_job_label(job, argument), market], float(at))
            meaning = "Writes, of any process, that are waiting for another to finish."
            yield GaugeMetricFamily("rankdesk_writes_waiting", meaning, count_waiting(session))
        yield successes

"""Carrying out a stored plan: here, or in a child of the server, whose pages it must not slow."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import func, update

from models import ForecastRow
from rankdesk.desk import Desk
from rankdesk.errors import RankdeskError
from rankdesk.forecast.plans import Plan
from rankdesk.forecast.results import Result
from rankdesk.searches import moment_on

RUNNING, FINISHED, CANCELLED, FAILED = "running", "finished", "cancelled", "failed"
REPORT_SECONDS = 0.5

Watcher = Callable[[float], None]

log = logging.getLogger(__name__)


class _NoLongerWantedError(Exception):
    """The forecast was cancelled, or its market removed."""


def start_child(desk: Desk, forecast_id: int) -> None:
    settings = {"RANKDESK_HOME": str(desk.settings.home)}
    if desk.settings.database_url:
        settings["RANKDESK_DATABASE_URL"] = desk.settings.database_url.get_secret_value()
    command = [sys.executable, "-P", "-m", "rankdesk", "forecast", "as-child", str(forecast_id)]

    def keep() -> None:
        try:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, env=os.environ | settings, start_new_session=True
            ) as child:
                if sys.platform != "win32":
                    with suppress(OSError):
                        os.setpriority(os.PRIO_PROCESS, child.pid, 10)
                child.wait()
        finally:
            with suppress(RankdeskError):
                _report(desk, forecast_id, state=FAILED, failure="Its process stopped before it was done.")

    threading.Thread(target=keep, name=f"forecast {forecast_id}", daemon=True).start()


def carry_out_as_child(desk: Desk, forecast_id: int) -> None:
    """It stops when its standard input closes, as when its parent dies."""
    orphaned = threading.Event()

    def wait_for_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        orphaned.set()

    def watch(_: float) -> None:
        if orphaned.is_set():
            raise RankdeskError("Rankdesk was stopped before it was done.")

    threading.Thread(target=wait_for_parent, daemon=True).start()
    carry_out(desk, forecast_id, watch)


def carry_out(desk: Desk, forecast_id: int, watch: Watcher | None = None) -> None:
    """Run it to its end, and store that end, whatever it is."""
    reported = 0.0

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported >= REPORT_SECONDS:
            reported = time.monotonic()
            if not _report(desk, forecast_id, progress=share):
                raise _NoLongerWantedError
            if watch:
                watch(share)

    try:
        result = _result(desk, forecast_id, progress)
        _report(desk, forecast_id, state=FINISHED, progress=1, result=result.model_dump(mode="json"))
    except _NoLongerWantedError:
        return
    except RankdeskError as error:
        _report(desk, forecast_id, state=FAILED, failure=str(error))
    except Exception:
        log.exception("Forecast %s failed.", forecast_id)
        _report(desk, forecast_id, state=FAILED, failure="Something went wrong. The log has the details.")
    except BaseException:
        _report(desk, forecast_id, state=CANCELLED, failure="It was interrupted.")
        raise


def _result(desk: Desk, forecast_id: int, progress: Watcher) -> Result:
    from rankdesk.forecast.fitting import fit_assumptions
    from rankdesk.forecast.study import study

    snapshot = desk.snapshot()
    with desk.read() as session:
        if (row := session.get(ForecastRow, forecast_id)) is None:
            raise _NoLongerWantedError
        plan, market = Plan.model_validate(row.plan), snapshot.catalog.markets[row.market_id]
    now = moment_on(plan.as_of, market, datetime.now(UTC))
    return study(snapshot.catalog, market, now, plan, fit_assumptions(desk, market, now), progress)


def _report(desk: Desk, forecast_id: int, **values: Any) -> bool:
    """Whether it was still running. One that has ended stays as it is."""
    running = update(ForecastRow).filter_by(id=forecast_id, state=RUNNING).returning(ForecastRow.id)
    with desk.unrecorded() as session:
        return session.scalar(running.values(heard_at=func.clock_timestamp(), **values)) is not None

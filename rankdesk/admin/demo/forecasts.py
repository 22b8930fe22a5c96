"""The demo's forecasts and strategy search, made in the background so that start-up stays quick."""

import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.lifecycle import FAILED
from strategies.base.markets import Market

STRATEGIES = ("onion", "reviews", "distance", "capacity")
MONTHLY_STRATEGIES = ("balanced", "onion", "reviews")
HEAD_START_SECONDS = 2  # lets the server draw its first page before this starts


def add_demo_forecasts(desk: Desk) -> None:
    """Start a thread that makes the forecasts that the demos lack, unless jobs are turned off."""
    if desk.settings.jobs:
        threading.Thread(target=_add_later, args=[desk], name="demo forecasts", daemon=True).start()


def _add_later(desk: Desk) -> None:
    time.sleep(HEAD_START_SECONDS)
    with suppress(RankdeskError):  # the demo has been removed, or people's own forecasts are running
        for market in desk.snapshot().markets:
            if market.is_demo:
                _add(desk, market)


def _add(desk: Desk, market: Market) -> None:
    from rankdesk.analysis.forecast.frontier import baseline_versions
    from rankdesk.analysis.forecast.plans import build_plan
    from rankdesk.analysis.forecast.runs import get_forecast, list_forecasts, start_forecast

    registry = desk.snapshot().registry
    baselines = baseline_versions(registry, market, datetime.now(UTC))
    plans = [
        build_plan([registry.find(name) for name in STRATEGIES], searches=300, runs=4),
        build_plan(baselines, kind="frontier", tries=16, months=3, searches=400, runs=4),
    ]
    if market.is_monthly:  # it has ten times the homes, so it gets one short forecast
        plans = [
            build_plan([registry.find(name) for name in MONTHLY_STRATEGIES], months=3, searches=300, runs=4)
        ]
    for plan in plans:
        if all(forecast.state == FAILED for forecast in list_forecasts(desk, SYSTEM, market, plan.kind)):
            forecast_id = start_forecast(desk, SYSTEM, market, plan)
            while get_forecast(desk, SYSTEM, forecast_id).is_running:
                time.sleep(1)

"""Start, cancel and look up forecasts, whose plans and results are stored in the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Select, exists, or_, select
from sqlalchemy.orm import Session

from models import CalendarRow, ChangeRow, ForecastRow, HomeRow, PriorityRow, TaskRunRow
from rankdesk.analysis.forecast.plans import Kind, Plan
from rankdesk.analysis.forecast.results import Outcome, Result
from rankdesk.analysis.forecast.scenario import require_bookable
from rankdesk.analysis.forecast.task import FORECASTING
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.merchandising.publishing.versions import create_strategy
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.attached import RunStatus, add_attached_run, run_attached, run_in_child, run_status
from rankdesk.store.tasks.lifecycle import RUNNING, SUCCEEDED, cancel
from rankdesk.store.tasks.task import ReportProgress
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and

MAX_CONCURRENT = 2
MAX_LISTED = 30
FINISHED = "finished"  # the state that people see of a forecast whose run has succeeded
NOUNS = {"forecast": "forecast", "frontier": "search for a better strategy"}
# Changes that take homes away only with their market, and so with its forecasts.
WHOLE_MARKET_ACTIONS = ("restore", "market_deletion", "demo")
IS_WHAT_IF = ~ForecastRow.plan["assumed"].contained_by({})


@dataclass(frozen=True)
class Forecast(RunStatus):
    """A forecast, or a search for a better strategy, with its run's status. A finished one has a `result`."""

    id: int
    market_id: int
    plan: Plan
    revision: int
    result: Result | None

    @property
    def noun(self) -> str:
        return f"what-if {NOUNS[self.plan.kind]}" if self.plan.is_what_if else NOUNS[self.plan.kind]

    def outcomes_of(self, versions: Sequence[Version]) -> list[Outcome]:
        """Return the outcomes that it has for `versions`, leaving out any with weekly suggestions."""
        outcomes = self.result.outcomes if self.result else ()
        by_version = {
            outcome.contender.version_id: outcome
            for outcome in outcomes
            if not outcome.contender.accepts_suggestions
        }
        return [by_version[version.id] for version in versions if version.id in by_version]


def start_forecast(desk: Desk, actor: Actor, market: Market, plan: Plan, *, seen: int | None = None) -> int:
    """Run a plan in a child process, which ends with this one, and return the forecast's id at once.

    If the same plan was started after `seen`, the revision that the person saw, they get that forecast.
    """
    row, is_new = _create_or_join(desk, actor, market, plan, seen)
    if is_new:
        run_in_child(desk, row.task_run_id)
    return row.id


def run_forecast_in_process(
    desk: Desk, actor: Actor, market: Market, plan: Plan, watch: ReportProgress | None = None
) -> Forecast:
    """Run a plan in this process, store its result and return it. Raise if the run fails."""
    row, _ = _create_or_join(desk, actor, market, plan, None)
    run_attached(desk, row.task_run_id, [FORECASTING], watch)
    forecast = get_forecast(desk, actor, row.id)
    if forecast.failure:
        raise RankdeskError(forecast.failure)
    return forecast


def cancel_forecast(desk: Desk, actor: Actor, forecast_id: int) -> None:
    """Cancel a running forecast. Refuse if the actor may not, or if it has ended."""
    with desk.write(actor, "forecast", f"Cancelled forecast {forecast_id}") as write:
        row = _find(write.session, forecast_id)
        if not may_cancel(forecast := _from_row(row), actor):
            raise AccessError(f"Only {forecast.asked_by}, a revenue manager or an admin may cancel it.")
        if not cancel(write.session, row.task_run_id, actor.name):
            raise RankdeskError(f"Forecast {forecast_id} is not running any more.")


def may_cancel(forecast: Forecast, actor: Actor) -> bool:
    """Return whether the actor started the forecast or may change rankings (`Right.STEER`)."""
    return actor.name == forecast.asked_by or actor.may(Right.STEER)


def save_as_draft(desk: Desk, actor: Actor, forecast_id: int, label: str, name: str) -> Version:
    """Save one of the strategies that a random search tried as a new, unpublished strategy."""
    forecast = get_forecast(desk, actor, forecast_id)
    tried = {outcome.label: outcome.contender for outcome in forecast.result.tried} if forecast.result else {}
    if label not in tried:
        raise RankdeskError(f"Forecast {forecast_id} tried no strategy called “{label}”.")
    market = desk.snapshot().catalog.markets[forecast.market_id]
    what_if = ", with assumptions set by hand" if forecast.plan.is_what_if else ""
    description = f"Found by simulating {market.name}{what_if}"
    note = f"{label} of search {forecast_id} for a better strategy"
    return create_strategy(desk, actor, name, tried[label].strategy, description=description, note=note)


def get_forecast(desk: Desk, actor: Actor, forecast_id: int) -> Forecast:
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _from_row(_find(session, forecast_id))


def list_forecasts(
    desk: Desk, actor: Actor, market: Market | None = None, kind: Kind | None = None
) -> list[Forecast]:
    """Return the latest 30 forecasts, the newest first."""
    actor.require(Right.SEE_INSIDE)
    query = select(ForecastRow).limit(MAX_LISTED)
    if market:
        query = query.filter_by(market_id=market.id)
    if kind:
        query = query.where(ForecastRow.plan.contains({"kind": kind}))
    with desk.read() as session:
        return _load(session, query)


def latest_forecast(
    desk: Desk, actor: Actor, market: Market, versions: Sequence[Version], state: str = FINISHED
) -> Forecast | None:
    """Return the newest forecast in `state` that has at least these versions and is no what-if."""
    actor.require(Right.SEE_INSIDE)
    query = _with_versions(market, "forecast", versions, state).where(~IS_WHAT_IF)
    with desk.read() as session:
        return next(
            (forecast for forecast in _load(session, query.limit(1)) if forecast.state == state), None
        )


def default_forecast(
    desk: Desk, actor: Actor, market: Market, kind: Kind, versions: Sequence[Version] = ()
) -> Forecast | None:
    """Return the finished forecast to show first: the newest of `kind` that has all these versions.

    Other people's what-ifs are the last resort.
    """
    actor.require(Right.SEE_INSIDE)
    is_others_what_if = IS_WHAT_IF & (TaskRunRow.asked_by != actor.name)
    query = _with_versions(market, kind, versions, FINISHED).order_by(is_others_what_if)
    with desk.read() as session:
        return next(iter(_load(session, query.limit(1))), None)


def _with_versions(market: Market, kind: Kind, versions: Sequence[Version], state: str) -> Select[Any]:
    wanted = [{"version_id": version.id, "accepts_suggestions": False} for version in versions]
    has_versions = ForecastRow.plan.contains({"kind": kind, "contenders": wanted})
    return _in_state(state).where(ForecastRow.market_id == market.id, has_versions)


def _in_state(state: str) -> Select[Any]:
    stored = SUCCEEDED if state == FINISHED else state
    return select(ForecastRow).join(ForecastRow.task_run).where(TaskRunRow.state == stored)


def changes_since_forecast(desk: Desk, forecast: Forecast) -> list[str]:
    """Return sentences on how the market's data and the strategies have changed since the forecast ran."""
    homes, revision = select(HomeRow.id).filter_by(market_id=forecast.market_id), forecast.revision
    later = ChangeRow.id > revision
    of_market = ChangeRow.action == "market", ChangeRow.details.contains({"market": forecast.market_id})
    checks = {
        "homes": or_(
            exists(homes.where(HomeRow.revision > revision)),
            exists().where(later, ChangeRow.removes_homes, ChangeRow.action.not_in(WHOLE_MARKET_ACTIONS)),
        ),
        "calendars": or_(
            exists().where(CalendarRow.revision > revision, CalendarRow.home_id.in_(homes)),
            exists().where(later, *of_market, ChangeRow.details["fields"].has_key("needs_calendar")),
        ),
        "priorities": exists().where(
            or_(PriorityRow.added_in > revision, PriorityRow.removed_in > revision),
            PriorityRow.home_id.in_(homes),
        ),
    }
    with desk.read() as session:
        answers = session.execute(select(*checks.values())).one()
    changed = [name for name, answer in zip(checks, answers, strict=True) if answer]
    sentences = [f"The market's {join_with_and(changed)} have changed since."] if changed else []
    snapshot, result = desk.snapshot(), forecast.result
    registry, market = snapshot.registry, snapshot.catalog.markets.get(forecast.market_id)
    if result and market and result.page_size != market.page_size:
        sentences.append(f"Page one held {result.page_size} homes then, and holds {market.page_size} now.")
    for contender in forecast.plan.contenders:
        version = next((saved for saved in registry.versions if saved.id == contender.version_id), None)
        if version is None:
            sentences.append(f"{contender.name} has been deleted since.")
        elif (newest := registry.versions_of(version)[-1]).saved_at > forecast.started_at:
            sentences.append(f"{contender.name} has been changed since, to version {newest.number}.")
    return list(dict.fromkeys(sentences))


def _create_or_join(
    desk: Desk, actor: Actor, market: Market, plan: Plan, seen: int | None
) -> tuple[ForecastRow, bool]:
    """Store a running forecast, or find the same plan started after `seen`.

    Return its row, and whether it is new.
    """
    actor.require_write("forecast")
    require_bookable(desk.snapshot().catalog, market)
    with desk.write(actor, "forecast", f"Started a {NOUNS[plan.kind]} in {market.name}") as write:
        running = [forecast for forecast in _load(write.session, _in_state(RUNNING)) if forecast.is_running]
        for other in running:
            if (
                seen is not None
                and other.revision > seen
                and (other.market_id, other.plan) == (market.id, plan)
            ):
                write.discard()
                return _find(write.session, other.id), False
        if len(running) >= MAX_CONCURRENT:
            others = join_with_and(
                [f"{forecast.asked_by}'s is {forecast.progress:.0%} done" for forecast in running]
            )
            raise RankdeskError(
                f"Only {MAX_CONCURRENT} forecasts run at once: {others}. Wait for one, or cancel it."
            )
        row = ForecastRow(
            market_id=market.id,
            plan=plan.model_dump(mode="json"),
            revision=write.revision,
            task_run=add_attached_run(write.session, FORECASTING, market, actor.name),
        )
        write.session.add(row)
        write.session.flush()
        return row, True


def _find(session: Session, forecast_id: int) -> ForecastRow:
    row = session.get(ForecastRow, forecast_id) if 0 < forecast_id < 2**63 else None
    if row is None:
        raise RankdeskError(f"There is no forecast {forecast_id}.")
    return row


def _load(session: Session, query: Select[Any]) -> list[Forecast]:
    return [_from_row(row) for row in session.scalars(query.order_by(ForecastRow.id.desc()))]


def _from_row(row: ForecastRow) -> Forecast:
    status = run_status(row.task_run)
    return Forecast(
        **vars(replace(status, state=FINISHED) if status.state == SUCCEEDED else status),
        id=row.id,
        market_id=row.market_id,
        plan=Plan.model_validate(row.plan),
        revision=row.revision,
        result=Result.model_validate(row.result) if row.result else None,
    )

"""Start, cancel and look up trainings and replays, whose plans and reports are stored in the database."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from models import LearningRunRow, TaskRunRow
from rankdesk.analysis.learning.candidate_features import candidate_feature_names
from rankdesk.analysis.learning.drafts import MAX_NIGHTLY_DRAFTS, base_strategy
from rankdesk.analysis.learning.reports import Plan, Report, Score
from rankdesk.analysis.learning.task import LEARNING
from rankdesk.core.actors import SYSTEM, Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.attached import RunStatus, add_attached_run, run_attached, run_in_child, run_status
from rankdesk.store.tasks.lifecycle import RUNNING, cancel
from rankdesk.store.tasks.task import ReportProgress
from strategies.base.markets import Market

MAX_CONCURRENT, MAX_STORED_RUNS = 2, 30


@dataclass(frozen=True)
class Run(RunStatus):
    """A training or a replay, with its run's status. One that has succeeded has a `report`."""

    id: int
    plan: Plan
    report: Report | None

    def version_of(self, score: Score, registry: StrategyRegistry) -> Version | None:
        """Return the version that a score of the report is of, or None if it has been deleted.

        A new strategy can take a deleted one's name, so a bare reference must predate the report.
        """
        for version in registry.versions:
            is_named = version.reference == score.reference and version.saved_at <= self.heard_at
            if version.id == score.version_id or (score.version_id is None and is_named):
                return version
        return None


def start_run(desk: Desk, actor: Actor, market: Market, plan: Plan) -> int:
    """Run a plan in a child process, which ends with this one, and return the run's id at once.

    If the same plan is already running in the market, return that run's id instead.
    """
    row, is_new = _create_or_join(desk, actor, market, plan, may_join=True)
    if is_new:
        run_in_child(desk, row.task_run_id)
    return row.id


def run_in_process(
    desk: Desk, actor: Actor, market: Market, plan: Plan, watch: ReportProgress | None = None
) -> Report:
    """Run a plan in this process, store its report and return it. Raise if the run fails."""
    row, _ = _create_or_join(desk, actor, market, plan, may_join=False)
    run_attached(desk, row.task_run_id, [LEARNING], watch)
    with desk.read() as session:
        runs = _load(session, select(LearningRunRow).filter_by(id=row.id))
    if not runs or runs[0].report is None:
        raise RankdeskError(runs[0].failure if runs else f"{market.name} has been removed.")
    return runs[0].report


def cancel_run(desk: Desk, actor: Actor, run_id: int) -> None:
    with desk.write(actor, "training", "Cancelled a training or replay") as write:
        row = write.session.get(LearningRunRow, run_id)
        if not (row and cancel(write.session, row.task_run_id, actor.name)):
            raise RankdeskError("It is not running any more.")


def list_runs(desk: Desk, actor: Actor, market: Market) -> list[Run]:
    """Return the market's trainings and replays, the newest first."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _load(session, select(LearningRunRow).filter_by(market_id=market.id))


def find_running(desk: Desk, actor: Actor, run_id: int) -> Run | None:
    """Return the run with this id if it is still running, else None."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        found = _load(session, select(LearningRunRow).filter_by(id=run_id))
    return next((run for run in found if run.is_running), None)


def add_run(session: Session, market: Market, plan: Plan, asked_by: str) -> LearningRunRow:
    """Store a running run and delete the oldest. Nightly runs are counted apart, so they crowd none out."""
    task_run = add_attached_run(session, LEARNING, market, asked_by)
    row = LearningRunRow(market_id=market.id, plan=plan.model_dump(mode="json"), task_run=task_run)
    session.add(row)
    session.flush()
    is_nightly = asked_by == SYSTEM.name
    alike = select(TaskRunRow.id).filter_by(job=LEARNING.name, market_id=market.id)
    alike = alike.where((TaskRunRow.asked_by == SYSTEM.name) == is_nightly).order_by(TaskRunRow.id.desc())
    old = alike.offset(MAX_NIGHTLY_DRAFTS if is_nightly else MAX_STORED_RUNS)
    session.execute(delete(TaskRunRow).where(TaskRunRow.id.in_(old)))
    return row


def _create_or_join(
    desk: Desk, actor: Actor, market: Market, plan: Plan, *, may_join: bool
) -> tuple[LearningRunRow, bool]:
    """Refuse a bad plan before any work. Otherwise return its run's row, and whether that run is new."""
    actor.require_write("training")
    snapshot = desk.snapshot()
    if plan.save_as is None:
        summary = f"Started a replay of {snapshot.registry.find(plan.strategy or '').label} in {market.name}"
    else:
        summary = f"Started training in {market.name}"
        base_strategy(snapshot.registry, market, plan, datetime.now(UTC))
    candidates = candidate_feature_names(snapshot.catalog, market)[0] if plan.without else []
    if unknown := [name for name in plan.without if name not in candidates]:
        raise RankdeskError(
            f"There is no feature “{unknown[0]}” to leave out. There are: {', '.join(candidates)}."
        )
    with desk.write(actor, "training", summary) as write:
        running = select(LearningRunRow).join(LearningRunRow.task_run).where(TaskRunRow.state == RUNNING)
        rows = write.session.scalars(running.order_by(LearningRunRow.id.desc()))
        active = [row for row in rows if run_status(row.task_run).is_running]
        for other in active:
            if may_join and (other.market_id, Plan.model_validate(other.plan)) == (market.id, plan):
                write.discard()
                return other, False
        if len(active) >= MAX_CONCURRENT:
            raise RankdeskError(
                f"Only {MAX_CONCURRENT} trainings or replays run at once. Wait for one to end."
            )
        return add_run(write.session, market, plan, actor.name), True


def _load(session: Session, query: Select[Any]) -> list[Run]:
    return [
        Run(
            **vars(run_status(row.task_run)),
            id=row.id,
            plan=Plan.model_validate(row.plan),
            report=Report.model_validate(row.result) if row.result else None,
        )
        for row in session.scalars(query.order_by(LearningRunRow.id.desc()))
    ]

"""Starting, watching and cancelling trainings and replays. Their reports are kept."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from models import LearningRunRow
from rankdesk.analysis.learning.drafts import NIGHTLY_KEPT, base_of
from rankdesk.analysis.learning.offered import offered_features
from rankdesk.analysis.learning.process import LEARNING, carry_out, start_child
from rankdesk.analysis.learning.reports import Plan, Report, Score
from rankdesk.core.actors import SYSTEM, Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.store.background.tasks import RUNNING, Watcher, standing_of
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from strategies.base.markets import Market

MOST_AT_ONCE, MOST_KEPT = 2, 30


@dataclass(frozen=True)
class Run:
    """`progress` is from 0 to 1. A finished one has a `report`, and one that stopped early a `failure`."""

    id: int
    plan: Plan
    is_running: bool
    progress: float
    asked_by: str
    started_at: datetime
    heard_at: datetime
    report: Report | None
    failure: str | None

    def version_of(self, score: Score, library: Library) -> Version | None:
        """The version that a score of the report is of, or None if it has been deleted.

        A new strategy can take a deleted one's name, so a bare reference must predate the report.
        """
        for version in library.versions:
            is_named = version.reference == score.reference and version.saved_at <= self.heard_at
            if version.id == score.version_id or (score.version_id is None and is_named):
                return version
        return None


def start_run(desk: Desk, actor: Actor, market: Market, plan: Plan) -> int:
    """Carry out a plan in a child process, which ends with this one, and give the run's id at once.

    If the same plan is under way in the market, that run's id is given instead.
    """
    run_id, is_new = _enter(desk, actor, market, plan, may_join=True)
    if is_new:
        start_child(desk, run_id)
    return run_id


def run_here(desk: Desk, actor: Actor, market: Market, plan: Plan, watch: Watcher | None = None) -> Report:
    run_id, _ = _enter(desk, actor, market, plan, may_join=False)
    carry_out(desk, run_id, watch)
    with desk.read() as session:
        done = _load(session, select(LearningRunRow).filter_by(id=run_id))
    if not done or done[0].report is None:
        raise RankdeskError(done[0].failure if done else f"{market.name} has been removed.")
    return done[0].report


def cancel_run(desk: Desk, actor: Actor, run_id: int) -> None:
    with desk.write(actor, "training", "Cancelled a training or replay") as write:
        if not LEARNING.cancel(write.session, run_id, actor.name):
            raise RankdeskError("It is not running any more.")


def list_runs(desk: Desk, actor: Actor, market: Market) -> list[Run]:
    """The newest first."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return _load(session, select(LearningRunRow).filter_by(market_id=market.id))


def run_under_way(desk: Desk, actor: Actor, run_id: int) -> Run | None:
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        found = _load(session, select(LearningRunRow).filter_by(id=run_id))
    return next((one for one in found if one.is_running), None)


def add_run(session: Session, row: LearningRunRow) -> int:
    """The oldest go, the nightly ones apart from people's so that they crowd none out."""
    session.add(row)
    session.flush()
    is_nightly = row.asked_by == SYSTEM.name
    alike = select(LearningRunRow.id).filter_by(market_id=row.market_id).order_by(LearningRunRow.id.desc())
    alike = alike.where((LearningRunRow.asked_by == SYSTEM.name) == is_nightly)
    old = alike.offset(NIGHTLY_KEPT if is_nightly else MOST_KEPT)
    session.execute(delete(LearningRunRow).where(LearningRunRow.id.in_(old)))
    return row.id


def _enter(desk: Desk, actor: Actor, market: Market, plan: Plan, *, may_join: bool) -> tuple[int, bool]:
    """Refuse a bad plan before any work. Otherwise give its run's id, and whether that run is new."""
    actor.require_write("training")
    snapshot = desk.snapshot()
    if plan.save_as is None:
        summary = f"Started a replay of {snapshot.library.find(plan.strategy or '').label} in {market.name}"
    else:
        summary = f"Started training in {market.name}"
        base_of(snapshot.library, market, plan, datetime.now(UTC))
    offered = offered_features(snapshot.catalog, market)[0] if plan.without else []
    if unknown := [name for name in plan.without if name not in offered]:
        raise RankdeskError(
            f"There is no feature “{unknown[0]}” to leave out. There are: {', '.join(offered)}."
        )
    with desk.write(actor, "training", summary) as write:
        under_way = select(LearningRunRow).filter_by(state=RUNNING)
        for other in _load(write.session, under_way.filter_by(market_id=market.id)):
            if may_join and other.is_running and other.plan == plan:
                write.discard()
                return other.id, False
        if sum(one.is_running for one in _load(write.session, under_way)) >= MOST_AT_ONCE:
            raise RankdeskError(f"Only {MOST_AT_ONCE} trainings or replays run at once. Wait for one to end.")
        row = LearningRunRow(market_id=market.id, plan=plan.model_dump(mode="json"), asked_by=actor.name)
        return add_run(write.session, row), True


def _load(session: Session, query: Select[Any]) -> list[Run]:
    now = session.scalars(select(func.clock_timestamp())).one()
    return [_run(row, now) for row in session.scalars(query.order_by(LearningRunRow.id.desc()))]


def _run(row: LearningRunRow, now: datetime) -> Run:
    state, failure = standing_of(row, now)
    return Run(
        id=row.id,
        plan=Plan.model_validate(row.plan),
        is_running=state == RUNNING,
        progress=row.progress,
        asked_by=row.asked_by,
        started_at=row.started_at,
        heard_at=row.heard_at,
        report=Report.model_validate(row.result) if row.result else None,
        failure=failure,
    )

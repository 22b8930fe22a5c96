"""The task that runs a stored plan for a training or a replay, and stores its report."""

from sqlalchemy import select, update

from models import LearningRunRow
from rankdesk.analysis.learning.drafts import base_strategy, save_draft
from rankdesk.analysis.learning.reports import Plan, Report
from rankdesk.core.actors import Actor, Role
from rankdesk.core.database.locks import acquire_commit_lock
from rankdesk.store.catalog.learned import store_engagement
from rankdesk.store.desk import IDLE_SECONDS, WAIT_SECONDS, begin_change
from rankdesk.store.tasks.task import RunCancelledError, Task, Work


def _work(work: Work) -> None:
    result = _train_or_replay(work).model_dump(mode="json")
    work.session.execute(update(LearningRunRow).filter_by(task_run_id=work.run_id).values(result=result))


def _train_or_replay(work: Work) -> Report:
    from rankdesk.analysis.learning.engagement import engagement_before
    from rankdesk.analysis.learning.training import load_replayer, replay, train

    snapshot, now = work.desk.snapshot(), work.now
    with work.desk.read() as session:
        if (row := session.scalar(select(LearningRunRow).filter_by(task_run_id=work.run_id))) is None:
            raise RunCancelledError
        plan, market = Plan.model_validate(row.plan), snapshot.catalog.markets[row.market_id]
        actor = Actor(row.task_run.asked_by or "", Role.REVENUE_MANAGER)  # the right was checked at the start
        replayer = load_replayer(session, snapshot, work.desk.settings, market, work.progress)
        if plan.save_as is None:
            return replay(replayer, plan, snapshot.registry.find(plan.strategy or ""), now, work.progress)
        trained = train(
            replayer, plan, base_strategy(snapshot.registry, market, plan, now), now, work.progress
        )
    engagement = engagement_before(replayer.log, snapshot.catalog.homes, market.today(now))
    acquire_commit_lock(work.session, WAIT_SECONDS, IDLE_SECONDS)
    if work.session.get(LearningRunRow, row.id) is None:  # its market was deleted meanwhile
        raise RunCancelledError
    write = begin_change(work.session, actor, "training", "")
    store_engagement(write.session, write.revision, market.id, engagement)
    return trained.report.for_version(save_draft(write, plan.save_as, trained.strategy, trained.model))


LEARNING = Task("learning", _work)

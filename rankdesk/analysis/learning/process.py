"""Carrying out a stored plan: here, or in a child of the server, whose pages it must not slow."""

from datetime import UTC, datetime
from typing import Any

from models import LearningRunRow
from rankdesk.analysis.learning.drafts import base_of, save_draft
from rankdesk.analysis.learning.reports import Plan
from rankdesk.core.actors import Actor, Role
from rankdesk.store.background.tasks import RUNNING, NoLongerWantedError, Task, Watcher
from rankdesk.store.catalog.learned import store_engagement
from rankdesk.store.desk import Desk


def _work(desk: Desk, run_id: int, progress: Watcher) -> dict[str, Any]:
    from rankdesk.analysis.learning.engagement import engagement_before
    from rankdesk.analysis.learning.training import read_past, replay, train

    snapshot, now = desk.snapshot(), datetime.now(UTC)
    with desk.read() as session:
        if (row := session.get(LearningRunRow, run_id)) is None:
            raise NoLongerWantedError
        plan, market = Plan.model_validate(row.plan), snapshot.catalog.markets[row.market_id]
        asker = Actor(row.asked_by, Role.REVENUE_MANAGER)  # their right was checked when they asked
        past = read_past(session, snapshot, desk.settings, market, progress)
        if plan.save_as is None:
            report = replay(past, plan, snapshot.library.find(plan.strategy or ""), now, progress)
            return {"result": report.model_dump(mode="json")}
        trained = train(past, plan, base_of(snapshot.library, market, plan, now), now, progress)
    engagement = engagement_before(past.log, snapshot.catalog.homes, market.today(now))
    with desk.write(asker, "training") as write:
        row = write.session.get(LearningRunRow, run_id)
        if row is None or row.state != RUNNING:
            raise NoLongerWantedError
        store_engagement(write.session, write.revision, market.id, engagement)
        version = save_draft(write, plan.save_as, trained.strategy, trained.model)
    return {"result": trained.report.about(version).model_dump(mode="json")}


LEARNING = Task(LearningRunRow, ("learn-as-child",), _work)
start_child, carry_out = LEARNING.start_child, LEARNING.carry_out

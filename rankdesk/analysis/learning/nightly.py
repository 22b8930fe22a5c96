"""The nightly learning job: update engagement features, and train a draft if there are new bookings."""

from datetime import datetime
from math import inf

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import LearningRunRow
from rankdesk.analysis.learning.drafts import base_strategy, drop_old_drafts, save_draft
from rankdesk.analysis.learning.engagement import engagement_before
from rankdesk.analysis.learning.examples import labelled_searches
from rankdesk.analysis.learning.reports import Plan
from rankdesk.analysis.learning.runs import add_run
from rankdesk.analysis.learning.text import headline
from rankdesk.analysis.learning.training import load_replayer, train
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.locks import acquire_commit_lock
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.publishing.versions import MAX_NAME_LENGTH
from rankdesk.store.catalog.learned import model_keys, store_engagement
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.desk import BULK_IDLE_SECONDS, Desk, begin_change
from rankdesk.store.tasks.lifecycle import SUCCEEDED, end_run
from strategies.base.markets import Market


def nightly_name(market: Market) -> str:
    """Return the name of the strategy that holds a market's nightly drafts."""
    return " ".join(f"nightly {market.name}".replace("@", " ")[:MAX_NAME_LENGTH].split())


def learn_overnight(desk: Desk, session: Session, market: Market, now: datetime) -> str:
    """Run the job for one market, writing through `session`, and return a sentence on what it did.

    A training that is refused, such as for too few bookings, is not a failure.
    """
    snapshot, trained = desk.snapshot(), None
    with desk.read() as reading:
        replayer = load_replayer(reading, snapshot, desk.settings, market, lambda _: None)
        if not replayer.log.ids:
            return "No search has been logged here, so there is nothing to learn from."
        plan, booked = _plan(snapshot, market, now), labelled_searches(replayer.log)[0]
        newest = replayer.log.ids[booked[-1]] if len(booked) else None
        outcome = "No booking has come since the last nightly draft."
        try:
            if newest is None or newest != _last_evaluated_search(reading, market):
                trained = train(
                    replayer, plan, base_strategy(snapshot.registry, market, plan, now), now, lambda _: None
                )
        except RankdeskError as refusal:
            outcome = f"No draft was made. {refusal}"
    engagement = engagement_before(replayer.log, snapshot.catalog.homes, market.today(now))
    acquire_commit_lock(session, inf, BULK_IDLE_SECONDS)
    write = begin_change(session, SYSTEM, "training", f"Counted recent clicks and bookings in {market.name}")
    store_engagement(session, write.revision, market.id, engagement)
    if trained is None:
        return outcome
    version = save_draft(write, nightly_name(market), trained.strategy, trained.model)
    drop_old_drafts(write, version)
    report = trained.report.for_version(version)
    row = add_run(session, market, plan, SYSTEM.name)
    row.result = report.model_dump(mode="json")
    end_run(session, row.task_run_id, SUCCEEDED, None)
    return f"Saved the draft {version.label}. {headline(report)}."


def _plan(snapshot: Snapshot, market: Market, now: datetime) -> Plan:
    """Plan the nightly draft. If a model is live, it is that strategy with a new one, trained alike."""
    live, name = snapshot.registry.live(market.id, now), nightly_name(market)
    if not (keys := model_keys(live.strategy)):
        return Plan(save_as=name)
    model = snapshot.catalog.learned.models[keys[0]]
    return Plan(
        save_as=name, strategy=live.reference, propensity=model.has_propensities, without=model.without
    )


def _last_evaluated_search(session: Session, market: Market) -> str | None:
    """Return the id of the latest search that the last nightly draft was evaluated on."""
    last = select(LearningRunRow.result["last_search"].as_string()).order_by(LearningRunRow.id.desc())
    is_nightly = LearningRunRow.task_run.has(asked_by=SYSTEM.name)
    return session.scalar(last.where(LearningRunRow.market_id == market.id, is_nightly).limit(1))

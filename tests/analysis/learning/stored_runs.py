"""Runs as they are stored, for tests that are not about training."""

from datetime import date

from sqlalchemy import select

from models import LearningRunRow
from rankdesk.analysis.learning.reports import FeatureImportance, Plan, PositionStats, Report, Score
from rankdesk.analysis.learning.runs import add_run
from rankdesk.store.tasks.lifecycle import SUCCEEDED, end_run

REPLAY = Plan(strategy="reviews")


def report_on(name, feature="Time since listing"):
    return Report(
        market="Nashville",
        is_simulated=False,
        searches=40,
        first_day=date(2026, 3, 1),
        last_day=date(2026, 3, 2),
        last_search="s40",
        earliest_known=0,
        strategy=Score(label=name, reference=f"{name}@1", ndcg=0.4, corrected_ndcg=0.6),
        live=Score(label="onion", reference="onion@1", ndcg=0.5, corrected_ndcg=0.3),
        logged=Score(label="The order that guests saw", ndcg=0.5, corrected_ndcg=0.3),
        margin=0.1,
        propensity=False,
        attention=[
            PositionStats(position=k, bookings=1 / k, attention=1 / k, shuffled=None) for k in (1, 2, 3)
        ],
        leanings=[
            FeatureImportance(feature="age", label=feature, share=1, favours="less", is_old_order=True)
        ],
    )


def finish_run(desk, run_id, report=None):
    with desk.unaudited_transaction() as session:
        row = session.get(LearningRunRow, run_id)
        row.result = (report or report_on("reviews")).model_dump(mode="json")
        end_run(session, row.task_run_id, SUCCEEDED, None)


def finish_task_run(desk, task_run_id, *_):
    """A stand-in for `run_attached` and `run_in_child` that trains nothing."""
    with desk.read() as session:
        run_id = session.scalar(select(LearningRunRow.id).filter_by(task_run_id=task_run_id))
    finish_run(desk, run_id)


def store_run(desk, market, report=None, asked_by="someone"):
    """A finished one if it has a report, else one that is running."""
    with desk.unaudited_transaction() as session:
        run_id = add_run(session, market, REPLAY, asked_by).id
    if report:
        finish_run(desk, run_id, report)
    return run_id

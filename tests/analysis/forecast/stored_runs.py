"""Outcomes and stored forecasts with chosen figures, for tests that are not about simulating."""

from datetime import date

from models import ForecastRow
from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import Contender, Plan
from rankdesk.analysis.forecast.results import Figures, Outcome, Result, Run
from rankdesk.analysis.forecast.task import FORECASTING
from rankdesk.store.tasks.attached import add_attached_run
from strategies.builtin import BUILT_IN


def outcome(who, revenue, new_share=None, owners_booked=None):
    """`who` is a contender, or a label. Each figure is a list with one value a run."""
    if isinstance(who, str):
        version_id = None if who.startswith("Try") else 1
        who = Contender(name=who, label=who, strategy=BUILT_IN["onion"][1], version_id=version_id)
    usual = [0.1] * len(revenue)
    totals = [
        Figures(
            revenue=money,
            conversion=0.2 * bool(money),
            owners_booked=owners,
            new_share=new,
            top_share=0.5,
            gini=0.5,
        )
        for money, new, owners in zip(revenue, new_share or usual, owners_booked or usual, strict=True)
    ]
    return Outcome(contender=who, runs=[Run(total=one, months=[one]) for one in totals])


def result_of(outcomes, tried=()):
    sources = dict.fromkeys(Assumptions.model_fields, "usual")
    return Result(
        first_day=date(2026, 3, 2),
        homes=2,
        assumptions=Assumptions(),
        sources=sources,
        notes=(),
        outcomes=outcomes,
        tried=tried,
    )


def store_forecast(
    desk, market, state, kind="frontier", rival="onion", asked_by="someone", best=None, **plan
):
    snapshot = desk.snapshot()
    reviews, other = (Contender.of(snapshot.registry.find(name)) for name in ("reviews", rival))
    outcomes, tried = [outcome(reviews, [100, 110, 120]), outcome(other, [120, 131, 142])], []
    if best:
        outcomes.append(outcome(Contender.of(snapshot.registry.find(best)), [200, 211, 222]))
    contenders = tuple(one.contender for one in outcomes)
    if kind == "frontier":
        outcomes.append(outcome("Try 1", [110, 121, 132], [0.3, 0.31, 0.32]))
        tried = [outcome(reviews, [100]), outcome(other, [90]), outcome("Try 1", [110], [0.3])]
        tried.append(outcome("Try 2", [70], [0.6]))
    row = ForecastRow(
        market_id=market.id,
        plan=Plan(kind=kind, contenders=contenders, months=1, runs=3, **plan).model_dump(mode="json"),
        revision=snapshot.revision,
        result=result_of(outcomes, tried).model_dump(mode="json") if state == "finished" else None,
    )
    with desk.unaudited_transaction() as session:
        row.task_run = add_attached_run(session, FORECASTING, market, asked_by)
        row.task_run.state = "succeeded" if state == "finished" else state
        session.add(row)
        session.flush()
        return row.id


def run_of(desk, forecast_id):
    """The id of a forecast's task run."""
    with desk.read() as session:
        return session.get(ForecastRow, forecast_id).task_run_id

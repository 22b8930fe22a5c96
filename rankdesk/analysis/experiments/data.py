"""An experiment's read-out as plain data for JSON."""

from dataclasses import asdict
from typing import Any

from rankdesk.analysis.experiments import text
from rankdesk.analysis.experiments.contrasts import finite_or_none, fixed_horizon_test
from rankdesk.analysis.experiments.guardrails import complaints_rose
from rankdesk.analysis.experiments.measures import MEASURES, Measure
from rankdesk.analysis.experiments.readouts import Readout
from rankdesk.analysis.experiments.verdicts import SPLIT_ALPHA
from rankdesk.store.catalog.experiments import Experiment


def readout_data(readout: Readout) -> dict[str, Any]:
    experiment, verdict, tallies = readout.experiment, readout.verdict, readout.tallies
    during, before = len(readout.complaints), readout.complaints_before
    return _setup(experiment) | {
        "market": readout.market.name,
        "currency": readout.market.currency,
        "simulated": readout.market.is_demo,
        "verdict": verdict.outcome,
        "winner": readout.winner.name if readout.winner else None,
        "headline": text.headline(readout),
        "explanation": text.explanation(readout),
        "warnings": text.warnings(readout),
        "notes": text.notes(readout),
        "remaining": asdict(readout.remaining) if readout.remaining else None,
        "split": {
            "p_value": verdict.split_p,
            "as_planned": verdict.split_p >= SPLIT_ALPHA,
            "assumed_even": readout.is_plan_assumed,
        },
        "left_out": {
            "searches_without_visitor": tallies.anonymous_searches,
            "visitors_in_several_arms": tallies.mixed_visitors,
        },
        "complaints": {"during": during, "before": before, "breached": bool(complaints_rose(during, before))},
        "arms": [_arm(readout, index) for index in range(len(experiment.arms))],
    }


def _setup(experiment: Experiment) -> dict[str, Any]:
    return {
        "name": experiment.name,
        "state": experiment.state,
        "measure": experiment.measure,
        "change_percent": experiment.change,
        "enrolment_percent": experiment.enrolment,
        "started_at": experiment.started_at and experiment.started_at.isoformat(),
        "stopped_at": experiment.stopped_at and experiment.stopped_at.isoformat(),
        "published_arm": experiment.published_arm,
    }


def _arm(readout: Readout, index: int) -> dict[str, Any]:
    arm, tally = readout.experiment.arms[index], readout.arms[index]
    return {
        "name": arm.name,
        "strategy": arm.version.reference if arm.version else arm.strategy,
        "page_size": arm.page_size,
        "weight": arm.weight,
        "verdict": readout.verdict.outcomes[index - 1] if index else "control",
        "visitors": tally.visitors,
        **{name: round(tally.total(name)) for name in ("searches", "converted", "bookings")},
        "revenue": tally.total("revenue") if readout.has_one_currency else None,
        "measures": {name: _measure(readout, index, measure) for name, measure in MEASURES.items()},
        "guardrails": {
            guardrail.name: {"value": guardrail.values[index], "breached": guardrail.breached[index]}
            for guardrail in readout.guardrails
        },
    }


def _measure(readout: Readout, index: int, measure: Measure) -> dict[str, Any]:
    value, base = readout.value(index, measure), readout.value(0, measure)
    if not index:
        return {"value": value}
    sequential = readout.contrast(index, measure)
    fixed = None if value is None else fixed_horizon_test(readout.arms[0], readout.arms[index], measure)
    return {
        "value": value,
        "change": value / base - 1 if base and value is not None else None,
        "always_valid": sequential
        and {"p_value": sequential.p, "low": sequential.low, "high": finite_or_none(sequential.high)},
        "fixed_horizon": fixed and {"p_value": fixed.p, "low": fixed.low, "high": fixed.high},
    }

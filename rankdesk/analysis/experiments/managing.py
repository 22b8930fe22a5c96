"""Set up, start, ramp and stop experiments. Each of these writes returns a sentence saying what it did.

`seen` is the revision that the person saw. With it, a write is refused if the experiment has changed since,
and one that is sent twice is made once.
"""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import delete, select, update

from models import ArmRow, ExperimentRow, SearchRow
from rankdesk.analysis.experiments.conflicts import begin_step, require_unchanged
from rankdesk.analysis.experiments.lookup import all_experiments, find_experiment
from rankdesk.analysis.experiments.plans import ImportedPlan, Plan, arm_named
from rankdesk.core.actors import Actor
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.publishing.audience import audience_of
from rankdesk.merchandising.publishing.publications import record_publication
from rankdesk.merchandising.publishing.reading import snapshot_without_homes
from rankdesk.search.opensearch.servable import require_servable
from rankdesk.store.catalog.experiments import Arm, Experiment, State
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.desk import Desk, Write, nested_change
from strategies.base.phrases import format_figure, join_with_and
from strategies.index.text import fold

STATE_PHRASES: dict[State, str] = {
    "draft": "has not started",
    "running": "is running",
    "stopped": "has stopped",
    "imported": "ran elsewhere",
}


def create_experiment(
    desk: Desk, actor: Actor, plan: Plan, *, start: bool = False, seen: int | None = None
) -> str:
    """Save a draft or, with `start`, start it as well."""
    with desk.write(actor, "experiment") as write:
        if repeated := begin_step(write, plan.name, f"create {start} {plan.model_dump_json()}", seen):
            return repeated
        for taken in all_experiments(write.session):
            if fold(taken.name) == fold(plan.name):
                raise ConflictError(f"There is already an experiment called “{taken.name}”.")
        snapshot = snapshot_without_homes(write.session)
        draft = replace(plan.draft(snapshot), salt=secrets.token_hex(16))
        if seen is not None:
            _require_same_strategies(snapshot.registry, draft, seen)
        store_experiment(write, draft)
        arms = join_with_and([arm.label for arm in draft.arms])
        write.change.summary = f"Set up the experiment {draft.name} ({arms})"
        if start:
            _start(desk, write, draft)
    return f"{write.change.summary}."


def _require_same_strategies(registry: StrategyRegistry, draft: Experiment, seen: int) -> None:
    """Refuse a plan if an arm's name, or "the live strategy", has come to mean another version."""
    for arm in draft.arms:
        if arm.version and arm.version.revision > seen:
            raise ConflictError(
                f"Nothing was set up, because {arm.version.author} has since saved other settings as "
                f"{arm.version.label}."
            )
    now = datetime.now(UTC)
    not_withdrawn = [
        publication
        for publication in registry.publications
        if not publication.withdrawal or publication.withdrawal.revision > seen
    ]
    registry_then = StrategyRegistry(
        publications=tuple(
            replace(publication, withdrawal=None)
            for publication in not_withdrawn
            if publication.revision <= seen
        )
    )
    if (live := registry.live(draft.market_id, now)) != registry_then.live(draft.market_id, now):
        raise ConflictError(f"Nothing was set up, because guests now get {live.label}. Check the control.")


def start_experiment(desk: Desk, actor: Actor, name: str, *, seen: int | None = None) -> str:
    """Start a draft. A market runs one experiment at a time."""
    with desk.write(actor, "experiment") as write:
        if repeated := begin_step(write, name, "start", seen):
            return repeated
        _start(desk, write, _find_in_state(write, name, "started", "draft"))
    return f"{write.change.summary}."


def _start(desk: Desk, write: Write, draft: Experiment) -> None:
    require_servable(write.session, desk.settings, *(arm.version for arm in draft.arms))
    if other := StrategyRegistry.load(write.session).running_experiments.get(draft.market_id):
        raise ConflictError(
            f"{other.name} is running in this market, and a market runs one experiment at a time. "
            "Stop it first."
        )
    if write.session.scalar(select(SearchRow.id).filter_by(experiment=draft.name).limit(1)):
        raise ConflictError(f"Imported searches already belong to {draft.name}. Set up one by another name.")
    now = datetime.now(UTC)
    _update(write, draft, started_at=now, ramps={now.isoformat(): draft.enrolment})
    write.change.summary = (
        f"Started the experiment {draft.name} with {format_figure(draft.enrolment)}% of visitors"
    )


def ramp_experiment(desk: Desk, actor: Actor, name: str, enrolment: float, *, seen: int | None = None) -> str:
    """Enrol a larger percentage of visitors. Nobody leaves or changes arm, so it cannot go down."""
    with desk.write(actor, "experiment") as write:
        if repeated := begin_step(write, name, f"ramp {enrolment:g}", seen):
            return repeated
        experiment = _find_in_state(write, name, "ramped up", "running")
        if not experiment.enrolment < enrolment <= 100:
            raise RankdeskError(
                f"{experiment.name} enrols {format_figure(experiment.enrolment)}% of visitors. A ramp goes "
                "up from there, to at most 100%: going down would take visitors out of their arms."
            )
        ramps = {at.isoformat(): share for at, share in (*experiment.ramps, (datetime.now(UTC), enrolment))}
        _update(write, experiment, enrolment=enrolment, ramps=ramps)
        write.change.summary = (
            f"Ramped the experiment {experiment.name} up to {format_figure(enrolment)}% of visitors"
        )
    return f"{write.change.summary}."


def stop_experiment(
    desk: Desk, actor: Actor, name: str, *, reason: str | None = None, seen: int | None = None
) -> str:
    """Stop an experiment for good, so that every visitor gets the live strategy again."""
    with desk.write(actor, "experiment", reason=reason) as write:
        if repeated := begin_step(write, name, "stop", seen):
            return repeated
        experiment = _find_in_state(write, name, "stopped", "running")
        _update(write, experiment, stopped_at=datetime.now(UTC))
        write.change.summary = f"Stopped the experiment {experiment.name}"
    return f"{write.change.summary}."


def publish_arm(
    desk: Desk, actor: Actor, name: str, arm_name: str, *, reason: str | None = None, seen: int | None = None
) -> str:
    """Make an arm's version live in the experiment's market and end the experiment: both, or neither.

    With `seen`, it is also refused if the market's strategy or its running experiment has changed since.
    """
    with desk.write(actor, "experiment", reason=reason) as write:
        experiment, snapshot = find_experiment(write.session, name), snapshot_without_homes(write.session)
        _require_state(experiment, "published", "running", "stopped")
        arm, running = (
            arm_named(experiment, arm_name),
            snapshot.registry.running_experiments.get(experiment.market_id),
        )
        if running and running.name != experiment.name:
            require_unchanged(write.session, running.name, seen)
        ended = begin_step(write, experiment.name, f"publish {arm.name}", seen)
        if arm.version is None:
            raise RankdeskError(f"{arm.strategy} has been deleted, so it cannot be published.")
        market = snapshot.catalog.markets[experiment.market_id or 0]
        why = reason or f"Arm {arm.name} of the experiment {experiment.name}"
        with nested_change(write, actor, "publish", why) as publishing:
            published = record_publication(
                publishing, desk.settings, arm.version.reference, market.name, seen=seen
            )
        if not ended:
            write.change.summary = (
                f"Ended the experiment {experiment.name} in favour of arm {arm.name}"
                if experiment.state == "running"
                else f"Chose arm {arm.name} of the finished experiment {experiment.name}"
            )
            ended = f"{write.change.summary}."
            _update(
                write,
                experiment,
                stopped_at=experiment.stopped_at or datetime.now(UTC),
                published_arm=arm.name,
            )
            if publishing.discarded and experiment.published_arm == arm.name:
                write.discard()
                return published
    return " ".join([published, *describe_arm_audience(snapshot, experiment, arm), ended])


def describe_arm_audience(snapshot: Snapshot, experiment: Experiment, arm: Arm) -> list[str]:
    """Return sentences on which guests get an arm's version once published, until when, and on what pages."""
    market = snapshot.catalog.markets[experiment.market_id or 0]
    audience = audience_of(snapshot, arm.version, market, datetime.now(UTC), ending=experiment.name)
    if arm.page_size in (None, market.page_size):
        return audience.sentences
    return [
        *audience.sentences,
        f"Its pages held {arm.page_size} homes. They go back to {market.page_size} unless the market's page "
        "size is changed too.",
    ]


def delete_experiment(desk: Desk, actor: Actor, name: str, *, seen: int | None = None) -> str:
    """Delete a draft. An experiment that has started stays on record."""
    with desk.write(actor, "experiment") as write:
        if repeated := begin_step(write, name, "delete", seen):
            return repeated
        experiment = _find_in_state(write, name, "deleted", "draft")
        write.session.execute(delete(ExperimentRow).filter_by(name=experiment.name))
        write.change.summary = f"Deleted the draft experiment {experiment.name}"
    return f"{write.change.summary}."


def describe_experiment(
    desk: Desk, actor: Actor, name: str, plan: ImportedPlan, *, seen: int | None = None
) -> str:
    """Record how an imported experiment was planned, which its searches cannot tell."""
    with desk.write(actor, "experiment") as write:
        if repeated := begin_step(write, name, f"describe {plan.model_dump_json()}", seen):
            return repeated
        name = _find_in_state(write, name, "given another plan", "imported").name
        logged = select(SearchRow.arm, SearchRow.market_id).filter_by(experiment=name).distinct()
        arms_and_markets = write.session.execute(logged).all()
        if not arms_and_markets:
            raise RankdeskError(f"The searches of {name} are gone.")
        if missing := sorted({arm for arm, _ in arms_and_markets if arm} - plan.split.keys()):
            raise RankdeskError(
                f"The split leaves out {join_with_and(missing)}, which searches of {name} are in."
            )
        arms = tuple(Arm(name, arm, weight) for arm, weight in plan.split.items())
        market_id = min(market_id for _, market_id in arms_and_markets)
        write.session.execute(delete(ExperimentRow).filter_by(name=name))
        store_experiment(
            write, Experiment(name, market_id, arms, plan.measure, plan.change, is_imported=True)
        )
        split = ", ".join(f"{arm.name} {arm.weight}" for arm in arms)
        write.change.summary = f"Recorded the plan of the imported experiment {name} ({split})"
    return f"{write.change.summary}."


def store_experiment(write: Write, experiment: Experiment) -> None:
    """Insert an experiment and its arms."""
    columns = {name: value for name, value in vars(experiment).items() if name not in ("arms", "ramps")}
    ramps = {at.isoformat(): share for at, share in experiment.ramps}
    write.session.add(row := ExperimentRow(**columns, ramps=ramps, created_in=write.revision))
    write.session.flush()
    write.session.add_all(
        ArmRow(
            experiment_id=row.id,
            name=arm.name,
            weight=arm.weight,
            version_id=arm.version.id if arm.version else None,
            strategy=arm.strategy,
            page_size=arm.page_size,
        )
        for arm in experiment.arms
    )


def _find_in_state(write: Write, name: str, verb: str, state: State) -> Experiment:
    """Find an experiment, refusing it unless it is in `state`. `verb` completes "it cannot be ..."."""
    experiment = find_experiment(write.session, name)
    _require_state(experiment, verb, state)
    return experiment


def _require_state(experiment: Experiment, verb: str, *states: State) -> None:
    if experiment.state not in states:
        raise ConflictError(f"{experiment.name} {STATE_PHRASES[experiment.state]}, so it cannot be {verb}.")


def _update(write: Write, experiment: Experiment, **values: Any) -> None:
    write.session.execute(update(ExperimentRow).filter_by(name=experiment.name).values(**values))

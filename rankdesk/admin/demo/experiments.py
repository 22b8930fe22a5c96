"""The demo's experiments, one finished and one running, on simulated guests. Verdicts are not scripted."""

from dataclasses import replace
from datetime import timedelta
from time import thread_time

from rankdesk.admin.demo.guests import SimulatedLog
from rankdesk.admin.demo.strategies import DRAFT_STRATEGY
from rankdesk.analysis.experiments.managing import store_experiment
from rankdesk.analysis.experiments.plans import build_plan
from rankdesk.core.actors import SYSTEM
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.desk import Desk
from strategies.base.markets import Market

FINISHED, RUNNING = "Demo: onion against largest first", "Demo: a lift for groups and newcomers"
RETURNING_EVERY = 4  # one search in this many is by a guest who has just searched
GUESTS_PER_SEARCH = 13  # guests who make the same search, so that it is ranked once per arm


def add_demo_experiments(desk: Desk, market: Market) -> None:
    snapshot = desk.snapshot()
    log = SimulatedLog(snapshot, market, "demo-test")
    live, experiments = snapshot.registry.live(market.id, log.now), []
    for name, strategies, enrolment, change, began, ended, searches in (
        (FINISHED, ("capacity", live.reference), 100, 30, 28, 10, 170),
        (RUNNING, (live.reference, DRAFT_STRATEGY), 50, 25, 9, 0, 100),
    ):
        arms = [{"strategy": strategy} for strategy in strategies]
        plan = build_plan(name=name, market=market.name, arms=arms, enrolment=enrolment, change=change)
        start, stop = log.now - timedelta(began), log.now - timedelta(ended) if ended else None
        experiment = replace(
            plan.draft(snapshot), salt=name, started_at=start, stopped_at=stop, ramps=((start, enrolment),)
        )
        _simulate_guests(log, experiment, searches, began, ended)
        experiments.append(experiment)
    with desk.write(SYSTEM, "demo", "Simulated two experiments") as write:
        for experiment in experiments:
            store_experiment(write, experiment)
        log.store(write)


def _simulate_guests(
    log: SimulatedLog, experiment: Experiment, searches: int, began: int, ended: int
) -> None:
    """Simulate an experiment's enrolled guests, from `began` to `ended` days ago.

    The logged latency is the engine's real CPU time on this machine.
    """
    for number, template in enumerate(log.arrivals(searches, began, ended + 0.1)):
        pages = {}
        for nth in range(round(GUESTS_PER_SEARCH * 100 / experiment.enrolment)):
            visitor_id = f"demo-guest-{began}-{number}-{nth - (nth % RETURNING_EVERY == 1)}"
            if not (arm := experiment.arm_of(visitor_id)) or not arm.version:
                continue
            if arm.name not in pages:
                start = thread_time()
                pages[arm.name] = log.rank_page(template, arm.version), 1000 * (thread_time() - start)
            ranking, latency = pages[arm.name]
            search = replace(template.search, now=template.search.now + timedelta(minutes=3 * nth))
            guest = replace(template, search=search, choice_draw=log.random.random())
            labels = {"experiment": experiment.name, "arm": arm.name, "latency_ms": latency}
            log.add(guest, arm.version, ranking, visitor_id, **labels)

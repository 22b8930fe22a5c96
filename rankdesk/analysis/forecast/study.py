"""Run a forecast's plan: simulate every contender in the same worlds."""

from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.fitting import Fit
from rankdesk.analysis.forecast.frontier import RandomSearch, pick_finalists
from rankdesk.analysis.forecast.plans import Contender, Plan
from rankdesk.analysis.forecast.results import Outcome, Result, Source
from rankdesk.analysis.forecast.scenario import Scenario
from rankdesk.analysis.forecast.simulation import Simulation
from rankdesk.merchandising.priorities.rank_targets import priority_weight
from rankdesk.store.catalog.learned import model_keys
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and
from strategies.index.catalog import Catalog
from strategies.values import label_of, values_of

EVALUATION_STREAM, SEARCH_STREAM = 0, 1  # separate seeds, so that finalists are judged on held-out guests


def run_study(
    catalog: Catalog,
    market: Market,
    now: datetime,
    plan: Plan,
    fit: Fit,
    progress: Callable[[float], None] = lambda _: None,
) -> Result:
    """Simulate the plan and return its result. `progress` gets the share done, from 0 to 1.

    For the kind "frontier", a random search first adds its finalists to the contenders.
    """
    assumptions = Assumptions.model_validate(fit.values | plan.assumed)
    scenario = Scenario(catalog, market, now, assumptions, plan.months, fit.query_set)
    done = 0

    def count_searches(searches: int) -> None:
        nonlocal done
        done += searches
        progress(done / plan.total_searches)

    contenders, tried = list(plan.contenders), []
    if plan.kind == "frontier":
        world = scenario.draw_world((plan.seed, SEARCH_STREAM), plan.searches)

        def simulate(contender: Contender) -> Outcome:
            return Outcome(contender=contender, runs=(Simulation(world, contender).run(count_searches),))

        tried = [simulate(contender) for contender in contenders]
        search = RandomSearch(scenario, plan.tries, np.random.default_rng(plan.seed))
        tried += search.explore(simulate, tried[0])
        contenders += [outcome.contender for outcome in pick_finalists(tried)]
    runs = []
    for number in range(plan.runs):
        world = scenario.draw_world((plan.seed, EVALUATION_STREAM, number), plan.searches)
        runs.append([Simulation(world, contender).run(count_searches) for contender in contenders])
    sources: dict[str, Source] = {
        name: "set" if name in plan.assumed else "fitted" if name in fit.values else "usual"
        for name in Assumptions.model_fields
    }
    return Result(
        first_day=market.today(now),
        homes=len(scenario.rows),
        page_size=market.page_size,
        assumptions=assumptions,
        sources=sources,
        notes=(fit.note, *scenario.notes, *_blind_spots(scenario, plan.contenders)),
        outcomes=tuple(
            Outcome(contender=contender, runs=contender_runs)
            for contender, contender_runs in zip(contenders, zip(*runs, strict=True), strict=True)
        ),
        tried=tuple(tried),
    )


def _blind_spots(scenario: Scenario, contenders: Sequence[Contender]) -> list[str]:
    """Return notes on what the simulation cannot judge about each contender."""
    notes = []
    for contender in contenders:
        missing = [
            f"“{label_of(name)}”"
            for name in contender.strategy.reads
            if np.isnan(values_of(scenario.catalog, name, scenario.market.currency)[scenario.rows]).all()
        ]
        if missing:
            notes.append(
                f"{contender.label} ranks by {join_with_and(missing)}, which no home here has at the start."
            )
        if model_keys(contender.strategy):
            notes.append(
                f"{contender.label} learned what logged guests like, which the simulated ones may not: "
                "an experiment judges it better."
            )
        if contender.strategy.is_personal:
            notes.append(
                f"No simulated guest is a member, so {contender.label} gets no credit for members' taste."
            )
        if contender.accepts_suggestions and priority_weight(contender.strategy) <= 0:
            notes.append(
                f"{contender.name} gives no points for priority, so it gets no suggestions to accept."
            )
    return notes

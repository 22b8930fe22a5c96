"""A plan from start to end: every contender through the same worlds."""

from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.fitting import Fit
from rankdesk.analysis.forecast.frontier import Explorer, picks
from rankdesk.analysis.forecast.plans import Contender, Plan
from rankdesk.analysis.forecast.results import Outcome, Result, Source
from rankdesk.analysis.forecast.simulation import Simulation
from rankdesk.analysis.forecast.stage import Stage
from rankdesk.merchandising.priorities.rank_targets import priority_weight
from rankdesk.store.catalog.learned import model_keys
from strategies.base.markets import Market
from strategies.base.phrases import listing
from strategies.index.catalog import Catalog
from strategies.values import label_of, values_of

JUDGING, SEARCHING = 0, 1  # streams of seeds that never meet


def study(
    catalog: Catalog,
    market: Market,
    now: datetime,
    plan: Plan,
    fit: Fit,
    progress: Callable[[float], None] = lambda _: None,
) -> Result:
    assumptions = Assumptions.model_validate(fit.values | plan.assumed)
    stage = Stage(catalog, market, now, assumptions, plan.months, fit.typical)
    done = 0

    def count(searches: int) -> None:
        nonlocal done
        done += searches
        progress(done / plan.all_searches)

    contenders, tried = list(plan.contenders), []
    if plan.kind == "frontier":
        world = stage.world((plan.seed, SEARCHING), plan.searches)

        def try_out(contender: Contender) -> Outcome:
            return Outcome(contender=contender, runs=(Simulation(world, contender).run(count),))

        tried = [try_out(one) for one in contenders]
        explorer = Explorer(stage, plan.tries, np.random.default_rng(plan.seed))
        tried += explorer.explore(try_out, tried[0])
        contenders += [one.contender for one in picks(tried)]
    runs = []
    for number in range(plan.runs):
        world = stage.world((plan.seed, JUDGING, number), plan.searches)
        runs.append([Simulation(world, one).run(count) for one in contenders])
    sources: dict[str, Source] = {
        name: "set" if name in plan.assumed else "fitted" if name in fit.values else "usual"
        for name in Assumptions.model_fields
    }
    return Result(
        first_day=market.today(now),
        homes=len(stage.rows),
        page_size=market.page_size,
        assumptions=assumptions,
        sources=sources,
        notes=(fit.note, *stage.notes, *_blind_spots(stage, plan.contenders)),
        outcomes=tuple(
            Outcome(contender=one, runs=own)
            for one, own in zip(contenders, zip(*runs, strict=True), strict=True)
        ),
        tried=tuple(tried),
    )


def _blind_spots(stage: Stage, contenders: Sequence[Contender]) -> list[str]:
    notes = []
    for one in contenders:
        lacking = [
            f"“{label_of(name)}”"
            for name in one.strategy.reads
            if np.isnan(values_of(stage.catalog, name, stage.market.currency)[stage.rows]).all()
        ]
        if lacking:
            notes.append(f"{one.label} ranks by {listing(lacking)}, which no home here has at the start.")
        if model_keys(one.strategy):
            notes.append(
                f"{one.label} learned what logged guests like, which the simulated ones may not: "
                "an experiment judges it better."
            )
        if one.strategy.is_personal:
            notes.append(f"No simulated guest is a member, so {one.label} gets no credit for members' taste.")
        if one.accepts_suggestions and priority_weight(one.strategy) <= 0:
            notes.append(f"{one.name} gives no points for priority, so it gets no suggestions to accept.")
    return notes

"""Train a model on a market's log and evaluate it, or evaluate an existing strategy. Nothing here writes."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from sqlalchemy.orm import Session

from rankdesk.analysis.learning.candidate_features import candidate_feature_names
from rankdesk.analysis.learning.drafts import with_model
from rankdesk.analysis.learning.evaluation import MIN_REPLAYED, day_of_search, evaluate, time_and_id
from rankdesk.analysis.learning.examples import build_examples, labelled_searches
from rankdesk.analysis.learning.fitting import fit_ranker
from rankdesk.analysis.learning.log import SearchLog, read_log
from rankdesk.analysis.learning.position_bias import PositionBias, RandomizedImpressions
from rankdesk.analysis.learning.replay import LogReplayer
from rankdesk.analysis.learning.reports import Plan, Report, Training
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.learned import model_keys, require_lightgbm
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.store.tasks.task import ReportProgress
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.index.learned.model import Model
from strategies.strategy import Strategy

MIN_TRAINING_BOOKINGS = 100


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """A trained model, the draft strategy that holds it, and its evaluation."""

    model: Model
    strategy: Strategy
    report: Report


def load_replayer(
    session: Session, snapshot: Snapshot, settings: Settings, market: Market, progress: ReportProgress
) -> LogReplayer:
    """Read a market's log, ready to be replayed."""
    return LogReplayer(
        session, snapshot, settings, read_log(session, snapshot.catalog, market, lambda: progress(0.05))
    )


def train(
    past: LogReplayer, plan: Plan, base: Strategy, now: datetime, progress: ReportProgress
) -> TrainingResult:
    """Train a model, put it in `base` and evaluate that on the latest searches, which are held out."""
    log, snapshot = past.log, past.snapshot
    _require_bookings(log, MIN_TRAINING_BOOKINGS, "Training")
    require_lightgbm()  # before the long work
    propensities = _propensities(past, plan)
    names, identifiers = candidate_feature_names(snapshot.catalog, log.market)
    examples = build_examples(past, names, _progress_between(0.1, 0.4, progress))
    held_out = max(len(examples.booked) // 10, min(len(examples.booked) // 4, 200))
    earlier = examples.take(np.arange(examples.booked[-held_out]))
    fitted = fit_ranker(earlier, plan.without, propensities, _progress_between(0.4, 0.85, progress))
    if not (spread := float(fitted.outputs.std())) > 1e-9:
        raise RankdeskError(
            f"The bookings in {log.market.name} show no pattern yet, apart from the position on the page."
        )
    model = Model(
        market=log.market.name,
        trained_on=log.market.today(now),
        last_search=time_and_id(log, earlier.numbers[-1]),
        without=plan.without,
        has_propensities=plan.propensity,
        inputs=tuple(fitted.inputs),
        middle=float(np.median(fitted.outputs)),
        spread=spread,
        trees=fitted.trees,
    )
    training = Training(
        model=model.key,
        searches=len(earlier),
        booked_searches=len(earlier.booked),
        first_day=day_of_search(log, earlier.numbers[0]),
        last_day=day_of_search(log, earlier.numbers[-1]),
        shape=fitted.shape,
        gains=fitted.gains,
        identifiers=tuple(identifiers),
        earliest_known=int(earlier.is_earliest_known.sum()),
    )
    learned = snapshot.catalog.learned
    catalog = replace(snapshot.catalog, learned=replace(learned, models={**learned.models, model.key: model}))
    past, strategy = replace(past, snapshot=replace(snapshot, catalog=catalog)), with_model(base, model)
    live = snapshot.registry.live(log.market.id, now)
    report = evaluate(past, examples, strategy, live, propensities, _progress_between(0.85, 1, progress))
    return TrainingResult(model, strategy, report.model_copy(update={"training": training}))


def replay(
    past: LogReplayer, plan: Plan, version: Version, now: datetime, progress: ReportProgress
) -> Report:
    """Evaluate an existing version on the log, beside the live strategy."""
    log, catalog = past.log, past.snapshot.catalog
    _require_bookings(log, MIN_REPLAYED, "A replay")
    propensities = _propensities(past, plan)
    model_features = (
        model_input.feature
        for key in model_keys(version.strategy)
        for model_input in catalog.learned.models[key].inputs
    )
    names = list(dict.fromkeys([*candidate_feature_names(catalog, log.market)[0], *model_features]))
    examples = build_examples(past, names, _progress_between(0.1, 0.6, progress), unbooked_per_booked=0)
    live = past.snapshot.registry.live(log.market.id, now)
    report = evaluate(
        past, examples, version.strategy, live, propensities, _progress_between(0.6, 1, progress)
    )
    return report.for_version(version)


def _propensities(past: LogReplayer, plan: Plan) -> PositionBias | None:
    return (
        RandomizedImpressions.of(past.log, past.snapshot.registry).fit_position_bias()
        if plan.propensity
        else None
    )


def _require_bookings(log: SearchLog, minimum: int, work: str) -> None:
    if (booked := len(labelled_searches(log)[0])) < minimum:
        raise RankdeskError(
            f"{work} needs at least {minimum} searches that ended in a booking, and {log.market.name} has "
            f"{booked:,} among {count_noun(round(log.weights.sum()), 'logged search', 'logged searches')}. "
            "Have the website report each booking with its search, or import past searches"
            f"{command_hint('rankdesk import events FILE')}."
        )


def _progress_between(start: float, stop: float, progress: ReportProgress) -> ReportProgress:
    """Return a callback that maps a step's progress from 0 to 1 onto `start` to `stop` of the whole."""
    return lambda share: progress(start + share * (stop - start))

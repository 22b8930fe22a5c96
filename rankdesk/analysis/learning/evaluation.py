"""Offline evaluation of a strategy and the live one: each reranks the homes that held-out searches showed."""

from collections.abc import Callable
from datetime import UTC, date, datetime

import numpy as np

from rankdesk.analysis.learning.examples import Examples
from rankdesk.analysis.learning.feature_importance import feature_importances
from rankdesk.analysis.learning.log import BOOKED, SearchLog
from rankdesk.analysis.learning.ndcg import dcg, ndcg, ranks_by
from rankdesk.analysis.learning.position_bias import PositionBias, RandomizedImpressions
from rankdesk.analysis.learning.replay import LogReplayer, batch_candidates
from rankdesk.analysis.learning.reports import PositionStats, Report, Score
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.learned import model_keys, require_lightgbm
from rankdesk.store.catalog.versions import Version
from strategies.base.arrays import Floats, Ints
from strategies.base.phrases import count_noun, long_date
from strategies.engine import rank_candidates
from strategies.index.learned.model import Model
from strategies.scores import score
from strategies.strategy import Strategy

MIN_REPLAYED, MAX_REPLAYED = 20, 3_000
CHARTED_POSITIONS = 30


def evaluate(
    past: LogReplayer,
    examples: Examples,
    strategy: Strategy,
    live: Version,
    propensities: PositionBias | None,
    progress: Callable[[float], None],
) -> Report:
    """Report NDCG, plain and with inverse propensity weighting, of the strategy, the live one and the log.

    It uses the latest searches with a booking that no model of either strategy was trained on. Without
    `propensities`, position bias is estimated by regression. The strategy's score has no label yet.
    """
    log, models = past.log, past.snapshot.catalog.learned.models
    strategy_models, live_models = (
        [models[key] for key in model_keys(judged)] for judged in (strategy, live.strategy)
    )
    if strategy_models or live_models:
        require_lightgbm()  # or a strategy would be judged without its model
    booked = examples.take(examples.booked)
    held_out = booked.take(_held_out_indexes(log, booked.numbers, strategy_models + live_models))
    bias = propensities or PositionBias.from_fit(booked.fit_linear(booked.fit_inputs())[0])
    progress(0.2)
    orders = _replayed_ranks(
        past, held_out, (strategy, live.strategy), lambda share: progress(0.2 + 0.8 * share)
    )
    orders.append(ranks_by(held_out.positions, held_out.lists))
    bookings = (held_out.grades == BOOKED).astype(float)
    weighted = bookings * bias.inverse_propensities(held_out.positions)
    # Self-normalised, as a ratio of sums: dividing search by search would cancel a lone booking's weight.
    ideal = dcg(weighted, ranks_by(-weighted, held_out.lists), held_out.lists)
    corrected = [dcg(weighted, ranks, held_out.lists) / ideal.mean() for ranks in orders]
    labels = ("", live.label, "The order that guests saw")
    scores = [
        Score(
            label=label,
            ndcg=ndcg(bookings, ranks, held_out.lists).mean(),
            corrected_ndcg=per_search.mean(),
        )
        for label, ranks, per_search in zip(labels, orders, corrected, strict=True)
    ]
    differences = corrected[0] - corrected[1]
    return Report(
        market=log.market.name,
        is_simulated=log.market.is_demo,
        searches=len(held_out),
        first_day=day_of_search(log, held_out.numbers[0]),
        last_day=day_of_search(log, held_out.numbers[-1]),
        last_search=log.ids[held_out.numbers[-1]],
        earliest_known=int(held_out.is_earliest_known.sum()),
        strategy=scores[0],
        live=scores[1].for_version(live),
        logged=scores[2],
        margin=1.96
        * (differences - differences.mean() * ideal / ideal.mean()).std(ddof=1)
        / np.sqrt(len(differences)),
        propensity=propensities is not None,
        positions=tuple(_position_stats(log, bias, RandomizedImpressions.of(log, past.snapshot.registry))),
        feature_importance=tuple(
            feature_importances(strategy_models[0], held_out) if strategy_models else ()
        ),
    )


def time_and_id(log: SearchLog, number: int) -> tuple[datetime, str]:
    """Return the time and id of the log's search `number`, by which the log is sorted."""
    return datetime.fromtimestamp(log.seconds[number], UTC), log.ids[number]


def day_of_search(log: SearchLog, number: int) -> date:
    """Return the market's local day of the log's search `number`."""
    return log.market.today(time_and_id(log, number)[0])


def _held_out_indexes(log: SearchLog, numbers: Ints, models: list[Model]) -> Ints:
    """Return the indexes in `numbers` of the latest searches after all that the models were trained on."""
    last = max((model.last_search for model in models), default=None)
    later = np.flatnonzero([not last or time_and_id(log, number) > last for number in numbers.tolist()])
    if last and len(later) < MIN_REPLAYED:
        raise RankdeskError(
            f"A model is judged only on searches after those that it learned from, which end on "
            f"{long_date(log.market.today(last[0]))}. {log.market.name} has "
            f"{count_noun(len(later), 'such search', 'such searches')} with a booking, "
            f"and needs {MIN_REPLAYED}."
        )
    return later[-MAX_REPLAYED:]


def _replayed_ranks(
    past: LogReplayer, held_out: Examples, strategies: tuple[Strategy, ...], progress: Callable[[float], None]
) -> list[Ints]:
    """Return, for each strategy, the rank from 1 that it gives each impression, or 0 if it drops the home."""
    impressions = past.log.lists.impressions_of(held_out.numbers)
    ranks, done = np.zeros((len(strategies), len(impressions)), np.int64), 0
    for batch in past.replay_batches(held_out.numbers):
        for strategy_ranks, strategy in zip(ranks, strategies, strict=True):
            if strategy.window:
                score(strategy, batch_candidates(batch))  # fills a model's per-home cache, cheapest in bulk
            for search in batch:
                order = search.homes.rows.searchsorted(rank_candidates(search.homes, strategy).rows)
                strategy_ranks[impressions.searchsorted(search.impressions[order])] = np.arange(
                    1, len(order) + 1
                )
        progress((done := done + len(batch)) / len(held_out))
    return list(ranks)


def _position_stats(
    log: SearchLog, bias: PositionBias, shuffles: RandomizedImpressions
) -> list[PositionStats]:
    """Return the booking rate and the estimated position bias at each charted position."""
    weights = log.lists.broadcast(log.weights)
    positions = np.arange(1, min(log.positions.max(), CHARTED_POSITIONS) + 1)

    def by_position(counts: Floats) -> Floats:
        return np.bincount(log.positions.clip(max=CHARTED_POSITIONS + 1), counts)[positions].astype(float)

    rates = by_position(weights * (log.grades == BOOKED)) / by_position(weights).clip(1)
    shuffled = shuffles.observed_propensities(bias) if shuffles.are_enough else {}
    return [
        PositionStats(
            position=position,
            bookings=rate / rates[0] if rates[0] else None,
            position_bias=share,
            shuffled=shuffled.get(position),
        )
        for position, rate, share in zip(positions.tolist(), rates, bias.at(positions), strict=True)
    ]

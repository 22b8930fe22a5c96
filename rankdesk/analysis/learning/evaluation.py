"""Judging a strategy beside the live one: each orders again the homes that later searches showed."""

from collections.abc import Callable
from datetime import UTC, date, datetime

import numpy as np

from rankdesk.analysis.learning.examples import Examples
from rankdesk.analysis.learning.feature_importance import leanings_of
from rankdesk.analysis.learning.log import BOOKED, Log
from rankdesk.analysis.learning.ndcg import dcg, ndcg, ranks_by
from rankdesk.analysis.learning.position_bias import Attention, Shuffles
from rankdesk.analysis.learning.replay import Past, all_shown
from rankdesk.analysis.learning.reports import Place, Report, Score
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.learned import model_keys, require_lightgbm
from rankdesk.store.catalog.versions import Version
from strategies.base.arrays import Floats, Ints
from strategies.base.phrases import count, long_date
from strategies.engine import order_of
from strategies.index.learned.model import Model
from strategies.scores import score
from strategies.strategy import Strategy

FEWEST_REPLAYED, MOST_REPLAYED = 20, 3_000
DRAWN_POSITIONS = 30


def evaluate(
    past: Past,
    examples: Examples,
    strategy: Strategy,
    live: Version,
    propensities: Attention | None,
    progress: Callable[[float], None],
) -> Report:
    """On the latest searches with a booking that no model of either strategy has learned from.

    The strategy's score has no label yet.
    """
    log, known = past.log, past.snapshot.catalog.learned.models
    own, others = ([known[key] for key in model_keys(one)] for one in (strategy, live.strategy))
    if own or others:
        require_lightgbm()  # or a strategy would be judged without its model
    booked = examples.take(examples.booked)
    later = booked.take(_unseen(log, booked.numbers, own + others))
    attention = propensities or Attention.of(booked.trends(booked.inputs())[0])
    progress(0.2)
    orders = _ranks(past, later, (strategy, live.strategy), lambda share: progress(0.2 + 0.8 * share))
    orders.append(ranks_by(later.positions, later.lists))
    bookings = (later.grades == BOOKED).astype(float)
    weighed = bookings * attention.weights(later.positions)
    # A ratio of sums: to divide search by search would cancel the weight of a lone booking.
    ideal = dcg(weighed, ranks_by(-weighed, later.lists), later.lists)
    corrected = [dcg(weighed, ranks, later.lists) / ideal.mean() for ranks in orders]
    labels = ("", live.label, "The order that guests saw")
    scores = [
        Score(
            label=label,
            ndcg=ndcg(bookings, ranks, later.lists).mean(),
            corrected_ndcg=each.mean(),
        )
        for label, ranks, each in zip(labels, orders, corrected, strict=True)
    ]
    gaps = corrected[0] - corrected[1]
    return Report(
        market=log.market.name,
        is_simulated=log.market.is_demo,
        searches=len(later),
        first_day=day_of_search(log, later.numbers[0]),
        last_day=day_of_search(log, later.numbers[-1]),
        last_search=log.ids[later.numbers[-1]],
        earliest_known=int(later.is_earliest_known.sum()),
        strategy=scores[0],
        live=scores[1].of(live),
        logged=scores[2],
        margin=1.96 * (gaps - gaps.mean() * ideal / ideal.mean()).std(ddof=1) / np.sqrt(len(gaps)),
        propensity=propensities is not None,
        attention=tuple(_places(log, attention, Shuffles.of(log, past.snapshot.library))),
        leanings=tuple(leanings_of(own[0], later) if own else ()),
    )


def time_and_id(log: Log, number: int) -> tuple[datetime, str]:
    return datetime.fromtimestamp(log.seconds[number], UTC), log.ids[number]


def day_of_search(log: Log, number: int) -> date:
    return log.market.today(time_and_id(log, number)[0])


def _unseen(log: Log, numbers: Ints, models: list[Model]) -> Ints:
    last = max((model.last_search for model in models), default=None)
    later = np.flatnonzero([not last or time_and_id(log, number) > last for number in numbers.tolist()])
    if last and len(later) < FEWEST_REPLAYED:
        raise RankdeskError(
            f"A model is judged only on searches after those that it learned from, which end on "
            f"{long_date(log.market.today(last[0]))}. {log.market.name} has "
            f"{count(len(later), 'such search', 'such searches')} with a booking, "
            f"and needs {FEWEST_REPLAYED}."
        )
    return later[-MOST_REPLAYED:]


def _ranks(
    past: Past, later: Examples, strategies: tuple[Strategy, ...], progress: Callable[[float], None]
) -> list[Ints]:
    """The rank that each strategy gives each home of each search."""
    places = past.log.lists.places(later.numbers)
    ranks, done = np.zeros((len(strategies), len(places)), np.int64), 0
    for batch in past.replayed(later.numbers):
        for own, strategy in zip(ranks, strategies, strict=True):
            if strategy.window:
                score(strategy, all_shown(batch))  # what a model keeps of each home is cheapest all at once
            for search in batch:
                order = search.homes.rows.searchsorted(order_of(search.homes, strategy).rows)
                own[places.searchsorted(search.places[order])] = np.arange(1, len(order) + 1)
        progress((done := done + len(batch)) / len(later))
    return list(ranks)


def _places(log: Log, attention: Attention, shuffles: Shuffles) -> list[Place]:
    weights = log.lists.spread(log.weights)
    positions = np.arange(1, min(log.positions.max(), DRAWN_POSITIONS) + 1)

    def by_position(counts: Floats) -> Floats:
        return np.bincount(log.positions.clip(max=DRAWN_POSITIONS + 1), counts)[positions].astype(float)

    rates = by_position(weights * (log.grades == BOOKED)) / by_position(weights).clip(1)
    shuffled = shuffles.measured(attention) if shuffles.are_enough else {}
    return [
        Place(
            position=position,
            bookings=rate / rates[0] if rates[0] else None,
            attention=share,
            shuffled=shuffled.get(position),
        )
        for position, rate, share in zip(positions.tolist(), rates, attention.at(positions), strict=True)
    ]

"""Training examples: the searches with a relevance label, and their homes' features at the time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from rankdesk.analysis.learning.choices import Choices, fit_choices
from rankdesk.analysis.learning.log import BOOKED, Lists, Log
from rankdesk.analysis.learning.position_bias import POSITION_DOUBTS, position_columns
from rankdesk.analysis.learning.replay import Past, all_shown
from rankdesk.analysis.learning.spool import SpooledTable
from strategies.base.arrays import Floats, Ints, Mask
from strategies.features.model_features import feature_named, features_of
from strategies.index.learned.model import Input

MOST_PLACES = 750_000  # of the latest searches, those with a booking first
HELPERS_A_BOOKING = 3  # the most searches with only a weaker label, for each with a booking
# The gain of each relevance grade: none, long view, contact, visit request, booking.
GAINS = np.array([0, 1, 2, 4, 20]) / 20
SCORES = np.arange(-3, 3.1, 0.5)  # the knots of the quantile transform, in standard deviations
FEWEST_KNOWN = 50


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled searches in order of time, with a position, a grade and features for each impression.

    `numbers` are their indexes in the log. `table` has a column for each feature in `names`, and `table_rows`
    says which of its rows are these searches' impressions. It is large, so subsets share it.
    """

    numbers: Ints
    is_earliest_known: Mask
    lists: Lists
    positions: Ints
    grades: Ints
    names: Sequence[str]
    table: SpooledTable
    table_rows: Ints

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def booked(self) -> Ints:
        """The indexes of the examples that have a booking."""
        return np.flatnonzero(self.lists.highest(self.grades) == BOOKED)

    def take(self, chosen: Ints) -> "Examples":
        """Return the subset of the examples at these indexes."""
        impressions = self.lists.places(chosen)
        return Examples(
            self.numbers[chosen],
            self.is_earliest_known[chosen],
            Lists.of(self.lists.sizes[chosen]),
            self.positions[impressions],
            self.grades[impressions],
            self.names,
            self.table,
            self.table_rows[impressions],
        )

    def values(self, name: str) -> Floats:
        """Return one feature's raw value for each impression."""
        return self.table.column(self.names.index(name))[self.table_rows]

    def inputs(self, without: Sequence[str] = ()) -> list[Input]:
        """Fit a quantile transform for each feature that varies and is known often enough."""
        inputs = []
        for name in self.names:
            column = self.values(name)
            known = column[~np.isnan(column)]
            if name in without or len(known) < FEWEST_KNOWN:
                continue
            quantiles = np.quantile(known, ndtr(SCORES), method="inverted_cdf")
            values, ties = np.unique(quantiles, return_inverse=True)
            scores = np.bincount(ties, SCORES) / np.bincount(ties)
            scores -= scores[ties[len(SCORES) // 2]]
            if len(values) > 1:
                is_usually_known = 2 * len(known) > len(column)
                inputs.append(
                    Input(
                        feature=name,
                        values=values.tolist(),
                        scores=scores.tolist(),
                        is_usually_known=is_usually_known,
                    )
                )
        return inputs

    def scores(self, inputs: Sequence[Input], spare_columns: int = 0) -> Floats:
        """Return a column for each input, normalized as the trees read it, then spare ones to fill."""
        scores = np.empty((len(self.table_rows), len(inputs) + spare_columns))
        for index, model_input in enumerate(inputs):
            scores[:, index] = model_input.scored(self.values(model_input.feature))
        return scores

    def trends(self, inputs: Sequence[Input]) -> tuple[Choices, list[list[int]]]:
        """Fit a conditional logit to the inputs and the position. Return it and each input's columns.

        An input that some homes lack has a second column, its missing-value indicator.
        """
        scores = self.scores(inputs)
        is_unknown = np.isnan(scores)
        incomplete = np.flatnonzero(is_unknown.any(axis=0)).tolist()
        scores[is_unknown] = 0
        table = [scores, is_unknown[:, incomplete], *position_columns(self.positions)]
        columns = [[index] for index in range(len(inputs))]
        for column, index in enumerate(incomplete, len(inputs)):
            columns[index].append(column)
        precisions = np.append(np.ones(len(inputs) + len(incomplete)), POSITION_DOUBTS)
        return fit_choices(table, GAINS[self.grades], self.lists, precisions), columns


def telling_searches(log: Log) -> tuple[Ints, Ints]:
    """Return the numbers of the searches with a booking, and of those with only a weaker label.

    A search whose homes all have the same grade shows no preference, and is in neither.
    """
    if not len(log.lists):
        return log.rows, log.rows
    best = log.lists.highest(log.grades)
    differs = best > -log.lists.highest(-log.grades)
    return np.flatnonzero(differs & (best == BOOKED)), np.flatnonzero(differs & (best < BOOKED))


def examples_of(
    past: Past,
    names: Sequence[str],
    progress: Callable[[float], None],
    unbooked_per_booked: int = HELPERS_A_BOOKING,
) -> Examples:
    """Replay the latest labelled searches, and extract the features `names` for each impression.

    It takes at most `unbooked_per_booked` searches without a booking for each with one.
    """
    log = past.log
    booked, unbooked = telling_searches(log)
    wanted = np.concatenate([booked[::-1], unbooked[::-1][: unbooked_per_booked * len(booked)]])
    numbers = np.sort(wanted[log.lists.sizes[wanted].cumsum() <= MOST_PLACES])
    impressions = log.lists.places(numbers)
    table, table_rows = SpooledTable(len(impressions)), np.empty(len(impressions), np.int64)
    is_earliest_known = np.zeros(len(log.ids), bool)
    is_static = np.array([bool(feature_named(name).columns) for name in names])
    static, per_search = (
        [name for name, flag in zip(names, is_static, strict=True) if flag == side] for side in (1, 0)
    )
    distance, done = per_search.index("distance"), 0
    for batch in past.replayed(numbers):
        homes, search_features = all_shown(batch), []
        for search in batch:
            search_features.append(features_of(search.homes, per_search))
            if not search.has_centre:
                search_features[-1][:, distance] = np.nan
            is_earliest_known[search.number] = search.is_earliest_known
        rows = homes.rows.searchsorted(np.concatenate([search.homes.rows for search in batch]))
        indexes = impressions.searchsorted(np.concatenate([search.places for search in batch]))
        values = np.empty((len(indexes), len(names)))
        values[:, is_static], values[:, ~is_static] = (
            features_of(homes, static)[rows],
            np.concatenate(search_features),
        )
        table_rows[indexes] = table.filled + np.arange(len(indexes))
        table.append(values)
        progress((done := done + len(batch)) / len(numbers))
    lists = Lists.of(log.lists.sizes[numbers])
    return Examples(
        numbers,
        is_earliest_known[numbers],
        lists,
        log.positions[impressions],
        log.grades[impressions],
        names,
        table,
        table_rows,
    )

"""Training examples: the searches with a relevance label, and their homes' features at the time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import ndtr

from rankdesk.analysis.learning.conditional_logit import LogitFit, fit_conditional_logit
from rankdesk.analysis.learning.log import BOOKED, QueryGroups, SearchLog
from rankdesk.analysis.learning.position_bias import POSITION_PRECISIONS, position_columns
from rankdesk.analysis.learning.replay import LogReplayer, batch_candidates
from rankdesk.analysis.learning.spool import SpooledTable
from strategies.base.arrays import Floats, Ints, Mask
from strategies.features.model_features import feature_matrix, feature_named
from strategies.features.prices import at_own_prices
from strategies.index.learned.model import ModelInput

MAX_IMPRESSIONS = 750_000  # of the latest searches, those with a booking first
UNBOOKED_PER_BOOKED = 3  # the most searches with only a weaker label, for each with a booking
# The gain of each relevance grade: none, long view, contact, visit request, booking.
GAINS = np.array([0, 1, 2, 4, 20]) / 20
NORMAL_SCORES = np.arange(-3, 3.1, 0.5)  # the knots of the quantile transform, in standard deviations
MIN_KNOWN_VALUES = 50


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled searches in order of time, with a position, a grade and features for each impression.

    `numbers` are their indexes in the log. `table` has a column for each feature in `names`, and `table_rows`
    says which of its rows are these searches' impressions. It is large, so subsets share it.
    """

    numbers: Ints
    is_earliest_known: Mask
    lists: QueryGroups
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
        return np.flatnonzero(self.lists.maxima(self.grades) == BOOKED)

    def take(self, chosen: Ints) -> "Examples":
        """Return the subset of the examples at these indexes."""
        impressions = self.lists.impressions_of(chosen)
        return Examples(
            self.numbers[chosen],
            self.is_earliest_known[chosen],
            QueryGroups.from_sizes(self.lists.sizes[chosen]),
            self.positions[impressions],
            self.grades[impressions],
            self.names,
            self.table,
            self.table_rows[impressions],
        )

    def values(self, name: str) -> Floats:
        """Return one feature's raw value for each impression."""
        return self.table.column(self.names.index(name))[self.table_rows]

    def fit_inputs(self, without: Sequence[str] = ()) -> list[ModelInput]:
        """Fit a quantile transform for each feature that varies and is known often enough."""
        inputs = []
        for name in self.names:
            column = self.values(name)
            known = column[~np.isnan(column)]
            if name in without or len(known) < MIN_KNOWN_VALUES:
                continue
            quantiles = np.quantile(known, ndtr(NORMAL_SCORES), method="inverted_cdf")
            values, ties = np.unique(quantiles, return_inverse=True)
            scores = np.bincount(ties, NORMAL_SCORES) / np.bincount(ties)
            scores -= scores[ties[len(NORMAL_SCORES) // 2]]
            if len(values) > 1:
                is_usually_known = 2 * len(known) > len(column)
                inputs.append(
                    ModelInput(
                        feature=name,
                        values=values.tolist(),
                        scores=scores.tolist(),
                        is_usually_known=is_usually_known,
                    )
                )
        return inputs

    def normalized(self, inputs: Sequence[ModelInput], spare_columns: int = 0) -> Floats:
        """Return a column for each input, normalized as the trees read it, then spare ones to fill."""
        scores = np.empty((len(self.table_rows), len(inputs) + spare_columns))
        for index, model_input in enumerate(inputs):
            scores[:, index] = model_input.normalize(self.values(model_input.feature))
        return scores

    def fit_linear(self, inputs: Sequence[ModelInput]) -> tuple[LogitFit, list[list[int]]]:
        """Fit a conditional logit to the inputs and the position. Return it and each input's columns.

        An input that some homes lack has a second column, its missing-value indicator.
        """
        scores = self.normalized(inputs)
        is_unknown = np.isnan(scores)
        incomplete = np.flatnonzero(is_unknown.any(axis=0)).tolist()
        scores[is_unknown] = 0
        table = [scores, is_unknown[:, incomplete], *position_columns(self.positions)]
        columns = [[index] for index in range(len(inputs))]
        for column, index in enumerate(incomplete, len(inputs)):
            columns[index].append(column)
        precisions = np.append(np.ones(len(inputs) + len(incomplete)), POSITION_PRECISIONS)
        return fit_conditional_logit(table, GAINS[self.grades], self.lists, precisions), columns


def labelled_searches(log: SearchLog) -> tuple[Ints, Ints]:
    """Return the numbers of the searches with a booking, and of those with only a weaker label.

    A search whose homes all have the same grade shows no preference, and is in neither.
    """
    if not len(log.lists):
        return log.rows, log.rows
    best = log.lists.maxima(log.grades)
    differs = best > -log.lists.maxima(-log.grades)
    return np.flatnonzero(differs & (best == BOOKED)), np.flatnonzero(differs & (best < BOOKED))


def build_examples(
    replayer: LogReplayer,
    names: Sequence[str],
    progress: Callable[[float], None],
    unbooked_per_booked: int = UNBOOKED_PER_BOOKED,
) -> Examples:
    """Replay the latest labelled searches, and extract the features `names` for each impression.

    It takes at most `unbooked_per_booked` searches without a booking for each with one.
    """
    log = replayer.log
    booked, unbooked = labelled_searches(log)
    wanted = np.concatenate([booked[::-1], unbooked[::-1][: unbooked_per_booked * len(booked)]])
    numbers = np.sort(wanted[log.lists.sizes[wanted].cumsum() <= MAX_IMPRESSIONS])
    impressions = log.lists.impressions_of(numbers)
    table, table_rows = SpooledTable(len(impressions)), np.empty(len(impressions), np.int64)
    is_earliest_known = np.zeros(len(log.ids), bool)
    is_static = np.array([bool(feature_named(name).columns) for name in names])
    static, per_search = (
        [name for name, flag in zip(names, is_static, strict=True) if flag == side] for side in (1, 0)
    )
    is_priced = np.array(["price" in feature_named(name).columns for name in names])
    priced = list(compress(names, is_priced))
    distance, done = per_search.index("distance"), 0
    for batch in replayer.replay_batches(numbers):
        homes, search_features = batch_candidates(batch), []
        for search in batch:
            search_features.append(feature_matrix(search.homes, per_search))
            if not search.has_centre:
                search_features[-1][:, distance] = np.nan
            is_earliest_known[search.number] = search.is_earliest_known
        rows = homes.rows.searchsorted(np.concatenate([search.homes.rows for search in batch]))
        indexes = impressions.searchsorted(np.concatenate([search.impressions for search in batch]))
        values = np.empty((len(indexes), len(names)))
        values[:, is_static], values[:, ~is_static] = (
            feature_matrix(at_own_prices(homes), static)[rows],
            np.concatenate(search_features),
        )
        feature_matrix(homes, priced)  # fills the per-home caches of dated searches, cheapest in bulk
        stops = np.cumsum([len(search.homes) for search in batch]).tolist()
        for search, stop in zip(batch, stops, strict=True):
            if not search.homes.has_own_prices:
                values[stop - len(search.homes) : stop, is_priced] = feature_matrix(search.homes, priced)
        table_rows[indexes] = table.filled + np.arange(len(indexes))
        table.append(values)
        progress((done := done + len(batch)) / len(numbers))
    lists = QueryGroups.from_sizes(log.lists.sizes[numbers])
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

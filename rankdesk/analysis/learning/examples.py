"""The searches that something came of, with the features that their homes had then."""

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
HELPERS_A_BOOKING = 3  # the most searches with only a lesser step, for each with a booking
# What each grade is worth: a long view, a contact and a visit request only help.
GAINS = np.array([0, 1, 2, 4, 20]) / 20
SCORES = np.arange(-3, 3.1, 0.5)
FEWEST_KNOWN = 50


@dataclass(frozen=True, eq=False)
class Examples:
    """Searches by their numbers in the log, in order of time.

    `table` has a column for each of `names`, and `table_rows` says which of its rows are these searches'
    homes. It is large, so subsets share it.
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
        """Which of them have a booking."""
        return np.flatnonzero(self.lists.highest(self.grades) == BOOKED)

    def take(self, chosen: Ints) -> "Examples":
        places = self.lists.places(chosen)
        return Examples(
            self.numbers[chosen],
            self.is_earliest_known[chosen],
            Lists.of(self.lists.sizes[chosen]),
            self.positions[places],
            self.grades[places],
            self.names,
            self.table,
            self.table_rows[places],
        )

    def values(self, name: str) -> Floats:
        """One feature's value for each home."""
        return self.table.column(self.names.index(name))[self.table_rows]

    def inputs(self, without: Sequence[str] = ()) -> list[Input]:
        """A scale for each feature that varies."""
        found = []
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
                is_usual = 2 * len(known) > len(column)
                found.append(
                    Input(
                        feature=name,
                        values=values.tolist(),
                        scores=scores.tolist(),
                        is_usually_known=is_usual,
                    )
                )
        return found

    def scores(self, inputs: Sequence[Input], spare_columns: int = 0) -> Floats:
        """A column for each input, as the trees read it, and then some for the caller to fill."""
        scores = np.empty((len(self.table_rows), len(inputs) + spare_columns))
        for index, model_input in enumerate(inputs):
            scores[:, index] = model_input.scored(self.values(model_input.feature))
        return scores

    def trends(self, inputs: Sequence[Input]) -> tuple[Choices, list[list[int]]]:
        """A linear model of the inputs and the position, and each input's columns in it.

        An input that some homes lack has a second column, which says so.
        """
        scores = self.scores(inputs)
        is_unknown = np.isnan(scores)
        gappy = np.flatnonzero(is_unknown.any(axis=0)).tolist()
        scores[is_unknown] = 0
        table = [scores, is_unknown[:, gappy], *position_columns(self.positions)]
        columns = [[place] for place in range(len(inputs))]
        for column, place in enumerate(gappy, len(inputs)):
            columns[place].append(column)
        doubts = np.append(np.ones(len(inputs) + len(gappy)), POSITION_DOUBTS)
        return fit_choices(table, GAINS[self.grades], self.lists, doubts), columns


def telling_searches(log: Log) -> tuple[Ints, Ints]:
    """The numbers of those with a booking, and of those with only a lesser step, that prefer some home."""
    if not len(log.lists):
        return log.rows, log.rows
    best = log.lists.highest(log.grades)
    differs = best > -log.lists.highest(-log.grades)
    return np.flatnonzero(differs & (best == BOOKED)), np.flatnonzero(differs & (best < BOOKED))


def examples_of(
    past: Past, names: Sequence[str], progress: Callable[[float], None], helpers: int = HELPERS_A_BOOKING
) -> Examples:
    log = past.log
    booked, helping = telling_searches(log)
    wanted = np.concatenate([booked[::-1], helping[::-1][: helpers * len(booked)]])
    numbers = np.sort(wanted[log.lists.sizes[wanted].cumsum() <= MOST_PLACES])
    places = log.lists.places(numbers)
    table, table_rows = SpooledTable(len(places)), np.empty(len(places), np.int64)
    is_earliest_known = np.zeros(len(log.ids), bool)
    is_own = np.array([bool(feature_named(name).columns) for name in names])
    own, varying = ([name for name, one in zip(names, is_own, strict=True) if one == side] for side in (1, 0))
    distance, done = varying.index("distance"), 0
    for batch in past.replayed(numbers):
        homes, matches = all_shown(batch), []
        for search in batch:
            matches.append(features_of(search.homes, varying))
            if not search.has_centre:
                matches[-1][:, distance] = np.nan
            is_earliest_known[search.number] = search.is_earliest_known
        rows = homes.rows.searchsorted(np.concatenate([search.homes.rows for search in batch]))
        here = places.searchsorted(np.concatenate([search.places for search in batch]))
        values = np.empty((len(here), len(names)))
        values[:, is_own], values[:, ~is_own] = features_of(homes, own)[rows], np.concatenate(matches)
        table_rows[here] = table.filled + np.arange(len(here))
        table.append(values)
        progress((done := done + len(batch)) / len(numbers))
    lists = Lists.of(log.lists.sizes[numbers])
    return Examples(
        numbers,
        is_earliest_known[numbers],
        lists,
        log.positions[places],
        log.grades[places],
        names,
        table,
        table_rows,
    )

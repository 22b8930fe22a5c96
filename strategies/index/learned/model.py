"""Trained models, and the engagement that they read, as the catalog carries them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from pydantic import AwareDatetime, Field

from strategies.base.arrays import Column, Floats
from strategies.base.phrases import long_date
from strategies.base.settings import Settings
from strategies.index.learned.runtime import lightgbm_problem
from strategies.index.learned.trees import runnable

if TYPE_CHECKING:
    from lightgbm import Booster

KEY_LENGTH = 12


class Input(Settings):
    """One feature, and its scale: at each of its `values`, the trees get that one of `scores`.

    Scores are about normal, whatever the feature's unit and outliers, and 0 is the median.
    """

    feature: str
    values: tuple[float, ...] = Field(min_length=1)
    scores: tuple[float, ...] = Field(min_length=1)
    is_usually_known: bool

    @property
    def usual(self) -> float:
        """The score of a typical home in a typical search."""
        return 0.0 if self.is_usually_known else np.nan

    def scored(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), np.nan, np.interp(values, self.values, self.scores))


class Model(Settings):
    """`trees` is LightGBM's text. They read the `inputs`, and then the logarithm of the position.

    `middle` and `spread` are the median and standard deviation of their output on the homes that were shown.
    `last_search` is the time and id of the last search that it learned from. `without` and
    `has_propensities` say how it was trained, for its successor.
    """

    market: str
    trained_on: date
    last_search: tuple[AwareDatetime, str]
    without: tuple[str, ...] = ()
    has_propensities: bool = False
    inputs: tuple[Input, ...] = Field(min_length=1)
    middle: float
    spread: float = Field(gt=0)
    trees: str

    @cached_property
    def key(self) -> str:
        """Its name in strategies. It follows from the content, so it means the same in every database."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:KEY_LENGTH]

    @property
    def label(self) -> str:
        return f"{self.market}, {long_date(self.trained_on)} ({self.key[:4]})"

    @cached_property
    def booster(self) -> "Booster":
        if problem := lightgbm_problem():
            raise ImportError(problem)
        from lightgbm import Booster

        return Booster(model_str=runnable(self.trees))

    @cached_property
    def usual(self) -> Floats:
        return np.array([one.usual for one in self.inputs])

    def output(self, scores: Floats) -> Floats:
        """For rows of scored inputs."""
        return at_the_top(self.booster, scores)

    def share(self, output: Floats) -> Floats:
        """From 0 to 1, and a half for a typical home. It never levels off, so it makes no ties."""
        return 0.5 + 0.5 * np.tanh((output - self.middle) / (2 * self.spread))

    def effects(self, scores: Floats) -> Floats:
        """For each row and input, by how much the output exceeds that with the input at its usual value."""
        without = np.where(np.eye(len(self.inputs), dtype=bool), self.usual, scores[:, None, :])
        outputs = self.output(without.reshape(-1, len(self.inputs))).reshape(scores.shape)
        return self.output(scores)[:, None] - outputs

    @cached_property
    def curves(self) -> list[tuple[Floats, float]]:
        """For an otherwise typical home, each input's effect at each of its values, and if unknown."""
        found, typical = [], self.output(self.usual[None])
        for place, one in enumerate(self.inputs):
            scores = np.tile(self.usual, (len(one.scores) + 1, 1))
            scores[:, place] = [*one.scores, np.nan]
            effects = self.output(scores) - typical
            found.append((effects[:-1], float(effects[-1])))
        return found


def scored(inputs: Sequence[Input], values: Floats) -> Floats:
    """A table of features' values, with a column for each input, as the trees read it."""
    columns = [one.scored(column) for one, column in zip(inputs, values.T, strict=True)]
    return np.column_stack(columns) if columns else values


def at_the_top(booster: "Booster", scores: Floats) -> Floats:
    """The trees' output with every home in first place, so that no home keeps the luck of its position."""
    if not len(scores):
        return np.zeros(0)
    table = np.column_stack([scores, np.zeros(len(scores))])
    return np.asarray(booster.predict(table, num_threads=1))


@dataclass(frozen=True, eq=False)
class Engagement:
    """What guests did lately with each of a market's homes that was shown.

    `counts` has a row a home: clicks, bookings, and then what the average home got of each in its positions.
    """

    home_ids: Sequence[str] | Column = ()
    counts: Floats = field(default_factory=lambda: np.zeros((0, 4)))


NO_ENGAGEMENT = Engagement()


@dataclass(frozen=True, eq=False)
class Learned:
    """Models by their keys, and engagement by the market's id."""

    models: Mapping[str, Model] = field(default_factory=dict)
    engagement: Mapping[int, Engagement] = field(default_factory=dict)

    def engagement_in(self, market_id: int) -> Engagement:
        return self.engagement.get(market_id, NO_ENGAGEMENT)

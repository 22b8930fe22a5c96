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
from strategies.index.learned.trees import strip_for_prediction

if TYPE_CHECKING:
    from lightgbm import Booster

KEY_LENGTH = 12


class ModelInput(Settings):
    """One feature of a model, with its quantile normalisation: each of `values` maps to that of `scores`.

    Scores are roughly normally distributed, whatever the feature's unit and outliers, and 0 is the median.
    """

    feature: str
    values: tuple[float, ...] = Field(min_length=1)
    scores: tuple[float, ...] = Field(min_length=1)
    is_usually_known: bool

    @property
    def baseline(self) -> float:
        """The score of a typical value: 0, or NaN if the feature is usually unknown."""
        return 0.0 if self.is_usually_known else np.nan

    def normalize(self, values: Floats) -> Floats:
        """Normalise raw values to scores by interpolation. NaN stays NaN."""
        return np.where(np.isnan(values), np.nan, np.interp(values, self.values, self.scores))


class Model(Settings):
    """A trained LightGBM ranking model.

    `trees` is LightGBM's model text. The trees read the `inputs`, and then the logarithm of the position.
    `middle` and `spread` are the median and standard deviation of their output on the homes that were shown.
    `last_search` is the time and id of the last search that it learned from. `without` (the excluded
    features) and `has_propensities` say how it was trained, for retraining it.
    """

    market: str
    trained_on: date
    last_search: tuple[AwareDatetime, str]
    without: tuple[str, ...] = ()
    has_propensities: bool = False
    inputs: tuple[ModelInput, ...] = Field(min_length=1)
    middle: float
    spread: float = Field(gt=0)
    trees: str

    @cached_property
    def key(self) -> str:
        """The model's name in strategies: a hash of its content, so it means the same in every database."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:KEY_LENGTH]

    @property
    def label(self) -> str:
        return f"{self.market}, {long_date(self.trained_on)} ({self.key[:4]})"

    @cached_property
    def booster(self) -> "Booster":
        if problem := lightgbm_problem():
            raise ImportError(problem)
        from lightgbm import Booster

        return Booster(model_str=strip_for_prediction(self.trees))

    @cached_property
    def baseline(self) -> Floats:
        return np.array([model_input.baseline for model_input in self.inputs])

    def predict(self, scores: Floats) -> Floats:
        """Return the raw prediction for each row of normalised inputs."""
        return predict_at_top(self.booster, scores)

    def squash(self, output: Floats) -> Floats:
        """Squash raw predictions to between 0 and 1, with 0.5 for a typical home.

        It is strictly increasing, so it makes no ties.
        """
        return 0.5 + 0.5 * np.tanh((output - self.middle) / (2 * self.spread))

    def effects(self, scores: Floats) -> Floats:
        """Attribute by ablation: how far each prediction exceeds that with one input at its baseline."""
        ablated = np.where(np.eye(len(self.inputs), dtype=bool), self.baseline, scores[:, None, :])
        outputs = self.predict(ablated.reshape(-1, len(self.inputs))).reshape(scores.shape)
        return self.predict(scores)[:, None] - outputs

    @cached_property
    def curves(self) -> list[tuple[Floats, float]]:
        """Each input's effect on an otherwise typical home: at each of its `values`, and when unknown."""
        curves, typical = [], self.predict(self.baseline[None])
        for index, model_input in enumerate(self.inputs):
            scores = np.tile(self.baseline, (len(model_input.scores) + 1, 1))
            scores[:, index] = [*model_input.scores, np.nan]
            effects = self.predict(scores) - typical
            curves.append((effects[:-1], float(effects[-1])))
        return curves


def normalize_inputs(inputs: Sequence[ModelInput], values: Floats) -> Floats:
    """Normalise a table of raw feature values, with a column for each input, as the trees read it."""
    columns = [model_input.normalize(column) for model_input, column in zip(inputs, values.T, strict=True)]
    return np.column_stack(columns) if columns else values


def predict_at_top(booster: "Booster", scores: Floats) -> Floats:
    """Predict with every home at the first position, which removes position bias from the output."""
    if not len(scores):
        return np.zeros(0)
    table = np.column_stack([scores, np.zeros(len(scores))])
    return np.asarray(booster.predict(table, num_threads=1))


@dataclass(frozen=True, eq=False)
class Engagement:
    """Recent clicks and bookings of each of a market's homes that was shown.

    `counts` has a row for each home: clicks, bookings, and then the expected clicks and bookings, which are
    what the average home got in the same positions.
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

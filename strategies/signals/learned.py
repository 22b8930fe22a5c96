from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, Ints
from strategies.base.phrases import listing
from strategies.candidates import Candidates
from strategies.features.cache import remembered
from strategies.features.model_features import feature_named, features_of
from strategies.index.learned.model import KEY_LENGTH, Model, scored
from strategies.index.learned.runtime import lightgbm_problem
from strategies.signals.base import BaseSignal, Weight

IS_MODEL_KEY = "the key of a trained model"
MOST_NAMED = 3  # of what raised a home, and of what lowered it
SLIGHT = 0.005  # of the weight


class Influence(NamedTuple):
    """The points that one feature gives a home over its usual value, with both values in words."""

    feature: str
    label: str
    points: float
    own: str
    usual: str


class LearnedSignal(BaseSignal):
    """Points from a model trained on bookings: up to the weight, and half of it for a typical home."""

    model_config = ConfigDict(title="Learned from bookings")

    kind: Literal["learned"] = "learned"
    model: Annotated[str, IS_MODEL_KEY] = Field("", max_length=KEY_LENGTH, title="Model")
    weight: Weight = 100
    top: int = Field(
        600,
        ge=50,
        le=10_000,
        title="Homes re-ranked",
        description="In a larger search, a quick estimate picks this many, and orders the rest.",
    )

    @property
    def name(self) -> str:
        return "learned"

    @property
    def label(self) -> str:
        return "Learned from bookings"

    @property
    def is_personal(self) -> bool:
        return True

    @property
    def window(self) -> int:
        return self.top

    def points(self, homes: Candidates) -> Floats:
        if (model := self._runnable_model(homes)) is None:
            return np.zeros(len(homes))
        return self.weight * model.share(model.output(scored(model.inputs, _values(model, homes))))

    def rough_points(self, homes: Candidates) -> Floats:
        """The home in a typical search, plus what each feature of this search does to a typical home."""
        if (model := self._runnable_model(homes)) is None:
            return np.zeros(len(homes))
        output = _in_a_typical_search(model, homes)
        varying = [
            pair for pair in zip(model.inputs, model.curves, strict=True) if not _columns(pair[0].feature)
        ]
        table = features_of(homes, [one.feature for one, _ in varying])
        for (one, (effects, if_unknown)), values in zip(varying, table.T, strict=True):
            output += np.where(np.isnan(values), if_unknown, np.interp(values, one.values, effects))
        return self.weight * model.share(output)

    def influences(self, home: Candidates) -> list[Influence]:
        """The features that raise or lower one home more than slightly, the strongest first."""
        if (model := self._runnable_model(home)) is None:
            return []
        values = _values(model, home)
        scores = scored(model.inputs, values)
        output = model.output(scores)
        gains = self.weight * (model.share(output) - model.share(output - model.effects(scores)[0]))
        found = []
        for one, gain, value in zip(model.inputs, gains.tolist(), values[0], strict=True):
            if abs(gain) > SLIGHT * abs(self.weight):
                feature = feature_named(one.feature)
                own, usual = (
                    "unknown" if np.isnan(number) else feature.words(float(number), home.search.market)
                    for number in (value, np.interp(one.usual, one.scores, one.values))
                )
                found.append(Influence(one.feature, feature.label, gain, own, usual))
        return sorted(found, key=lambda one: -abs(one.points))

    def evidence(self, home: Candidates) -> str:
        if self.model not in home.catalog.learned.models:
            return "no model is chosen"
        if lightgbm_problem():
            return "the model cannot be run on this machine, which lacks OpenMP"
        influences, parts = self.influences(home), []
        for verb, sign in (("raised", 1), ("lowered", -1)):
            named = [
                f"{one.label[0].lower()}{one.label[1:]} ({one.own})"
                for one in influences
                if one.points * sign > 0
            ]
            parts += [f"{verb} by {listing(named[:MOST_NAMED])}"] * bool(named)
        return "; ".join(parts) or "typical in all that the model reads"

    def _runnable_model(self, homes: Candidates) -> Model | None:
        """The model, unless none is chosen or LightGBM cannot be loaded. Then the other signals rank."""
        model = homes.catalog.learned.models.get(self.model)
        return None if model is None or lightgbm_problem() else model


def _columns(feature: str) -> tuple[str, ...]:
    return feature_named(feature).columns


def _values(model: Model, homes: Candidates) -> Floats:
    return features_of(homes, [one.feature for one in model.inputs])


def _in_a_typical_search(model: Model, homes: Candidates) -> Floats:
    catalog, search = homes.catalog, homes.search
    own = [place for place, one in enumerate(model.inputs) if _columns(one.feature)]
    inputs = [model.inputs[place] for place in own]

    def outputs(rows: Ints) -> Floats:
        scores = np.tile(model.usual, (len(rows), 1))
        values = features_of(Candidates(catalog, search, rows), [one.feature for one in inputs])
        for place, one, column in zip(own, inputs, values.T, strict=True):
            scores[:, place] = one.scored(column)
        return model.output(scores)

    market = search.market
    stamp = (
        search.today,
        catalog.learned.engagement_in(market.id),
        catalog.markets_by_currency[market.currency],
    )
    columns = (column for one in inputs for column in _columns(one.feature))
    return remembered(catalog.homes, (model.key, market.id), stamp, columns, homes.rows, outputs)

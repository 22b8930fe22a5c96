"""The learned signal: points from a learning-to-rank model, which re-ranks the best homes of a search."""

from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, Ints
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and
from strategies.candidates import Candidates
from strategies.features.cache import cached_per_row
from strategies.features.model_features import TYPE_PREFIX, feature_matrix, feature_named, ratio
from strategies.features.prices import at_own_prices, comparable_prices, own_prices
from strategies.index.catalog import Catalog
from strategies.index.learned.model import KEY_LENGTH, Model, ModelInput, normalize_inputs
from strategies.index.learned.runtime import lightgbm_problem
from strategies.signals.base import BaseSignal, Breakdown, Influence, Weight, more_or_fewer
from strategies.signals.painless import PainlessInputs
from strategies.signals.visibility import PUBLIC_VALUES

IS_MODEL_KEY = "the key of a trained model"
MAX_NAMED = 3  # of the features that raised a home, and of those that lowered it
MIN_INFLUENCE = 0.005  # as a share of the weight
# The features that rest on what guests can see, besides those of a home's type.
PUBLIC_FEATURES = PUBLIC_VALUES | {"price_gap", "price_level", "age", "distance"}
PUBLIC_FEATURES |= {"spare_beds", "spare_bedrooms", "budget_share"}
# Features that vary by search name no columns. These read a column that an owner can change.
SEARCH_FEATURE_COLUMNS = {"spare_beds": ("capacity",), "budget_share": ("price",)}
OWNER_NOTE = (
    "Homes like those that guests went on to book come higher. That can include how often guests chose a "
    "home lately, which is private and not compared here."
)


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

    def model_columns(self, catalog: Catalog) -> set[str]:
        model = catalog.learned.models.get(self.model)
        return {
            column
            for feature in (_features(model) if model else ())
            for column in SEARCH_FEATURE_COLUMNS.get(feature) or _columns(feature)
        }

    def points(self, homes: Candidates) -> Floats:
        if (model := self._runnable_model(homes)) is None:
            return np.zeros(len(homes))
        values = feature_matrix(homes, _features(model))
        return self.weight * model.squash(model.predict(normalize_inputs(model.inputs, values)))

    def rough_points(self, homes: Candidates) -> Floats:
        """Estimate the points: the output with search features at baseline, plus their average effects.

        The output is cached at homes' own prices, so a dated search adds the effect of its prices too.
        """
        if (model := self._runnable_model(homes)) is None:
            return np.zeros(len(homes))
        output = _output_at_search_baseline(model, at_own_prices(homes))
        if not homes.has_own_prices:
            output += _effect_of_dated_prices(model, homes)
        varying = [
            (input_, curve)
            for input_, curve in zip(model.inputs, model.curves, strict=True)
            if not _columns(input_.feature)
        ]
        table = feature_matrix(homes, [input_.feature for input_, _ in varying])
        for (input_, curve), values in zip(varying, table.T, strict=True):
            output += _effect(input_, curve, values)
        return self.weight * model.squash(output)

    def influences(self, home: Candidates) -> list[Influence]:
        """List the features that raise or lower one home more than slightly, the strongest first."""
        if (model := self._runnable_model(home)) is None:
            return []
        values = feature_matrix(home, _features(model))
        scores = normalize_inputs(model.inputs, values)
        output = model.predict(scores)
        gains = self.weight * (model.squash(output) - model.squash(output - model.effects(scores)[0]))
        influences = []
        for input_, gain, value in zip(model.inputs, gains.tolist(), values[0], strict=True):
            if abs(gain) > MIN_INFLUENCE * abs(self.weight):
                feature = feature_named(input_.feature)
                value_text, baseline_text = (
                    "unknown" if np.isnan(number) else feature.words(float(number), home.search.market)
                    for number in (value, np.interp(input_.baseline, input_.scores, input_.values))
                )
                influences.append(Influence(input_.feature, feature.label, gain, value_text, baseline_text))
        return sorted(influences, key=lambda influence: -abs(influence.points))

    def evidence(self, home: Candidates) -> str:
        if self.model not in home.catalog.learned.models:
            return "no model is chosen"
        if lightgbm_problem():
            return "the model cannot be run on this machine, which lacks OpenMP"
        influences, parts = self.influences(home), []
        for verb, sign in (("raised", 1), ("lowered", -1)):
            named = [
                f"{influence.label[0].lower()}{influence.label[1:]} ({influence.value_text})"
                for influence in influences
                if influence.points * sign > 0
            ]
            if named:
                parts.append(f"{verb} by {join_with_and(named[:MAX_NAMED])}")
        return "; ".join(parts) or "typical in all that the model reads"

    @property
    def owner_phrase(self) -> str:
        return "being like the homes that guests book"

    def owner_description(self, market: Market) -> str:
        return (
            f"Homes like those that guests went on to book earn {more_or_fewer(self.weight)} points. It can "
            "weigh price against similar homes, reviews, photos, reply time, recent interest and how well a "
            "home fits the search."
        )

    @property
    def max_spread(self) -> float:
        return abs(self.weight)

    def reason_breakdown(self, home: Candidates, *, for_staff: bool) -> Breakdown:
        influences = self.influences(home)
        if for_staff:
            return Breakdown(influences, None)
        return Breakdown([influence for influence in influences if _is_public(influence.feature)], OWNER_NOTE)

    def painless(self, inputs: PainlessInputs) -> None:
        return None  # the index holds neither the model nor its features

    def _runnable_model(self, homes: Candidates) -> Model | None:
        """Return the model, or None if none is chosen or LightGBM cannot load. Other signals then rank."""
        model = homes.catalog.learned.models.get(self.model)
        return None if model is None or lightgbm_problem() else model


def _features(model: Model) -> list[str]:
    return [input_.feature for input_ in model.inputs]


def _columns(feature: str) -> tuple[str, ...]:
    """Return the columns behind a feature of the home alone, and none for one that varies by search."""
    return feature_named(feature).columns


def _is_public(feature: str) -> bool:
    return feature in PUBLIC_FEATURES or feature.startswith(TYPE_PREFIX)


def _effect(input_: ModelInput, curve: tuple[Floats, float], values: Floats) -> Floats:
    """Return the effect that each of a feature's values has on an otherwise typical home."""
    effects, if_unknown = curve
    return np.where(np.isnan(values), if_unknown, np.interp(values, input_.values, effects))


def _effect_of_dated_prices(model: Model, homes: Candidates) -> Floats:
    """Estimate how far each home's output moves when the search's price replaces its own."""
    dated, own, change = comparable_prices(homes), own_prices(homes, homes.rows), np.zeros(len(homes))
    for input_, curve in zip(model.inputs, model.curves, strict=True):
        if divisor_of := feature_named(input_.feature).divisor:
            divisor = divisor_of(homes)
            change += _effect(input_, curve, ratio(dated, divisor)) - _effect(
                input_, curve, ratio(own, divisor)
            )
    return change


def _output_at_search_baseline(model: Model, homes: Candidates) -> Floats:
    """Return the model's cached output for homes at their own prices, with search features at baseline."""
    catalog, search = homes.catalog, homes.search
    indexes = [index for index, feature in enumerate(_features(model)) if _columns(feature)]
    inputs = [model.inputs[index] for index in indexes]

    def outputs(rows: Ints) -> Floats:
        scores = np.tile(model.baseline, (len(rows), 1))
        values = feature_matrix(Candidates(catalog, search, rows), [input_.feature for input_ in inputs])
        for index, input_, column in zip(indexes, inputs, values.T, strict=True):
            scores[:, index] = input_.normalize(column)
        return model.predict(scores)

    market = search.market
    stamp = (
        search.today,
        catalog.learned.engagement_in(market.id),
        catalog.markets_by_currency[market.currency],
    )
    columns = (column for input_ in inputs for column in _columns(input_.feature))
    return cached_per_row(catalog.homes, (model.key, market.id), stamp, columns, homes.rows, outputs)

"""Train LambdaRank models of several shapes, and select the one that best predicts later bookings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rankdesk.analysis.learning.conditional_logit import fit_conditional_logit, significant_groups
from rankdesk.analysis.learning.examples import GAINS, Examples
from rankdesk.analysis.learning.log import BOOKED
from rankdesk.analysis.learning.position_bias import PositionBias
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.learned import require_lightgbm
from strategies.base.arrays import Floats
from strategies.index.learned.model import ModelInput, predict_at_top

if TYPE_CHECKING:
    from lightgbm import Booster

ROUNDS_PER_STEP, MIN_STEPS, MAX_STEPS, PATIENCE = 10, 4, 12, 2
VALIDATION_SHARE = 0.2  # the later share of the bookings, by which shape and rounds are chosen
# The z-score that selects a feature, interpolated by the number of bookings. With few bookings nothing is
# significant, and then missing a real effect costs more than keeping a false one.
MIN_Z_BY_BOOKINGS = ((1_000, 10_000), (1.5, 3.0))
MIN_GAIN = 3.0  # in log-likelihood, for a later shape to replace a simpler one

COMMON_PARAMETERS = {
    "objective": "lambdarank",
    "label_gain": GAINS.tolist(),
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_REGULARIZED = {"lambdarank_norm": False, "max_bin": 63, "min_data_in_leaf": 200}


@dataclass(frozen=True)
class Shape:
    """A set of LightGBM hyperparameters to try.

    `selects_features` keeps only the features with a significant linear effect. `isolates_position` forbids
    interactions between the position and any feature.
    """

    name: str
    parameters: dict[str, Any]
    selects_features: bool = False
    isolates_position: bool = False


# From the simplest on. A tree of two leaves reads one feature, so the first shape is a sum of smooth curves.
SHAPES = (
    Shape(
        "additive",
        _REGULARIZED | {"num_leaves": 2, "linear_tree": True, "learning_rate": 0.3},
        selects_features=True,
    ),
    Shape("interacting", _REGULARIZED | {"num_leaves": 12, "learning_rate": 0.2}, isolates_position=True),
    Shape("plain", {}),
)


@dataclass(frozen=True, eq=False)
class Fit:
    """The selected model, with its `outputs` on the validation searches.

    `gains` has each shape's log-likelihood on the validation bookings, above that of the position alone.
    """

    shape: str
    gains: dict[str, float]
    inputs: list[ModelInput]
    trees: str
    outputs: Floats


class _Selection(NamedTuple):
    shape: Shape
    inputs: list[ModelInput]
    steps: int


def fit_ranker(
    examples: Examples,
    without: Sequence[str],
    propensities: PositionBias | None,
    progress: Callable[[float], None],
) -> Fit:
    """Select a shape and its rounds on a temporal validation split, with early stopping.

    The winner is then trained again on all the examples. `propensities` turn on inverse propensity weighting.
    """
    if not (inputs := examples.fit_inputs(without)):
        raise RankdeskError(
            "The homes that were shown differ in nothing that a model can read. "
            "Import homes with prices, reviews or further columns, and train again."
        )
    split = examples.booked[round(len(examples.booked) * (1 - VALIDATION_SHARE))]
    training, validation = (
        examples.take(np.arange(split)),
        examples.take(examples.booked[examples.booked >= split]),
    )
    linear, columns = training.fit_linear(inputs)
    min_z = float(np.interp(len(training.booked), *MIN_Z_BY_BOOKINGS))
    significant = [inputs[index] for index in significant_groups(linear, columns, min_z)]
    log_bias = np.log(PositionBias.from_fit(linear).at(validation.positions))
    chosen = (validation.grades == BOOKED).astype(float)
    by_position = fit_conditional_logit([log_bias], chosen, validation.lists).gain

    def gain_of(outputs: Floats) -> float:
        """Return the validation log-likelihood that the outputs, as served, add to the logged position's."""
        logit = fit_conditional_logit([outputs / (outputs.std() or 1), log_bias], chosen, validation.lists)
        return (logit.gain - by_position) * float(np.sign(logit.coefficients[0]))

    best, gains = None, {}
    for number, shape in enumerate(SHAPES):
        shape_inputs, by_steps = significant if shape.selects_features else inputs, {}
        scores = validation.normalized(shape_inputs)
        for steps, booster in enumerate(_boost_in_steps(shape, training, shape_inputs, propensities), 1):
            progress((number + steps / MAX_STEPS) / (len(SHAPES) + 1))
            if steps >= MIN_STEPS:
                by_steps[steps] = gain_of(predict_at_top(booster, scores))
                if steps - (best_steps := max(by_steps, key=by_steps.__getitem__)) >= PATIENCE:
                    break
        gains[shape.name] = by_steps[best_steps]
        lead = gains[shape.name] - gains[best.shape.name] if best else np.inf
        if lead > MIN_GAIN:
            best = _Selection(shape, shape_inputs, best_steps)
        elif lead < -MIN_GAIN:
            break  # more freedom only fitted noise, and the next shape has still more
    assert best is not None
    boosting = _boost_in_steps(best.shape, examples, best.inputs, propensities)
    for step in range(best.steps):
        booster = next(boosting)
        progress((len(SHAPES) + step / best.steps) / (len(SHAPES) + 1))
    outputs = predict_at_top(booster, validation.normalized(best.inputs))
    return Fit(best.shape.name, gains, best.inputs, booster.model_to_string(), outputs)


def _boost_in_steps(
    shape: Shape, examples: Examples, inputs: list[ModelInput], propensities: PositionBias | None
) -> Iterator["Booster"]:
    """Yield the same booster after each step of rounds. Its last input is always the log of the position."""
    require_lightgbm()
    from lightgbm import Booster, Dataset

    parameters = COMMON_PARAMETERS | shape.parameters
    if shape.isolates_position:
        parameters["interaction_constraints"] = [list(range(len(inputs))), [len(inputs)]]
    table = examples.normalized(inputs, spare_columns=1)
    table[:, -1] = np.log(examples.positions)
    weights = examples.lists.broadcast(_search_weights(examples, propensities))
    booster = Booster(
        parameters,
        Dataset(table, examples.grades, group=examples.lists.sizes, weight=weights, params=parameters),
    )
    del table  # LightGBM has binned it
    for _ in range(MAX_STEPS):
        for _ in range(ROUNDS_PER_STEP):
            booster.update()
        yield booster


def _search_weights(examples: Examples, propensities: PositionBias | None) -> Floats:
    """Return each search's weight: its best gain, times its relative inverse propensity if those are given.

    LambdaRank makes every search count alike, which would set a long view level with a booking.
    """
    lists, gains = examples.lists, GAINS[examples.grades]
    weights = lists.maxima(gains)
    if propensities is None:
        return weights
    factors = lists.sums(gains * propensities.inverse_propensities(examples.positions)) / lists.sums(gains)
    return weights * factors / factors.mean()

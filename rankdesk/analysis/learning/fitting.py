"""Train LambdaRank models of several shapes, and select the one that best predicts later bookings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rankdesk.analysis.learning.choices import clear_slopes, fit_choices
from rankdesk.analysis.learning.examples import GAINS, Examples
from rankdesk.analysis.learning.log import BOOKED
from rankdesk.analysis.learning.position_bias import Attention
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.learned import require_lightgbm
from strategies.base.arrays import Floats
from strategies.index.learned.model import Input, at_the_top

if TYPE_CHECKING:
    from lightgbm import Booster

ROUNDS_A_STEP, FEWEST_STEPS, MOST_STEPS, PATIENCE = 10, 4, 12, 2
VALIDATED = 0.2  # the later share of the bookings, by which shape and rounds are chosen
# The z-score that selects a feature, interpolated by the number of bookings. With few bookings nothing is
# significant, and then missing a real effect costs more than keeping a false one.
SURENESS = ((1_000, 10_000), (1.5, 3.0))
CLEAR_GAIN = 3.0  # in log-likelihood, for a later shape to replace a simpler one

EVERY_SHAPE = {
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
    is_choosy: bool = False
    sets_position_apart: bool = False


# From the simplest on. A tree of two leaves reads one feature, so the first shape is a sum of smooth curves.
SHAPES = (
    Shape(
        "additive",
        _REGULARIZED | {"num_leaves": 2, "linear_tree": True, "learning_rate": 0.3},
        is_choosy=True,
    ),
    Shape("interacting", _REGULARIZED | {"num_leaves": 12, "learning_rate": 0.2}, sets_position_apart=True),
    Shape("plain", {}),
)


@dataclass(frozen=True, eq=False)
class Fit:
    """The selected model, with its `outputs` on the validation searches.

    `gains` has each shape's log-likelihood on the validation bookings, above that of the position alone.
    """

    shape: str
    gains: dict[str, float]
    inputs: list[Input]
    trees: str
    outputs: Floats


class _Selection(NamedTuple):
    shape: Shape
    inputs: list[Input]
    steps: int


def fit(
    examples: Examples,
    without: Sequence[str],
    propensities: Attention | None,
    progress: Callable[[float], None],
) -> Fit:
    """Select a shape and its rounds on a temporal validation split, with early stopping.

    The winner is then trained again on all the examples. `propensities` turn on inverse propensity weighting.
    """
    if not (inputs := examples.inputs(without)):
        raise RankdeskError(
            "The homes that were shown differ in nothing that a model can read. "
            "Import homes with prices, reviews or further columns, and train again."
        )
    split = examples.booked[round(len(examples.booked) * (1 - VALIDATED))]
    training, validation = (
        examples.take(np.arange(split)),
        examples.take(examples.booked[examples.booked >= split]),
    )
    linear, columns = training.trends(inputs)
    min_z = float(np.interp(len(training.booked), *SURENESS))
    significant = [inputs[index] for index in clear_slopes(linear, columns, min_z)]
    log_bias = np.log(Attention.of(linear).at(validation.positions))
    chosen = (validation.grades == BOOKED).astype(float)
    by_position = fit_choices([log_bias], chosen, validation.lists).gain

    def gain_of(outputs: Floats) -> float:
        """Return the validation log-likelihood that the outputs, as served, add to the logged position's."""
        logit = fit_choices([outputs / (outputs.std() or 1), log_bias], chosen, validation.lists)
        return (logit.gain - by_position) * float(np.sign(logit.slopes[0]))

    best, gains = None, {}
    for number, shape in enumerate(SHAPES):
        shape_inputs, by_steps = significant if shape.is_choosy else inputs, {}
        scores = validation.scores(shape_inputs)
        for steps, booster in enumerate(_boost_in_steps(shape, training, shape_inputs, propensities), 1):
            progress((number + steps / MOST_STEPS) / (len(SHAPES) + 1))
            if steps >= FEWEST_STEPS:
                by_steps[steps] = gain_of(at_the_top(booster, scores))
                if steps - (best_steps := max(by_steps, key=by_steps.__getitem__)) >= PATIENCE:
                    break
        gains[shape.name] = by_steps[best_steps]
        lead = gains[shape.name] - gains[best.shape.name] if best else np.inf
        if lead > CLEAR_GAIN:
            best = _Selection(shape, shape_inputs, best_steps)
        elif lead < -CLEAR_GAIN:
            break  # more freedom only fitted noise, and the next shape has still more
    assert best is not None
    boosting = _boost_in_steps(best.shape, examples, best.inputs, propensities)
    for step in range(best.steps):
        booster = next(boosting)
        progress((len(SHAPES) + step / best.steps) / (len(SHAPES) + 1))
    outputs = at_the_top(booster, validation.scores(best.inputs))
    return Fit(best.shape.name, gains, best.inputs, booster.model_to_string(), outputs)


def _boost_in_steps(
    shape: Shape, examples: Examples, inputs: list[Input], propensities: Attention | None
) -> Iterator["Booster"]:
    """Yield the same booster after each step of rounds. Its last input is always the log of the position."""
    require_lightgbm()
    from lightgbm import Booster, Dataset

    parameters = EVERY_SHAPE | shape.parameters
    if shape.sets_position_apart:
        parameters["interaction_constraints"] = [list(range(len(inputs))), [len(inputs)]]
    table = examples.scores(inputs, spare_columns=1)
    table[:, -1] = np.log(examples.positions)
    weights = examples.lists.spread(_search_weights(examples, propensities))
    booster = Booster(
        parameters,
        Dataset(table, examples.grades, group=examples.lists.sizes, weight=weights, params=parameters),
    )
    del table  # LightGBM has binned it
    for _ in range(MOST_STEPS):
        for _ in range(ROUNDS_A_STEP):
            booster.update()
        yield booster


def _search_weights(examples: Examples, propensities: Attention | None) -> Floats:
    """Return each search's weight: its best gain, times its relative inverse propensity if those are given.

    LambdaRank makes every search count alike, which would set a long view level with a booking.
    """
    lists, gains = examples.lists, GAINS[examples.grades]
    weights = lists.highest(gains)
    if propensities is None:
        return weights
    factors = lists.sums(gains * propensities.weights(examples.positions)) / lists.sums(gains)
    return weights * factors / factors.mean()

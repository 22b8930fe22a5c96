"""LightGBM gets only trees that it can run: it crashes or never returns on many others."""

import re
from random import Random

import lightgbm
import numpy as np
import pytest

from rankdesk.analysis.learning.fitting import COMMON_PARAMETERS, SHAPES
from strategies.index.learned.trees import are_valid_trees, strip_for_prediction

TABLE = np.random.default_rng(1).normal(size=(2000, 3))
TABLE[::5, 0] = np.nan
GRADES = np.isnan(TABLE[:, 0]) + (TABLE[:, 1] * TABLE[:, 2] > 0) * 2


def trained(shape, grades=GRADES):
    parameters = COMMON_PARAMETERS | shape.parameters
    return lightgbm.train(parameters, lightgbm.Dataset(TABLE, grades, group=[20] * 100), 3)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
@pytest.mark.parametrize("grades", [GRADES, 0 * GRADES], ids=["splits", "one leaf"])
def test_what_training_makes_is_sound_and_predicts_the_same(shape, grades):
    booster = trained(shape, grades)
    text = booster.model_to_string()
    assert are_valid_trees(text, 3) and not are_valid_trees(text, 4)
    assert (
        lightgbm.Booster(model_str=strip_for_prediction(text)).predict(TABLE) == booster.predict(TABLE)
    ).all()


@pytest.mark.parametrize(
    "line",
    ["left_child=0", "right_child=-3", "split_feature=3", "leaf_features=9", "leaf_value=nan 1", "num_cat=1"],
)
def test_a_loop_a_stray_index_or_no_number_is_not_sound(line):
    name = line.partition("=")[0]
    assert not are_valid_trees(re.sub(rf"(?m)^{name}=.*", line, trained(SHAPES[0]).model_to_string()), 3)


def test_a_tree_cannot_hide_in_the_head():
    text = trained(SHAPES[0]).model_to_string()
    assert not are_valid_trees(text.replace("tree_sizes=", "Tree=x\nleft_child=0\ntree_sizes="), 3)


@pytest.mark.parametrize("shape", SHAPES[:2], ids=lambda shape: shape.name)
def test_whatever_passes_after_damage_gives_finite_outputs(shape):
    text, random, passed = strip_for_prediction(trained(shape).model_to_string()), Random(0), 0
    for _ in range(300):
        start, stop = random.choice(list(re.finditer(r"-?\d[\d.e-]*|\n", text))).span()
        damaged = text[:start] + random.choice(["0", "1", "-1", "9", "inf", "1e308", "", "\n"]) + text[stop:]
        if are_valid_trees(damaged, 3):
            try:
                outputs = lightgbm.Booster(model_str=damaged).predict(TABLE[:50], num_threads=1)
            except lightgbm.basic.LightGBMError:
                continue
            assert np.isfinite(outputs).all()
            passed += 1
    assert 0 < passed < 300

"""A model's feature importance, and whether a feature only echoes what the logged pages were sorted by."""

from typing import Literal

import numpy as np

from rankdesk.analysis.learning.examples import Examples
from rankdesk.analysis.learning.reports import FeatureImportance
from strategies.base.arrays import Floats
from strategies.features.model_features import feature_named
from strategies.index.learned.model import Model

MAX_IMPRESSIONS = 5_000
MIN_SHARE = 0.005
MIN_DIRECTION_CORRELATION = 0.5  # of a feature with its effect; below it, the direction is "mixed"
MIN_POSITION_CORRELATION = 0.6  # of a feature with the position; above it, pages count as sorted by it


def feature_importances(model: Model, examples: Examples) -> list[FeatureImportance]:
    """Return each feature's share of the model's effect on the latest examples, the largest first.

    Effects are centred within each search, because moving all its homes alike does not change their order.
    """
    within_limit = examples.lists.sizes[::-1].cumsum() <= max(MAX_IMPRESSIONS, examples.lists.sizes[-1])
    latest = examples.take(np.flatnonzero(within_limit[::-1]))
    scores = latest.normalized(model.inputs)
    effects, levels = latest.lists.centred(model.effects(scores)), latest.lists.centred(np.nan_to_num(scores))
    sizes = np.abs(effects).sum(axis=0)
    shares, with_effect = sizes / (sizes.sum() or 1), _correlations(effects, levels)
    with_position = _correlations(levels, latest.lists.centred(latest.positions[:, None].astype(float)))
    return [
        FeatureImportance(
            feature=model.inputs[index].feature,
            label=feature_named(model.inputs[index].feature).label,
            share=shares[index],
            favours=_direction(with_effect[index]),
            # A feature that the model uses against the logged order does not echo it.
            is_old_order=bool(
                abs(with_position[index]) > MIN_POSITION_CORRELATION
                and with_position[index] * with_effect[index] < 0
            ),
        )
        for index in (-shares).argsort().tolist()
        if shares[index] >= MIN_SHARE
    ]


def _direction(correlation: float) -> Literal["more", "less", "mixed"]:
    return "mixed" if abs(correlation) < MIN_DIRECTION_CORRELATION else "more" if correlation > 0 else "less"


def _correlations(left: Floats, right: Floats) -> Floats:
    """Return the Pearson correlation of each pair of centred columns, or 0 where either is constant."""
    return (left * right).sum(axis=0) / np.sqrt((left**2).sum(axis=0) * (right**2).sum(axis=0)).clip(1e-12)

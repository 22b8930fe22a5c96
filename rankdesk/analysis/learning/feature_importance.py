"""What a model's order rests on, and whether that is only what the logged pages were sorted by."""

from typing import Literal

import numpy as np

from rankdesk.analysis.learning.examples import Examples
from rankdesk.analysis.learning.reports import Leaning
from strategies.base.arrays import Floats
from strategies.features.model_features import feature_named
from strategies.index.learned.model import Model

MOST_PLACES = 5_000
SLIGHT = 0.005
ONE_WAY = 0.5  # the correlation of a feature with its effect, from which it has a direction
SORTED_BY = 0.6  # that of a feature with the position, from which the pages were sorted by it


def leanings_of(model: Model, examples: Examples) -> list[Leaning]:
    """The weightiest first. What moves all homes of a search alike counts for nothing."""
    fitting = examples.lists.sizes[::-1].cumsum() <= max(MOST_PLACES, examples.lists.sizes[-1])
    latest = examples.take(np.flatnonzero(fitting[::-1]))
    scores = latest.scores(model.inputs)
    effects, levels = latest.lists.centred(model.effects(scores)), latest.lists.centred(np.nan_to_num(scores))
    sizes = np.abs(effects).sum(axis=0)
    shares, ways = sizes / (sizes.sum() or 1), _correlations(effects, levels)
    orders = _correlations(levels, latest.lists.centred(latest.positions[:, None].astype(float)))
    return [
        Leaning(
            feature=model.inputs[place].feature,
            label=feature_named(model.inputs[place].feature).label,
            share=shares[place],
            favours=_way(ways[place]),
            # Against the old order is no echo of it.
            is_old_order=bool(abs(orders[place]) > SORTED_BY and orders[place] * ways[place] < 0),
        )
        for place in (-shares).argsort().tolist()
        if shares[place] >= SLIGHT
    ]


def _way(correlation: float) -> Literal["more", "less", "mixed"]:
    return "mixed" if abs(correlation) < ONE_WAY else "more" if correlation > 0 else "less"


def _correlations(one: Floats, other: Floats) -> Floats:
    """Of centred columns, pair by pair. 0 where either is level."""
    return (one * other).sum(axis=0) / np.sqrt((one**2).sum(axis=0) * (other**2).sum(axis=0)).clip(1e-12)

"""Warn where a strategy relies on values that a market's homes lack, or on a model from another market."""

from collections.abc import Collection

import numpy as np

from rankdesk.store.catalog.learned import model_keys
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.catalog import Catalog
from strategies.index.learned.runtime import lightgbm_problem
from strategies.strategy import Strategy
from strategies.values import VALUE_LABELS, known_values, label_of, values_of

MIN_KNOWN_SHARE = 0.5  # a value that is known for a smaller share of a market's homes gets a warning


def data_gap_warnings(catalog: Catalog, strategy: Strategy, markets: Collection[Market]) -> list[str]:
    """Return a sentence for each reason why a strategy may not suit these markets."""
    notes = missing_value_warnings(catalog, strategy, markets)
    for origin in training_markets(catalog, strategy):
        if others := [market.name for market in markets if market.name != origin]:
            notes.append(f"Its model learned from the guests of {origin}, not of {join_with_and(others)}.")
    if model_keys(strategy) and (problem := lightgbm_problem()):
        notes.append(problem)
    return notes


def training_markets(catalog: Catalog, strategy: Strategy) -> list[str]:
    """Return the names of the markets in which a strategy's learned models were trained."""
    models = catalog.learned.models
    return list(dict.fromkeys(models[key].market for key in model_keys(strategy) if key in models))


def missing_value_warnings(catalog: Catalog, strategy: Strategy, markets: Collection[Market]) -> list[str]:
    """Return sentences on the values that a strategy reads and that most homes of a market lack."""
    notes = []
    for market in markets:
        absent = []
        for name in strategy.reads:
            known, homes = known_values(catalog, market, name)
            if homes and not len(known):
                absent.append(f"“{label_of(name)}”")
            elif len(known) < homes * MIN_KNOWN_SHARE:
                effect = "come last by it" if strategy.sort else "get no points for it"
                notes.append(
                    f"“{label_of(name)}” is known for only {len(known):,} of {count_noun(homes, 'home')} "
                    f"in {market.name}. The others {effect}."
                )
        if absent:
            effect = "it does" if len(absent) == 1 else "they do"
            notes.append(
                f"No home in {market.name} has a value for {' or '.join(absent)}, "
                f"so {effect} not tell homes apart."
            )
    return notes


def value_names(catalog: Catalog) -> list[str]:
    """List every value that a signal can read: the standard ones, then the numeric attributes."""
    homes = catalog.homes

    def attributes() -> list[str]:
        keys = sorted({key for extras in homes["attributes"] if extras for key in extras})
        names = [ATTRIBUTE_PREFIX + key for key in keys]
        return [name for name in names if not np.isnan(values_of(catalog, name, "")).all()]

    return [*VALUE_LABELS, *homes.derived("numeric attributes", ["attributes"], attributes)]

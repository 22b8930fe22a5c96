"""Estimate position bias: how much each position is examined, whichever home is in it."""

from dataclasses import dataclass

import numpy as np

from rankdesk.analysis.learning.conditional_logit import LogitFit, fit_conditional_logit
from rankdesk.analysis.learning.log import QueryGroups, SearchLog
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from strategies.base.arrays import Floats, Ints, Mask
from strategies.rules.exploration import ExplorationRule

BAND_STARTS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 16, 21, 31, 51, 101])
BANDS = BAND_STARTS.searchsorted(np.arange(BAND_STARTS[-1] + 1), "right") - 1
BAND_PRECISION = 50.0  # a strong prior, so that only many bookings move a band off the smooth curve
MIN_PROPENSITY = 0.05  # propensity clipping: a weight over 20 would add more variance than it removes bias
MIN_SHUFFLED = 50


def band_of(positions: Ints) -> Ints:
    """Return the index in `BAND_STARTS` of the band of each position, which counts from 1."""
    return BANDS.take(positions, mode="clip")


def position_columns(positions: Ints) -> list[Floats | Mask]:
    """Return the regressors of position bias: the log of the position, and an indicator for each band."""
    return [np.log(positions), band_of(positions)[:, None] == np.arange(len(BAND_STARTS))]


POSITION_PRECISIONS = np.append(0.1, np.full(len(BAND_STARTS), BAND_PRECISION))


@dataclass(frozen=True, eq=False)
class PositionBias:
    """A position bias curve: a power law with a step for each band, as coefficients of `position_columns`."""

    coefficients: Floats

    @classmethod
    def from_fit(cls, fit: LogitFit) -> "PositionBias":
        """Take the curve from a fit whose last columns are `position_columns`."""
        return cls(fit.coefficients[-len(POSITION_PRECISIONS) :])

    def at(self, positions: Ints) -> Floats:
        """Return each position's propensity, relative to the top's."""
        steps = self.coefficients[1:] - self.coefficients[1]
        return np.exp(self.coefficients[0] * np.log(positions) + steps.take(band_of(positions)))

    def inverse_propensities(self, positions: Ints) -> Floats:
        """Return each position's clipped inverse propensity, the weight of a booking there."""
        return 1 / self.at(positions).clip(MIN_PROPENSITY)


@dataclass(frozen=True, eq=False)
class RandomizedImpressions:
    """The impressions in shuffled positions, of the searches where a guest engaged with one of them.

    `engaged` is 1 for a click or any relevance grade, and otherwise 0.
    """

    lists: QueryGroups
    positions: Ints
    engaged: Floats

    @classmethod
    def of(cls, log: SearchLog, registry: StrategyRegistry) -> "RandomizedImpressions":
        """Collect the randomized impressions of a log.

        A search whose version is unknown, such as an imported one, is taken to have shuffled the default
        positions.
        """
        rules = {
            version.id: rule
            for version in registry.versions
            for rule in version.strategy.rules
            if isinstance(rule, ExplorationRule)
        }
        edges, default_rule = np.zeros((len(log.ids), 2)), ExplorationRule()
        for number in np.flatnonzero(log.is_shuffled):
            rule = rules.get(log.version_ids[number], default_rule)
            edges[number] = rule.first, rule.last
        first, last = log.lists.broadcast(edges).T
        is_randomized = (first <= log.positions) & (log.positions <= last)
        engaged = is_randomized & ((log.grades > 0) | np.isfinite(log.clicked_at))
        has_label = log.lists.sums(engaged) > 0
        sizes = log.lists.sums(is_randomized)[has_label].astype(np.int64)
        is_randomized &= has_label.repeat(log.lists.sizes)
        return cls(
            QueryGroups.from_sizes(sizes), log.positions[is_randomized], engaged[is_randomized].astype(float)
        )

    @property
    def are_enough(self) -> bool:
        return len(self.lists) >= MIN_SHUFFLED

    def fit_position_bias(self) -> PositionBias:
        """Fit a power law to the shuffled positions, and extrapolate it to the others.

        It never rises with the position. Raise if there are too few shuffled searches.
        """
        if not self.are_enough:
            raise RankdeskError(
                f"Propensity weights need {MIN_SHUFFLED} shuffled searches with a click or a booking in a "
                f"shuffled place, and the log has {len(self.lists)}. Turn on the page rule Exploration in "
                "the live strategy, or go without these weights."
            )
        fit = fit_conditional_logit(
            [np.log(self.positions)], self.engaged, self.lists, POSITION_PRECISIONS[0]
        )
        return PositionBias(np.append(min(fit.coefficients[0], 0), np.zeros(len(BAND_STARTS))))

    def observed_propensities(self, bias: PositionBias) -> dict[int, float]:
        """Return the observed engagement at each shuffled position, on the scale of `bias`."""
        shares, positions = bias.at(self.positions), np.unique(self.positions)
        top_rates = self.lists.broadcast(self.lists.sums(self.engaged) / self.lists.sums(shares))
        observed, expected = (
            np.bincount(self.positions, values)[positions] for values in (self.engaged, top_rates)
        )
        return dict(zip(positions.tolist(), (observed / expected).tolist(), strict=True))

"""Estimate position bias: how much each position is examined, whichever home is in it."""

from dataclasses import dataclass

import numpy as np

from rankdesk.analysis.learning.choices import Choices, fit_choices
from rankdesk.analysis.learning.log import Lists, Log
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.strategy_registry import Library
from strategies.base.arrays import Floats, Ints, Mask
from strategies.rules.exploration import ExplorationRule

BAND_STARTS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 16, 21, 31, 51, 101])
BANDS = BAND_STARTS.searchsorted(np.arange(BAND_STARTS[-1] + 1), "right") - 1
BAND_DOUBT = 50.0  # a strong prior, so that only many bookings move a band off the smooth curve
FAINTEST = 0.05  # propensity clipping: a weight over 20 would add more variance than it removes bias
FEWEST_SHUFFLED = 50


def band_of(positions: Ints) -> Ints:
    """Return the index in `BAND_STARTS` of the band of each position, which counts from 1."""
    return BANDS.take(positions, mode="clip")


def position_columns(positions: Ints) -> list[Floats | Mask]:
    """Return the regressors of position bias: the log of the position, and an indicator for each band."""
    return [np.log(positions), band_of(positions)[:, None] == np.arange(len(BAND_STARTS))]


POSITION_DOUBTS = np.append(0.1, np.full(len(BAND_STARTS), BAND_DOUBT))


@dataclass(frozen=True, eq=False)
class Attention:
    """A position bias curve: a power law with a step for each band, as coefficients of `position_columns`."""

    slopes: Floats

    @classmethod
    def of(cls, fit: Choices) -> "Attention":
        """Take the curve from a fit whose last columns are `position_columns`."""
        return cls(fit.slopes[-len(POSITION_DOUBTS) :])

    def at(self, positions: Ints) -> Floats:
        """Return each position's propensity, relative to the top's."""
        steps = self.slopes[1:] - self.slopes[1]
        return np.exp(self.slopes[0] * np.log(positions) + steps.take(band_of(positions)))

    def weights(self, positions: Ints) -> Floats:
        """Return each position's clipped inverse propensity, the weight of a booking there."""
        return 1 / self.at(positions).clip(FAINTEST)


@dataclass(frozen=True, eq=False)
class Shuffles:
    """The impressions in shuffled positions, of the searches where a guest engaged with one of them.

    `engaged` is 1 for a click or any relevance grade, and otherwise 0.
    """

    lists: Lists
    positions: Ints
    taken: Floats

    @classmethod
    def of(cls, log: Log, registry: Library) -> "Shuffles":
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
        first, last = log.lists.spread(edges).T
        is_randomized = (first <= log.positions) & (log.positions <= last)
        engaged = is_randomized & ((log.grades > 0) | np.isfinite(log.clicked_at))
        has_label = log.lists.sums(engaged) > 0
        sizes = log.lists.sums(is_randomized)[has_label].astype(np.int64)
        is_randomized &= has_label.repeat(log.lists.sizes)
        return cls(Lists.of(sizes), log.positions[is_randomized], engaged[is_randomized].astype(float))

    @property
    def are_enough(self) -> bool:
        return len(self.lists) >= FEWEST_SHUFFLED

    def attention(self) -> Attention:
        """Fit a power law to the shuffled positions, and extrapolate it to the others.

        It never rises with the position. Raise if there are too few shuffled searches.
        """
        if not self.are_enough:
            raise RankdeskError(
                f"Propensity weights need {FEWEST_SHUFFLED} shuffled searches with a click or a booking in a "
                f"shuffled place, and the log has {len(self.lists)}. Turn on the page rule Exploration in "
                "the live strategy, or go without these weights."
            )
        fit = fit_choices([np.log(self.positions)], self.taken, self.lists, POSITION_DOUBTS[0])
        return Attention(np.append(min(fit.slopes[0], 0), np.zeros(len(BAND_STARTS))))

    def measured(self, bias: Attention) -> dict[int, float]:
        """Return the observed engagement at each shuffled position, on the scale of `bias`."""
        shares, positions = bias.at(self.positions), np.unique(self.positions)
        top_rates = self.lists.spread(self.lists.sums(self.taken) / self.lists.sums(shares))
        observed, expected = (
            np.bincount(self.positions, values)[positions] for values in (self.taken, top_rates)
        )
        return dict(zip(positions.tolist(), (observed / expected).tolist(), strict=True))

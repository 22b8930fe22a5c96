"""How much attention each position gets, apart from the homes that stood there."""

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
BAND_DOUBT = 50.0  # a band departs from the smooth curve only as far as many bookings show
FAINTEST = 0.05  # of the top's attention: counting a booking over 20 times would add more noise than truth
FEWEST_SHUFFLED = 50


def band_of(positions: Ints) -> Ints:
    return BANDS.take(positions, mode="clip")


def position_columns(positions: Ints) -> list[Floats | Mask]:
    """For a linear model: a power of the position, and a step for each band."""
    return [np.log(positions), band_of(positions)[:, None] == np.arange(len(BAND_STARTS))]


POSITION_DOUBTS = np.append(0.1, np.full(len(BAND_STARTS), BAND_DOUBT))


@dataclass(frozen=True, eq=False)
class Attention:
    """`slopes` are those of `position_columns`."""

    slopes: Floats

    @classmethod
    def of(cls, choices: Choices) -> "Attention":
        """From a fit whose last columns are `position_columns`."""
        return cls(choices.slopes[-len(POSITION_DOUBTS) :])

    def at(self, positions: Ints) -> Floats:
        """As a share of what the top gets."""
        steps = self.slopes[1:] - self.slopes[1]
        return np.exp(self.slopes[0] * np.log(positions) + steps.take(band_of(positions)))

    def weights(self, positions: Ints) -> Floats:
        """For how many bookings at the top one in each position stands."""
        return 1 / self.at(positions).clip(FAINTEST)


@dataclass(frozen=True, eq=False)
class Shuffles:
    """The places that chance filled, in the searches where a guest clicked or went further in one of them."""

    lists: Lists
    positions: Ints
    taken: Floats

    @classmethod
    def of(cls, log: Log, library: Library) -> "Shuffles":
        """A search whose version is unknown, as an imported one's is, had the usual places shuffled."""
        rules = {
            version.id: rule
            for version in library.versions
            for rule in version.strategy.rules
            if isinstance(rule, ExplorationRule)
        }
        edges, usual = np.zeros((len(log.ids), 2)), ExplorationRule()
        for number in np.flatnonzero(log.is_shuffled):
            rule = rules.get(log.version_ids[number], usual)
            edges[number] = rule.first, rule.last
        first, last = log.lists.spread(edges).T
        is_drawn = (first <= log.positions) & (log.positions <= last)
        taken = is_drawn & ((log.grades > 0) | np.isfinite(log.clicked_at))
        is_telling = log.lists.sums(taken) > 0
        sizes = log.lists.sums(is_drawn)[is_telling].astype(np.int64)
        is_drawn &= is_telling.repeat(log.lists.sizes)
        return cls(Lists.of(sizes), log.positions[is_drawn], taken[is_drawn].astype(float))

    @property
    def are_enough(self) -> bool:
        return len(self.lists) >= FEWEST_SHUFFLED

    def attention(self) -> Attention:
        """The power of the position that fits these places, carried on to the others. It never rises."""
        if not self.are_enough:
            raise RankdeskError(
                f"Propensity weights need {FEWEST_SHUFFLED} shuffled searches with a click or a booking in a "
                f"shuffled place, and the log has {len(self.lists)}. Turn on the page rule Exploration in "
                "the live strategy, or go without these weights."
            )
        choices = fit_choices([np.log(self.positions)], self.taken, self.lists, POSITION_DOUBTS[0])
        return Attention(np.append(min(choices.slopes[0], 0), np.zeros(len(BAND_STARTS))))

    def measured(self, attention: Attention) -> dict[int, float]:
        """What each of the positions drew, on the scale of `attention`."""
        shares, positions = attention.at(self.positions), np.unique(self.positions)
        each = self.lists.spread(self.lists.sums(self.taken) / self.lists.sums(shares))
        drawn, chances = (np.bincount(self.positions, one)[positions] for one in (self.taken, each))
        return dict(zip(positions.tolist(), (drawn / chances).tolist(), strict=True))

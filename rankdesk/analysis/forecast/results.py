"""What a forecast found, as it is kept. Every figure is simulated."""

from datetime import date
from typing import Literal

import numpy as np

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import Contender, Kept
from strategies.base.arrays import Floats

Measure = Literal["revenue", "conversion", "owners_booked", "new_share", "top_share", "gini"]
Source = Literal["usual", "fitted", "set"]


class Figures(Kept):
    """One month of one run, or all its months. Shares are from 0 to 1, and None where nothing was booked.

    `owners_booked` is the share of owners with a booking since the start. `top_share` is the share of
    bookings that the busiest 1% of homes takes, and `gini` is over the same bookings.
    """

    revenue: float
    conversion: float
    owners_booked: float
    new_share: float | None
    top_share: float | None
    gini: float | None


class Run(Kept):
    total: Figures
    months: tuple[Figures, ...]


class Outcome(Kept):
    """One contender's runs. The runs in the same place of all outcomes had the same guests."""

    contender: Contender
    runs: tuple[Run, ...]

    @property
    def label(self) -> str:
        return self.contender.label

    def totals(self, measure: Measure) -> Floats:
        """One value a run, NaN where there is none."""
        return np.array([getattr(run.total, measure) for run in self.runs], np.float64)

    def monthly(self, measure: Measure) -> Floats:
        """A row for each run and a column for each month."""
        return np.array([[getattr(one, measure) for one in run.months] for run in self.runs], np.float64)

    def mean(self, measure: Measure) -> float:
        return float(self.totals(measure).mean())


class Result(Kept):
    """In a search for a better strategy, `tried` has one run each, and `outcomes` are on other guests."""

    first_day: date
    homes: int
    page_size: int = 50  # what every forecast had before results recorded it
    assumptions: Assumptions
    sources: dict[str, Source]
    notes: tuple[str, ...]
    outcomes: tuple[Outcome, ...]
    tried: tuple[Outcome, ...] = ()

"""A forecast's results, which are stored as JSON. Every figure is simulated."""

from datetime import date
from typing import Literal

import numpy as np

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import Contender, StoredModel
from strategies.base.arrays import Floats

Measure = Literal["revenue", "conversion", "owners_booked", "new_share", "top_share", "gini"]
Source = Literal["usual", "fitted", "set"]


class Figures(StoredModel):
    """The metrics of one month of a run, or of all its months.

    Shares are from 0 to 1, and None where nothing was booked.

    `owners_booked` is the share of owners with a booking since the start. `top_share` is the share of
    bookings that the busiest 1% of homes takes, and `gini` is over the same bookings.
    """

    revenue: float
    conversion: float
    owners_booked: float
    new_share: float | None
    top_share: float | None
    gini: float | None


class Run(StoredModel):
    """One replication of one contender: its figures in total and by month."""

    total: Figures
    months: tuple[Figures, ...]


class Outcome(StoredModel):
    """One contender's runs. Runs with the same index had the same guests in all outcomes, so they pair up."""

    contender: Contender
    runs: tuple[Run, ...]

    @property
    def label(self) -> str:
        return self.contender.label

    def totals(self, measure: Measure) -> Floats:
        """Return the measure's value in each run, NaN where there is none."""
        return np.array([getattr(run.total, measure) for run in self.runs], np.float64)

    def monthly(self, measure: Measure) -> Floats:
        """Return the measure with a row for each run and a column for each month."""
        return np.array([[getattr(month, measure) for month in run.months] for run in self.runs], np.float64)

    def mean(self, measure: Measure) -> float:
        return float(self.totals(measure).mean())


class Result(StoredModel):
    """A finished forecast's outcomes, with the assumptions used and where each came from.

    In a search for a better strategy, `tried` has one run each, and `outcomes` are on held-out guests.
    """

    first_day: date
    homes: int
    page_size: int = 50  # for stored results that lack the field, all of which used 50
    assumptions: Assumptions
    sources: dict[str, Source]
    notes: tuple[str, ...]
    outcomes: tuple[Outcome, ...]
    tried: tuple[Outcome, ...] = ()

"""Signals whose points decay with a distance: from the centre of the search, a target number or today."""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, day_number
from strategies.base.markets import Market
from strategies.candidates import Candidates
from strategies.index.catalog import Catalog
from strategies.signals.base import (
    CURVE_SAMPLES,
    BaseSignal,
    Curve,
    Weight,
    axis_title,
    more_or_fewer,
    shown_value,
)
from strategies.signals.painless import PainlessInputs, literal
from strategies.signals.value_text import amount_text
from strategies.values import ValueName, is_date, label_of

Shape = Literal["gauss", "exp", "linear"]
SCALES_DRAWN = 3


class BaseDecay(BaseSignal):
    """A decay function: the full weight within `offset` of an origin, and `decay` of it a `scale` further."""

    choice_labels: ClassVar = {"gauss": "Bell", "exp": "Steep, then flat", "linear": "Straight line"}

    weight: Weight = 10
    shape: Shape = Field("gauss", title="Curve")
    offset: float = Field(0, ge=0, le=1e12, title="Full points within")
    scale: float = Field(
        5, ge=1e-6, le=1e12, title="Fades over", description="Counted from where full points end."
    )
    decay: float = Field(
        0.5, gt=0, lt=1, title="Share left by then", description="0.5 leaves half of the points."
    )

    def curve(self, gaps: Floats) -> Floats:
        """Return the points for distances from the origin."""
        steps = (np.maximum(gaps - self.offset, 0) if self.offset else gaps) * (1 / self.scale)
        if self.shape == "linear":
            return self.weight * np.maximum(1 - (1 - self.decay) * steps, 0)
        if self.shape == "gauss":
            steps *= steps
        steps *= math.log(self.decay)
        np.exp(steps, out=steps)
        steps *= self.weight
        return steps

    @property
    def max_spread(self) -> float:
        return abs(self.weight)

    def _widest_gap_drawn(self) -> float:
        return self.offset + SCALES_DRAWN * self.scale

    def _painless_curve(self, gap: str) -> str:
        """Write `curve` in Painless, given the expression for the distance from the origin."""
        steps = f"Math.max({gap} - {literal(self.offset)}, 0.0) / {literal(self.scale)}"
        rate = literal(math.log(self.decay))
        share = {
            "linear": f"Math.max(1 - {literal(1 - self.decay)} * {steps}, 0.0)",
            "exp": f"Math.exp({rate} * {steps})",
            "gauss": f"Math.exp({rate} * Math.pow({steps}, 2))",
        }
        return f"{literal(self.weight)} * {share[self.shape]}"


class ClosenessSignal(BaseDecay):
    """Points that fade with the distance from the centre of the search."""

    model_config = ConfigDict(title="Closeness")
    units: ClassVar = {"offset": "miles", "scale": "miles"}

    kind: Literal["closeness"] = "closeness"

    @property
    def name(self) -> str:
        return "closeness"

    @property
    def label(self) -> str:
        return "Closeness"

    def points(self, homes: Candidates) -> Floats:
        return self.curve(homes.miles)

    def evidence(self, home: Candidates) -> str:
        return f"{home.search.market.format_distance(home.miles[0])} away"

    def owner_description(self, market: Market) -> str:
        return (
            f"Homes nearer the place searched earn {more_or_fewer(self.weight)} points. At "
            f"{market.format_distance(self.offset + self.scale)}, {self.decay:.0%} of the effect is left."
        )

    @property
    def is_public(self) -> bool:
        return True  # it reads only where a home is, which guests see on the map

    def sample_curve(self, catalog: Catalog, market: Market) -> Curve:
        miles = np.linspace(0, self._widest_gap_drawn(), CURVE_SAMPLES)
        title = f"Distance from the centre ({market.distance_unit})"
        return Curve(title, miles * market.units_per_mile, self.curve(miles))

    def painless(self, inputs: PainlessInputs) -> str:
        return self._painless_curve(inputs.miles)


class DecaySignal(BaseDecay):
    """Points that fade as a number moves away from a target, or as a date recedes, in days, from today."""

    model_config = ConfigDict(title="Near a target or recent")
    units: ClassVar = {"offset": "value", "scale": "value", "origin": "value"}
    counts_dates_from_today: ClassVar = True

    kind: Literal["decay"] = "decay"
    field: ValueName = Field("listed_on", title="Value")
    origin: float = Field(
        0, ge=-1e12, le=1e12, title="Target", description="For a date, in days after today."
    )

    @property
    def name(self) -> str:
        return self.field

    @property
    def label(self) -> str:
        return label_of(self.field)

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.field,)

    @property
    def depends_on_search(self) -> bool:
        return is_date(self.field)

    def points(self, homes: Candidates) -> Floats:
        origin = self.origin + (day_number(homes.search.today) if is_date(self.field) else 0)
        return np.nan_to_num(self.curve(np.abs(homes.values(self.field) - origin)))

    def evidence(self, home: Candidates) -> str:
        return shown_value(home, self.field)

    def owner_description(self, market: Market) -> str:
        more = more_or_fewer(self.weight)
        if is_date(self.field):
            nearer = "nearer this date is to a set day" if self.origin else "more recent this date"
            return f"The {nearer}, the {more} points a home earns."
        return f"The nearer this is to {amount_text(self.field, self.origin, market)}, the {more} points."

    def sample_curve(self, catalog: Catalog, market: Market) -> Curve:
        title, origin, gap = axis_title(self.field, market), self.origin, self._widest_gap_drawn()
        if is_date(self.field):
            title, origin = f"{self.label}, days ago", -origin
        lowest = origin - gap if origin < 0 else max(origin - gap, 0)
        values = np.linspace(lowest, origin + gap, CURVE_SAMPLES)
        return Curve(title, values, self.curve(np.abs(values - origin)))

    def painless(self, inputs: PainlessInputs) -> str:
        origin = f"{literal(self.origin)} + {inputs.today}" if is_date(self.field) else literal(self.origin)
        return self._painless_curve(f"Math.abs({inputs.value(self.field)} - ({origin}))")

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, day_number
from strategies.candidates import Candidates
from strategies.signals.base import BaseSignal, Weight, shown_value
from strategies.values import ValueName, is_date, label_of

Shape = Literal["gauss", "exp", "linear"]


class Fading(BaseSignal):
    """The full weight within `offset` of an origin, falling to `decay` of it one `scale` further out."""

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
        """Points for distances from the origin."""
        steps = (np.maximum(gaps - self.offset, 0) if self.offset else gaps) * (1 / self.scale)
        if self.shape == "linear":
            return self.weight * np.maximum(1 - (1 - self.decay) * steps, 0)
        if self.shape == "gauss":
            steps *= steps
        steps *= math.log(self.decay)
        np.exp(steps, out=steps)
        steps *= self.weight
        return steps


class ClosenessSignal(Fading):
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
        return f"{home.search.market.distance(home.miles[0])} away"


class DecaySignal(Fading):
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

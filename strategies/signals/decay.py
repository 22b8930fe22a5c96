import math
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.arrays import Floats, day_number
from strategies.candidates import Candidates
from strategies.signals.base import BaseSignal, Weight, shown_value
from strategies.values import ValueName, is_date, label_of

Shape = Literal["gauss", "exp", "linear"]


class Fading(BaseSignal):
    """The full weight within `offset` of an origin, falling to `decay` of it one `scale` further out."""

    weight: Weight = 10
    shape: Shape = Field("gauss", title="Curve")
    scale: float = Field(
        5, ge=1e-6, le=1e12, title="Scale", description="How far past the offset points fade."
    )
    offset: float = Field(
        0, ge=0, le=1e12, title="Offset", description="Up to here, a home gets full points."
    )
    decay: float = Field(0.5, gt=0, lt=1, title="Share left at the scale")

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
    """Points that fade with the miles from the centre of the search."""

    model_config = ConfigDict(title="Closeness")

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

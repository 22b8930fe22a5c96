from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats
from strategies.base.phrases import figure
from strategies.candidates import Candidates
from strategies.signals.base import BaseSignal, Weight, shown_value


class CapacitySignal(BaseSignal):
    """Points for how many a home sleeps, counting no more beds than the party can use."""

    model_config = ConfigDict(title="Capacity")

    kind: Literal["capacity"] = "capacity"
    weight: Weight = 25
    cap: int = Field(
        16, ge=1, le=1000, title="Full points at", description="Sleeping this many earns the weight."
    )
    per_guest: float | None = Field(
        2, ge=1, le=100, title="Beds counted per guest", description="Empty counts beds whatever the party."
    )

    @property
    def name(self) -> str:
        return "capacity"

    @property
    def label(self) -> str:
        return "Capacity"

    @property
    def reads(self) -> tuple[str, ...]:
        return ("capacity",)

    def _counted(self, homes: Candidates) -> float:
        guests = homes.search.guests
        return min(self.cap, self.per_guest * guests) if guests and self.per_guest else self.cap

    def points(self, homes: Candidates) -> Floats:
        beds = homes.values("capacity")
        beds.clip(0.0, float(self._counted(homes)), out=beds)
        beds[np.isnan(beds)] = 0
        beds *= self.weight / self.cap
        return beds

    def evidence(self, home: Candidates) -> str:
        capacity, counted = home.values("capacity")[0], self._counted(home)
        if np.isnan(capacity):
            return "unknown"
        return f"sleeps {shown_value(home, 'capacity')}" + (
            f", {figure(counted)} count" * bool(capacity > counted)
        )

"""The capacity signal: points for the number of guests that a home sleeps."""

from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.base.phrases import format_figure
from strategies.candidates import Candidates
from strategies.signals.base import BaseSignal, Weight, more_or_fewer, shown_value
from strategies.signals.painless import PainlessInputs, literal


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

    def _most_beds(self, homes: Candidates) -> float:
        """Return how many beds count in this search: the cap, or fewer for a small party."""
        guests = homes.search.guests
        return min(self.cap, self.per_guest * guests) if guests and self.per_guest else self.cap

    def points(self, homes: Candidates) -> Floats:
        beds = homes.values("capacity")
        beds.clip(0.0, float(self._most_beds(homes)), out=beds)
        beds[np.isnan(beds)] = 0
        beds *= self.weight / self.cap
        return beds

    def evidence(self, home: Candidates) -> str:
        capacity, most = home.values("capacity")[0], self._most_beds(home)
        if np.isnan(capacity):
            return "unknown"
        sleeps = f"sleeps {shown_value(home, 'capacity')}"
        return f"{sleeps}, {format_figure(most)} count" if capacity > most else sleeps

    def owner_description(self, market: Market) -> str:
        per_guest = f", and up to {format_figure(self.per_guest)} for each guest" if self.per_guest else ""
        return (
            f"Homes that sleep more earn {more_or_fewer(self.weight)} points. "
            f"It counts up to {self.cap} beds{per_guest}."
        )

    @property
    def max_spread(self) -> float:
        return abs(self.weight)

    def painless(self, inputs: PainlessInputs) -> str:
        most = literal(self.cap)
        if self.per_guest:
            for_party = f"Math.min({most}, {literal(self.per_guest)} * {inputs.guests})"
            most = f"({inputs.guests} == null ? {most} : {for_party})"
        return f"{literal(self.weight / self.cap)} * Math.min({inputs.value('capacity')}, {most})"

from typing import Literal

import numpy as np
from pydantic import ConfigDict

from strategies.base.arrays import Floats
from strategies.base.phrases import listing
from strategies.candidates import Candidates
from strategies.features.affinity import affinity, likeness
from strategies.signals.base import BaseSignal, Weight

ALIKE = 0.6


class TasteSignal(BaseSignal):
    """Points for being like the homes that a signed-in guest has viewed, saved or booked. Others get none."""

    model_config = ConfigDict(title="Member's taste")

    kind: Literal["taste"] = "taste"
    weight: Weight = 60

    @property
    def name(self) -> str:
        return "taste"

    @property
    def label(self) -> str:
        return "Member's taste"

    @property
    def reads(self) -> tuple[str, ...]:
        return ("price", "capacity")

    @property
    def is_personal(self) -> bool:
        return True

    def points(self, homes: Candidates) -> Floats:
        return self.weight * affinity(homes) if homes.search.taste else np.zeros(len(homes))

    def evidence(self, home: Candidates) -> str:
        if not home.search.taste:
            return "no member's history"
        facets = likeness(home)
        if facets.pop("own")[0] > 0:
            return "viewed, saved or booked before"
        alike = [facet for facet, values in facets.items() if values[0] >= ALIKE]
        return f"similar {listing(alike)}" if alike else "unlike their homes"

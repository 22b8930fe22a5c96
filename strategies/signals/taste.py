"""The taste signal: personalisation from a signed-in guest's own history."""

from typing import Literal

import numpy as np
from pydantic import ConfigDict

from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and
from strategies.candidates import Candidates
from strategies.features.affinity import affinity, taste_similarities
from strategies.signals.base import BaseSignal, Breakdown, Weight, more_or_fewer
from strategies.signals.painless import PainlessInputs

MIN_SIMILARITY = 0.6  # of a facet, from 0 to 1, for the evidence to call it similar
NOT_SIGNED_IN = (
    "These ranks are for a guest who is not signed in. For one who is, homes like those they viewed, saved "
    "or booked come higher."
)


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
        facets = taste_similarities(home)
        if facets.pop("own")[0] > 0:
            return "viewed, saved or booked before"
        alike = [facet for facet, values in facets.items() if values[0] >= MIN_SIMILARITY]
        return f"similar {join_with_and(alike)}" if alike else "unlike their homes"

    def owner_description(self, market: Market) -> str:
        return (
            "For a signed-in guest, homes like those they viewed, saved or booked earn "
            f"{more_or_fewer(self.weight)} points. For other guests it counts for nothing."
        )

    @property
    def max_spread(self) -> float:
        return abs(self.weight)

    def reason_breakdown(self, home: Candidates, *, for_staff: bool) -> Breakdown | None:
        return None if home.search.taste else Breakdown([], NOT_SIGNED_IN)

    def painless(self, inputs: PainlessInputs) -> None:
        return None  # the index holds nothing about members

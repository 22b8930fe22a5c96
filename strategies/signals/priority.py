"""The priority signal: the manual boost or bury that staff set for a home.

Owners are told of it as staff placement, apart from the signals that a home earns.
"""

from typing import Literal

from pydantic import ConfigDict

from strategies.base.arrays import Floats
from strategies.candidates import Candidates
from strategies.signals.base import BaseSignal, Weight
from strategies.signals.painless import PainlessInputs, literal


class PrioritySignal(BaseSignal):
    """The weight times the priority score that staff set, 0 to 100."""

    model_config = ConfigDict(title="Priority")

    kind: Literal["priority"] = "priority"
    weight: Weight = 1

    @property
    def name(self) -> str:
        return "priority"

    @property
    def label(self) -> str:
        return "Priority"

    def points(self, homes: Candidates) -> Floats:
        return homes.priorities() * self.weight

    def evidence(self, home: Candidates) -> str:
        return f"{home.priorities()[0]:.0f} of 100"

    def painless(self, inputs: PainlessInputs) -> str:
        return f"{literal(self.weight)} * {inputs.priority}"

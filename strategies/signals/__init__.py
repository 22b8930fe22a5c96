"""Signals: the terms that add up to a home's score. A new one is registered in `AnySignal`."""

from typing import Annotated, get_args

from pydantic import Field

from strategies.signals.base import BaseSignal
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import FieldSignal
from strategies.signals.learned import LearnedSignal
from strategies.signals.priority import PrioritySignal
from strategies.signals.taste import TasteSignal

AnySignal = (
    PrioritySignal
    | CapacitySignal
    | ClosenessSignal
    | FieldSignal
    | DecaySignal
    | TasteSignal
    | LearnedSignal
)

Signal = Annotated[AnySignal, Field(discriminator="kind")]
SIGNAL_TYPES: tuple[type[BaseSignal], ...] = get_args(AnySignal)
SIGNAL_KINDS = {str(kind.model_fields["kind"].default): kind for kind in SIGNAL_TYPES}

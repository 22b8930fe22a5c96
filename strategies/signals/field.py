from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, Mask
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.settings import Settings
from strategies.candidates import Candidates
from strategies.signals.base import BaseSignal, Weight, shown_value
from strategies.values import ValueName, is_date, label_of

Modifier = Literal["none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt", "reciprocal"]

# These mean what they mean in OpenSearch, so the `log` family is base 10.
MODIFIERS: dict[Modifier, Callable[[Floats], Floats]] = {
    "none": np.positive,
    "log": np.log10,
    "log1p": lambda values: np.log10(values + 1),
    "log2p": lambda values: np.log10(values + 2),
    "ln": np.log,
    "ln1p": np.log1p,
    "ln2p": lambda values: np.log(values + 2),
    "square": np.square,
    "sqrt": np.sqrt,
    "reciprocal": np.reciprocal,
}


class Condition(Settings):
    """A test on one of a home's values."""

    choice_labels: ClassVar = {"at_least": "At least", "below": "Below"}

    field: ValueName = Field("reviews", title="Value")
    test: Literal["at_least", "below"] = Field("at_least", title="Is")
    value: float = Field(5, title="Threshold")
    or_unknown: bool = Field(False, title="Or is unknown")

    def holds(self, homes: Candidates) -> Mask:
        values = homes.values(self.field)
        passes = values >= self.value if self.test == "at_least" else values < self.value
        return passes | np.isnan(values) if self.or_unknown else passes


class FieldSignal(BaseSignal):
    """Points that grow with one of a home's values. A negative weight makes it a penalty."""

    model_config = ConfigDict(title="More of a value")
    units: ClassVar = {"cap": "value"}
    choice_labels: ClassVar = {
        "none": "Straight line",
        "log": "Log of x",
        "log1p": "Log of x + 1",
        "log2p": "Log of x + 2",
        "ln": "Natural log of x",
        "ln1p": "Natural log of x + 1",
        "ln2p": "Natural log of x + 2",
        "square": "Square",
        "sqrt": "Square root",
        "reciprocal": "1 / x",
    }

    kind: Literal["field"] = "field"
    field: ValueName = Field("good_reviews", title="Value")
    weight: Weight = 1
    modifier: Modifier = Field(
        "none", title="Curve", description="With a log or a root, each further step adds fewer points."
    )
    factor: float = Field(
        1, gt=0, le=1e6, title="Factor", description="The value is multiplied by this first."
    )
    cap: float | None = Field(None, title="Cap", description="Anything above this counts as this.")
    when: Condition | None = Field(None, title="Only when")

    @property
    def name(self) -> str:
        return self.field

    @property
    def label(self) -> str:
        return label_of(self.field)

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.field, self.when.field) if self.when else (self.field,)

    @property
    def depends_on_search(self) -> bool:
        return False

    @property
    def may_be_negative(self) -> bool:
        is_signed = self.field.startswith(ATTRIBUTE_PREFIX) or is_date(self.field) or (self.cap or 0) < 0
        goes_below = self.modifier in ("log", "ln") or (is_signed and self.modifier not in ("square", "sqrt"))
        return self.weight < 0 or (self.weight > 0 and goes_below)

    def curve(self, values: Floats) -> Floats:
        """weight x modifier(factor x min(value, cap)), or 0 where that is undefined, as for the log of 0."""
        capped = values if self.cap is None else np.minimum(values, self.cap)
        with np.errstate(all="ignore"):
            points = self.weight * MODIFIERS[self.modifier](self.factor * capped)
        return np.where(np.isfinite(points), points, 0.0)

    def points(self, homes: Candidates) -> Floats:
        points = self.curve(homes.values(self.field))
        return np.where(self.when.holds(homes), points, 0.0) if self.when else points

    def evidence(self, home: Candidates) -> str:
        if self.when and not self.when.holds(home)[0]:
            return f"not used ({label_of(self.when.field).lower()}: {shown_value(home, self.when.field)})"
        return shown_value(home, self.field)

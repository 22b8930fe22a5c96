"""The field signal: points as a function of one value, like OpenSearch's `field_value_factor`."""

from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, Mask
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.base.settings import Settings
from strategies.candidates import Candidates
from strategies.index.catalog import Catalog
from strategies.index.homes import RPV_DAYS
from strategies.signals.base import CURVE_SAMPLES, BaseSignal, Curve, Weight, axis_title, shown_value
from strategies.signals.painless import PainlessInputs, literal
from strategies.signals.value_text import amount_text
from strategies.values import ValueName, is_date, known_values, label_of

Modifier = Literal["none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt", "reciprocal"]


class ModifierFunction(NamedTuple):
    """A modifier in NumPy and in Painless. If it `flattens`, each further step adds fewer points."""

    apply: Callable[[Floats], Floats]
    painless: str
    flattens: bool


# These mean what they mean in OpenSearch, so the `log` family is base 10.
MODIFIERS: dict[Modifier, ModifierFunction] = {
    "none": ModifierFunction(np.positive, "({})", False),
    "log": ModifierFunction(np.log10, "Math.log10({})", True),
    "log1p": ModifierFunction(lambda values: np.log10(values + 1), "Math.log10({} + 1)", True),
    "log2p": ModifierFunction(lambda values: np.log10(values + 2), "Math.log10({} + 2)", True),
    "ln": ModifierFunction(np.log, "Math.log({})", True),
    "ln1p": ModifierFunction(np.log1p, "Math.log1p({})", True),
    "ln2p": ModifierFunction(lambda values: np.log(values + 2), "Math.log({} + 2)", True),
    "square": ModifierFunction(np.square, "Math.pow({}, 2)", False),
    "sqrt": ModifierFunction(np.sqrt, "Math.sqrt({})", True),
    "reciprocal": ModifierFunction(np.reciprocal, "(1 / ({}))", False),
}
# For owners: the words that complete "The ..., the more points".
MORE_OF = {
    "good_reviews": "more five-star reviews",
    "reviews": "more reviews",
    "bookings": "more bookings",
    "favorites": "more guests have saved a home",
    "revenue": "more a home earned in the last 12 months",
    "bayesian_rating": "higher its rating, trusted more as reviews add up",
    "external_or_mean_rating": "higher its rating on another site, or else the market's mean",
    **dict.fromkeys(RPV_DAYS, "more a home earned lately for each view of its page"),
}


class Condition(Settings):
    """A test on one of a home's values."""

    choice_labels: ClassVar = {"at_least": "At least", "below": "Below"}

    field: ValueName = Field("reviews", title="Value")
    test: Literal["at_least", "below"] = Field("at_least", title="Is")
    value: float = Field(5, title="Threshold")
    or_unknown: bool = Field(False, title="Or is unknown")

    def holds(self, homes: Candidates) -> Mask:
        """Return which homes pass the test."""
        values = homes.values(self.field)
        passes = values >= self.value if self.test == "at_least" else values < self.value
        return passes | np.isnan(values) if self.or_unknown else passes

    def owner_description(self, market: Market) -> str:
        """Say in a sentence which homes the signal applies to."""
        if self.field == "reviews":
            test = "at least" if self.test == "at_least" else "fewer than"
            unknown = ", or an unknown number" if self.or_unknown else ""
            return f"That applies with {test} {count_noun(self.value, 'review')}{unknown}."
        test = "at least" if self.test == "at_least" else "below"
        threshold = amount_text(self.field, self.value, market)
        unknown = " or unknown" if self.or_unknown else ""
        return f"That applies where “{label_of(self.field)}” is {test} {threshold}{unknown}."

    def painless(self, inputs: PainlessInputs) -> str:
        """Write `holds` as a Painless expression."""
        value = inputs.value(self.field)
        passes = f"{value} {'>=' if self.test == 'at_least' else '<'} {literal(self.value)}"
        return f"{passes} || Double.isNaN({value})" if self.or_unknown else passes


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
        """Return weight x modifier(factor x min(value, cap)), or 0 where that is undefined, like log 0."""
        capped = values if self.cap is None else np.minimum(values, self.cap)
        with np.errstate(all="ignore"):
            points = self.weight * MODIFIERS[self.modifier].apply(self.factor * capped)
        return np.where(np.isfinite(points), points, 0.0)

    def points(self, homes: Candidates) -> Floats:
        points = self.curve(homes.values(self.field))
        return np.where(self.when.holds(homes), points, 0.0) if self.when else points

    def evidence(self, home: Candidates) -> str:
        if self.when and not self.when.holds(home)[0]:
            return f"not used ({label_of(self.when.field).lower()}: {shown_value(home, self.when.field)})"
        return shown_value(home, self.field)

    def applies_to(self, home: Candidates) -> bool:
        return not self.when or bool(self.when.holds(home)[0])

    def owner_description(self, market: Market) -> str:
        more = "more" if (self.weight >= 0) != (self.modifier == "reciprocal") else "fewer"
        higher = "later this date" if is_date(self.field) else MORE_OF.get(self.field, "higher this is")
        up_to = ""
        if self.cap is not None and not is_date(self.field):
            unit = " times the average" if self.field in RPV_DAYS else ""
            up_to = f", up to {amount_text(self.field, self.cap, market)}{unit}"
        sentences = [f"The {higher}, the {more} points{up_to}."]
        if MODIFIERS[self.modifier].flattens:
            sentences.append("Each further step counts for less.")
        if self.when:
            sentences.append(self.when.owner_description(market))
        return " ".join(sentences)

    @property
    def max_spread(self) -> float | None:
        if self.cap is None:
            return None
        return float(np.ptp(np.append(self.curve(np.linspace(0, self.cap, 101)), 0)))

    def sample_curve(self, catalog: Catalog, market: Market) -> Curve:
        known, _ = known_values(catalog, market, self.field)
        lowest, highest = np.percentile(known, [1, 99]) if len(known) else (0, 10)
        highest = max(highest, lowest + 1) if self.cap is None else self.cap * 1.25
        values = np.linspace(min(lowest, highest, 0), max(highest, 1e-9), CURVE_SAMPLES)
        return Curve(axis_title(self.field, market), values, self.curve(values))

    def painless(self, inputs: PainlessInputs) -> str:
        value = inputs.value(self.field)
        capped = value if self.cap is None else f"Math.min({value}, {literal(self.cap)})"
        modified = MODIFIERS[self.modifier].painless.format(f"{literal(self.factor)} * {capped}")
        points = f"{literal(self.weight)} * {modified}"
        return f"{self.when.painless(inputs)} ? {points} : 0.0" if self.when else points

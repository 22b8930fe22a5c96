"""Read each setting's title, type, unit and limits from the pydantic models of signals, rules and rings.

The editor's forms, the differences between versions and the reference page are all built from these.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from math import ceil, floor
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from strategies.base.geo import KM_PER_MILE
from strategies.base.markets import DistanceUnit
from strategies.base.settings import Settings, Unit
from strategies.signals.learned import IS_MODEL_KEY
from strategies.values import IS_VALUE_NAME, is_date, label_of

SettingKind = Literal["number", "whole", "flag", "text", "choice", "value", "model", "group"]
UNSET = "none"
BOUND_PHRASES = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
KIND_BY_TYPE: dict[Any, SettingKind] = {float: "number", int: "whole", bool: "flag", str: "text"}


@dataclass(frozen=True)
class Setting:
    """The metadata of one field of a settings model.

    A setting of kind "value" names one of a home's values, and one of kind "group" nests the settings of its
    `model`. `limits` are a number's bounds in stored units, keyed as in `BOUND_PHRASES`.
    """

    name: str
    title: str
    description: str | None
    kind: SettingKind
    is_optional: bool
    unit: Unit | None
    step: float
    choices: dict[str, str]
    model: type[Settings] | None
    offers_dates: bool
    limits: dict[str, float]

    def unit_name(self, siblings: Mapping[str, Any], distance_unit: DistanceUnit) -> str | None:
        """Return the unit to show beside the number, if any. `siblings` are the values of its whole model."""
        if self.unit == "miles":
            return distance_unit
        return "days" if self.unit == "value" and is_date(siblings["field"]) else None

    def display_factor(self, distance_unit: DistanceUnit) -> float:
        """Return the factor that converts a stored number to the unit that is shown."""
        return KM_PER_MILE if (self.unit, distance_unit) == ("miles", "km") else 1

    def to_display(self, number: float, distance_unit: DistanceUnit) -> float:
        """Convert a stored number to the market's unit. Kilometres are rounded to the metre."""
        factor = self.display_factor(distance_unit)
        return number if factor == 1 else round(number * factor, 3)

    def describe_range(self, distance_unit: DistanceUnit = "mi") -> str:
        """Describe the numbers that the setting accepts: "a whole number, at least 1 and at most 500"."""
        factor = self.display_factor(distance_unit)

        def display_limit(bound: str, limit: float) -> float:
            """Convert a limit for display, rounding kilometres inwards so that the shown limit is valid."""
            round_inwards = ceil if bound in ("ge", "gt") else floor
            return limit if factor == 1 else round_inwards(limit * factor * 1000) / 1000

        limits = (
            f"{BOUND_PHRASES[bound]} {format_exact(display_limit(bound, limit))}"
            for bound, limit in self.limits.items()
        )
        kind = "a whole number" if self.kind == "whole" else "a number"
        return ", ".join(filter(None, [kind, " and ".join(limits)]))

    def format_value(self, siblings: Mapping[str, Any], distance_unit: DistanceUnit) -> str:
        """Format this setting's value for people. `siblings` are the values of its whole model."""
        value = siblings[self.name]
        if value is None:
            return UNSET
        if self.model:
            parts = [part for part in settings_of(self.model) if value[part.name] is not False]
            return " ".join(
                part.title if part.kind == "flag" else part.format_value(value, distance_unit)
                for part in parts
            ).lower()
        if self.kind == "flag":
            return "yes" if value else "no"
        if isinstance(value, str):
            return label_of(value) if self.kind == "value" else self.choices.get(value, value)
        unit = self.unit_name(siblings, distance_unit)
        return format_exact(self.to_display(value, distance_unit)) + (f" {unit}" if unit else "")


def format_exact(number: float) -> str:
    """Format a number with up to 13 significant digits, which keeps all that a person could have typed."""
    return f"{Decimal(f'{number:.13g}'):,f}" if 1e-13 < abs(number) < 1e13 else f"{number:.13g}"


@cache
def settings_of(model: type[Settings]) -> tuple[Setting, ...]:
    """Return a model's settings, leaving out `kind` and lists.

    The setting that names a home's value comes first, since it says what the others are about.
    """
    settings = []
    for name, field in model.model_fields.items():
        is_union = get_origin(field.annotation) in (Union, UnionType)
        types = get_args(field.annotation) if is_union else (field.annotation,)
        field_type: Any = next(member for member in types if member is not NoneType)
        if name == "kind" or get_origin(field_type) is tuple:
            continue
        options = get_args(field_type) if get_origin(field_type) is Literal else ()
        is_group = isinstance(field_type, type) and issubclass(field_type, Settings)
        kind: SettingKind = "choice" if options else "group" if is_group else KIND_BY_TYPE[field_type]
        kind = "model" if IS_MODEL_KEY in field.metadata else kind
        limits = {
            bound: getattr(constraint, bound)
            for constraint in field.metadata
            for bound in BOUND_PHRASES
            if hasattr(constraint, bound)
        }
        settings.append(
            Setting(
                name=name,
                title=field.title or name.replace("_", " ").capitalize(),
                description=field.description,
                kind="value" if IS_VALUE_NAME in field.metadata else kind,
                is_optional=NoneType in types,
                unit=model.units.get(name),
                step=0.05 if limits.get("lt") == 1 else 1,
                choices={option: model.choice_labels.get(option, option) for option in options},
                model=field_type if is_group else None,
                offers_dates=model.counts_dates_from_today,
                limits=limits,
            )
        )
    return tuple(sorted(settings, key=lambda setting: setting.kind != "value"))

"""What the settings models say about each setting, in the form that forms and differences use."""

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

Kind = Literal["number", "whole", "flag", "text", "choice", "value", "model", "group"]
UNSET = "none"
LIMITS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
PLAIN_KINDS: dict[Any, Kind] = {float: "number", int: "whole", bool: "flag", str: "text"}


@dataclass(frozen=True)
class Setting:
    """A "value" names one of a home's values, and a "group" holds the settings of its `model`.

    `limits` are the bounds of a number as it is stored, by their names in `LIMITS`.
    """

    name: str
    title: str
    description: str | None
    kind: Kind
    is_optional: bool
    unit: Unit | None
    step: float
    choices: dict[str, str]
    model: type[Settings] | None
    offers_dates: bool
    limits: dict[str, float]

    def unit_name(self, siblings: Mapping[str, Any], distance_unit: DistanceUnit) -> str | None:
        if self.unit == "miles":
            return distance_unit
        return "days" if self.unit == "value" and is_date(siblings["field"]) else None

    def per_stored(self, distance_unit: DistanceUnit) -> float:
        """What a stored number is multiplied by to be shown."""
        return KM_PER_MILE if (self.unit, distance_unit) == ("miles", "km") else 1

    def shown(self, number: float, distance_unit: DistanceUnit) -> float:
        """A stored number in the market's unit. Kilometres are given to the metre."""
        times = self.per_stored(distance_unit)
        return number if times == 1 else round(number * times, 3)

    def allowed(self, distance_unit: DistanceUnit = "mi") -> str:
        """The numbers that it takes, such as "a whole number, at least 1 and at most 500"."""
        times = self.per_stored(distance_unit)

        def shown(bound: str, limit: float) -> float:
            """Kilometres are rounded inwards, so that the limit as it reads is allowed."""
            inwards = ceil if bound in ("ge", "gt") else floor
            return limit if times == 1 else inwards(limit * times * 1000) / 1000

        limits = (f"{LIMITS[bound]} {exact(shown(bound, limit))}" for bound, limit in self.limits.items())
        kind = "a whole number" if self.kind == "whole" else "a number"
        return ", ".join(filter(None, [kind, " and ".join(limits)]))

    def words(self, siblings: Mapping[str, Any], distance_unit: DistanceUnit) -> str:
        """This setting's value, among those of its model, as people read it."""
        value = siblings[self.name]
        if value is None:
            return UNSET
        if self.model:
            parts = [one for one in settings_of(self.model) if value[one.name] is not False]
            return " ".join(
                one.title if one.kind == "flag" else one.words(value, distance_unit) for one in parts
            ).lower()
        if self.kind == "flag":
            return "yes" if value else "no"
        if isinstance(value, str):
            return label_of(value) if self.kind == "value" else self.choices.get(value, value)
        unit = self.unit_name(siblings, distance_unit)
        return exact(self.shown(value, distance_unit)) + (f" {unit}" if unit else "")


def exact(number: float) -> str:
    """A number with all the digits that a person could have typed."""
    return f"{Decimal(f'{number:.13g}'):,f}" if 1e-13 < abs(number) < 1e13 else f"{number:.13g}"


@cache
def settings_of(model: type[Settings]) -> tuple[Setting, ...]:
    """The settings that hold one value each, starting with the one that says what the rest are about."""
    settings = []
    for name, field in model.model_fields.items():
        is_union = get_origin(field.annotation) in (Union, UnionType)
        types = get_args(field.annotation) if is_union else (field.annotation,)
        held: Any = next(one for one in types if one is not NoneType)
        if name == "kind" or get_origin(held) is tuple:
            continue
        options = get_args(held) if get_origin(held) is Literal else ()
        is_group = isinstance(held, type) and issubclass(held, Settings)
        kind: Kind = "choice" if options else "group" if is_group else PLAIN_KINDS[held]
        kind = "model" if IS_MODEL_KEY in field.metadata else kind
        limits = {
            bound: getattr(rule, bound) for rule in field.metadata for bound in LIMITS if hasattr(rule, bound)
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
                model=held if is_group else None,
                offers_dates=model.counts_dates_from_today,
                limits=limits,
            )
        )
    return tuple(sorted(settings, key=lambda setting: setting.kind != "value"))

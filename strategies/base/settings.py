"""The base of everything a strategy stores."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

# "value" is the unit of whichever of a home's values the same settings name in their `field`.
Unit = Literal["miles", "value"]


class Settings(BaseModel):
    """Forms, differences and the reference are made from the titles, descriptions and rules of its fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    units: ClassVar[dict[str, Unit]] = {}
    choice_labels: ClassVar[dict[str, str]] = {}
    # Elsewhere a date is its count of days since 1970, so a form offers dates only where this is set.
    counts_dates_from_today: ClassVar[bool] = False

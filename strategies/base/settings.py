"""The pydantic base class of everything that a strategy stores."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

# "value" stands for the unit of the home value that the same settings name in their `field`.
Unit = Literal["miles", "value"]


class Settings(BaseModel):
    """Frozen, strictly validated settings.

    Forms, version diffs and the reference are generated from its fields' titles, descriptions and limits.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    units: ClassVar[dict[str, Unit]] = {}
    choice_labels: ClassVar[dict[str, str]] = {}
    # Elsewhere a date is its count of days since 1970, so a form offers dates only where this is set.
    counts_dates_from_today: ClassVar[bool] = False

from typing import Literal

from pydantic import ConfigDict, Field

from strategies.base.arrays import Mask, day_number, day_of
from strategies.base.phrases import count, long_date
from strategies.candidates import Candidates
from strategies.rules.base import Dropping


class StaleRule(Dropping):
    """Hides a home whose availability has not been confirmed lately. One that was never confirmed stays."""

    model_config = ConfigDict(title="Stale listings")

    kind: Literal["stale"] = "stale"
    days: int = Field(21, ge=1, le=3650, title="Days until stale")

    @property
    def summary(self) -> str:
        return (
            f"A home is hidden once its availability was last confirmed over {count(self.days, 'day')} ago."
        )

    def drops(self, homes: Candidates) -> Mask:
        return homes.values("confirmed_on") < day_number(homes.search.today) - self.days

    def reason(self, homes: Candidates, place: int) -> str:
        confirmed = long_date(day_of(homes.values("confirmed_on")[place]))
        return (
            f"Stale: its availability was last confirmed on {confirmed}, over {count(self.days, 'day')} ago"
        )

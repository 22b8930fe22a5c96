"""The stale rule: hides homes whose availability may be out of date."""

from typing import Literal

from pydantic import ConfigDict, Field

from strategies.base.arrays import Mask, day_number, day_of
from strategies.base.phrases import count_noun, long_date
from strategies.candidates import Candidates
from strategies.rules.base import Dropping, HealthCheck, OpenSearchNeeds


class StaleRule(Dropping):
    """Hides a home whose availability has not been confirmed lately. One that was never confirmed stays."""

    model_config = ConfigDict(title="Stale listings")

    kind: Literal["stale"] = "stale"
    days: int = Field(21, ge=1, le=3650, title="Days until stale")

    @property
    def summary(self) -> str:
        return (
            f"A home is hidden once its availability was last confirmed over {count_noun(self.days, 'day')} "
            "ago."
        )

    @property
    def reads(self) -> tuple[str, ...]:
        return ("confirmed_on",)

    @property
    def opensearch_needs(self) -> OpenSearchNeeds:
        return OpenSearchNeeds(max_age=("confirmed_on", self.days))

    def drops(self, homes: Candidates) -> Mask:
        return homes.values("confirmed_on") < day_number(homes.search.today) - self.days

    def reason(self, homes: Candidates, index: int) -> str:
        confirmed = long_date(day_of(homes.values("confirmed_on")[index]))
        return (
            f"Stale: its availability was last confirmed on {confirmed}, over "
            f"{count_noun(self.days, 'day')} ago"
        )

    def health_check(self, homes: Candidates) -> HealthCheck:
        confirmed = homes.values("confirmed_on")
        return HealthCheck(
            title="Hidden as stale",
            advice="Ask their owners to confirm it, or import newer dates.",
            detail=lambda index: f"confirmed {long_date(day_of(confirmed[index]))}",
            badness=-confirmed,
        )

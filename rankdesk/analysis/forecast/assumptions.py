"""The parameters of the simulated guests and market. None of them is about a strategy."""

from pydantic import BaseModel, ConfigDict, Field

from rankdesk.core.fairness import DEFAULT_BIAS_EXPONENT


class Assumptions(BaseModel):
    """The parameters of the guest model. The field names are stored in plans and results.

    A "pull" multiplies a home's chance of being booked, so a pull of 1 has no effect. `attention_fade` is the
    exponent of position bias, and `charm` the spread of a log-normal latent quality.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    attention_fade: float = Field(
        DEFAULT_BIAS_EXPONENT,
        ge=0,
        le=3,
        title="Attention fades",
        description="At 0 guests look at all of page one. At 1 one guest in ten looks at tenth place.",
    )
    booking_chance: float = Field(
        0.03,
        ge=0.0001,
        le=1,
        title="Chance to book a home looked at",
        description="For a home within budget, at the place searched, with 9 reviews and the usual rating.",
    )
    review_pull: float = Field(
        1.5,
        ge=0.1,
        le=10,
        title="Pull of reviews",
        description="Ten times the reviews make a booking this many times as likely.",
    )
    rating_pull: float = Field(
        1.5,
        ge=0.1,
        le=10,
        title="Pull of half a star",
        description="Half a star more makes a booking this many times as likely.",
    )
    over_budget_pull: float = Field(
        0.25,
        ge=0.01,
        le=2,
        title="Pull at twice the budget",
        description="Each doubling of the price beyond the budget makes a booking this many times as likely.",
    )
    distance_pull: float = Field(
        0.5,
        ge=0.01,
        le=2,
        title="Pull from 5 miles (8 km) away",
        description="Each 5 miles from the place searched make a booking this many times as likely.",
    )
    charm: float = Field(
        1.5,
        ge=1,
        le=5,
        title="Charm that no data shows",
        description="One home in six is at least this many times as appealing as its figures suggest.",
    )
    review_chance: float = Field(
        0.5, ge=0, le=1, title="Chance of a review", description="The share of stays that end in a review."
    )
    joining: float = Field(
        0.02,
        ge=0,
        le=0.25,
        title="Homes joining each month",
        description="As a share of the market: 0.02 is 2 new homes for every 100.",
    )

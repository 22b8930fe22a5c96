"""The model of an event: something a guest did, as a website or a booking system reports it."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from rankdesk.core.errors import FieldError
from rankdesk.search.searches import FIRST_DAY

EventType = Literal[
    "click", "long_view", "owner_contact", "visit_request", "favorite", "booking", "cancellation"
]
MAX_ID_LENGTH = 200
MAX_REVENUE = 1e12
MAX_CLOCK_SKEW = timedelta(days=1)
EARLIEST = datetime(FIRST_DAY.year, FIRST_DAY.month, FIRST_DAY.day, tzinfo=UTC)

# The id of a search, a visitor, a member, a home, an event or a booking, as Postgres can index it.
Identifier = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_ID_LENGTH, pattern=r"^[^\x00-\x1f]*$"
    ),
]


class Event(BaseModel):
    """Something a guest did with a home."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    event_id: Identifier = Field(description="Your own id for it, such as a UUID. A repeat counts once.")
    type: EventType
    home_id: Identifier
    search_id: Identifier | None = Field(None, description="The search that showed the home, if one did.")
    visitor_id: Identifier | None = Field(None, description="As given with the visitor's searches.")
    member_id: Identifier | None = Field(None, description="The guest's account, if they are signed in.")
    occurred_at: AwareDatetime | None = Field(None, description="With its time zone. Now unless given.")
    revenue: float | None = Field(
        None, ge=0, le=MAX_REVENUE, description="Of a booking, which needs it, in the home's currency."
    )
    booking_id: Identifier | None = Field(
        None,
        description="Ties a cancellation, which needs it, to its booking. A booking's is its event_id "
        "unless given. A booking counts once, whoever reports it.",
    )

    @field_validator("occurred_at")
    @classmethod
    def _has_happened(cls, moment: datetime | None) -> datetime | None:
        if moment and not EARLIEST <= moment <= datetime.now(UTC) + MAX_CLOCK_SKEW:
            raise ValueError(f"should be between the year {EARLIEST.year} and now")
        return moment and moment.astimezone(UTC)

    @model_validator(mode="after")
    def _has_what_its_type_needs(self) -> Self:
        if self.type == "booking" and self.revenue is None:
            raise FieldError("revenue", "a booking needs its revenue")
        if self.type != "booking" and self.revenue is not None:
            raise FieldError("revenue", "only a booking has revenue")
        if self.type == "cancellation" and not self.booking_id:
            raise FieldError("booking_id", "a cancellation needs the booking_id of its booking")
        if self.type not in ("booking", "cancellation") and self.booking_id:
            raise FieldError("booking_id", "only a booking or a cancellation has a booking_id")
        return self

"""The API's request bodies, and its responses as the OpenAPI pages describe them.

No response is built from these models: that would cost a search more than ranking does. Tests check real
responses against them. The names and docstrings of the models appear in the OpenAPI description.
"""

from datetime import date
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from rankdesk.ingest.updates.availability import NightsUpdate
from rankdesk.ingest.updates.batches import Reason
from rankdesk.ingest.updates.homes import HomeUpdate
from rankdesk.merchandising.priorities.batches import PriorityUpdate
from rankdesk.search.opensearch.backend import Condition
from rankdesk.tracking.events.event import Event, Identifier
from strategies.base.fields import PUBLIC_HOME_FIELDS

MAX_BATCH_SIZE = 1_000


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _batch(example: dict[str, Any]) -> Any:
    """Declare the list field of a batch, with an example item."""
    return Field(max_length=MAX_BATCH_SIZE, fail_fast=True, examples=[[example]])


class EventBatch(Shape):
    events: list[Event] = _batch({"event_id": "e1", "type": "click", "home_id": "17", "visitor_id": "v1"})


class HomeBatch(Shape):
    homes: list[HomeUpdate] = _batch({"id": "17", "price": 180})
    reason: Reason | None = Field(None, description="Shown in the history.")


class AvailabilityBatch(Shape):
    nights: list[NightsUpdate] = _batch(
        {"home_id": "17", "check_in": "2030-06-01", "check_out": "2030-06-04", "available": False}
    )
    reason: Reason | None = Field(None, description="Shown in the history.")


class PriorityBatch(Shape):
    priorities: list[PriorityUpdate] = _batch({"home_id": "17", "score": 80})
    reason: Reason = Field(description="Shown in the history, and beside each priority.")


class Member(Shape):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    member_id: Identifier = Field(examples=["m1"])


class _RankedHome(Shape):
    rank: int
    home_id: str
    distance_miles: float
    ring: int | None = Field(None, description="1 is the innermost. Null for a strategy with no rings.")
    total_price: float | None = Field(
        None, description="With dates: the stay's total with fees, before taxes, in the home's currency."
    )
    check_in: date | None = Field(None, description="With flex_days: the first night that the home offers.")
    check_out: date | None = Field(None, description="With flex_days: the day of leaving.")


def _result_fields() -> dict[str, Any]:
    """List the public fields for `create_model`, with the market's currency and period after the price."""
    fields: dict[str, Any] = {}
    for name, field in PUBLIC_HOME_FIELDS.items():
        fields[name] = field.python_type | None, None
        if name == "price":
            fields["currency"] = str | None, None
            fields["lets_by"] = str | None, Field(None, description="What the price is for: night or month.")
    return fields


if TYPE_CHECKING:
    Result = _RankedHome
else:
    Result = create_model(
        "Result",
        __base__=_RankedHome,
        __doc__="Those after the first three are there if `fields` or the dates ask, and null where unknown.",
        **_result_fields(),
    )


class Attributed(Shape):
    attribution: str | None = Field(
        None, description="Only there if a geocoder found the place. Show it with the results."
    )


class Ranked(Attributed):
    search_id: str = Field(description="Send it with the events that follow. All pages of a search share it.")
    market: str
    strategy: str
    version: int
    personal: bool = Field(False, description="Whether a member's history counted. Absent for other guests.")
    total: int
    results: list[Result]


class Searched(Ranked):
    experiment: str | None = Field(None, description="Only there if the guest is in one.")
    arm: str | None = Field(None, description="The guest's arm of that experiment.")


class EmptyBecause(Shape):
    filter: str
    reason: str


class OtherDates(Shape):
    """The same stay on other dates. It has `move_in` if the search had, and else the other two."""

    check_in: date | None = None
    check_out: date | None = None
    move_in: date | None = None
    total: int = Field(description="The results on those dates, with no flex_days.")


class Without(Shape):
    """The filter whose removal adds the most results."""

    filter: str
    options: list[str] = Field(description="The options to leave out.")
    value: str | None = Field(description="For a list, such as tags, the one value to leave out.")
    asked_for: str = Field(description="The filter in words, such as “up to $200”.")
    total: int = Field(description="The results without it.")


class Alternatives(Shape):
    dates: list[OtherDates] = Field(description="Up to three with more results, the nearest first.")
    without: Without | None


class Marker(Shape):
    latitude: float
    longitude: float
    count: int
    home_id: str = Field(description="The best ranked of its homes.")
    rank: int = Field(description="That home's rank.")
    splits_at_zoom: int | None = Field(description="Null for one home, or for homes on one spot.")


class Clusters(Shape):
    zoom: int = Field(description="As asked, unless that zoom has too many markers.")
    markers: list[Marker]


class SearchAnswer(Searched):
    page: int
    page_size: int
    next_cursor: str | None = Field(description="Null on the last page. It can have 5,500 characters.")
    empty_because: EmptyBecause | None = Field(description="The filter that removed the last homes.")
    alternatives: Alternatives | None = Field(description="Null unless there are fewer than five results.")
    clusters: Clusters | None = None


class LeftOut(Shape):
    home_id: str
    because: str = Field(
        description="unknown, or the filter or page rule that removed it, such as dates, past or no_calendar."
    )


class RerankAnswer(Searched):
    left_out: list[LeftOut]


class Place(Shape):
    """To search from it, send its `market`, and its `name` as the place."""

    kind: Literal["market", "area"]
    name: str
    market: str
    latitude: float
    longitude: float
    homes: int = Field(description="How many active homes it has.")


class SuggestedHome(Result):
    name: str
    market: str


class Suggestions(Attributed):
    places: list[Place]
    homes: list[SuggestedHome]


class WaitingLog(Shape):
    written: int
    waiting: int
    dropped: int
    problem: str | None


class Health(Shape):
    """Of the process that answered. The fields from `homes` on come only with a key."""

    status: Literal["ok", "degraded"]
    database: Literal["ok", "away"] = Field(description="While it is away, searches work and writes do not.")
    opensearch: Condition | None = Field(
        None, description="Only if searches run there. While it is stale, missing or away, they get 503."
    )
    homes: int | None = None
    revision: int | None = Field(None, description="The last change that searches here reflect.")
    database_revision: int | None = None
    search_log: WaitingLog | None = None


class Problem(Shape):
    field: str = Field(description="Such as radius_miles, or homes.3.price for the fourth home's price.")
    message: str


class Error(Shape):
    error: str
    problems: list[Problem]

"""The request models of the search routes.

Fields marked `exclude` stay out of a request's dump, so that the dump describes the search alone.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from rankdesk.core.errors import FieldError
from rankdesk.search.clusters import MAX_ZOOM
from rankdesk.search.results import SHOWN_FIELDS, STAY_FIELDS
from rankdesk.search.searches import MAX_PAGE_SIZE, SearchRequest, ShortText
from rankdesk.tracking.events.event import Identifier
from strategies.base.fields import PUBLIC_HOME_FIELDS
from strategies.base.geo import Point
from strategies.filters import OPTIONS
from strategies.filters.options import FREE_TEXT_KINDS
from strategies.sorts import SortName

MAX_PAGE = 100_000
MAX_RERANKED = 2_000
MAX_SUGGESTED, MAX_RECOMMENDED = 50, 100
FREE_TEXTS = [name for name, option in OPTIONS.items() if option.kind in FREE_TEXT_KINDS]
# What `fields` may name: first what the command line shows too, then the other public fields of a home.
PUBLIC_FIELDS = tuple(
    dict.fromkeys(("ring", *SHOWN_FIELDS, "currency", "lets_by", *PUBLIC_HOME_FIELDS, *STAY_FIELDS))
)


def _split_at_commas(names: Any) -> Any:
    names = [names] if isinstance(names, str) else names
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return list(dict.fromkeys(",".join(names).split(","))) if names else []
    return names


PublicField = Literal[PUBLIC_FIELDS]  # type: ignore[valid-type]


class GuestRequest(SearchRequest):
    """A search that a website sends for a guest: always as of now, and by a public strategy."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    strategy: ShortText | None = Field(
        None, description="A built-in or published one, as NAME or NAME@VERSION. The live one unless given."
    )
    as_of: SkipJsonSchema[None] = None
    visitor_id: Identifier | None = Field(
        None, exclude=True, description="Your own lasting id for the guest. Give the same with their events."
    )
    member_id: Identifier | None = Field(
        None,
        exclude=True,
        description="The guest's account, if they are signed in. Their history then counts.",
    )
    sort: SortName | None = Field(
        None, exclude=True, description="The guest's own choice of order, which replaces the strategy."
    )
    fields: Annotated[tuple[PublicField, ...], BeforeValidator(_split_at_commas)] = Field(
        (), exclude=True, description="What each result holds besides its rank, id and distance."
    )

    @field_validator("as_of", mode="before")
    @classmethod
    def _is_for_previews(cls, _: Any) -> None:
        raise ValueError("is for previews only; the API ranks as of now")

    @field_validator("market", "place", "strategy", *FREE_TEXTS)
    @classmethod
    def _can_be_logged(cls, text: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        if text and "\0" in "".join(text):
            raise ValueError("holds a NUL character")
        return text


class PageRequest(GuestRequest):
    """A guest's search with the page that they want."""

    cursor: str | None = Field(
        None,
        exclude=True,
        description="An answer's next_cursor. Send it with the same search to get the next page.",
    )
    page: int | None = Field(
        None,
        exclude=True,
        ge=1,
        le=MAX_PAGE,
        description="1 unless given. With a cursor, it goes to that page of the cursor's search.",
    )
    page_size: int | None = Field(
        None, exclude=True, ge=1, le=MAX_PAGE_SIZE, description="The market's unless given."
    )
    cluster_zoom: int | None = Field(
        None,
        exclude=True,
        ge=0,
        le=MAX_ZOOM,
        description="Also give all results as map markers for this zoom.",
    )


class RerankRequest(GuestRequest):
    """Homes that the site has found, and the search that they are to be ordered for."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"home_ids": ["17", "42"], "lat": 36.16, "lon": -86.78, "guests": 2}]}
    )

    radius_miles: float | None = Field(None, gt=0, le=12_500, description="No limit unless given.")
    home_ids: list[Identifier] = Field(exclude=True, max_length=MAX_RERANKED, fail_fast=True)


class SuggestRequest(GuestRequest):
    """What a guest has typed so far, with an optional search that limits the suggested homes."""

    needs_place = False

    q: str = Field("", exclude=True, max_length=300, description="What the guest has typed so far.")
    limit: int = Field(
        5, exclude=True, ge=1, le=MAX_SUGGESTED, description="The most places, and homes. 5 unless given."
    )
    market: ShortText | None = Field(None, description="Suggest only this market's homes and areas.")
    radius_miles: float | None = Field(None, gt=0, le=12_500, description="No limit unless given.")

    @property
    def position(self) -> Point | None:
        return None if self.lat is None or self.lon is None else Point(self.lat, self.lon)

    @model_validator(mode="after")
    def _has_a_centre_for_its_radius(self) -> Self:
        if self.radius_miles and not self.has_place:
            raise FieldError("radius_miles", "needs a market, a place, or lat and lon")
        return self


class RecommendationRequest(GuestRequest):
    """A request for recommendations. Its `home_id` and `area` are logged with the search."""

    needs_place = False

    home_id: Identifier | None = Field(None, description="Recommend other homes like this one.")
    area: ShortText | None = Field(None, description="Only homes of this area of a market.")
    limit: int = Field(12, exclude=True, ge=1, le=MAX_RECOMMENDED, description="12 unless given.")

    @model_validator(mode="after")
    def _says_where_once(self) -> Self:
        if self.area and (self.place or self.has_boundary or self.lat is not None):
            raise FieldError("area", "goes with a market, but with no other way of saying where")
        return self

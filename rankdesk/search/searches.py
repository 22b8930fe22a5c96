"""Search requests: their validation, and their conversion into the `Search` that the engine runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    create_model,
    model_validator,
)

from rankdesk.core.errors import FieldError, RankdeskError, blame_field, command_hint, validating
from rankdesk.core.settings import Settings
from rankdesk.inventory.places.geocoder import with_geocoding
from rankdesk.inventory.places.lookup import Place, find_place
from rankdesk.store.catalog.experiments import Arm
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from strategies.alternatives import Alternatives, alternatives_to
from strategies.base.geo import Bounds, Point, view_centre, wrap_bounds, wrap_longitude
from strategies.base.markets import Market
from strategies.base.stays import MAX_FLEX_DAYS, Stay
from strategies.base.taste import Taste
from strategies.engine import Ranking, rank
from strategies.explain import Exclusion, why_empty
from strategies.filters import OPTIONS, first_objection
from strategies.filters.options import MAX_LIST_LENGTH, MAX_TEXT_LENGTH, NUMERIC_KINDS, Option, given_options
from strategies.search import Search
from strategies.search_areas import DEFAULT_RADIUS_MILES, Box, Circle, Polygon, SearchArea, WholeMarket
from strategies.strategy import Strategy

FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2099, 12, 31)
MAX_STAY_NIGHTS = 1125
MAX_PAGE_SIZE = 500
MAX_DEGREES = 1_000_000  # longitudes grow as a map is dragged round the world; far beyond, precision is lost
# The options that a command line or a URL repeats to give several values.
LIST_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.is_list)


def _split(separator: str) -> BeforeValidator:
    """Make a validator that splits a text at `separator`, and passes any other value on."""
    return BeforeValidator(lambda value: value.split(separator) if isinstance(value, str) else value)


Latitude = Annotated[float, Field(ge=-90, le=90)]
MapDegrees = Annotated[float, Field(ge=-MAX_DEGREES, le=MAX_DEGREES)]
Longitude = Annotated[MapDegrees, AfterValidator(wrap_longitude)]
Day = Annotated[date, Field(ge=FIRST_DAY, le=LAST_DAY)]
ShortText = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]
Edges = Annotated[tuple[MapDegrees, MapDegrees, MapDegrees, MapDegrees], _split(",")]
Corner = Annotated[tuple[MapDegrees, MapDegrees], _split(",")]
Corners = Annotated[tuple[Corner, ...], Field(min_length=3, max_length=1000), _split(";")]


class _PlaceAndStay(BaseModel):
    """The options of a search that no registered filter declares, and that come before those."""

    model_config = ConfigDict(defer_build=True)  # it is only a base

    market: ShortText | None = Field(None, description="The market. Alone, it searches all of it.")
    place: ShortText | None = Field(None, description="An area or a market; an address, with a geocoder.")
    lat: Latitude | None = Field(None, description="Latitude of the centre.")
    lon: Longitude | None = Field(None, description="Longitude of the centre.")
    radius_miles: float | None = Field(None, gt=0, le=12_500, description="15 unless given.")
    box: Edges | None = Field(None, description="A map box instead of a radius: SOUTH,WEST,NORTH,EAST.")
    polygon: Corners | None = Field(None, description="A polygon instead of a radius: LAT,LON;LAT,LON;...")
    strategy: ShortText | None = Field(None, description="NAME or NAME@VERSION. The live one unless given.")
    guests: int | None = Field(None, ge=1, le=10_000, description="How many people stay.")
    check_in: Day | None = Field(None, description="First night, as YYYY-MM-DD.")
    check_out: Day | None = Field(None, description="Day of leaving, as YYYY-MM-DD.")
    flex_days: int | None = Field(
        None, ge=0, le=MAX_FLEX_DAYS, description="Also find homes for the stay moved by up to so many days."
    )
    move_in: Day | None = Field(None, description="For monthly rooms, in place of a stay, as YYYY-MM-DD.")


def _request_field(option: Option) -> tuple[Any, Any]:
    """Return the type and the pydantic field of a filter's option."""
    if option.is_list:
        return tuple[ShortText, ...], Field((), max_length=MAX_LIST_LENGTH, description=option.help)
    if option.kind in NUMERIC_KINDS:
        number = int if option.kind == "whole" else float
        return number | None, Field(None, ge=option.lowest, le=option.highest, description=option.help)
    types: dict[str, Any] = {"flag": bool, "text": ShortText, "label": ShortText}
    value = Literal[tuple(option.choices)] if option.choices else types[option.kind]
    return value | None, Field(None, description=option.help)


if TYPE_CHECKING:

    class _WithFilters(_PlaceAndStay):
        """Adds a field for each filter's option. Code reads them through `SearchRequest.filter_options`."""

else:
    _WithFilters = create_model(
        "_WithFilters",
        __base__=_PlaceAndStay,
        **{name: _request_field(option) for name, option in OPTIONS.items()},
    )


class SearchRequest(_WithFilters):
    """Every option of a search, including the registered filters'. Commands spell the names with hyphens."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, defer_build=False
    )

    as_of: Day | None = Field(None, description="Rank as if today were this day, as YYYY-MM-DD.")
    member_id: ShortText | None = Field(None, description="Rank for the signed-in guest with this id.")

    needs_place: ClassVar[bool] = True

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.lat is None) != (self.lon is None):
            raise FieldError("lat" if self.lat is None else "lon", "give both lat and lon, or neither")
        if self.place and self.lat is not None:
            raise FieldError("place", "give either a place or lat and lon, not both")
        if self.needs_place and not self.has_place:
            raise FieldError("market", "say where, with a market, a place, or lat and lon")
        if sum(map(bool, (self.radius_miles, self.box, self.polygon))) > 1:
            raise FieldError(
                "polygon" if self.polygon else "box", "give only one of a radius, a box and a polygon"
            )
        if self.box and self.box[0] > self.box[2]:
            raise FieldError("box", "the box's south edge is north of its north edge")
        if self.box and (self.box[0] > 90 or self.box[2] < -90):
            raise FieldError("box", "the box lies beyond a pole; write it as SOUTH,WEST,NORTH,EAST")
        if self.move_in and (self.check_in or self.check_out):
            raise FieldError("move_in", "give either a move-in date or check-in and check-out, not both")
        if (self.check_in is None) != (self.check_out is None):
            missing = "check_out" if self.check_in else "check_in"
            raise FieldError(missing, "give both check-in and check-out, or neither")
        if (
            self.check_in
            and self.check_out
            and not 0 < (self.check_out - self.check_in).days <= MAX_STAY_NIGHTS
        ):
            raise FieldError("check_out", f"check-out must be 1 to {MAX_STAY_NIGHTS:,} days after check-in")
        if self.flex_days and not self.check_in:
            raise FieldError("flex_days", "flexible dates need a check-in and a check-out")
        if objection := first_objection(self.filter_options):
            label = OPTIONS[objection.option].label.lower()
            raise FieldError(objection.option, objection.sentence or f"the {label} {objection.cause}")
        return self

    @property
    def filter_options(self) -> dict[str, Any]:
        """The filters' options that are given, by name."""
        return given_options(self.__dict__, OPTIONS)

    @property
    def has_place(self) -> bool:
        """Whether the request says where to search, in any way."""
        return bool(self.market or self.place or self.box or self.polygon) or self.lat is not None

    @property
    def has_boundary(self) -> bool:
        """Whether the request limits its area with a radius, a box or a polygon."""
        return bool(self.radius_miles or self.box or self.polygon)

    @property
    def stay(self) -> Stay | None:
        if self.move_in:
            return Stay.moving_in(self.move_in)
        if self.check_in and self.check_out:
            return Stay(self.check_in, self.check_out, flex_days=self.flex_days or 0)
        return None


def parse_search(**options: Any) -> SearchRequest:
    """Validate loose values as a request. None and empty text mean that an option is not given."""
    with validating("The search"):
        return SearchRequest(**{name: value for name, value in options.items() if value not in (None, "")})


def validate_option(name: str, value: Any) -> Any:
    """Validate and convert one option alone, as a request would. It raises pydantic's `ValidationError`."""
    return _option_type(name).validate_python(value)


@cache
def _option_type(name: str) -> TypeAdapter[Any]:
    field = SearchRequest.model_fields[name]
    return TypeAdapter(field.rebuild_annotation(), config=ConfigDict(allow_inf_nan=False))


@dataclass(frozen=True, eq=False)
class Query:
    """A search ready to run on one snapshot.

    `version` is the strategy version to rank by, and `live` the market's live one. `arm` is that of a guest
    who is in an experiment. `attribution` is the credit for a geocoded place.
    """

    snapshot: Snapshot
    request: SearchRequest
    search: Search
    version: Version
    live: Version
    arm: Arm | None = None
    attribution: str | None = None

    @property
    def is_live(self) -> bool:
        return self.version.id == self.live.id

    def run(self, depth: int | None = None, strategy: Strategy | None = None) -> Ranking:
        """Rank the best `depth` homes, or all. `strategy` replaces the query's own."""
        return rank(self.snapshot.catalog, strategy or self.version.strategy, self.search, depth)

    def why_empty(self, ranking: Ranking) -> Exclusion | None:
        """Return the filter or page rule that removed a ranking's last homes, or None if it has any."""
        return why_empty(ranking)

    def alternatives(self, ranking: Ranking) -> Alternatives | None:
        """Find other dates and a filter to drop for a ranking with few results. None if it has enough."""
        return alternatives_to(ranking)


def prepare_query(
    desk: Desk,
    request: SearchRequest,
    snapshot: Snapshot | None = None,
    *,
    read_taste: Callable[[Desk, str, datetime], Taste | None] | None = None,
) -> Query:
    """Build the query for a request: find its place, its strategy and its member's taste.

    A request with a `member_id` needs `read_taste` from `rankdesk.tracking.tastes`, which is a layer above.
    """
    snapshot, now = snapshot or desk.snapshot(), datetime.now(UTC)
    make_search = partial(build_search, request, snapshot, desk.settings, now)
    search, attribution = with_geocoding(desk.engine, desk.settings, make_search)
    if request.member_id:
        if read_taste is None:
            raise TypeError("prepare() needs read_taste for a request with a member_id")
        search = replace(search, taste=read_taste(desk, request.member_id, search.now))
    # An earlier day is for working with an old export, so it still gets today's strategy.
    live = snapshot.registry.live(search.market.id, max(now, search.now))
    version = snapshot.registry.find(request.strategy) if request.strategy else live
    return Query(snapshot, request, search, version, live, attribution=attribution)


def build_search(
    request: SearchRequest,
    snapshot: Snapshot,
    settings: Settings,
    now: datetime,
    geocoded: Place | None = None,
) -> Search:
    """Build the search that the engine runs, without using the database or the network.

    A `place` that is an address raises `AddressNeeded`, unless the geocoder's answer is given as `geocoded`.
    """
    if not snapshot.catalog.markets:
        raise RankdeskError(
            f"There are no homes yet. Import some{command_hint('rankdesk import homes FILE --market NAME')}."
        )
    market = None
    if request.market:
        with blame_field("market"):
            market = snapshot.market(request.market)
    centre = None if request.lat is None or request.lon is None else Point(request.lat, request.lon)
    if request.place:
        with blame_field("place"):
            place = geocoded or find_place(snapshot, settings, request.place, market)
        centre, market = place.centre, place.market or market
    area: SearchArea = Circle(request.radius_miles or DEFAULT_RADIUS_MILES)
    if request.box:
        view = Bounds(*request.box)
        area, centre = Box(wrap_bounds(view)), centre or view_centre(view)
    elif request.polygon:
        area = _polygon(request.polygon)
        centre = centre or view_centre(area.view)
    elif market and not centre:
        centre = market.centre
        area = area if request.radius_miles else WholeMarket(market.id)
    assert centre is not None
    market = market or snapshot.catalog.nearest_market(centre)
    return Search(
        market=market,
        centre=centre,
        area=area,
        now=moment_on(request.as_of, market, now),
        guests=request.guests,
        stay=request.stay,
        options=request.filter_options,
    )


def moment_on(day: date | None, market: Market, now: datetime) -> datetime:
    """Return noon of a day in the market's time zone, or `now` itself for today or for no day."""
    if day is None or day == market.today(now):
        return now
    return datetime.combine(day, time(12), ZoneInfo(market.time_zone))


def _polygon(corners: tuple[tuple[float, float], ...]) -> Polygon:
    polygon = Polygon(tuple(Point(*corner) for corner in corners))
    if polygon.view.south > 90 or polygon.view.north < -90:
        raise FieldError("polygon", "The search is not valid: the polygon lies beyond a pole. Write LAT,LON.")
    if not polygon.is_valid:
        raise FieldError(
            "polygon", "The search is not valid: the polygon crosses itself or encloses nothing."
        )
    return polygon

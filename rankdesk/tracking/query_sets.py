"""Build a market's typical searches: the query set to judge by when one search would mislead.

They are the same for everyone on one day: real guests' searches once enough are logged, and until then
generated ones, with places in proportion to their homes and a spread of party sizes and of weekends ahead.
Where homes are let by the month, they have move-in dates, budgets and gender rules instead of weekends.
Whatever judges homes or strategies over many searches gets them here.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cache
from typing import TypeVar

import numpy as np

from rankdesk.inventory.facets import facet_values
from rankdesk.inventory.places.lookup import Area, areas_of
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.sampling import SAMPLE_DAYS, sample_searches
from strategies.base.arrays import Floats, Ints, day_number
from strategies.base.geo import Point, median_point, miles_to
from strategies.base.markets import NIGHTS_PER_MONTH, Market
from strategies.base.stays import Stay
from strategies.filters.options import given_options
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.search_areas import Circle

T = TypeVar("T")

DEFAULT_QUERY_COUNT = 200
WEEKS_AHEAD = 8
FRIDAY = 4
# Each table maps an option to its percentage of generated searches. The shares are assumed, not measured.
PARTY_SIZE_WEIGHTS = {1: 8, 2: 42, 3: 8, 4: 18, 5: 4, 6: 10, 8: 6, 10: 3, 12: 1}
# Days from the Friday to check-in, and nights. None is a search without dates.
STAY_WEIGHTS = {None: 20, (0, 2): 44, (0, 3): 20, (-1, 4): 10, (1, 7): 6}
TENANT_COUNT_WEIGHTS = {1: 62, 2: 22, 3: 8, 4: 8}
BUDGET_WEIGHTS = {None: 25, 0.3: 15, 0.5: 20, 0.7: 20, 0.9: 20}  # a quantile of the prices of homes that fit
LONE_TENANT_GENDER_WEIGHTS = {"women": 25, "open-to-women": 15, "men": 20, "open-to-men": 40}
CELL_DEGREES = 0.03  # about two miles: homes with no area are grouped in cells of this size
# A low-discrepancy (Weyl) sequence: multiples of these spread evenly from 0 to 1, independently.
STRIDES = np.sqrt([2, 3, 5, 7, 11]) % 1


@dataclass(frozen=True)
class QuerySet:
    """A market's query set.

    `places` names the place nearest each search's centre, and `centres` has where each place is. `notes` say
    what had to be left out because of the market's data.
    """

    searches: tuple[Search, ...]
    places: tuple[str, ...]
    notes: tuple[str, ...] = ()
    centres: Mapping[str, Point] = field(default_factory=dict)
    are_logged: bool = False

    def __len__(self) -> int:
        return len(self.searches)


def query_set_of(
    desk: Desk, snapshot: Snapshot, market: Market, now: datetime, count: int = DEFAULT_QUERY_COUNT
) -> QuerySet:
    """Return up to `count` logged searches if enough visitors searched lately, or else generated ones."""
    generated = generate_query_set(snapshot.catalog, market, now, count)
    if not generated:
        return generated
    logged = sample_searches(desk, snapshot, market, now, max(count, DEFAULT_QUERY_COUNT))
    if len(logged) >= DEFAULT_QUERY_COUNT:
        return _with_nearest_places(logged[:count], generated.centres)
    note = (
        f"Real searches take over once {DEFAULT_QUERY_COUNT} visitors have searched at a known place in the "
        f"{SAMPLE_DAYS} days before today; so far {len(logged)} {'has' if len(logged) == 1 else 'have'}."
    )
    return replace(generated, notes=(*generated.notes, note))


def _with_nearest_places(searches: Sequence[Search], centres: Mapping[str, Point]) -> QuerySet:
    """Label each search with its nearest place. Owners see the labels, so a guest's text is not used."""
    names, points = list(centres), list(centres.values())
    places = tuple(names[int(miles_to(search.centre, points).argmin())] for search in searches)
    return QuerySet(tuple(searches), places, (), centres, are_logged=True)


def generate_query_set(
    catalog: Catalog, market: Market, now: datetime, count: int = DEFAULT_QUERY_COUNT
) -> QuerySet:
    """Generate `count` searches as of `now`, or none for a market without an active home."""
    homes = catalog.homes
    rows = homes.active_in_market(market.id)
    if not len(rows):
        return QuerySet((), (), (f"{market.name} has no active homes.",))
    places = _places(catalog, market, rows)
    parties = _party_weights(
        homes["capacity"][rows], TENANT_COUNT_WEIGHTS if market.is_monthly else PARTY_SIZE_WEIGHTS
    )
    longest = NIGHTS_PER_MONTH if market.is_monthly else max(sum(shape) for shape in STAY_WEIGHTS if shape)
    fridays = _covered_fridays(catalog, rows, market.today(now), longest)

    steps = np.arange(count) + 0.5
    by_party, by_stay, by_week, by_budget, by_gender = np.outer(STRIDES, steps) % 1
    chosen = _pick_indexes([int(homes["active"][place.rows].sum()) for place in places], steps / count)
    sizes = _pick_options(parties, by_party) if parties else None
    shapes = _pick_options(STAY_WEIGHTS, by_stay)

    def stay(index: int) -> Stay | None:
        if not (fridays and (shape := shapes[index])):
            return None
        if market.is_monthly:
            return Stay.moving_in(fridays[0] + timedelta(int(by_week[index] * (7 * len(fridays) - 6))))
        check_in = fridays[int(by_week[index] * len(fridays))] + timedelta(shape[0])
        return Stay(check_in, check_in + timedelta(shape[1]))

    searches = tuple(
        Search(market, places[choice].centre, Circle(), now, sizes[index] if sizes else None, stay(index))
        for index, choice in enumerate(chosen)
    )
    if market.is_monthly:
        searches = tuple(_with_tenant_filters(catalog, rows, searches, by_budget, by_gender))
    notes = []
    if not parties:
        notes.append("They name no party size, because most homes here do not say how many they sleep.")
    if not fridays:
        notes.append(f"They name no dates, because {_why_undated(catalog, rows, market.today(now))}.")
    centres = {place.name: place.centre for place in places}
    return QuerySet(searches, tuple(places[choice].name for choice in chosen), tuple(notes), centres)


def _with_tenant_filters(
    catalog: Catalog, rows: Ints, searches: Sequence[Search], by_budget: Floats, by_gender: Floats
) -> Iterator[Search]:
    """Add budgets to searches and, if the market has gender rules, a gender filter for lone tenants."""
    homes = catalog.homes
    has_rules = not {"women", "men"}.isdisjoint(facet_values(homes, searches[0].market, "gender"))

    @cache
    def budget(party: int, share: float) -> float | None:
        prices = homes["price"][rows[np.fmax(homes["capacity"][rows], 1) >= party]]
        prices = prices[prices > 0]
        return float(f"{np.quantile(prices, share):.2g}") if len(prices) else None

    wishes = zip(
        searches,
        _pick_options(BUDGET_WEIGHTS, by_budget),
        _pick_options(LONE_TENANT_GENDER_WEIGHTS, by_gender),
        strict=True,
    )
    for search, share, gender in wishes:
        party = search.guests or 1
        options = {
            "max_price": share and budget(party, share),
            "gender": gender if has_rules and party == 1 else None,
        }
        yield replace(search, options=given_options(options))


def _pick_options(weights: Mapping[T, int], shares: Floats) -> list[T]:
    options = list(weights)
    return [options[index] for index in _pick_indexes(list(weights.values()), shares)]


def _pick_indexes(weights: list[int], shares: Floats) -> Ints:
    """Return the index of the weighted option that each share from 0 to 1 falls on (the inverse CDF)."""
    return (np.cumsum(weights) / sum(weights)).searchsorted(shares, "right")


def _places(catalog: Catalog, market: Market, active: Ints) -> list[Area]:
    """Return the market's areas, and a grid cell for each group of active homes that have no area."""
    homes = catalog.homes
    places = list(areas_of(homes, market).values())
    without_area = active[~homes["area"][active].astype(bool)]
    latitudes, longitudes = homes["latitude"][without_area], homes["longitude"][without_area]
    cells = np.floor(latitudes / CELL_DEGREES) * 100_000 + np.floor(longitudes / CELL_DEGREES)
    order = np.argsort(cells, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1) if len(without_area) else ():
        centre = Point(*(round(degrees, 4) for degrees in median_point(latitudes[group], longitudes[group])))
        places.append(Area(f"{centre.latitude}, {centre.longitude}", centre, without_area[group]))
    return places


def _party_weights(capacities: Floats, shares: dict[int, int]) -> dict[int, int]:
    """Return the weights of the party sizes that some home can sleep; none if most capacities are unknown."""
    known = capacities[~np.isnan(capacities)]
    if 2 * len(known) < len(capacities):
        return {}
    return {size: share for size, share in shares.items() if size <= max(known.max(), 1)}


def _why_undated(catalog: Catalog, rows: Ints, today: date) -> str:
    if catalog.lacks_calendar(rows).mean() > 0.5:
        return "most homes here have no calendar, and need one"
    if (catalog.bookable_nights(rows)[0] > day_number(today)).mean() > 0.5:
        return "most calendars here start later"
    return "most calendars here have run out"


def _covered_fridays(catalog: Catalog, rows: Ints, today: date, longest: int) -> list[date]:
    """Return the coming Fridays for which half the calendars cover the night before and a `longest` stay."""
    starts, ends = catalog.bookable_nights(rows)

    def is_covered(night: int) -> bool:
        return bool(np.mean((starts < night) & (ends >= night + longest - 1)) >= 0.5)

    first = today + timedelta((FRIDAY - today.weekday() - 1) % 7 + 1)
    fridays = (first + timedelta(weeks=week) for week in range(WEEKS_AHEAD))
    return [friday for friday in fridays if is_covered(day_number(friday))]

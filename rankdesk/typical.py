"""A market's typical searches: what to rank by when one search would mislead.

They are the same for everyone on one day: real guests' searches once enough are logged, and until then
generated ones, with places in proportion to their homes and a spread of party sizes and of weekends ahead.
Whatever judges homes or strategies over many searches gets them here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

import numpy as np

from rankdesk.catalog.snapshot import Snapshot
from rankdesk.desk import Desk
from rankdesk.events.sampling import DAYS, sample_searches
from rankdesk.places import Area, areas_of
from strategies.arrays import Floats, Ints, day_number
from strategies.catalog import Catalog
from strategies.geo import Point, median_point, miles_to
from strategies.markets import Market
from strategies.search import Search, Stay
from strategies.search_areas import Circle

USUAL_COUNT = 200
WEEKS_AHEAD = 8
FRIDAY = 4
# Assumed shares, not measured ones.
PARTIES = {1: 8, 2: 42, 3: 8, 4: 18, 5: 4, 6: 10, 8: 6, 10: 3, 12: 1}
# Days from the Friday to check-in, and nights. None is a search without dates.
STAYS = {None: 20, (0, 2): 44, (0, 3): 20, (-1, 4): 10, (1, 7): 6}
CELL_DEGREES = 0.03  # about two miles: homes with no area are grouped in cells of this size
# Multiples of these spread evenly from 0 to 1 and never fall into step with each other.
STRIDES = np.sqrt([2, 3, 5]) % 1


@dataclass(frozen=True)
class TypicalSearches:
    """`places` names the place nearest each search's centre, and `centres` has where each place is.

    `notes` say what the market's data made them leave out.
    """

    searches: tuple[Search, ...]
    places: tuple[str, ...]
    notes: tuple[str, ...] = ()
    centres: Mapping[str, Point] = field(default_factory=dict)
    are_logged: bool = False

    def __len__(self) -> int:
        return len(self.searches)


def typical_of(
    desk: Desk, snapshot: Snapshot, market: Market, now: datetime, count: int = USUAL_COUNT
) -> TypicalSearches:
    """Up to `count` logged searches if enough visitors have searched lately, and else generated ones."""
    generated = typical_searches(snapshot.catalog, market, now, count)
    if not generated:
        return generated
    logged = sample_searches(desk, snapshot, market, now, max(count, USUAL_COUNT))
    if len(logged) >= USUAL_COUNT:
        return _placed(logged[:count], generated.centres)
    note = (
        f"Real searches take over once {USUAL_COUNT} visitors have searched in the {DAYS} days before today; "
        f"so far {len(logged)} {'has' if len(logged) == 1 else 'have'}."
    )
    return replace(generated, notes=(*generated.notes, note))


def _placed(searches: Sequence[Search], centres: Mapping[str, Point]) -> TypicalSearches:
    """What a guest typed as the place is not used: owners see these names."""
    names, spots = list(centres), list(centres.values())
    places = tuple(names[int(miles_to(search.centre, spots).argmin())] for search in searches)
    return TypicalSearches(tuple(searches), places, (), centres, are_logged=True)


def typical_searches(
    catalog: Catalog, market: Market, now: datetime, count: int = USUAL_COUNT
) -> TypicalSearches:
    """`count` generated searches as of `now`, or none for a market without an active home."""
    homes = catalog.homes
    rows = homes.active_in_market(market.id)
    if not len(rows):
        return TypicalSearches((), (), (f"{market.name} has no active homes.",))
    places = _places(catalog, market, rows)
    parties = _parties(homes["capacity"][rows])
    fridays = _fridays(catalog, rows, market.today(now))

    steps = np.arange(count) + 0.5
    by_party, by_stay, by_week = np.outer(STRIDES, steps) % 1
    chosen = _pick([int(homes["active"][place.rows].sum()) for place in places], steps / count)
    sizes = np.array(list(parties))[_pick(list(parties.values()), by_party)].tolist() if parties else None
    shapes = [list(STAYS)[number] for number in _pick(list(STAYS.values()), by_stay)]

    def stay(number: int) -> Stay | None:
        if not (fridays and (shape := shapes[number])):
            return None
        check_in = fridays[int(by_week[number] * len(fridays))] + timedelta(shape[0])
        return Stay(check_in, check_in + timedelta(shape[1]))

    searches = tuple(
        Search(market, places[place].centre, Circle(), now, sizes[number] if sizes else None, stay(number))
        for number, place in enumerate(chosen)
    )
    notes = []
    if not parties:
        notes.append("They name no party size, because most homes here do not say how many they sleep.")
    if not fridays:
        notes.append("They name no dates, because most calendars here have run out.")
    centres = {place.name: place.centre for place in places}
    return TypicalSearches(searches, tuple(places[place].name for place in chosen), tuple(notes), centres)


def _pick(weights: list[int], shares: Floats) -> Ints:
    """The option that each share from 0 to 1 falls on."""
    return (np.cumsum(weights) / sum(weights)).searchsorted(shares, "right")


def _places(catalog: Catalog, market: Market, active: Ints) -> list[Area]:
    homes = catalog.homes
    places = list(areas_of(homes, market).values())
    loose = active[~homes["area"][active].astype(bool)]
    latitudes, longitudes = homes["latitude"][loose], homes["longitude"][loose]
    cells = np.floor(latitudes / CELL_DEGREES) * 100_000 + np.floor(longitudes / CELL_DEGREES)
    order = np.argsort(cells, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1) if len(loose) else ():
        centre = Point(*(round(degrees, 4) for degrees in median_point(latitudes[own], longitudes[own])))
        places.append(Area(f"{centre.latitude}, {centre.longitude}", centre, loose[own]))
    return places


def _parties(capacities: Floats) -> dict[int, int]:
    """The party sizes that some home has room for; none where most homes' capacity is unknown."""
    known = capacities[~np.isnan(capacities)]
    if 2 * len(known) < len(capacities):
        return {}
    return {size: share for size, share in PARTIES.items() if size <= max(known.max(), 1)}


def _fridays(catalog: Catalog, rows: Ints, today: date) -> list[date]:
    """The coming Fridays whose longest stay the calendars of at least half the homes reach."""
    ends = np.sort(catalog.calendar.last_night[catalog.homes["slot"][rows]])
    longest = max(sum(shape) for shape in STAYS if shape)
    first = today + timedelta((FRIDAY - today.weekday() - 1) % 7 + 1)
    fridays = (first + timedelta(weeks=week) for week in range(WEEKS_AHEAD))
    return [friday for friday in fridays if day_number(friday) + longest - 1 <= ends[len(ends) // 2]]

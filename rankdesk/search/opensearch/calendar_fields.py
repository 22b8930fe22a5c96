"""The fields of a home's document that hold its calendar: the nights it covers and blocks, and their terms.

Scripts read binary fields that hold runs, as `pack_runs` encodes them. A script finds a night there by binary
search, whereas it would have to decode every value of a field of numbers.
"""

from base64 import b64encode
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from rankdesk.search.opensearch.cluster import Json
from strategies.base.arrays import Column, Floats, Ints
from strategies.index.calendar import Calendar
from strategies.index.catalog import Catalog
from strategies.index.nights import NIGHTS_PER_WORD, Bitmap
from strategies.index.stay_rules import NightlyRule
from strategies.index.terms import PRICE_STEPS, RUN_TYPES, Term

Series = Term | Literal["blocked"]
SERIES_TYPES: dict[Series, np.dtype[np.void]] = {"blocked": RUN_TYPES["closed_to_arrival"]}
SERIES_TYPES.update(RUN_TYPES.items())
RUN_FIELDS = {series: f"nightly_{series}" for series in SERIES_TYPES}

CALENDAR_MAPPING: Json = {
    "blocked": {"type": "integer_range", "doc_values": False},
    "first_night": {"type": "integer"},
    "last_night": {"type": "integer"},
    # The strictest limits of any night. They spare a script every home that takes the stay on all nights.
    "longest_minimum": {"type": "double"},
    "shortest_maximum": {"type": "double"},
    **{field: {"type": "binary", "doc_values": True} for field in RUN_FIELDS.values()},
}


class _Runs(NamedTuple):
    """One series of some homes, by home and then by night: each run's home index, first night and value."""

    homes: Ints
    nights: Ints
    values: Column


def calendar_fields(catalog: Catalog, rows: Ints) -> dict[str, list[Any]]:
    """Build the calendar fields, each as a list with an item for each row. None or NaN stands for none."""
    calendar, homes, slots = catalog.calendar, catalog.homes, catalog.homes["slot"].take(rows)
    runs: dict[Series, _Runs] = {term: _rule_runs(rule, slots) for term, rule in calendar.rules.items()}
    runs["price"], runs["blocked"] = _price_runs(calendar, slots), _blocked_runs(calendar, slots)
    ranges = [{"gte": start, "lt": stop} for start, stop in runs["blocked"].nights.reshape(-1, 2).tolist()]
    return {
        "blocked": [ranges[part] or None for part in _slices(runs["blocked"].homes[::2], len(rows))],
        "first_night": calendar.first_night.take(slots).tolist(),
        "last_night": calendar.last_night.take(slots).tolist(),
        "longest_minimum": _strictest(np.fmax, homes["min_nights"].take(rows), runs["min_nights"]),
        "shortest_maximum": _strictest(np.fmin, homes["max_nights"].take(rows), runs["max_nights"]),
        **{RUN_FIELDS[series]: _encode(series, own, len(rows)) for series, own in runs.items()},
    }


def _slices(homes: Ints, count: int) -> list[slice]:
    """Return the part of an ascending list of home indexes that belongs to each of `count` homes."""
    return [slice(*ends) for ends in pairwise(homes.searchsorted(np.arange(count + 1)).tolist())]


def _encode(series: Series, runs: _Runs, count: int) -> list[str | None]:
    if not len(runs.homes):
        return [None] * count
    packed = np.empty(len(runs.homes), SERIES_TYPES[series])
    packed["night"], packed["value"] = runs.nights.clip(max=np.iinfo(np.uint16).max), runs.values
    return [b64encode(packed[part].tobytes()).decode() or None for part in _slices(runs.homes, count)]


def _strictest(stricter: np.ufunc, own: Floats, runs: _Runs) -> list[float]:
    """Return the strictest of each home's `own` limit and those of its nights, overwriting `own`."""
    is_given = runs.values > 0
    stricter.at(own, runs.homes[is_given], runs.values[is_given].astype(np.float64))
    return own.tolist()


def _rule_runs(rule: NightlyRule, slots: Ints) -> _Runs:
    flags, first = _unpack_bitmap(rule.changes, slots)
    homes, nights = flags.nonzero()
    within_home = np.arange(len(homes)) - homes.searchsorted(homes)
    return _Runs(
        homes, nights + first, rule.values.take(rule.firsts.take(slots.take(homes)) + 1 + within_home)
    )


def _blocked_runs(calendar: Calendar, slots: Ints) -> _Runs:
    """Return runs that are blocked and free in turn, starting with a blocked one."""
    flags, first = _unpack_bitmap(calendar.blocked, slots)
    homes, nights = np.diff(flags, axis=1, prepend=False, append=False).nonzero()
    return _Runs(homes, nights + first, 1 - np.arange(len(homes)) % 2)


def _price_runs(calendar: Calendar, slots: Ints) -> _Runs:
    """Return runs of prices in thousandths, unpacking only the words in which these homes have a price."""
    nights, tables = [np.zeros(0, np.int64)], [np.zeros((0, len(slots)))]
    for number in sorted(calendar.prices.blocks):
        start, stop = number * NIGHTS_PER_WORD, (number + 1) * NIGHTS_PER_WORD
        if (priced := calendar.prices.between(slots, start, stop)) and priced[1].any():
            if len(nights[-1]) and nights[-1][0] == start:
                del nights[-1], tables[-1]
            # The night after a word ends its last run, unless the next word goes on from there.
            nights += [np.arange(start, stop), np.array([stop])]
            tables += [calendar.term_table("price", slots, start, stop), np.zeros((1, len(slots)))]
    prices = np.concatenate(tables).T
    homes, columns = np.diff(prices, axis=1, prepend=0).nonzero()
    return _Runs(homes, np.concatenate(nights).take(columns), np.rint(prices[homes, columns] * PRICE_STEPS))


def _unpack_bitmap(bitmap: Bitmap, slots: Ints) -> tuple[Column, int]:
    """Unpack a bitmap to a row a slot and a column a night. Also returns the night of the first column."""
    first, last = min(bitmap, default=0), max(bitmap, default=0)
    packed = np.zeros((len(slots), last - first + 1), "<u8")
    for number, bits in bitmap.items():
        packed[:, number - first] = bits.take(slots)
    return np.unpackbits(packed.view(np.uint8), axis=1, bitorder="little").view(bool), first * NIGHTS_PER_WORD

"""The calendar index: which nights each home's calendar covers and blocks, and their prices and stay rules.

Nights are day numbers. Homes are addressed by slot, which unlike a row stays the same when homes move.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Floats, Ints, Mask, concat_ranges
from strategies.base.fields import object_array
from strategies.index.nights import (
    NIGHTS_PER_WORD,
    Bitmap,
    Nights,
    bits_between,
    with_bits,
    with_values,
    word_spans,
)
from strategies.index.prices import NightlyPrices
from strategies.index.stay_rules import NightlyRule
from strategies.index.terms import TERMS, RunBatch, Term

NO_END = 2**31 - 1
NO_CALENDAR = -1
SLOT_GROWTH = 1024  # arrays grow by this many slots at a time, so that adding a home seldom copies them


class PackedCalendar(NamedTuple):
    """One home's calendar, as it is stored.

    `blocked` has a bit a night in little-endian 64-bit words, starting at the multiple of 64 at or before
    `first_night`. The fields after it are the `TERMS`, each as `pack_runs` encodes it.

    A calendar covers `first_night` to `last_night`, which is no night if the last is before the first. One
    whose `last_night` is None covers all nights, earlier ones too. One whose `first_night` is `NO_CALENDAR`
    holds only terms, as from a sheet of rates: as to which nights are free, its home has no calendar.
    """

    first_night: int
    last_night: int | None
    blocked: bytes
    min_nights: bytes = b""
    max_nights: bytes = b""
    closed_to_arrival: bytes = b""
    closed_to_departure: bytes = b""
    price: bytes = b""


@dataclass(frozen=True, eq=False)
class CalendarBatch:
    """Many homes' packed calendars as columns. `blocked` is their bytes joined, with each one's size."""

    home_ids: Column
    first_nights: Ints
    last_nights: Ints
    blocked: bytes
    blocked_sizes: Ints
    terms: Mapping[Term, RunBatch]

    @classmethod
    def of(cls, by_home: Mapping[str, PackedCalendar]) -> Self:
        calendars = by_home.values()
        return cls(
            object_array(by_home),
            np.array([calendar.first_night for calendar in calendars], np.int64),
            np.array(
                [NO_END if calendar.last_night is None else calendar.last_night for calendar in calendars],
                np.int64,
            ),
            b"".join(calendar.blocked for calendar in calendars),
            np.array([len(calendar.blocked) for calendar in calendars], np.int64),
            {term: RunBatch.of(term, [getattr(calendar, term) for calendar in calendars]) for term in TERMS},
        )


@dataclass(frozen=True, eq=False)
class Calendar:
    """Every home's calendar, by slot. `rules` has every term but the price.

    `count` homes have one, and all of those cover `latest_start` to `earliest_end`. These three let most
    searches skip checking each home's own coverage.
    """

    first_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    last_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    blocked: Bitmap = field(default_factory=dict)
    rules: Mapping[Term, NightlyRule] = field(
        default_factory=lambda: {term: NightlyRule() for term in TERMS if term != "price"}
    )
    prices: NightlyPrices = field(default_factory=NightlyPrices)
    count: int = 0
    latest_start: int = NO_CALENDAR
    earliest_end: int = NO_END

    def with_changes(self, home_count: int, batches: Iterable[tuple[Ints, CalendarBatch]]) -> "Calendar":
        """Return a copy with room for `home_count` homes, and each batch's calendars at its slots.

        It shares with this one every column that stays the same.
        """
        own: list[Column] = [self.first_night, self.last_night, *self.blocked.values()]
        for column in chain(own, self.prices.columns(), *(rule.columns() for rule in self.rules.values())):
            column.flags.writeable = False
        size, new = home_count + -home_count % SLOT_GROWTH, self
        if size > len(self.first_night):
            batches = chain([(np.zeros(0, np.int64), CalendarBatch.of({}))], batches)
        for slots, batch in batches:
            new = new._with_batch(size, slots, batch)
        if new.prices is not self.prices:
            new = replace(new, prices=new.prices.compacted_since(self.prices))
        if new.first_night is self.first_night and new.last_night is self.last_night:
            return new
        return replace(
            new,
            count=int(np.count_nonzero(new.first_night != NO_CALENDAR)),
            latest_start=int(new.first_night.max(initial=NO_CALENDAR, where=new.last_night != NO_END)),
            earliest_end=int(new.last_night.min(initial=NO_END)),
        )

    def _with_batch(self, size: int, slots: Ints, batch: CalendarBatch) -> "Calendar":
        counts, bits = batch.blocked_sizes // 8, np.frombuffer(batch.blocked, "<u8")
        words = concat_ranges(batch.first_nights // NIGHTS_PER_WORD, counts)
        return replace(
            self,
            first_night=with_values(self.first_night, size, slots, batch.first_nights, NO_CALENDAR),
            last_night=with_values(self.last_night, size, slots, batch.last_nights, NO_END),
            blocked=with_bits(self.blocked, size, slots, counts, words, bits),
            rules={
                term: rule.with_changes(size, slots, batch.terms[term]) for term, rule in self.rules.items()
            },
            prices=self.prices.with_changes(size, slots, batch.terms["price"]),
        )

    def first_covered(self, slots: Ints) -> NDArray[np.int32]:
        """Return the first night that each calendar covers: -1 for one with no end, or for no calendar."""
        return np.where(self.last_night.take(slots) == NO_END, NO_CALENDAR, self.first_night.take(slots))

    def _blocked_bits(self, slots: Ints, start: Nights, stop: Nights) -> Iterator[tuple[int, Column]]:
        for number, low, high in word_spans(start, stop):
            if number in self.blocked:
                yield number, self.blocked[number].take(slots) & bits_between(low, high)

    def is_free(self, slots: Ints, start: Nights, stop: Nights) -> Mask:
        """Mark the slots with no blocked night from `start` up to, but not including, `stop`."""
        words = [bits for _, bits in self._blocked_bits(slots, start, stop)]
        return reduce(np.bitwise_or, words) == 0 if words else np.ones(np.broadcast(slots, start).shape, bool)

    def blocked_nights(self, slot: int, start: int, stop: int) -> list[int]:
        return [
            number * NIGHTS_PER_WORD + bit
            for number, bits in self._blocked_bits(np.array([slot]), start, stop)
            for bit in range(NIGHTS_PER_WORD)
            if int(bits[0]) >> bit & 1
        ]

    def blocked_table(self, slots: Ints, start: int, stop: int) -> Mask:
        """Return whether each night from `start` up to `stop` is blocked: a row a night, a column a home."""
        nights = np.arange(start, stop)[:, None]
        table = np.zeros((stop - start, len(slots)), bool)
        for number, low, high in word_spans(start, stop):
            span = slice(number * NIGHTS_PER_WORD + low - start, number * NIGHTS_PER_WORD + high - start)
            table[span] = ~self.is_free(slots, nights[span], nights[span] + 1)
        return table

    def term_table(self, term: Term, slots: Ints, start: int, stop: int) -> Floats:
        """Return a term from `start` up to `stop`, or 0 for none: a row a night, a column a home.

        Prices are amounts of money here, not thousandths.
        """
        nights = np.arange(start, stop)[:, None]
        table = np.zeros((stop - start, len(slots)))
        for number, low, high in word_spans(start, stop):
            span = slice(number * NIGHTS_PER_WORD + low - start, number * NIGHTS_PER_WORD + high - start)
            if term != "price":
                table[span] = self.rules[term].on(slots, nights[span])
            elif priced := self.prices.between(slots, nights[span], nights[span] + 1):
                table[span] = priced[0].round(3)
        return table

    def occupancy(self, slots: Ints, start: int, stop: int) -> Floats:
        """Return the blocked share of the covered nights from `start` up to `stop`, or NaN if none."""
        blocked = np.zeros(len(slots))
        for _, bits in self._blocked_bits(slots, start, stop):
            blocked += np.bitwise_count(bits)
        first, last = self.first_night[slots], self.last_night[slots].astype(np.int64)
        covered = np.minimum(last + 1, stop) - np.maximum(self.first_covered(slots), start)
        known = (first != NO_CALENDAR) & (covered > 0)
        return np.divide(blocked, covered, out=np.full(len(slots), np.nan), where=known)

"""A file's rows as typed columns, with what is wrong with which of them."""

import copy
import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.body import Body
from rankdesk.ingest.parsing.columns import Parsed, Texts
from rankdesk.ingest.parsing.currencies import currency_of
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.timestamps import days_in, spoken_moment
from rankdesk.ingest.report import BadRowsError, Fault, Problem, Reading
from strategies.base.arrays import Floats, Ints, Mask, day_of
from strategies.base.phrases import count
from strategies.index.packed import TAG_SEPARATOR

EXAMPLES = 5
CELL_SHOWN = 60
MOST_ASKED = 24  # statuses, in one go


@dataclass(frozen=True, eq=False)
class _Refusal:
    rows: Ints
    field: str | None
    cause: str
    option: str | None
    detail: Callable[[int], str] | None


class Table:
    """Rows are counted from 0 here; `numbers` has the row numbers that a person sees.

    An importer checks what the reader cannot with `refuse`, calls `settle`, and stores the `good` rows.
    """

    def __init__(self, layout: Layout, body: Body, parsed: dict[str, Parsed], options: Options) -> None:
        self.layout, self.options = layout, options
        self.numbers = body.numbers
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.concerns: list[str] = []  # reasons to store nothing until a person confirms
        self.bad = np.zeros(len(self), bool)
        self.misshapen = np.zeros(len(self), bool)
        self.left_out = np.zeros(len(self), bool)
        self._repeated = np.zeros(len(self), bool)
        self._cells, self._parsed = body.cells, parsed
        self._refusals: list[_Refusal] = []
        self._refused: dict[str | None, Mask] = {}

    def copy(self) -> "Table":
        """A table of the same cells, whose further refusals and notes leave this one as it is."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | np.ndarray) and value is not self.numbers:
                setattr(other, name, value.copy())
        return other

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, field: str) -> bool:
        return field in self._parsed

    @property
    def fields(self) -> list[str]:
        return list(self._parsed)

    @property
    def good(self) -> Mask:
        """The rows to store: nothing is wrong with them, and they are neither left out nor repeats."""
        return ~(self.bad | self.left_out | self._repeated)

    def values(self, field: str) -> Floats | Texts:
        return self._parsed[field].values

    def texts(self, field: str) -> Texts:
        values = self.values(field)
        assert isinstance(values, Texts)
        return values

    def floats(self, field: str) -> Floats:
        """Numbers, day numbers, or flags as 1 and 0; NaN where unknown or not in the file."""
        values = self.values(field) if field in self else np.full(len(self), np.nan)
        assert isinstance(values, np.ndarray)
        return values

    def cells(self, field: str) -> Texts:
        """A field as the file spells it."""
        return self._cells[field]

    def currency(self, field: str, rows: Mask | None = None) -> str | None:
        """The sign or code that the cells, a currency column or the header give to the good rows' amounts.

        Only a file of several markets can have several, which come as "EUR and PLN". `rows` picks one market.
        """
        signs = self._parsed[field].currencies if field in self else None
        if signs is None:
            return None
        counted = self.good & ~np.isnan(self.floats(field))
        return currency_of(signs, np.flatnonzero(counted if rows is None else counted & rows))

    def instants(self, field: str) -> Floats | None:
        """The moments of a date column's cells that name a time zone, and NaN for the others."""
        return self._parsed[field].instants if field in self else None

    def put_on_clock(self, field: str, rows: Mask, zone: str) -> None:
        """Make each of these rows' dates the day that its moment falls on in a time zone."""
        instants, days = self.instants(field), self.floats(field).copy()
        assert instants is not None
        days[rows] = days_in(zone, instants[rows])
        self._parsed[field] = replace(self._parsed[field], values=days)

    def local(self, field: str) -> Mask:
        """The rows in which a moment names no time zone."""
        local = self._parsed[field].local
        assert local is not None
        return local

    def value(self, field: str, row: int) -> Any:
        """One cell as a plain Python value, None if unknown."""
        return self.values_at(field, np.array([row]))[0]

    def records(self) -> Iterator[dict[str, Any]]:
        """The good rows as plain values."""
        rows = np.flatnonzero(self.good)
        columns = [self.values_at(field, rows) for field in self._parsed]
        return (dict(zip(self._parsed, cells, strict=True)) for cells in zip(*columns, strict=True))

    def values_at(self, field: str, rows: Ints) -> list[Any]:
        """Some rows' cells as plain Python values, None if unknown."""
        values, column = self.values(field), self.layout.columns.get(field)
        cells = values.take(rows).to_pylist() if isinstance(values, Texts) else values[rows].tolist()
        by_kind: dict[str, Callable[[Any, int], Any]] = {
            "date": lambda day, _: day_of(day),
            "moment": lambda seconds, row: spoken_moment(seconds, is_local=self.local(field)[row]),
            "whole": lambda number, _: int(number),
            "flag": lambda number, _: bool(number),
            "tags": lambda tags, _: tags.split(TAG_SEPARATOR),
        }
        plain = by_kind.get(column.kind if column else "")
        return [
            None if cell is None or cell != cell else plain(cell, row) if plain else cell
            for cell, row in zip(cells, rows.tolist(), strict=True)
        ]

    def refused(self, field: str) -> Mask:
        """The rows in which this field cannot be relied on."""
        return self._refused.get(self._source_of(field), False) | self.misshapen

    def refuse(
        self,
        rows: Mask,
        field: str | None,
        cause: str,
        option: str | None = None,
        detail: Callable[[int], str] | None = None,
    ) -> None:
        """Mark rows as bad. `cause` follows the cell's value in a sentence, and a cell gets only its first.

        `detail` adds words for one row, and `option` names the option that would settle the matter.
        """
        field = field and self._source_of(field)
        if not rows.any():
            return
        fresh = rows & ~(self._refused.get(field, np.False_) | self.misshapen | self.left_out)
        if not fresh.any():
            return
        self._refused[field] = self._refused.get(field, False) | fresh
        self.bad |= fresh
        self._refusals.append(_Refusal(np.flatnonzero(fresh), field, cause, option, detail))

    def leave_out(self, rows: Mask) -> None:
        """Pass over rows that are about something else, whatever is wrong with them."""
        self.left_out |= rows
        self.bad &= ~rows
        refusals = (replace(one, rows=one.rows[~rows[one.rows]]) for one in self._refusals)
        self._refusals = [one for one in refusals if one.rows.size]

    def one_row_each(self, keys: Ints, field: str, cause: str, compared: Sequence[str] | None = None) -> None:
        """Of rows that share a key, keep the first if all agree in the `compared` fields; else refuse all."""
        rows = np.flatnonzero(~self.refused(field) & (keys >= 0))
        if (np.diff(keys[rows]) > 0).all():
            return
        rows = rows[np.argsort(keys[rows], kind="stable")]
        again = np.flatnonzero(np.diff(keys[rows]) == 0)
        earlier, later = rows[again], rows[again + 1]
        differing = np.zeros(len(again), bool)
        fields = [name for name in compared or self.fields if name in self]
        for name in fields:
            differing |= self._differ(name, earlier, later)
        clashing = np.isin(keys, keys[later[differing]]) & ~self.refused(field)
        rivals = np.full(len(self), -1)
        rivals[earlier[differing]], rivals[later[differing]] = later[differing], earlier[differing]

        def detail(row: int) -> str:
            if (rival := rivals[row]) < 0:
                return ""
            name = next(name for name in fields if self._differ(name, row, rival))
            return f"row {self.numbers[rival]:,} has another “{self.title(name)}”"

        self.refuse(clashing, field, cause, detail=detail)
        self._repeated[later[~clashing[later]]] = True
        if repeats := int(self._repeated.sum()):
            self.notes.append(f"Read once: {count(repeats, 'row')} that only repeated another.")

    def _differ(self, field: str, one: Any, other: Any) -> Mask:
        values = self.values(field)
        if isinstance(values, Texts):
            return values.codes[one] != values.codes[other]
        return (values[one] != values[other]) & ~(np.isnan(values[one]) & np.isnan(values[other]))

    def settle(self) -> None:
        """Stop if there are bad rows, unless they are to be skipped and some good ones are left."""
        if self.bad.any() and not (self.options.skip_bad_rows and self.good.any()):
            unit = self.layout.source.unit.lower()
            raise BadRowsError(self.layout.path.name, int(self.bad.sum()), len(self), self.problems(), unit)
        if len(self) and not self.good.any():
            raise RankdeskError(f"{self.layout.path.name} has no rows to import.")

    def faults(self) -> Iterator[Fault]:
        """Every fault, in order of row."""
        return heapq.merge(*(self._faults(one, one.rows) for one in self._refusals), key=lambda one: one.row)

    def problems(self) -> list[Problem]:
        """The faults by column and cause, commonest first, each with examples that differ."""
        problems = []
        for one in sorted(self._refusals, key=lambda one: -len(one.rows)):
            rows = one.rows
            if one.field and not one.detail:
                rows = np.sort(rows[np.unique(self._cells[one.field].codes[rows], return_index=True)[1]])
            examples = list(islice(self._faults(one, rows if len(rows) > 1 else one.rows), EXAMPLES))
            asked = rows[:MOST_ASKED].tolist() if one.option == "statuses" else []
            values = [self._cells[one.field][row] for row in asked if one.field]
            problems.append(
                Problem(examples[0].column, one.cause, one.option, len(one.rows), examples, values)
            )
        return problems

    def _faults(self, refusal: _Refusal, rows: Ints) -> Iterator[Fault]:
        field, source = refusal.field, self.layout.source
        for row in map(int, rows):
            detail = refusal.detail(row) if refusal.detail else ""
            yield Fault(
                int(self.numbers[row]) - (not source.is_table),  # whose header is made up
                field and self.title(field),
                field and _cut(self._cells[field][row]),
                f"{refusal.cause} ({detail})" if detail else refusal.cause,
                source.unit,
            )

    def readings(self) -> list[Reading]:
        """How each field was read, with one of its cells before and after."""
        readings = []
        for field, parsed in self._parsed.items():
            source = self._source_of(field)
            values = parsed.values
            known = ~(values.blank if isinstance(values, Texts) else np.isnan(values)) & ~self.refused(field)
            known &= ~self.left_out
            row = int(known.argmax()) if len(self) else 0
            column = self.layout.columns.get(field)
            readings.append(
                Reading(
                    field,
                    column.label if column else field.capitalize(),
                    self.title(field),
                    parsed.how,
                    int(known.sum()),
                    _cut(self._cells[source][row]) if known.any() else "",
                    _cut(_spoken(self.value(field, row))) if known.any() else "",
                )
            )
        return readings

    def _source_of(self, field: str) -> str:
        """The field whose column this one was read from: itself, or the column with both coordinates."""
        if field in self._cells:
            return field
        return next((name for name, column in self.layout.columns.items() if column.kind == "point"), field)

    def title(self, field: str) -> str:
        return self.layout.titles[self.layout.places[self._source_of(field)]]


def _spoken(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return count(len(value), "tag")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _cut(text: str) -> str:
    text = " ".join(text.replace(TAG_SEPARATOR, ", ").split())
    return text if len(text) <= CELL_SHOWN else f"{text[: CELL_SHOWN - 1]}…"

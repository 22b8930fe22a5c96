"""`Table`: a file's rows as typed columns, with the faults found in them."""

import copy
import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.body import Body
from rankdesk.ingest.parsing.columns import ParsedColumn, Texts
from rankdesk.ingest.parsing.currencies import currency_of
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.timestamps import format_moment, local_day_numbers
from rankdesk.ingest.report import BadRowsError, Fault, FieldReading, Problem
from strategies.base.arrays import Floats, Ints, Mask, day_of
from strategies.base.phrases import count_noun
from strategies.index.packed import TAG_SEPARATOR

MAX_EXAMPLES = 5
MAX_CELL_SHOWN = 60
MAX_STATUSES_ASKED = 24  # unknown statuses that the user is asked about at a time


@dataclass(frozen=True, eq=False)
class _Refusal:
    """The rows that one call of `Table.refuse` marked as bad, and why."""

    rows: Ints
    field: str | None
    cause: str
    option: str | None
    detail: Callable[[int], str] | None


class Table:
    """A parsed file: typed columns, and which rows are bad and why.

    Rows are indexed from 0; `row_numbers` has the numbers that the user sees. An importer checks what the
    reader cannot with `refuse`, calls `settle`, and stores the `good` rows.
    """

    def __init__(self, layout: Layout, body: Body, parsed: dict[str, ParsedColumn], options: Options) -> None:
        self.layout, self.options = layout, options
        self.row_numbers = body.row_numbers
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.concerns: list[str] = []  # reasons to store nothing until the user confirms
        self.bad = np.zeros(len(self), bool)
        self.is_ragged = np.zeros(len(self), bool)
        self.left_out = np.zeros(len(self), bool)
        self._repeated = np.zeros(len(self), bool)
        self._cells, self._parsed = body.cells, parsed
        self._refusals: list[_Refusal] = []
        self._refused: dict[str | None, Mask] = {}
        self.passed_over: dict[str, Mask] = {}  # by field, the cells that say nothing about it

    def copy(self) -> "Table":
        """Return a table that shares these cells, but has its own refusals and notes."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | np.ndarray) and value is not self.row_numbers:
                setattr(other, name, value.copy())
        return other

    def __len__(self) -> int:
        return len(self.row_numbers)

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
        """Return numbers, day numbers, or flags as 1 and 0; NaN where unknown or not in the file."""
        values = self.values(field) if field in self else np.full(len(self), np.nan)
        assert isinstance(values, np.ndarray)
        return values

    def cells(self, field: str) -> Texts:
        """Return a field's cells as the file has them, before parsing."""
        return self._cells[field]

    def currency(self, field: str, rows: Mask | None = None) -> str | None:
        """Return the currency of the good rows' amounts, from the cells, a currency column or the header.

        Only a file of several markets can have several, which come as "EUR and PLN". `rows` picks one market.
        """
        signs = self._parsed[field].currencies if field in self else None
        if signs is None:
            return None
        counted = self.good & ~np.isnan(self.floats(field))
        return currency_of(signs, np.flatnonzero(counted if rows is None else counted & rows))

    def instants(self, field: str) -> Floats | None:
        """Return the moments of a date column's cells that name a time zone, and NaN for the others."""
        return self._parsed[field].instants if field in self else None

    def convert_to_zone(self, field: str, rows: Mask, zone: str) -> None:
        """Set these rows' dates to the day that their moment falls on in a time zone."""
        instants, days = self.instants(field), self.floats(field).copy()
        assert instants is not None
        days[rows] = local_day_numbers(zone, instants[rows])
        self._parsed[field] = replace(self._parsed[field], values=days)

    def is_naive(self, field: str) -> Mask:
        """Return the rows whose moment names no time zone."""
        is_naive = self._parsed[field].is_naive
        assert is_naive is not None
        return is_naive

    def value(self, field: str, row: int) -> Any:
        """Return one cell as a plain Python value, None if unknown."""
        return self.values_at(field, np.array([row]))[0]

    def records(self) -> Iterator[dict[str, Any]]:
        """Return the good rows as dictionaries of plain Python values."""
        rows = np.flatnonzero(self.good)
        columns = [self.values_at(field, rows) for field in self._parsed]
        return (dict(zip(self._parsed, cells, strict=True)) for cells in zip(*columns, strict=True))

    def values_at(self, field: str, rows: Ints) -> list[Any]:
        """Return some rows' cells as plain Python values, None if unknown."""
        values, column = self.values(field), self.layout.columns.get(field)
        cells = values.take(rows).to_pylist() if isinstance(values, Texts) else values[rows].tolist()
        by_kind: dict[str, Callable[[Any, int], Any]] = {
            "date": lambda day, _: day_of(day),
            "moment": lambda seconds, row: format_moment(seconds, is_local=self.is_naive(field)[row]),
            "whole": lambda number, _: int(number),
            "flag": lambda number, _: bool(number),
            "tags": lambda tags, _: tags.split(TAG_SEPARATOR),
        }
        convert = by_kind.get(column.kind if column else "")
        return [
            None if cell is None or cell != cell else convert(cell, row) if convert else cell
            for cell, row in zip(cells, rows.tolist(), strict=True)
        ]

    def refused(self, field: str) -> Mask:
        """Return the rows in which this field is unreliable: its cell was refused, or the row is ragged."""
        return self._refused.get(self._source_of(field), False) | self.is_ragged

    def refuse(
        self,
        rows: Mask,
        field: str | None,
        cause: str,
        option: str | None = None,
        detail: Callable[[int], str] | None = None,
    ) -> None:
        """Mark rows as bad. `cause` follows the cell's value in a sentence; a cell keeps its first cause.

        `detail` adds words for one row, and `option` names the option that would resolve the fault.
        """
        field = field and self._source_of(field)
        if not rows.any():
            return
        fresh = rows & ~(self._refused.get(field, np.False_) | self.is_ragged | self.left_out)
        if not fresh.any():
            return
        self._refused[field] = self._refused.get(field, False) | fresh
        self.bad |= fresh
        self._refusals.append(_Refusal(np.flatnonzero(fresh), field, cause, option, detail))

    def pass_over(self, rows: Mask, field: str, cause: str, option: str | None = None) -> None:
        """Leave some cells unread, with a warning that quotes the first. Their rows stay good."""
        rows = rows & ~(self.passed_over.get(field, np.False_) | self.is_ragged)
        if not rows.any():
            return
        self.passed_over[field] = self.passed_over.get(field, np.False_) | rows
        if not isinstance(values := self.values(field), Texts):
            values[rows] = np.nan
        indexes = np.flatnonzero(rows)
        fault = next(self._faults(_Refusal(indexes, field, cause, option, None), indexes))
        cells = f"This cell and {len(indexes) - 1:,} more like it are" if len(indexes) > 1 else "This cell is"
        remedy = f" Say how to read such cells{command_hint('--' + option)}." if option else ""
        self.warnings.append(f"{fault} {cells} not read, and any stored value stays.{remedy}")

    def leave_out(self, rows: Mask) -> None:
        """Exclude rows that are irrelevant to the import, and forget their faults."""
        self.left_out |= rows
        self.bad &= ~rows
        refusals = (replace(refusal, rows=refusal.rows[~rows[refusal.rows]]) for refusal in self._refusals)
        self._refusals = [refusal for refusal in refusals if refusal.rows.size]

    def one_row_each(self, keys: Ints, field: str, cause: str, compared: Sequence[str] | None = None) -> None:
        """Deduplicate rows by key: keep the first if all agree in the `compared` fields, else refuse all.

        All fields are compared by default. Rows with a negative key are ignored.
        """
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
            return f"row {self.row_numbers[rival]:,} has another “{self.title(name)}”"

        self.refuse(clashing, field, cause, detail=detail)
        self._repeated[later[~clashing[later]]] = True
        if repeats := int(self._repeated.sum()):
            self.notes.append(f"Read once: {count_noun(repeats, 'row')} that only repeated another.")

    def _differ(self, field: str, rows: Any, other_rows: Any) -> Mask:
        values = self.values(field)
        if isinstance(values, Texts):
            return values.codes[rows] != values.codes[other_rows]
        return (values[rows] != values[other_rows]) & ~(np.isnan(values[rows]) & np.isnan(values[other_rows]))

    def settle(self) -> None:
        """Raise if there are bad rows, unless they are to be skipped and some good ones are left."""
        if self.bad.any() and not (self.options.skip_bad_rows and self.good.any()):
            unit = self.layout.source.unit.lower()
            raise BadRowsError(self.layout.path.name, int(self.bad.sum()), len(self), self.problems(), unit)
        if len(self) and not self.good.any():
            raise RankdeskError(f"{self.layout.path.name} has no rows to import.")

    def faults(self) -> Iterator[Fault]:
        """Return every fault, in order of row."""
        return heapq.merge(
            *(self._faults(refusal, refusal.rows) for refusal in self._refusals), key=lambda fault: fault.row
        )

    def problems(self) -> list[Problem]:
        """Return the faults grouped by column and cause, commonest first, each with examples that differ."""
        problems = []
        for refusal in sorted(self._refusals, key=lambda refusal: -len(refusal.rows)):
            rows = refusal.rows
            if refusal.field and not refusal.detail:
                rows = np.sort(rows[np.unique(self._cells[refusal.field].codes[rows], return_index=True)[1]])
            examples = list(
                islice(self._faults(refusal, rows if len(rows) > 1 else refusal.rows), MAX_EXAMPLES)
            )
            status_rows = rows[:MAX_STATUSES_ASKED].tolist() if refusal.option == "statuses" else []
            values = [self._cells[refusal.field][row] for row in status_rows if refusal.field]
            problems.append(
                Problem(
                    examples[0].column, refusal.cause, refusal.option, len(refusal.rows), examples, values
                )
            )
        return problems

    def _faults(self, refusal: _Refusal, rows: Ints) -> Iterator[Fault]:
        field, source = refusal.field, self.layout.source
        for row in map(int, rows):
            detail = refusal.detail(row) if refusal.detail else ""
            yield Fault(
                int(self.row_numbers[row]) - (not source.is_table),  # a made-up header is not counted
                field and self.title(field),
                field and _truncate(self._cells[field][row]),
                f"{refusal.cause} ({detail})" if detail else refusal.cause,
                source.unit,
            )

    def readings(self) -> list[FieldReading]:
        """Return how each field was read, with one of its cells before and after parsing."""
        readings = []
        for field, parsed in self._parsed.items():
            source = self._source_of(field)
            values = parsed.values
            known = ~(values.blank if isinstance(values, Texts) else np.isnan(values)) & ~self.refused(field)
            known &= ~self.left_out
            row = int(known.argmax()) if len(self) else 0
            column = self.layout.columns.get(field)
            readings.append(
                FieldReading(
                    field,
                    column.label if column else field.capitalize(),
                    self.title(field),
                    parsed.description,
                    int(known.sum()),
                    _truncate(self._cells[source][row]) if known.any() else "",
                    _truncate(_format_value(self.value(field, row))) if known.any() else "",
                )
            )
        return readings

    def _source_of(self, field: str) -> str:
        """Return the field whose column this one was read from: itself, or the column of coordinate pairs."""
        if field in self._cells:
            return field
        return next((name for name, column in self.layout.columns.items() if column.kind == "point"), field)

    def title(self, field: str) -> str:
        """Return the title of the column that a field was read from."""
        return self.layout.titles[self.layout.column_indexes[self._source_of(field)]]


def _format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return count_noun(len(value), "tag")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _truncate(text: str) -> str:
    text = " ".join(text.replace(TAG_SEPARATOR, ", ").split())
    return text if len(text) <= MAX_CELL_SHOWN else f"{text[: MAX_CELL_SHOWN - 1]}…"

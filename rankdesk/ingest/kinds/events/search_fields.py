"""Reading and checking the fields of a file of events that belong to a whole search, such as its filters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rankdesk.core.errors import command_hint
from rankdesk.ingest.kinds.events.columns import (
    FILTER_COLUMNS,
    OPTION_COLUMNS,
    OPTIONS_SHARED_WITH_HOMES,
    SEARCH_COLUMNS,
)
from rankdesk.ingest.parsing.columns import Texts
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.values import is_unknown
from strategies.base.arrays import Column, Ints, Mask
from strategies.filters import FILTER_OF_OPTION, OPTION_FILTERS
from strategies.filters.base import OptionFilter
from strategies.filters.options import (
    FREE_TEXT_KINDS,
    MAX_LIST_LENGTH,
    MAX_TEXT_LENGTH,
    Objection,
    given_options,
)

# The arguments of `Table.refuse`: the bad rows, the field and the cause.
Refusal = tuple[Mask, str, str]


def first_rows(table: Table, rows: Mask) -> Ints:
    """Return, for each search, the index of its first row among `rows`, or -1."""
    searches, chosen = table.texts("search_id"), np.flatnonzero(rows)
    first = np.full(len(searches.distinct), len(table))
    np.minimum.at(first, searches.codes[chosen], chosen)
    return np.where(first < len(table), first, -1)


def lead_rows(table: Table) -> dict[str, Ints]:
    """Find, for each field and search, the row that gives the field, or -1.

    A search whose rows disagree is refused, though a row that leaves the field empty does not disagree.
    A column that turns out to describe the homes is left out, with a note.
    """
    searches, leads_by_field = table.texts("search_id").codes, {}
    options = {column.name: name for name, column in OPTION_COLUMNS.items()}
    for field in (column.name for column in SEARCH_COLUMNS if column.name in table):
        given = ~is_unknown(table.values(field)) & ~table.refused(field) & ~table.refused("search_id")
        leads, cells = first_rows(table, given), _comparable(table, field)
        differing = first_rows(table, given & (cells != cells[leads[searches]]))[searches] >= 0
        if _may_describe_homes(table, options.get(field)):
            refusals = _refusals(table, FILTER_OF_OPTION[options[field]], {field: leads})
            if differing.any() or any(rows.any() for rows, _, _ in refusals):
                table.notes.append(
                    f"The column “{table.title(field)}” seems to describe the homes, not the searches, "
                    "so it is left out."
                )
                continue
        cause = "is not the same on all rows of its search"
        if field in options:
            cause += f"; if it describes the home, leave it out{command_hint(f'--column {field}=')}"
        table.refuse(differing, field, cause)
        leads_by_field[field] = leads
    return leads_by_field


def check_filters(table: Table, leads: dict[str, Ints]) -> None:
    """Refuse the rows whose filters a request could not have, since such a search could not be replayed."""
    for filter_class in OPTION_FILTERS:
        for refusal in _refusals(table, filter_class, leads):
            table.refuse(*refusal)


def too_long_refusal(table: Table, field: str) -> Refusal:
    """Find the rows whose text is longer than a request allows."""
    rows = table.texts(field).matches(rf"(?s:.{{{MAX_TEXT_LENGTH + 1}}}.*)")
    return rows, field, f"is longer than {MAX_TEXT_LENGTH} characters"


def _comparable(table: Table, field: str) -> Column:
    """Return a number for each row, equal where the field's values are equal."""
    values = table.values(field)
    return values.codes if isinstance(values, Texts) else values


def _may_describe_homes(table: Table, option: str | None) -> bool:
    """Return whether an option's column was only guessed, from a name that a home's field has too."""
    if option is None or option not in OPTIONS_SHARED_WITH_HOMES:
        return False
    field = FILTER_COLUMNS[option].name
    return field not in table.layout.chosen and header_key(table.title(field)) == header_key(option)


def _refusals(table: Table, filter_class: type[OptionFilter], leads: dict[str, Ints]) -> Iterator[Refusal]:
    """Check one filter's columns against the limits of a request, and against the filter's own objections."""
    fields = {option.name: FILTER_COLUMNS[option.name].name for option in filter_class.options}
    options = [option for option in filter_class.options if fields[option.name] in leads]
    if not options:
        return
    for option in options:
        if option.kind in FREE_TEXT_KINDS and not option.is_list:
            yield too_long_refusal(table, fields[option.name])

    # A single option is judged cell by cell. Several may be given on different rows of their search.
    searches, everything = table.texts("search_id").codes, np.arange(len(table))
    sources = {
        option.name: leads[fields[option.name]][searches] if len(fields) > 1 else everything
        for option in options
    }
    # Each distinct set of values is checked once, however many rows have it.
    groups = np.zeros(len(table), np.int64)
    for name, rows in sources.items():
        codes, distinct = pd.factorize(_comparable(table, fields[name]))
        groups = pd.factorize(groups * (len(distinct) + 1) + np.where(rows >= 0, codes[rows] + 1, 0))[0]
    samples = np.unique(groups, return_index=True)[1]
    values: list[dict[str, Any]] = [{} for _ in samples]
    for name, rows in sources.items():
        given = np.flatnonzero(rows[samples] >= 0)
        for group, value in zip(
            given.tolist(), table.values_at(fields[name], rows[samples[given]]), strict=True
        ):
            values[group][name] = value
    refused: dict[tuple[str, str], list[int]] = {}
    for group, group_values in enumerate(values):
        if objection := _objection(filter_class, given_options(group_values)):
            refused.setdefault((fields[objection.option], objection.cause), []).append(group)
    for (field, cause), bad_groups in refused.items():
        yield np.isin(groups, bad_groups), field, cause


def _objection(filter_class: type[OptionFilter], options: dict[str, Any]) -> Objection | None:
    """Return why a request could not have these options of one filter, or None if it could."""
    for name, items in options.items():
        if isinstance(items, list) and len(items) > MAX_LIST_LENGTH:
            return Objection(name, f"lists more than {MAX_LIST_LENGTH}")
        if isinstance(items, list) and max(map(len, items)) > MAX_TEXT_LENGTH:
            return Objection(name, f"lists one that is longer than {MAX_TEXT_LENGTH} characters")
    return filter_class.objection(options) if options else None

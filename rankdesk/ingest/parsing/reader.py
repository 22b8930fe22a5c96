"""The entry point of parsing: `read_table` turns a file into typed columns, for every kind of import."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from rankdesk.core.errors import command_hint
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.body import read_body
from rankdesk.ingest.parsing.columns import Format, InvalidCells, Texts, full_matches
from rankdesk.ingest.parsing.encodings import ENCODINGS, is_unicode
from rankdesk.ingest.parsing.layout import Layout, MissingColumnsError, find_layout
from rankdesk.ingest.parsing.mappings import Mapping
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.values import parse_columns
from strategies.base.phrases import join_with_and

# The shares of the progress bar at which the rows, and then their values, have been read.
ROWS_READ, VALUES_READ = 0.35, 0.45

LayoutCheck = Callable[[Layout], None]


def read_table(
    path: Path,
    table_format: Format,
    options: Options = DEFAULTS,
    mappings: Sequence[Mapping] = (),
    check: LayoutCheck = lambda layout: None,
) -> Table:
    """Read a file into a `Table`. Unreadable cells do not raise: they become the table's faults.

    `check` can refuse the file by its columns, before the rows are read.
    """
    options.progress("Opening the file", 0)
    layout = find_layout(path, table_format, options, mappings)
    if not layout.is_readable:
        raise MissingColumnsError(layout)
    check(layout)
    body = read_body(layout, lambda share: options.progress("Reading rows", share * ROWS_READ))
    layout.check_encoding(cells.distinct for cells in body.cells.values())
    options.progress("Checking values", ROWS_READ)
    headers = {name: layout.titles[index] for name, index in layout.column_indexes.items()}
    parsed = parse_columns(layout.columns, body.cells, headers, options)
    table = Table(layout, body, parsed, options)

    is_ragged = np.zeros(len(table), bool)
    is_ragged[list(body.ragged_rows)] = True
    table.refuse(
        is_ragged,
        None,
        f"does not have the header's {len(layout.header)} cells",
        detail=lambda row: f"it has {body.ragged_rows[row]}",
    )
    table.is_ragged = is_ragged
    advisory = {column.name for column in table_format.columns if column.advisory}
    for name, column in parsed.items():
        while column.invalid_cells:
            invalid = column.invalid_cells.pop(0)
            if name in advisory:
                table.floats(name)[invalid.rows] = np.nan
            elif is_passed_over(layout, name, invalid):
                table.pass_over(invalid.rows, name, invalid.cause, invalid.option)
            else:
                table.refuse(invalid.rows, name, invalid.cause, invalid.option)

    for name, titles in layout.undecided.items():
        table.warnings.append(
            f"The columns {join_with_and([f'“{title}”' for title in titles])} could each be the {name}, so "
            f"none of them is read. Choose one{command_hint('--column')}."
        )
    if not is_unicode(layout.source.encoding):
        _warn_of_encoding(table, body.cells)
    if layout.uses_saved_mapping:
        table.notes.append("Columns are mapped as they were last time.")
    for row_type, rows in body.non_data_rows.items():
        shown = [f"{row:,}" for row in rows[:5]]
        if len(rows) > 5:
            shown.append(f"{len(rows) - 5:,} more")
        noun = "rows" if len(rows) > 1 else "row"
        table.notes.append(f"Left out as not data: {row_type} in {noun} {join_with_and(shown)}.")
    options.progress("Comparing with what is stored", VALUES_READ)
    return table


def is_passed_over(layout: Layout, field: str, invalid: InvalidCells) -> bool:
    """Return whether invalid cells are only warned of, because their column may not be meant as this field.

    That holds for a lenient column that the user did not map, if the cells are unreadable or the column is
    kept as an attribute. A link is mapped for the ids in it too, so it never makes a row bad.
    """
    column = layout.columns.get(field)
    if column is None or not column.lenient:
        return False
    is_kept = layout.column_indexes[field] in layout.attribute_indexes
    return column.kind == "link" or (field not in layout.chosen and (invalid.is_unreadable or is_kept))


def _warn_of_encoding(table: Table, columns: dict[str, Texts]) -> None:
    """Warn that a file is not UTF-8, quoting a non-ASCII cell by which the user can check the encoding."""
    encoding = table.layout.source.encoding
    texts = (cells.distinct for cells in columns.values())
    accented = (
        text for distinct in texts for text in distinct.filter(~full_matches(distinct, "[[:ascii:]]*"))
    )
    if example := next(accented, None):
        table.warnings.append(
            f"The file is not UTF-8, and is read as {ENCODINGS[encoding]} ({encoding}). If "
            f"“{example.as_py()[:80]}” looks wrong, choose another encoding{command_hint('--encoding')}."
        )

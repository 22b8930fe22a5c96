"""Finding the table in a file: its sheet or separator, its header row, and the column of each field."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing import encodings, limits
from rankdesk.ingest.parsing.columns import Column, Format, Texts
from rankdesk.ingest.parsing.headers import (
    find_column,
    find_field,
    header_key,
    match_headers,
    resolve_field_name,
    unique_titles,
)
from rankdesk.ingest.parsing.mappings import Mapping, closest_mapping
from rankdesk.ingest.parsing.sources import (
    BrokenRowError,
    Source,
    candidate_sources,
    split_wrapped_row,
    unwrap_row,
    with_rows_unwrapped,
)
from rankdesk.ingest.parsing.statuses import validate_status_meanings
from rankdesk.ingest.parsing.values import ID_LINK, LISTING_LINK, parse_columns
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.phrases import join_with_and

SAMPLE_ROWS = 50
# A cell that links to a page with a number in its address, and the headers of such links to other things.
NUMBERED_LINK = re.compile(r"(?:https?://|www\.)\S*\d{6}\S*").fullmatch
OTHER_LINKS = re.compile("host|owner|guest|user|picture|photo|image|thumbnail|ical").search


class WhichSheetError(RankdeskError):
    """Several sheets of a workbook fit the import, and the user must choose one."""

    def __init__(self, path: Path, sheets: list[str]) -> None:
        names = join_with_and([f"“{sheet}”" for sheet in sheets])
        super().__init__(f"The sheets {names} of {path.name} could each be meant. Choose one with --sheet.")
        self.sheets = sheets


@dataclass(eq=False)
class Layout:
    """Where a file's table is, and which column each field comes from.

    `header_row` counts from 1, and `sample` has the first rows below it. `chosen` holds the fields that the
    user mapped, now or in a saved mapping, with None for "do not read". `ambiguous` holds the fields that
    several columns could be, with those columns' titles, and `undecided` the lenient ones among them, which
    are left unread. `attribute_indexes` are the further columns to store as attributes. `statuses` and
    `encoding` are the user's answers too.
    """

    path: Path
    table_format: Format
    source: Source
    header_row: int
    header: list[str]
    sample: list[list[str]]
    column_indexes: dict[str, int] = field(default_factory=dict)
    chosen: dict[str, int | None] = field(default_factory=dict)
    ambiguous: dict[str, list[str]] = field(default_factory=dict)
    undecided: dict[str, list[str]] = field(default_factory=dict)
    attribute_indexes: list[int] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None
    uses_saved_mapping: bool = False
    encoding_is_answered: bool = False

    def __post_init__(self) -> None:
        self.titles = unique_titles(self.header)

    @property
    def columns(self) -> dict[str, Column]:
        """The declarations of the fields that the file has, with attributes last."""
        declared = {
            column.name: self.with_statuses(column)
            for column in self.table_format.columns
            if column.name in self.column_indexes
        }
        attributes = (name for name in self.column_indexes if name not in declared)
        return declared | {
            name: Column(name, name.removeprefix(ATTRIBUTE_PREFIX), "attribute") for name in attributes
        }

    def with_statuses(self, column: Column) -> Column:
        """Return a column's declaration with the meanings that the user gave to statuses, if it holds any."""
        return replace(column, words=self.statuses) if column.kind == "status" else column

    def check_encoding(self, columns: Iterable[pa.Array]) -> None:
        """Raise `WhichEncodingError` if these texts depend on an encoding that is in doubt."""
        if self.source.encoding in encodings.CONFUSED_WITH_WESTERN and not self.encoding_is_answered:
            encodings.raise_if_ambiguous(self.path, self.source.encoding, columns)

    @property
    def unused_titles(self) -> list[str]:
        """The titles of the named columns that no field is read from."""
        taken = set(self.column_indexes.values())
        named = (index for index, header in enumerate(self.header) if header.strip())
        return [self.titles[index] for index in named if index not in taken]

    @property
    def mapping(self) -> Mapping:
        """The user's choices, in the form in which they are saved for later files."""
        keys = [header_key(title) for title in self.titles]
        columns = {name: "" if index is None else keys[index] for name, index in self.chosen.items()}
        headers = sorted(set(filter(None, map(header_key, self.header))))
        return Mapping(
            headers, columns, [keys[index] for index in self.attribute_indexes], self.statuses, self.encoding
        )

    def examples(self, index: int) -> list[str]:
        """Return the non-empty cells of one column in the sample rows."""
        cells = (row[index].strip() for row in self.sample if index < len(row))
        return list(filter(None, cells))

    def mapping_problems(self) -> list[str]:
        """Return a sentence for each reason why the file cannot be read as it is mapped."""
        return [
            f"It {need.missing_message}."
            for need in self.table_format.needs
            if not need.is_met(self.column_indexes)
        ] + [
            f"Its columns {join_with_and([f'“{title}”' for title in titles])} could each be the {name}."
            for name, titles in self.ambiguous.items()
        ]

    @property
    def is_readable(self) -> bool:
        return not self.ambiguous and all(
            need.is_met(self.column_indexes) for need in self.table_format.needs if need.strict
        )

    def title_list(self) -> str:
        """Return the first 40 column titles as one text, for a message."""
        shown = ", ".join(title[:40] for title in self.titles[:40])
        return shown + (f" and {len(self.titles) - 40} more" if len(self.titles) > 40 else "")


class MissingColumnsError(RankdeskError):
    """A required column is missing or ambiguous. `other_kind` says which kind of import would fit."""

    def __init__(self, layout: Layout, other_kind: str | None = None) -> None:
        self.layout, self.explanation = (
            layout,
            " ".join(filter(None, [other_kind, *layout.mapping_problems()])),
        )
        super().__init__(
            f"{layout.path.name} cannot be imported. {self.explanation} If it has what is needed, "
            f"name each column with --column FIELD=HEADER. Its headers are: {layout.title_list()}."
        )


def find_layout(
    path: Path, table_format: Format, options: Options, mappings: Sequence[Mapping] = ()
) -> Layout:
    """Return the likeliest table in a file. It may lack fields, which the user can then map.

    `mappings` are the saved mappings of this kind of import, of which the closest is applied.
    """
    layout = _likeliest_layout(path, table_format, options, mappings)
    if not options.encoding and (answer := _saved_encoding(layout, mappings)):
        options = replace(options, encoding=answer)
        if answer != layout.source.encoding:
            layout = _likeliest_layout(path, table_format, options, mappings)
    layout.encoding_is_answered = bool(options.encoding)
    layout.check_encoding([pa.array(layout.header, pa.string())])
    _map_columns(layout, options, closest_mapping(mappings, list(map(header_key, layout.header))))
    return layout


def _saved_encoding(layout: Layout, mappings: Sequence[Mapping]) -> str | None:
    """Return the encoding saved for files with these headers, unless this one is plainly in another."""
    detected = layout.source.encoding
    if encodings.looks_western(detected):
        for encoding in dict.fromkeys(mapping.encoding for mapping in mappings if mapping.encoding):
            keys = [header_key(encodings.redecode(header, detected, encoding)) for header in layout.header]
            if (saved := closest_mapping(mappings, keys)) and saved.encoding == encoding:
                return encoding
    return None


def _likeliest_layout(
    path: Path, table_format: Format, options: Options, mappings: Sequence[Mapping]
) -> Layout:
    """Return the best layout, splitting the rows again if the whole header sits in one cell."""
    layout = _best_layout(
        candidate_sources(path, table_format, options), path, table_format, options, mappings
    )
    inside, separator = split_wrapped_row(layout.header)
    if len(match_headers(inside, table_format)) > 1:
        return _best_layout(
            [with_rows_unwrapped(layout.source, separator)], path, table_format, options, mappings
        )
    return layout


def _best_layout(
    sources: list[Source], path: Path, table_format: Format, options: Options, mappings: Sequence[Mapping]
) -> Layout:
    """Return the layout of the source whose header scores highest. Raise if several sheets fit."""
    scored, broken = [], None
    for source in sources:
        rows: list[list[str]] = []
        with closing(source.rows(lambda share: None)) as source_rows:
            try:
                rows.extend(islice(source_rows, limits.ROWS_ABOVE_HEADER + SAMPLE_ROWS))
            except BrokenRowError as error:  # to be expected with the wrong separator
                broken = broken or error
        if any(cell.strip() for row in rows for cell in row):
            scored.append(_best_header(path, table_format, source, rows, options, mappings))
    if not scored:
        raise broken or RankdeskError(f"{path.name} is empty.")
    scored.sort(key=lambda entry: entry[0], reverse=True)
    layout = scored[0][1]
    limits.require_at_most(len(layout.header), limits.COLUMNS, "columns")
    rivals = [
        candidate.source.sheet
        for (filled, met, *_), candidate in scored
        if filled and met == len(table_format.needs)
    ]
    if len(sheets := list(filter(None, rivals))) > 1:
        raise WhichSheetError(path, sheets)
    return layout


def _best_header(
    path: Path,
    table_format: Format,
    source: Source,
    rows: list[list[str]],
    options: Options,
    mappings: Sequence[Mapping],
) -> tuple[tuple[int, ...], Layout]:
    """Return a sort key for a source, and its layout with the header row chosen.

    The header is the row that meets most requirements and then names most fields. If no row names two fields,
    it is the first that is about as full as any.
    """
    requested = {
        resolve_field_name(name, table_format): header_key(header) for name, header in options.columns.items()
    }
    fullness = [sum(bool(cell.strip()) for cell in row) for row in rows[: limits.ROWS_ABOVE_HEADER + 1]]

    def score(index: int) -> tuple[int, ...]:
        row = rows[index][: limits.COLUMNS]
        keys = {header_key(cell) for cell in row if len(cell) < 100}
        saved = closest_mapping(mappings, keys)
        named = {**(saved.columns if saved else {}), **requested}
        fields = match_headers(row, table_format) | {
            name: [0] for name, key in named.items() if key and key in keys
        }
        if len(fields) < 2:
            return 0, 0, fullness[index] >= 0.75 * max(fullness)
        vague = match_headers(row, table_format, vague=True)
        return sum(need.is_met(fields | vague) for need in table_format.needs), len(fields), True

    best = max(range(len(fullness)), key=score) if source.is_table else 0
    sample = [unwrap_row(row, len(rows[best])) for row in rows[best + 1 :] if any(row)][:SAMPLE_ROWS]
    layout = Layout(path, table_format, source, best + 1, rows[best], sample)
    full_width_rows = sum(len(row) == len(layout.header) > 1 for row in sample)
    return (bool(sample) or not source.sheet, *score(best), full_width_rows, fullness[best]), layout


def _map_columns(layout: Layout, options: Options, saved: Mapping | None) -> None:
    """Map fields to columns in place: by the user's choices, then usual headers, vague ones and guesses."""
    table_format, titles = layout.table_format, layout.titles

    def require_column(header: str) -> int:
        index = find_column(header, titles)
        if index is None:
            raise RankdeskError(
                f"{layout.path.name} has no column “{header}”. Its headers are: {layout.title_list()}."
            )
        return index

    requested = {resolve_field_name(name, table_format): header for name, header in options.columns.items()}
    columns = {column.name: column for column in table_format.columns}
    # A mapping saved for homes may call the `url` by its label, as `listing_url`.
    remembered = {
        name if name in columns else find_field(name, table_format): header
        for name, header in (saved.columns if saved else {}).items()
    }
    chosen = {name: header for name, header in remembered.items() if name} | requested
    layout.chosen = {name: require_column(header) if header else None for name, header in chosen.items()}
    layout.uses_saved_mapping = saved is not None and bool(saved.columns or saved.keep or saved.statuses)
    layout.statuses = {**(saved.statuses if saved else {}), **validate_status_meanings(options.statuses)}
    layout.encoding = saved.encoding if saved else None
    if layout.encoding_is_answered and not encodings.is_unicode(layout.source.encoding):
        layout.encoding = layout.source.encoding
    column_indexes = {name: index for name, index in layout.chosen.items() if index is not None}

    keys = list(map(header_key, layout.header))
    guessed = {name: [index] for name, index in table_format.guess_columns(keys).items()}
    for name in columns.keys() & {LISTING_LINK.name, ID_LINK.name}:
        guessed[name] = _find_link_column(layout, keys)
    vague = match_headers(layout.header, table_format, vague=True)
    vague = {
        name: matches for name, matches in vague.items() if parses_well(layout, columns[name], matches[0])
    }
    for candidates in (match_headers(layout.header, table_format), vague, guessed):
        for name, matches in candidates.items():
            free = [index for index in matches if index not in column_indexes.values()]
            if name not in chosen and name not in column_indexes and free:
                column_indexes[name] = free[0]
                if len({tuple(layout.examples(index)) for index in free} - {()}) > 1:
                    layout.ambiguous[name] = [titles[index] for index in free]
                elif filled := [index for index in free if layout.examples(index)]:
                    column_indexes[name] = filled[0]
    for name in [name for name in layout.ambiguous if columns[name].lenient]:
        del column_indexes[name]
        layout.undecided[name] = layout.ambiguous[name]
    # Of two fields that exclude each other, the one that the user mapped wins; otherwise `unless` decides.
    for name in [name for name in columns if name in column_indexes]:
        for rival in set(columns[name].unless) & column_indexes.keys():
            column_indexes.pop(rival if name in chosen and rival not in chosen else name, None)
    table_format.revise_columns(column_indexes, keys, chosen)
    layout.column_indexes = column_indexes
    layout.ambiguous = {
        name: rival_titles for name, rival_titles in layout.ambiguous.items() if name in column_indexes
    }

    if table_format.keeps_attributes:
        if options.keep is not None:
            layout.attribute_indexes = [require_column(header) for header in options.keep]
        elif saved:
            layout.attribute_indexes = [
                column_index for key in saved.keep if (column_index := find_column(key, titles)) is not None
            ]
        exported = [index for index, title in enumerate(titles) if title.lower().startswith(ATTRIBUTE_PREFIX)]
        column_indexes |= {
            ATTRIBUTE_PREFIX + titles[index][len(ATTRIBUTE_PREFIX) :]: index for index in exported
        }
        column_indexes |= {
            ATTRIBUTE_PREFIX + titles[index]: index
            for index in layout.attribute_indexes
            if index not in exported
        }


def _find_link_column(layout: Layout, keys: list[str]) -> list[int]:
    """Find the first column that holds links to listings, whatever its header."""
    for index, key in enumerate(keys):
        if not OTHER_LINKS(key) and (examples := layout.examples(index)) and NUMBERED_LINK(examples[0]):
            return [index]
    return []


def parses_well(layout: Layout, column: Column, index: int) -> bool:
    """Return whether more than half of a column's sample cells parse as the given field."""
    examples, name = layout.examples(index), column.name
    if not examples:
        return False
    column = layout.with_statuses(column)
    parsed_columns = parse_columns(
        {name: column}, {name: Texts.from_list(examples)}, {name: layout.titles[index]}, DEFAULTS
    )
    all_invalid = (invalid for parsed in parsed_columns.values() for invalid in parsed.invalid_cells)
    invalid_rows = [invalid.rows for invalid in all_invalid if invalid.option in (None, "statuses")]
    return bool(np.any([np.zeros(len(examples), bool), *invalid_rows], axis=0).mean() < 0.5)

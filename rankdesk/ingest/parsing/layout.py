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
from rankdesk.ingest.parsing.headers import field_named, key_of, place_of, titles_of, usual_places
from rankdesk.ingest.parsing.mappings import Mapping, closest
from rankdesk.ingest.parsing.sources import (
    BrokenRowError,
    Source,
    cells_inside,
    sources_of,
    unwrapped,
    with_rows_unwrapped,
)
from rankdesk.ingest.parsing.statuses import explained
from rankdesk.ingest.parsing.values import LINK, parse
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.phrases import listing

SAMPLE_ROWS = 50
# A cell that links to a page with a number in its address, and the headers of such links to other things.
NUMBERED_LINK = re.compile(r"(?:https?://|www\.)\S*\d{6}\S*").fullmatch
OTHER_LINKS = re.compile("host|owner|guest|user|picture|photo|image|thumbnail|ical").search


class WhichSheetError(RankdeskError):
    def __init__(self, path: Path, sheets: list[str]) -> None:
        names = listing([f"“{sheet}”" for sheet in sheets])
        super().__init__(f"The sheets {names} of {path.name} could each be meant. Choose one with --sheet.")
        self.sheets = sheets


@dataclass(eq=False)
class Layout:
    """Where a file's table is, and which column each field comes from.

    `chosen` holds the fields whose column a person chose, now or last time. `doubled` holds those that
    several columns could be, with their titles. `statuses` and `encoding` are a person's answers too.
    """

    path: Path
    form: Format
    source: Source
    header_row: int
    header: list[str]
    sample: list[list[str]]
    places: dict[str, int] = field(default_factory=dict)
    chosen: dict[str, int | None] = field(default_factory=dict)
    doubled: dict[str, list[str]] = field(default_factory=dict)
    kept: list[int] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None
    remembered: bool = False
    encoding_is_answered: bool = False

    def __post_init__(self) -> None:
        self.titles = titles_of(self.header)

    @property
    def columns(self) -> dict[str, Column]:
        """The fields that the file has, with attributes last."""
        own = {
            column.name: self.explain(column) for column in self.form.columns if column.name in self.places
        }
        further = (name for name in self.places if name not in own)
        return own | {
            name: Column(name, name.removeprefix(ATTRIBUTE_PREFIX), "attribute") for name in further
        }

    def explain(self, column: Column) -> Column:
        """A column with the meanings that a person gave to its statuses."""
        return replace(column, words=self.statuses) if column.kind == "status" else column

    def ask_encoding(self, columns: Iterable[pa.Array]) -> None:
        """Raise `WhichEncodingError` if these texts depend on an encoding that is in doubt."""
        if self.source.encoding in encodings.LIKE_WESTERN and not self.encoding_is_answered:
            encodings.ask_if_unlike_western(self.path, self.source.encoding, columns)

    @property
    def unused(self) -> list[str]:
        taken = set(self.places.values())
        named = (place for place, header in enumerate(self.header) if header.strip())
        return [self.titles[place] for place in named if place not in taken]

    @property
    def mapping(self) -> Mapping:
        keys = [key_of(title) for title in self.titles]
        columns = {name: "" if place is None else keys[place] for name, place in self.chosen.items()}
        headers = sorted(set(filter(None, map(key_of, self.header))))
        return Mapping(headers, columns, [keys[place] for place in self.kept], self.statuses, self.encoding)

    def examples(self, place: int) -> list[str]:
        cells = (row[place].strip() for row in self.sample if place < len(row))
        return list(filter(None, cells))

    def lacks(self) -> list[str]:
        """Why the file cannot be read as it is mapped, a sentence for each reason."""
        return [f"It {need.lack}." for need in self.form.needs if not need.is_met(self.places)] + [
            f"Its columns {listing([f'“{title}”' for title in titles])} could each be the {name}."
            for name, titles in self.doubled.items()
        ]

    @property
    def is_readable(self) -> bool:
        return not self.doubled and all(need.is_met(self.places) for need in self.form.needs if need.strict)

    def title_list(self) -> str:
        shown = ", ".join(title[:40] for title in self.titles[:40])
        return shown + (f" and {len(self.titles) - 40} more" if len(self.titles) > 40 else "")


class LackingColumnsError(RankdeskError):
    def __init__(self, layout: Layout, other_kind: str | None = None) -> None:
        self.layout, self.lacks = layout, " ".join(filter(None, [other_kind, *layout.lacks()]))
        super().__init__(
            f"{layout.path.name} cannot be imported. {self.lacks} If it has what is needed, "
            f"name each column with --column FIELD=HEADER. Its headers are: {layout.title_list()}."
        )


def find_layout(path: Path, form: Format, options: Options, mappings: Sequence[Mapping] = ()) -> Layout:
    """The likeliest table in the file. It may lack fields, which a person can then map."""
    layout = _likeliest(path, form, options, mappings)
    if not options.encoding and (answer := _remembered_encoding(layout, mappings)):
        options = replace(options, encoding=answer)
        if answer != layout.source.encoding:
            layout = _likeliest(path, form, options, mappings)
    layout.encoding_is_answered = bool(options.encoding)
    layout.ask_encoding([pa.array(layout.header, pa.string())])
    _assign(layout, options, closest(mappings, list(map(key_of, layout.header))))
    return layout


def _remembered_encoding(layout: Layout, mappings: Sequence[Mapping]) -> str | None:
    """The encoding that was named for files with these headers, unless this one is plainly in another."""
    detected = layout.source.encoding
    if encodings.looks_western(detected):
        for encoding in dict.fromkeys(mapping.encoding for mapping in mappings if mapping.encoding):
            keys = [key_of(encodings.reread(header, detected, encoding)) for header in layout.header]
            if (known := closest(mappings, keys)) and known.encoding == encoding:
                return encoding
    return None


def _likeliest(path: Path, form: Format, options: Options, mappings: Sequence[Mapping]) -> Layout:
    layout = _best_of(sources_of(path, form, options), path, form, options, mappings)
    inside, mark = cells_inside(layout.header)
    if len(usual_places(inside, form)) > 1:
        return _best_of([with_rows_unwrapped(layout.source, mark)], path, form, options, mappings)
    return layout


def _best_of(
    sources: list[Source], path: Path, form: Format, options: Options, mappings: Sequence[Mapping]
) -> Layout:
    found, broken = [], None
    for source in sources:
        rows: list[list[str]] = []
        with closing(source.rows(lambda share: None)) as reading:
            try:
                rows.extend(islice(reading, limits.ROWS_ABOVE_HEADER + SAMPLE_ROWS))
            except BrokenRowError as error:  # to be expected with the wrong separator
                broken = broken or error
        if any(cell.strip() for row in rows for cell in row):
            found.append(_best_header(path, form, source, rows, options, mappings))
    if not found:
        raise broken or RankdeskError(f"{path.name} is empty.")
    found.sort(key=lambda entry: entry[0], reverse=True)
    layout = found[0][1]
    limits.at_most(len(layout.header), limits.COLUMNS, "columns")
    rivals = [one.source.sheet for (filled, met, *_), one in found if filled and met == len(form.needs)]
    if len(sheets := list(filter(None, rivals))) > 1:
        raise WhichSheetError(path, sheets)
    return layout


def _best_header(
    path: Path,
    form: Format,
    source: Source,
    rows: list[list[str]],
    options: Options,
    mappings: Sequence[Mapping],
) -> tuple[tuple[int, ...], Layout]:
    """The row that names most fields or, if none names two, the first that is about as full as any."""
    asked = {field_named(name, form): key_of(header) for name, header in options.columns.items()}
    fullness = [sum(bool(cell.strip()) for cell in row) for row in rows[: limits.ROWS_ABOVE_HEADER + 1]]

    def merit(place: int) -> tuple[int, ...]:
        row = rows[place][: limits.COLUMNS]
        keys = {key_of(cell) for cell in row if len(cell) < 100}
        known = closest(mappings, keys)
        named = {**(known.columns if known else {}), **asked}
        fields = usual_places(row, form) | {name: [0] for name, key in named.items() if key and key in keys}
        if len(fields) < 2:
            return 0, 0, fullness[place] >= 0.75 * max(fullness)
        vague = usual_places(row, form, vague=True)
        return sum(need.is_met(fields | vague) for need in form.needs), len(fields), True

    best = max(range(len(fullness)), key=merit) if source.is_table else 0
    sample = [unwrapped(row, len(rows[best])) for row in rows[best + 1 :] if any(row)][:SAMPLE_ROWS]
    layout = Layout(path, form, source, best + 1, rows[best], sample)
    alike = sum(len(row) == len(layout.header) > 1 for row in sample)
    return (bool(sample) or not source.sheet, *merit(best), alike, fullness[best]), layout


def _assign(layout: Layout, options: Options, known: Mapping | None) -> None:
    form, titles = layout.form, layout.titles

    def place(header: str) -> int:
        found = place_of(header, titles)
        if found is None:
            raise RankdeskError(
                f"{layout.path.name} has no column “{header}”. Its headers are: {layout.title_list()}."
            )
        return found

    asked = {field_named(name, form): header for name, header in options.columns.items()}
    chosen = {**(known.columns if known else {}), **asked}
    layout.chosen = {name: place(header) if header else None for name, header in chosen.items()}
    layout.remembered = known is not None and bool(known.columns or known.keep or known.statuses)
    layout.statuses = {**(known.statuses if known else {}), **explained(options.statuses)}
    layout.encoding = known.encoding if known else None
    if layout.encoding_is_answered and not encodings.is_unicode(layout.source.encoding):
        layout.encoding = layout.source.encoding
    places = {name: found for name, found in layout.chosen.items() if found is not None}
    columns = {column.name: column for column in form.columns}

    keys = list(map(key_of, layout.header))
    guessed = {name: [found] for name, found in form.guess(keys).items()}
    if LINK.name in columns:
        guessed[LINK.name] = _links(layout, keys)
    vague = usual_places(layout.header, form, vague=True)
    vague = {name: found for name, found in vague.items() if reads_well(layout, columns[name], found[0])}
    for candidates in (usual_places(layout.header, form), vague, guessed):
        for name, found in candidates.items():
            free = [one for one in found if one not in places.values()]
            if name not in chosen and name not in places and free:
                places[name] = free[0]
                if len({tuple(layout.examples(one)) for one in free} - {()}) > 1:
                    layout.doubled[name] = [titles[one] for one in free]
                elif filled := [one for one in free if layout.examples(one)]:
                    places[name] = filled[0]
    # A choice outranks a usual name; between two usual names, `unless` decides.
    for name in [name for name in columns if name in places]:
        for rival in set(columns[name].unless) & places.keys():
            places.pop(rival if name in chosen and rival not in chosen else name, None)
    form.revise(places, keys, chosen)
    layout.places = places
    layout.doubled = {name: doubles for name, doubles in layout.doubled.items() if name in places}

    if form.keeps_attributes:
        if options.keep is not None:
            layout.kept = [place(header) for header in options.keep]
        elif known:
            layout.kept = [at for key in known.keep if (at := place_of(key, titles)) is not None]
        exported = [found for found, title in enumerate(titles) if title.lower().startswith(ATTRIBUTE_PREFIX)]
        places |= {ATTRIBUTE_PREFIX + titles[found][len(ATTRIBUTE_PREFIX) :]: found for found in exported}
        places |= {ATTRIBUTE_PREFIX + titles[found]: found for found in layout.kept if found not in exported}


def _links(layout: Layout, keys: list[str]) -> list[int]:
    """Find the first column that holds links to listings, whatever its header."""
    for place, key in enumerate(keys):
        if not OTHER_LINKS(key) and (examples := layout.examples(place)) and NUMBERED_LINK(examples[0]):
            return [place]
    return []


def reads_well(layout: Layout, column: Column, place: int) -> bool:
    examples, name = layout.examples(place), column.name
    if not examples:
        return False
    column = layout.explain(column)
    found = parse({name: column}, {name: Texts.from_list(examples)}, {name: layout.titles[place]}, DEFAULTS)
    every = (objection for parsed in found.values() for objection in parsed.objections)
    objections = [objection.rows for objection in every if objection.option in (None, "statuses")]
    return bool(np.any([np.zeros(len(examples), bool), *objections], axis=0).mean() < 0.5)

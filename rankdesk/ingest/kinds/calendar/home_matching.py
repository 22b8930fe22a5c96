"""Finding the homes that a calendar's rows are about: by id, by name, or because the file is about one."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import HomeRow, MarketRow
from rankdesk.core.database.bulk import fetch_in_batches
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.calendar.shapes import PLAIN_ID
from rankdesk.ingest.known_homes import (
    load_markets,
    market_ids_by_home,
    market_names,
    refuse_ambiguous_id_column,
)
from rankdesk.ingest.parsing.headers import header_key, match_headers
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Ints, Mask
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import fold, tokenize

UNIT_SEPARATOR = re.compile(r"[,;|\n]| [+/&] ")
MAX_UNITS = 40  # in one cell
# Headers of columns that a list of reservations has about its guests, and about its figures.
IS_GUEST_HEADER = re.compile("guest|customer|client|email|phone|firstname|lastname|channel").search
IS_FIGURE_HEADER = re.compile(
    "adult|child|infant|pet|guest|people|person|night|price|total|amount|paid|fee|rooms"
).search


class WhichHomeError(RankdeskError):
    """The file does not show which home its rows are about. `question` says so without naming options."""

    def __init__(self, question: str, remedy: str, *, may_be_column: bool = True) -> None:
        super().__init__(f"{question} {remedy}")
        self.question, self.may_be_column = question, may_be_column


@dataclass(frozen=True, eq=False)
class RowHomes:
    """The stored homes of a table's rows, as indexes into `ids` and `market_ids`.

    `first_home` has each row's home or -1, and `other_homes` the rest for rows that name several.
    `unidentified` marks the rows that could be about any home. `ambiguous_homes` are those that share a name
    which some row gives. `key_field` is the field that holds the reservations' own ids.
    """

    markets: list[MarketRow]
    ids: list[str]
    market_ids: Ints
    first_home: Ints
    other_homes: dict[int, list[int]]
    unidentified: Mask
    ambiguous_homes: set[str]
    key_field: str | None

    def row_home_pairs(self, rows: Mask) -> tuple[Ints, Ints]:
        """Return parallel arrays of row and home indexes, with an entry for each home of each given row."""
        found = np.flatnonzero(rows & (self.first_home >= 0))
        more = [(row, home) for row, homes in self.other_homes.items() if rows[row] for home in homes]
        if not more:
            return found, self.first_home[found]
        return np.r_[found, [row for row, _ in more]], np.r_[
            self.first_home[found], [home for _, home in more]
        ]

    def rows_in(self, market: MarketRow) -> Mask:
        return np.append(self.market_ids == market.id, False)[self.first_home]


@dataclass
class _Match:
    """The homes that a cell names, or the `namesakes` if its name is ambiguous. Both are empty if unknown."""

    homes: list[str] = field(default_factory=list)
    namesakes: list[str] = field(default_factory=list)


class _Directory:
    """A lookup of stored homes by id, and by name within one market or all. Names are loaded on first use."""

    def __init__(self, session: Session, market: MarketRow | None) -> None:
        self.session, self.market = session, market
        self.market_of: dict[str, int] = {}

    def load_ids(self, texts: list[str]) -> None:
        """Add to `market_of` those of these texts that are ids of stored homes."""
        self.market_of |= market_ids_by_home(self.session, texts)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str, int]]]:
        query = select(HomeRow.id, HomeRow.name, HomeRow.market_id).where(HomeRow.name.is_not(None))
        if self.market:
            query = query.filter_by(market_id=self.market.id)
        homes = defaultdict(list)
        for rows in fetch_in_batches(self.session, query):
            for home_id, name, market_id in rows:
                homes[_name_key(name)].append((home_id, name, market_id))
        return homes

    def find_by_name(self, text: str) -> list[str]:
        """Return the ids of the homes with this name. Punctuation counts only where it tells some apart."""
        homes = self._by_name.get(_name_key(text), []) if text else []
        homes = [home for home in homes if fold(home[1]) == fold(text)] or homes
        self.market_of |= {home_id: market_id for home_id, _, market_id in homes}
        return sorted(home_id for home_id, _, _ in homes)

    def match(self, text: str, *, by_name: bool, name_first: bool = False) -> _Match:
        """Find the home that a cell names or, failing that, the several that it lists."""

        def find_homes(text: str) -> list[str]:
            by_id = [text] if text in self.market_of else []
            if by_id and not name_first:
                return by_id
            return (self.find_by_name(text) if by_name else []) or by_id

        if not text:
            return _Match()
        if whole := find_homes(text):
            return _Match(homes=whole) if len(whole) == 1 else _Match(namesakes=whole)
        # A name may itself hold a separator, so dynamic programming finds the split into the fewest homes.
        # `best[n]` is the best split of the first n pieces.
        separators = list(UNIT_SEPARATOR.finditer(text))[:MAX_UNITS]
        starts, ends = (
            [0, *(separator.end() for separator in separators)],
            [*(separator.start() for separator in separators), len(text)],
        )
        best: dict[int, list[list[str]]] = {0: []}
        for low, high in combinations(range(len(starts) + 1), 2):
            found = find_homes(text[starts[low] : ends[high - 1]].strip()) if low in best else []
            if found and (high not in best or len(best[low]) + 1 < len(best[high])):
                best[high] = [*best[low], found]
        units = best.get(len(starts), [])
        if any(len(unit) > 1 for unit in units):
            return _Match(namesakes=[home for unit in units for home in unit])
        return _Match(homes=list(dict.fromkeys(unit[0] for unit in units)))


def _name_key(name: str) -> str:
    return " ".join(tokenize(name)) or name


def is_plain_id(layout: Layout, field: str) -> bool:
    """Return whether a field comes from a column headed just "id", which the user did not choose for it."""
    index = layout.column_indexes.get(field)
    return index is not None and field not in layout.chosen and header_key(layout.titles[index]) == PLAIN_ID


def match_homes(session: Session, table: Table, market: MarketRow | None, home: str | None) -> RowHomes:
    """Find each row's homes, and refuse the rows for which that fails.

    `home` is the id of the one home that the whole file is about, if the user gave one.
    """
    directory = _Directory(session, market)
    fields, key_field = _home_fields(directory, table, home)
    codes, matches = _match_cells(directory, table, fields)
    if home is not None:
        _require_home(directory, home)
        others = np.array([match.homes not in ([], [home]) for match in matches], bool)
        if fields:
            table.refuse(others[codes], fields[0], f"is not home {home}, which the file is said to be about")
        matches = [_Match([home])] * max(1, len(matches))
    else:
        _refuse_unmatched(directory, table, fields, codes, matches)

    ids = list(dict.fromkeys(home_id for match in matches for home_id in match.homes))
    index_by_id = {home_id: home_index for home_index, home_id in enumerate(ids)}
    market_ids = np.array([directory.market_of[home_id] for home_id in ids], np.int64)
    first_home = np.array(
        [index_by_id[match.homes[0]] if match.homes else -1 for match in matches], np.int64
    )[codes]
    several = np.array([len(match.homes) > 1 for match in matches], bool)
    other_homes = {
        row: [index_by_id[home_id] for home_id in matches[codes[row]].homes[1:]]
        for row in np.flatnonzero(several[codes]).tolist()
    }
    # An unknown id belongs to no stored home, but an unknown name could be any home's old or new name.
    unidentified = (first_home < 0) & ~table.left_out
    if fields == ["id"] and not _may_hold_names(table.layout):
        unidentified &= table.texts("id").blank
    markets = load_markets(session, [market.id] if market else np.unique(market_ids).tolist())
    ambiguous_homes = {home_id for match in matches for home_id in match.namesakes}
    return RowHomes(
        markets, ids, market_ids, first_home, other_homes, unidentified, ambiguous_homes, key_field
    )


def _home_fields(directory: _Directory, table: Table, home: str | None) -> tuple[list[str], str | None]:
    """Return the fields that name the home, most reliable first, and the field of the reservation's id."""
    layout = table.layout
    fields = [name for name in ("id", "home_name") if name in table]
    key_field = "reservation" if "reservation" in table else None
    if not fields and home is None:
        if layout.source.is_icalendar:
            question = f"{layout.path.name} is the calendar of one home, and does not say which."
            raise WhichHomeError(question, "Name it with --home ID.", may_be_column=False)
        raise WhichHomeError(
            f"{layout.path.name} has no column with the home's id or name.",
            "Name the column with --column id=HEADER or, if the file is about one home, give --home ID. "
            f"Its headers are: {layout.title_list()}.",
        )
    if is_plain_id(layout, "id"):
        if "check_in" not in table:
            refuse_ambiguous_id_column(directory.session, layout)
        elif home is None:
            _refuse_reservation_ids(directory, table)
        elif layout.unused_titles and home not in table.texts("id").distinct.to_pylist():
            return [], key_field or "id"
    elif is_plain_id(layout, "reservation") and _holds_the_homes_ids(directory, table, fields, home):
        table.notes.append(f"The column “{table.title('reservation')}” holds the homes' ids.")
        return ["reservation", *fields], None
    return fields, key_field


def _holds_the_homes_ids(directory: _Directory, table: Table, fields: list[str], home: str | None) -> bool:
    """Return whether a plain "id" only repeats, on most rows, the home that another column gives.

    Raise `WhichHomeError` if that column matches no home at all, while all the ids are homes' ids.
    """
    if not fields:
        return False
    codes, matches = _match_cells(directory, table, fields)
    ids = table.texts("reservation").take(np.arange(len(table))).fill_null("").to_pylist()
    if home is None and not any(match.homes or match.namesakes for match in matches):
        directory.load_ids(ids)
        if all(key in directory.market_of for key in ids):
            raise _ambiguous_columns_error(table.title("reservation"), table.title(fields[0]))
    row_matches = (matches[code] for code in codes.tolist())
    agreeing = sum(
        key in match.homes or key in match.namesakes for key, match in zip(ids, row_matches, strict=True)
    )
    return agreeing > len(table) / 2


def _ambiguous_columns_error(plain_id: str, other: str) -> WhichHomeError:
    return WhichHomeError(
        f"The columns “{plain_id}” and “{other}” could each be the home's: “{plain_id}” may number the "
        "reservations.",
        "Name the home's with --column id=HEADER.",
    )


def _refuse_reservation_ids(directory: _Directory, table: Table) -> None:
    """Raise `WhichHomeError` if other columns suggest that a plain "id" is the reservation's."""
    layout, ids = table.layout, table.texts("id")
    title = table.title("id")
    for other in layout.unused_titles:
        examples = layout.examples(index := layout.titles.index(other))
        if not examples or examples == layout.examples(layout.column_indexes["id"]):
            continue
        directory.load_ids(examples)
        are_ids = all(cell in directory.market_of for cell in examples) and not IS_FIGURE_HEADER(
            header_key(other)
        )
        if are_ids or _names_other_homes(directory, layout, index):
            raise _ambiguous_columns_error(title, other)
    distinct = ids.distinct.to_pylist()
    if len(distinct) == len(table) and any(
        IS_GUEST_HEADER(header_key(other)) for other in layout.unused_titles
    ):
        directory.load_ids(distinct)
        if not all(home_id in directory.market_of for home_id in distinct):
            raise WhichHomeError(
                f"The column “{title}” may number the reservations: no two rows share a value, and not all "
                "are ids of stored homes.",
                "Name the home's column with --column id=HEADER or, if the file is about one home, give "
                "--home ID.",
            )


def _names_other_homes(directory: _Directory, layout: Layout, index: int) -> bool:
    """Return whether a column's sample rows name stored homes, and mostly not those in the id column."""
    id_index = layout.column_indexes["id"]
    rows = (
        row for row in layout.sample if len(row) > max(id_index, index) and any(map(str.isalpha, row[index]))
    )
    matches = ((row[id_index].strip(), directory.match(row[index].strip(), by_name=True)) for row in rows)
    agreeing = [key in home_ids for key, match in matches if (home_ids := match.homes + match.namesakes)]
    return sum(agreeing) < len(agreeing) / 2


def _may_hold_names(layout: Layout) -> bool:
    """Return whether the id column may hold names: the user chose it, or its header is a vague one."""
    index = layout.column_indexes["id"]
    return "id" in layout.chosen or index not in match_headers(layout.header, layout.table_format).get(
        "id", []
    )


def _match_cells(directory: _Directory, table: Table, fields: list[str]) -> tuple[Ints, list[_Match]]:
    """Match each distinct combination of these fields' cells. Return each row's index, and the matches."""
    codes: Ints = np.zeros(len(table), np.int64)
    matches = [_Match()]
    for name in fields:
        column = table.texts(name)
        texts = column.distinct.to_pylist()
        directory.load_ids(texts)
        raw_lists = {}
        if (unknown := np.array([text not in directory.market_of for text in texts], bool)).any():
            # Parsing an id drops the comma of 101,102, so a list of homes is looked for in the raw cell.
            rows = np.flatnonzero(unknown[column.codes])
            unknown_codes, firsts = np.unique(column.codes[rows], return_index=True)
            cells = table.cells(name).take(rows[firsts]).fill_null("").to_pylist()
            raw_lists = {
                code: cell for code, cell in zip(unknown_codes.tolist(), cells, strict=True) if "," in cell
            }
            lists = (raw_lists.get(code, texts[code]) for code in unknown_codes.tolist())
            directory.load_ids([unit.strip() for text in lists for unit in UNIT_SEPARATOR.split(text)])
        by_name = name == "home_name" or (name == "id" and _may_hold_names(table.layout))
        field_matches = [
            directory.match(raw_lists.get(code, text), by_name=by_name, name_first=name == "home_name")
            for code, text in enumerate(texts)
        ]
        if name == fields[0]:
            codes, matches = column.codes, field_matches
        else:
            pairs, codes = np.unique(
                codes.astype(np.int64) * len(field_matches) + column.codes, return_inverse=True
            )
            both = (
                (matches[pair // len(field_matches)], field_matches[pair % len(field_matches)])
                for pair in pairs.tolist()
            )
            matches = [
                earlier if earlier.homes or not (later.homes or later.namesakes) else later
                for earlier, later in both
            ]
        if all(match.homes for match in matches):
            break
    return codes, matches


def _require_home(directory: _Directory, home_id: str) -> None:
    directory.load_ids([home_id])
    if home_id not in directory.market_of:
        raise RankdeskError(f"“{home_id}” is not the id of a stored home.")
    if directory.market and directory.market_of[home_id] != directory.market.id:
        raise RankdeskError(f"“{home_id}” is a home of another market than {directory.market.name}.")


def _describe_homes(ids: list[str]) -> str:
    shown = [*ids[:5], f"{len(ids) - 5:,} more"] if len(ids) > 5 else ids
    return f"{count_noun(len(ids), 'home')}: {join_with_and(shown)}"


def _refuse_unmatched(
    directory: _Directory, table: Table, fields: list[str], codes: Ints, matches: list[_Match]
) -> None:
    """Refuse the rows whose home is missing, unknown, ambiguous or in another market."""
    market, names = directory.market, market_names(directory.session)
    unmatched = np.array([not match.homes for match in matches], bool)[codes]
    shared = np.array([bool(match.namesakes) for match in matches], bool)[codes]
    for name in reversed(fields) if unmatched.any() else ():
        rows = unmatched & ~table.texts(name).blank
        cause = "is the name of several homes" + (
            "" if market else "; name the market if they are in several"
        )
        table.refuse(
            rows & shared, name, cause, detail=lambda row: _describe_homes(matches[codes[row]].namesakes)
        )
        cause = "is not the id of a stored home; import the homes first"
        if name == "home_name" or (name == "id" and _may_hold_names(table.layout)):
            homes = f"a home of {market.name}" if market else "a stored home"
            cause = f"is neither the name nor the id of {homes}"
        table.refuse(rows, name, cause)
        unmatched &= ~rows
    table.refuse(unmatched, fields[0], "is missing")
    if market:
        elsewhere = [
            next(
                (
                    names[market_id]
                    for market_id in map(directory.market_of.__getitem__, match.homes)
                    if market_id != market.id
                ),
                "",
            )
            for match in matches
        ]
        cause = f"is a home of another market than {market.name}"
        rows = np.array(list(map(bool, elsewhere)), bool)[codes]
        table.refuse(rows, fields[0], cause, detail=lambda row: elsewhere[codes[row]])

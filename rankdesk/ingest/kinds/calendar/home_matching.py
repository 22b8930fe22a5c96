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
from rankdesk.core.database.bulk import batches
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.calendar.columns import PLAIN_ID
from rankdesk.ingest.known_homes import market_names, markets_among, refuse_rival_ids, stored_markets
from rankdesk.ingest.parsing.headers import key_of, usual_places
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Ints, Mask
from strategies.base.phrases import count, listing
from strategies.index.text import fold, words

BETWEEN_UNITS = re.compile(r"[,;|\n]| [+/&] ")
MOST_UNITS = 40  # in one cell
# Headers of columns that a list of reservations has about its guests, and about its figures.
ABOUT_GUESTS = re.compile("guest|customer|client|email|phone|firstname|lastname|channel").search
FIGURES = re.compile(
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

    `first` has each row's home or -1, and `further` the other homes of the rows that name several. `strays`
    are the rows that could be about any home, and `suspects` the homes that share a name that some row gives.
    `key_field` is the field that holds the reservations' own ids.
    """

    markets: list[MarketRow]
    ids: list[str]
    market_ids: Ints
    first: Ints
    further: dict[int, list[int]]
    strays: Mask
    suspects: set[str]
    key_field: str | None

    def pairs(self, rows: Mask) -> tuple[Ints, Ints]:
        """Give a row and a home for each home of each of these rows."""
        found = np.flatnonzero(rows & (self.first >= 0))
        more = [(row, home) for row, homes in self.further.items() if rows[row] for home in homes]
        if not more:
            return found, self.first[found]
        return np.r_[found, [row for row, _ in more]], np.r_[self.first[found], [home for _, home in more]]

    def rows_in(self, market: MarketRow) -> Mask:
        return np.append(self.market_ids == market.id, False)[self.first]


@dataclass
class _Match:
    """What a cell says: its `homes`, or the `rivals` that share its name, or nothing."""

    homes: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)


class _Directory:
    """The stored homes by id, and those of one market or of all by name. Names are loaded on first use."""

    def __init__(self, session: Session, market: MarketRow | None) -> None:
        self.session, self.market = session, market
        self.market_of: dict[str, int] = {}

    def look_up(self, texts: list[str]) -> None:
        """Learn which of these texts are ids."""
        self.market_of |= stored_markets(self.session, texts)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str, int]]]:
        query = select(HomeRow.id, HomeRow.name, HomeRow.market_id).where(HomeRow.name.is_not(None))
        if self.market:
            query = query.filter_by(market_id=self.market.id)
        homes = defaultdict(list)
        for rows in batches(self.session, query):
            for home_id, name, market_id in rows:
                homes[_name_key(name)].append((home_id, name, market_id))
        return homes

    def named(self, text: str) -> list[str]:
        """The homes with this name. Punctuation counts only where it tells some apart."""
        homes = self._by_name.get(_name_key(text), []) if text else []
        homes = [home for home in homes if fold(home[1]) == fold(text)] or homes
        self.market_of |= {home_id: market_id for home_id, _, market_id in homes}
        return sorted(home_id for home_id, _, _ in homes)

    def match(self, text: str, *, by_name: bool, name_first: bool = False) -> _Match:
        """Find the home that a cell names or, failing that, the several that it lists."""

        def fitting(text: str) -> list[str]:
            by_id = [text] if text in self.market_of else []
            if by_id and not name_first:
                return by_id
            return (self.named(text) if by_name else []) or by_id

        if not text:
            return _Match()
        if whole := fitting(text):
            return _Match(homes=whole) if len(whole) == 1 else _Match(rivals=whole)
        # A name may hold a comma itself, so any run of pieces is tried. The fewest homes win.
        marks = list(BETWEEN_UNITS.finditer(text))[:MOST_UNITS]
        starts, ends = [0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(text)]
        best: dict[int, list[list[str]]] = {0: []}
        for low, high in combinations(range(len(starts) + 1), 2):
            found = fitting(text[starts[low] : ends[high - 1]].strip()) if low in best else []
            if found and (high not in best or len(best[low]) + 1 < len(best[high])):
                best[high] = [*best[low], found]
        units = best.get(len(starts), [])
        if any(len(unit) > 1 for unit in units):
            return _Match(rivals=[home for unit in units for home in unit])
        return _Match(homes=list(dict.fromkeys(unit[0] for unit in units)))


def _name_key(name: str) -> str:
    return " ".join(words(name)) or name


def is_plain_id(layout: Layout, field: str) -> bool:
    """Whether a field comes from a column headed just "id", and no person said that it should."""
    place = layout.places.get(field)
    return place is not None and field not in layout.chosen and key_of(layout.titles[place]) == PLAIN_ID


def match_homes(session: Session, table: Table, market: MarketRow | None, home: str | None) -> RowHomes:
    """Find each row's homes, and refuse the rows for which that fails. `home` is for a file about one."""
    directory = _Directory(session, market)
    fields, key_field = _home_fields(directory, table, home)
    codes, matches = _matches(directory, table, fields)
    if home is not None:
        _require_home(directory, home)
        others = np.array([match.homes not in ([], [home]) for match in matches], bool)
        if fields:
            table.refuse(others[codes], fields[0], f"is not home {home}, which the file is said to be about")
        matches = [_Match([home])] * max(1, len(matches))
    else:
        _refuse_unmatched(directory, table, fields, codes, matches)

    ids = list(dict.fromkeys(home_id for match in matches for home_id in match.homes))
    index = {home_id: place for place, home_id in enumerate(ids)}
    market_ids = np.array([directory.market_of[home_id] for home_id in ids], np.int64)
    first = np.array([index[match.homes[0]] if match.homes else -1 for match in matches], np.int64)[codes]
    several = np.array([len(match.homes) > 1 for match in matches], bool)
    further = {
        row: [index[home_id] for home_id in matches[codes[row]].homes[1:]]
        for row in np.flatnonzero(several[codes]).tolist()
    }
    # An id that is not stored is some other home's, but a name may be the old or new one of any.
    strays = (first < 0) & ~table.left_out
    if fields == ["id"] and not _may_hold_names(table.layout):
        strays &= table.texts("id").blank
    markets = markets_among(session, [market.id] if market else np.unique(market_ids).tolist())
    suspects = {home_id for match in matches for home_id in match.rivals}
    return RowHomes(markets, ids, market_ids, first, further, strays, suspects, key_field)


def _home_fields(directory: _Directory, table: Table, home: str | None) -> tuple[list[str], str | None]:
    """Decide which fields name the home, surest first, and which holds the reservation's own id."""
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
            refuse_rival_ids(directory.session, layout)
        elif home is None:
            _refuse_reservation_ids(directory, table)
        elif layout.unused and home not in table.texts("id").distinct.to_pylist():
            return [], key_field or "id"
    elif is_plain_id(layout, "reservation") and _holds_the_homes_ids(directory, table, fields, home):
        table.notes.append(f"The column “{table.title('reservation')}” holds the homes' ids.")
        return ["reservation", *fields], None
    return fields, key_field


def _holds_the_homes_ids(directory: _Directory, table: Table, fields: list[str], home: str | None) -> bool:
    """Whether a plain "id" only repeats, on most rows, the home that another column gives.

    Asks if that column gives no home at all, while the ids are all homes'.
    """
    if not fields:
        return False
    codes, matches = _matches(directory, table, fields)
    ids = table.texts("reservation").take(np.arange(len(table))).fill_null("").to_pylist()
    if home is None and not any(match.homes or match.rivals for match in matches):
        directory.look_up(ids)
        if all(key in directory.market_of for key in ids):
            raise _two_columns(table.title("reservation"), table.title(fields[0]))
    own = (matches[code] for code in codes.tolist())
    agreeing = sum(key in match.homes or key in match.rivals for key, match in zip(ids, own, strict=True))
    return agreeing > len(table) / 2


def _two_columns(plain_id: str, other: str) -> WhichHomeError:
    return WhichHomeError(
        f"The columns “{plain_id}” and “{other}” could each be the home's: “{plain_id}” may number the "
        "reservations.",
        "Name the home's with --column id=HEADER.",
    )


def _refuse_reservation_ids(directory: _Directory, table: Table) -> None:
    """Ask about a plain "id" in a list of reservations, where other columns suggest that it is their own."""
    layout, ids = table.layout, table.texts("id")
    title = table.title("id")
    for other in layout.unused:
        examples = layout.examples(place := layout.titles.index(other))
        if not examples or examples == layout.examples(layout.places["id"]):
            continue
        directory.look_up(examples)
        are_ids = all(cell in directory.market_of for cell in examples) and not FIGURES(key_of(other))
        if are_ids or _names_other_homes(directory, layout, place):
            raise _two_columns(title, other)
    distinct = ids.distinct.to_pylist()
    if len(distinct) == len(table) and any(ABOUT_GUESTS(key_of(other)) for other in layout.unused):
        directory.look_up(distinct)
        if not all(home_id in directory.market_of for home_id in distinct):
            raise WhichHomeError(
                f"The column “{title}” may number the reservations: no two rows share a value, and not all "
                "are ids of stored homes.",
                "Name the home's column with --column id=HEADER or, if the file is about one home, give "
                "--home ID.",
            )


def _names_other_homes(directory: _Directory, layout: Layout, place: int) -> bool:
    """Whether a column's first rows name stored homes, and mostly not those of their ids."""
    own = layout.places["id"]
    rows = (row for row in layout.sample if len(row) > max(own, place) and any(map(str.isalpha, row[place])))
    matches = ((row[own].strip(), directory.match(row[place].strip(), by_name=True)) for row in rows)
    agreeing = [key in fitting for key, match in matches if (fitting := match.homes + match.rivals)]
    return sum(agreeing) < len(agreeing) / 2


def _may_hold_names(layout: Layout) -> bool:
    """Whether the id's column is one that a person chose, or has a header such as "Listing"."""
    place = layout.places["id"]
    return "id" in layout.chosen or place not in usual_places(layout.header, layout.form).get("id", [])


def _matches(directory: _Directory, table: Table, fields: list[str]) -> tuple[Ints, list[_Match]]:
    """Match each distinct combination of these fields' cells. Gives each row's place among the matches."""
    codes: Ints = np.zeros(len(table), np.int64)
    matches = [_Match()]
    for name in fields:
        read = table.texts(name)
        texts = read.distinct.to_pylist()
        directory.look_up(texts)
        spelled = {}
        if (unknown := np.array([text not in directory.market_of for text in texts], bool)).any():
            # As an id, 101,102 has lost its comma, so a list is looked for in the cell as it is spelled.
            rows = np.flatnonzero(unknown[read.codes])
            places, firsts = np.unique(read.codes[rows], return_index=True)
            cells = table.cells(name).take(rows[firsts]).fill_null("").to_pylist()
            spelled = {place: cell for place, cell in zip(places.tolist(), cells, strict=True) if "," in cell}
            lists = (spelled.get(place, texts[place]) for place in places.tolist())
            directory.look_up([unit.strip() for text in lists for unit in BETWEEN_UNITS.split(text)])
        by_name = name == "home_name" or (name == "id" and _may_hold_names(table.layout))
        own = [
            directory.match(spelled.get(place, text), by_name=by_name, name_first=name == "home_name")
            for place, text in enumerate(texts)
        ]
        if name == fields[0]:
            codes, matches = read.codes, own
        else:
            pairs, codes = np.unique(codes.astype(np.int64) * len(own) + read.codes, return_inverse=True)
            both = ((matches[pair // len(own)], own[pair % len(own)]) for pair in pairs.tolist())
            matches = [
                earlier if earlier.homes or not (later.homes or later.rivals) else later
                for earlier, later in both
            ]
        if all(match.homes for match in matches):
            break
    return codes, matches


def _require_home(directory: _Directory, home_id: str) -> None:
    directory.look_up([home_id])
    if home_id not in directory.market_of:
        raise RankdeskError(f"“{home_id}” is not the id of a stored home.")
    if directory.market and directory.market_of[home_id] != directory.market.id:
        raise RankdeskError(f"“{home_id}” is a home of another market than {directory.market.name}.")


def _several(ids: list[str]) -> str:
    shown = ids[:5] + [f"{len(ids) - 5:,} more"] * (len(ids) > 5)
    return f"{count(len(ids), 'home')}: {listing(shown)}"


def _refuse_unmatched(
    directory: _Directory, table: Table, fields: list[str], codes: Ints, matches: list[_Match]
) -> None:
    market, names = directory.market, market_names(directory.session)
    unmatched = np.array([not match.homes for match in matches], bool)[codes]
    shared = np.array([bool(match.rivals) for match in matches], bool)[codes]
    for name in reversed(fields) if unmatched.any() else ():
        rows = unmatched & ~table.texts(name).blank
        cause = "is the name of several homes" + (
            "" if market else "; name the market if they are in several"
        )
        table.refuse(rows & shared, name, cause, detail=lambda row: _several(matches[codes[row]].rivals))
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
                (names[own] for own in map(directory.market_of.__getitem__, match.homes) if own != market.id),
                "",
            )
            for match in matches
        ]
        cause = f"is a home of another market than {market.name}"
        rows = np.array(list(map(bool, elsewhere)), bool)[codes]
        table.refuse(rows, fields[0], cause, detail=lambda row: elsewhere[codes[row]])

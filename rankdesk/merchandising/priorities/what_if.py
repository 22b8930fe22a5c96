"""What unsaved priorities would do to a search. Rank is zero-sum, so this also shows who pays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rankdesk.merchandising.priorities.edits import Edit
from strategies.base.arrays import Ints, day_number
from strategies.base.fields import objects
from strategies.candidates import Candidates
from strategies.engine import Ranking, rank
from strategies.index.catalog import Catalog
from strategies.index.homes import column_of
from strategies.index.priorities import DatedPriorities, Priority
from strategies.search import Search


def with_edits(catalog: Catalog, edits: Iterable[Edit]) -> Catalog:
    """The catalog as it would be once these edits, all of homes that it has, were saved."""
    standing: dict[str, int] = {}
    dated: dict[str, list[Priority]] = {}
    for edit in edits:
        if edit.priority.is_dated:
            dated.setdefault(edit.home_id, []).append(edit.priority)
        else:
            standing[edit.home_id] = edit.priority.score
    if standing:
        scores = column_of("priority", list(standing.values()))
        catalog = catalog.changed(homes={"id": objects(standing), "priority": scores})
    if dated:
        # The one set last wins, so one that is replaced need not be taken out.
        old, new = catalog.dated, DatedPriorities().changed(dated)
        both = DatedPriorities(
            np.concatenate([old.home_ids, new.home_ids]), np.concatenate([old.table, new.table])
        )
        catalog = replace(catalog, dated=both)
    return catalog


def dated_in_force(catalog: Catalog, search: Search, row: int) -> Priority | None:
    """The dated priority that decides a home's priority in a search, if one does."""
    entries = np.flatnonzero(catalog.dated_rows == row)
    today = np.full(len(entries), day_number(search.today))
    applying = entries[catalog.dated.apply(entries, today, search.stay)]
    return catalog.dated.priority_at(applying[-1]) if len(applying) else None


def applies_to(search: Search, priority: Priority) -> bool:
    """Whether a priority's dates take in a search. A standing priority's always do."""
    if not priority.is_dated:
        return True
    alone = DatedPriorities().changed({"": [priority]})
    return bool(alone.apply(np.array([0]), np.array([day_number(search.today)]), search.stay)[0])


@dataclass(frozen=True, eq=False)
class Moves:
    """Some of the catalog's rows, with their ranks before and after. Rank 0 means not in the results."""

    rows: Ints
    before: Ints
    after: Ints

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`edited` is in order of new rank. `entering` and `leaving` are about page one."""

    ranking: Ranking
    edited: Moves
    entering: Moves
    leaving: Moves


def what_if(present: Ranking, edits: list[Edit]) -> Outcome:
    """The outcome of edits, given the whole present order."""
    after = rank(with_edits(present.catalog, edits), present.strategy, present.search)

    def moves(rows: Ints) -> Moves:
        return Moves(rows, present.ranks_of(rows), after.ranks_of(rows))

    edited = np.unique(present.catalog.homes.rows_of([edit.home_id for edit in edits]))
    ranks = after.ranks_of(edited)
    page_size = present.search.market.page_size
    old, new = present.rows[:page_size], after.rows[:page_size]
    return Outcome(
        after,
        moves(edited[np.lexsort([ranks, ranks == 0])]),
        moves(new[~np.isin(new, old)]),
        moves(old[~np.isin(old, new)]),
    )


def overruled(after: Ranking, edits: list[Edit]) -> int:
    """How many of the standing edits a dated priority hides in this search."""
    homes = after.catalog.homes
    rows = np.unique(homes.rows_of([edit.home_id for edit in edits if not edit.priority.is_dated]))
    return int((Candidates(after.catalog, after.search, rows).priorities() != homes["priority"][rows]).sum())

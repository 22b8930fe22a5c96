"""Preview what unsaved priorities would do to a search, including which homes they push off page one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rankdesk.merchandising.priorities.edits import Edit
from strategies.base.arrays import Ints, day_number
from strategies.base.fields import object_array
from strategies.candidates import Candidates
from strategies.engine import Ranking, rank
from strategies.index.catalog import Catalog
from strategies.index.homes import column_of
from strategies.index.priorities import DatedPriorities, Priority
from strategies.search import Search


def with_edits(catalog: Catalog, edits: Iterable[Edit]) -> Catalog:
    """Return the catalog as it would be with these edits saved. Every edited home must be in it."""
    base_priorities: dict[str, int] = {}
    dated: dict[str, list[Priority]] = {}
    for edit in edits:
        if edit.priority.is_dated:
            dated.setdefault(edit.home_id, []).append(edit.priority)
        else:
            base_priorities[edit.home_id] = edit.priority.score
    if base_priorities:
        scores = column_of("priority", list(base_priorities.values()))
        catalog = catalog.with_changes(homes={"id": object_array(base_priorities), "priority": scores})
    if dated:
        # The dated priority set last wins, so one that is replaced need not be removed.
        old, new = catalog.dated_priorities, DatedPriorities().with_changes(dated)
        both = DatedPriorities(
            np.concatenate([old.home_ids, new.home_ids]), np.concatenate([old.table, new.table])
        )
        catalog = replace(catalog, dated_priorities=both)
    return catalog


def dated_in_force(catalog: Catalog, search: Search, row: int) -> Priority | None:
    """Return the dated priority that applies to a home in a search, or None if its base priority does."""
    entries = np.flatnonzero(catalog.dated_rows == row)
    today = np.full(len(entries), day_number(search.today))
    applying = entries[catalog.dated_priorities.applies(entries, today, search.stay)]
    return catalog.dated_priorities.priority_at(applying[-1]) if len(applying) else None


def applies_to(search: Search, priority: Priority) -> bool:
    """Return whether a priority's dates cover a search. A base priority covers every search."""
    if not priority.is_dated:
        return True
    alone = DatedPriorities().with_changes({"": [priority]})
    return bool(alone.applies(np.array([0]), np.array([day_number(search.today)]), search.stay)[0])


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
    """The effect of edits on a search.

    `edited` has the edited homes in order of new rank. `entering` and `leaving` are about page one.
    """

    ranking: Ranking
    edited: Moves
    entering: Moves
    leaving: Moves


def what_if(current: Ranking, edits: list[Edit]) -> Outcome:
    """Rank a search again with the edits, and compare that with the complete `current` ranking."""
    after = rank(with_edits(current.catalog, edits), current.strategy, current.search)

    def moves(rows: Ints) -> Moves:
        return Moves(rows, current.ranks_of(rows), after.ranks_of(rows))

    edited = np.unique(current.catalog.homes.rows_of([edit.home_id for edit in edits]))
    ranks = after.ranks_of(edited)
    page_size = current.search.market.page_size
    old, new = current.rows[:page_size], after.rows[:page_size]
    return Outcome(
        after,
        moves(edited[np.lexsort([ranks, ranks == 0])]),
        moves(new[~np.isin(new, old)]),
        moves(old[~np.isin(old, new)]),
    )


def count_overruled(after: Ranking, edits: list[Edit]) -> int:
    """Count the homes whose edited base priority is overruled by a dated priority in this search."""
    homes = after.catalog.homes
    rows = np.unique(homes.rows_of([edit.home_id for edit in edits if not edit.priority.is_dated]))
    return int((Candidates(after.catalog, after.search, rows).priorities() != homes["priority"][rows]).sum())

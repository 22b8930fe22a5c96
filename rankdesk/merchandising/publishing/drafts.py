"""The strategy editor's draft, which may be invalid for a while, and how it would change page one."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from rankdesk.core.errors import FieldPath
from rankdesk.store.catalog.versions import Version
from strategies.base.phrases import count_noun
from strategies.builtin import BUILT_IN, INITIAL_DEFAULT
from strategies.engine import Ranking
from strategies.rules import RULE_KINDS
from strategies.sorts import SORTS
from strategies.strategy import Strategy

LIST_SETTINGS = {("signals",), ("rules",)}


@dataclass
class Draft:
    """A strategy that is being edited.

    `start` is the version that was opened, and `newest` its strategy's newest version at that time. `values`
    keeps the signals while a plain sort is chosen, and the rings while they are off, so that trying one or
    the other loses nothing. `strategy` is the last valid state. `problems` maps each invalid setting to the
    rule that it breaks, or to None if it is simply missing or outside its own limits.
    """

    start: Version
    newest: Version
    values: dict[str, Any] = field(init=False)
    strategy: Strategy = field(init=False)
    problems: dict[FieldPath, str | None] = field(default_factory=dict)
    _rules: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.strategy = self.start.strategy
        given = {name: value for name, value in self.strategy.model_dump(mode="json").items() if value}
        self.values = (
            BUILT_IN[INITIAL_DEFAULT][1].model_dump(mode="json") | {"sort": next(iter(SORTS))} | given
        )
        self.values |= {"is_sorted": "sort" in given, "has_rings": "onion" in given}

    @property
    def is_edited(self) -> bool:
        return bool(self.problems) or self.strategy != self.start.strategy

    def switch_rule(self, kind: str, is_on: bool) -> None:
        """Switch a page rule on or off. A rule that is switched on again gets back the settings it had."""
        rules = self.values["rules"]
        self._rules |= {rule["kind"]: rule for rule in rules}
        rules[:] = [rule for rule in rules if rule["kind"] != kind]
        if is_on:
            rules.append(self._rules.get(kind) or RULE_KINDS[kind].model_validate({}).model_dump(mode="json"))

    def check(self) -> None:
        """Validate `values`, and update `strategy` or `problems` with the result."""
        settings = {name: self.values[name] for name in Strategy.model_fields}
        for unused in ("signals", "keyword_relevance") if self.values["is_sorted"] else ("sort",):
            del settings[unused]
        if not self.values["has_rings"]:
            del settings["onion"]
        try:
            self.strategy, self.problems = Strategy.model_validate(settings), {}
        except ValidationError as error:
            self.problems = {
                _field_path(problem["loc"]): _validator_message(problem) for problem in error.errors()
            }


def _field_path(location: FieldPath) -> FieldPath:
    """Return the path of an invalid setting, without the kind that pydantic inserts after a list index."""
    return location[:2] + location[3:] if location[:1] in LIST_SETTINGS else location


def _validator_message(problem: ErrorDetails) -> str | None:
    return str(problem["ctx"]["error"]) if problem["type"] == "value_error" else None


def describe_first_page_change(live: Ranking, draft: Ranking) -> str:
    """Describe how a draft changes page one of a search. Both rankings must be complete."""
    fewer = live.total - draft.total
    if fewer < 0:
        return (
            f"{_describe_moves(live, draft)} It shows {count_noun(-fewer, 'home')} that the live page rules "
            "hide."
        )
    return _describe_moves(live, draft) + (
        f" Its page rules show {count_noun(fewer, 'home')} fewer." if fewer else ""
    )


def _describe_moves(live: Ranking, draft: Ranking) -> str:
    page_size = live.search.market.page_size
    live_ranks = live.ranks_of(draft.rows[:page_size])
    moved = live_ranks != np.arange(1, len(live_ranks) + 1)
    entering = int(((live_ranks > page_size) | (live_ranks == 0)).sum())
    if not moved.any():
        is_shorter = len(live_ranks) < min(live.total, page_size)
        return f"Page one is {'shorter than' if is_shorter else 'the same as'} live."
    if not entering:
        return f"The draft keeps the homes of page one, and moves {int(moved.sum())} of them."
    others = int(moved.sum()) - entering
    return f"The draft replaces {count_noun(entering, 'home')} on page one" + (
        f" and moves {others} more." if others else "."
    )

"""Settings that are being edited, and may be wrong for a while."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from rankdesk.core.errors import Place
from rankdesk.store.catalog.versions import Version
from strategies.base.phrases import count
from strategies.builtin import BUILT_IN, FIRST_LIVE
from strategies.engine import Ranking
from strategies.rules import RULE_KINDS
from strategies.sorts import SORTS
from strategies.strategy import Strategy

LISTS = {("signals",), ("rules",)}


@dataclass
class Draft:
    """`start` is the version that was opened, and `newest` its strategy's newest version at that time.

    `values` keeps the signals while a plain sort is chosen, and the rings while they are off, so that trying
    one or the other loses nothing. `strategy` is the last valid state. `problems` has each invalid setting,
    with the rule that it breaks, or None if it is simply missing or outside its own limits.
    """

    start: Version
    newest: Version
    values: dict[str, Any] = field(init=False)
    strategy: Strategy = field(init=False)
    problems: dict[Place, str | None] = field(default_factory=dict)
    _rules: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.strategy = self.start.strategy
        own = {name: value for name, value in self.strategy.model_dump(mode="json").items() if value}
        self.values = BUILT_IN[FIRST_LIVE][1].model_dump(mode="json") | {"sort": next(iter(SORTS))} | own
        self.values |= {"is_sorted": "sort" in own, "has_rings": "onion" in own}

    @property
    def is_edited(self) -> bool:
        return bool(self.problems) or self.strategy != self.start.strategy

    def switch_rule(self, kind: str, is_on: bool) -> None:
        """A rule that is switched on again has the settings that it had."""
        rules = self.values["rules"]
        self._rules |= {one["kind"]: one for one in rules}
        rules[:] = [one for one in rules if one["kind"] != kind]
        if is_on:
            rules.append(self._rules.get(kind) or RULE_KINDS[kind].model_validate({}).model_dump(mode="json"))

    def check(self) -> None:
        """Bring `strategy` and `problems` up to date with `values`."""
        settings = {name: self.values[name] for name in Strategy.model_fields}
        for unused in ("signals", "keyword_relevance") if self.values["is_sorted"] else ("sort",):
            del settings[unused]
        if not self.values["has_rings"]:
            del settings["onion"]
        try:
            self.strategy, self.problems = Strategy.model_validate(settings), {}
        except ValidationError as error:
            self.problems = {_place(problem["loc"]): _own_rule(problem) for problem in error.errors()}


def _place(location: Place) -> Place:
    """A setting's place without the kind, which Pydantic puts after a place in a list."""
    return location[:2] + location[3:] if location[:1] in LISTS else location


def _own_rule(problem: ErrorDetails) -> str | None:
    return str(problem["ctx"]["error"]) if problem["type"] == "value_error" else None


def first_page_change(live: Ranking, draft: Ranking) -> str:
    """How page one of one search differs between two whole orders."""
    gone = live.total - draft.total
    if gone < 0:
        return f"{_moves(live, draft)} It shows {count(-gone, 'home')} that the live page rules hide."
    return _moves(live, draft) + f" Its page rules show {count(gone, 'home')} fewer." * bool(gone)


def _moves(live: Ranking, draft: Ranking) -> str:
    size = live.search.market.page_size
    earlier = live.ranks_of(draft.rows[:size])
    moved = earlier != np.arange(1, len(earlier) + 1)
    entering = int(((earlier > size) | (earlier == 0)).sum())
    if not moved.any():
        is_shorter = len(earlier) < min(live.total, size)
        return f"Page one is {'shorter than' if is_shorter else 'the same as'} live."
    if not entering:
        return f"The draft keeps the homes of page one, and moves {int(moved.sum())} of them."
    others = int(moved.sum()) - entering
    return f"The draft replaces {count(entering, 'home')} on page one" + (
        f" and moves {others} more." if others else "."
    )

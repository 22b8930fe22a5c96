"""A ranking strategy: frozen settings that say how a search scores, arranges and adjusts its results."""

from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from strategies.base.settings import Settings
from strategies.rings import Onion
from strategies.rules import RULE_KINDS, Rule
from strategies.signals import Signal
from strategies.sorts import SORTS, SortName
from strategies.values import is_value

MAX_SIGNALS = 30


class Strategy(Settings):
    """Either a plain sort or a sum of signals, optionally arranged in rings and put through page rules."""

    sort: SortName | None = None
    signals: tuple[Signal, ...] = Field((), max_length=MAX_SIGNALS)
    keyword_relevance: bool = Field(
        False,
        title="Multiply the points by keyword relevance",
        description="In a search with a keyword, homes that match it better move up.",
    )
    onion: Onion | None = None
    rules: tuple[Rule, ...] = ()

    @field_validator("keyword_relevance")
    @classmethod
    def _require_non_negative_points(cls, is_on: bool, info: ValidationInfo) -> bool:
        if is_on and info.data.get("sort"):
            raise ValueError("needs points to multiply, and a plain sort has none")
        for signal in info.data.get("signals", ()) if is_on else ():
            if signal.may_be_negative:
                raise ValueError(f"needs points that are never below 0, and “{signal.label}” can be")
        return is_on

    @field_validator("rules")
    @classmethod
    def _sort_rules_into_running_order(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        if len({rule.kind for rule in rules}) < len(rules):
            raise ValueError("should list each rule at most once")
        return tuple(sorted(rules, key=lambda rule: list(RULE_KINDS).index(rule.kind)))

    @model_validator(mode="after")
    def _require_sort_or_signals(self) -> Self:
        if bool(self.sort) == bool(self.signals):
            raise ValueError("a strategy needs either a plain sort or at least one signal, and not both")
        return self

    @property
    def is_personal(self) -> bool:
        """Whether a member's history changes the order."""
        return any(signal.is_personal for signal in self.signals)

    @property
    def window(self) -> int | None:
        """The rescoring window: how many top positions its costly signals score, or None without any."""
        return min(filter(None, [signal.window for signal in self.signals]), default=None)

    @property
    def reads(self) -> tuple[str, ...]:
        """The names of the home values that the order depends on."""
        if self.sort:
            return SORTS[self.sort].values
        return tuple(
            dict.fromkeys(filter(is_value, (name for signal in self.signals for name in signal.reads)))
        )

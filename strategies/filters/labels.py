"""The filters on the whole of one of a home's texts, blind to case and accents."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from strategies.base.arrays import Mask
from strategies.base.fields import ATTRIBUTE_PREFIX, GENDERS
from strategies.candidates import Candidates
from strategies.filters.base import OptionFilter, value_of
from strategies.filters.clauses import Clause, ClauseBuilder, any_of, none_of
from strategies.filters.options import Objection, Option
from strategies.index.text import attribute_index, fold, label_index
from strategies.search import Search


class GenderChoice(NamedTuple):
    """What a guest asked for, and the gender rules that meet it. None stands for a home with no rule."""

    words: str
    rules: tuple[str | None, ...]


GENDER_FILTERS = {
    "women": GenderChoice("women-only", ("women",)),
    "men": GenderChoice("men-only", ("men",)),
    "open-to-women": GenderChoice("open to women", ("women", "any", None)),
    "open-to-men": GenderChoice("open to men", ("men", "any", None)),
    "any": GenderChoice("open to everyone", ("any", None)),
}


class HomeType(OptionFilter):
    name = "home_type"
    cause = "the guest asked for another type of home"
    options = (Option("home_type", "label", "Home type", "Exactly this type."),)
    reads = ("home_type",)
    missing_data = "a home type"

    def keeps(self, homes: Candidates) -> Mask:
        return label_index(homes.catalog.homes, "home_type").has(fold(self.wanted), homes.blocks)

    def clause(self, build: ClauseBuilder) -> Clause:
        return build.labelled("home_type", self.wanted)

    def asks_for(self, search: Search) -> str:
        return f"of the type “{self.wanted}”"

    def reason(self, home: Candidates) -> str:
        return (
            f"Its home type is {value_of(home, 'home_type') or 'unknown'}; the search was for {self.wanted}"
        )

    def none_left(self, homes: Candidates) -> str:
        return f"has the home type “{self.wanted}”"


class Gender(OptionFilter):
    name = "gender"
    cause = "it is not for the gender that the guest asked for"
    options = (
        Option(
            "gender",
            "choice",
            "Gender rule",
            "women or men (only), open-to-women, open-to-men, or any (open to everyone).",
            choices={name: admitted.words.capitalize() for name, admitted in GENDER_FILTERS.items()},
            placeholder="All homes",
        ),
    )
    reads = ("gender",)
    missing_data = "a gender rule"

    def __init__(self, wanted: str) -> None:
        self.words, self.rules = GENDER_FILTERS[wanted]

    def keeps(self, homes: Candidates) -> Mask:
        index, passes = label_index(homes.catalog.homes, "gender"), np.full(len(homes), None in self.rules)
        for rule in GENDERS:
            if (rule in self.rules) != (None in self.rules):
                passes ^= index.has(rule, homes.blocks)
        return passes

    def clause(self, build: ClauseBuilder) -> Clause:
        if None in self.rules:
            return none_of(*(build.labelled("gender", rule) for rule in GENDERS if rule not in self.rules))
        return any_of(*(build.labelled("gender", rule) for rule in self.rules if rule))

    def asks_for(self, search: Search) -> str:
        return self.words

    def reason(self, home: Candidates) -> str:
        rule = value_of(home, "gender")
        has = f"It is {GENDER_FILTERS[fold(rule)].words}" if rule else "It has no gender rule"
        return f"{has}; the search was for homes that are {self.words}"

    def none_left(self, homes: Candidates) -> str:
        return f"is {self.words}"


class Attribute(OptionFilter):
    """Tests one further column of a home. A search has one of these for each COLUMN=VALUE that it gives."""

    name = "attribute"
    cause = None  # it would name a column that guests never see
    options = (
        Option(
            "attributes",
            "pairs",
            "Attributes",
            "COLUMN=VALUE. Repeat for more.",
            flags=("--attribute",),
        ),
    )
    reads = ()

    def __init__(self, attribute: str, wanted: str) -> None:
        self.attribute, self.wanted = attribute, wanted

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        pairs = (pair.partition("=") for pair in search.options["attributes"])
        return [cls(attribute.strip(), wanted) for attribute, _, wanted in pairs]

    @classmethod
    def objection(cls, options: Mapping[str, Any]) -> Objection | None:
        if all("=" in pair for pair in options["attributes"]):
            return None
        return Objection(
            "attributes", "is not written as COLUMN=VALUE", "write each attribute as COLUMN=VALUE"
        )

    def keeps(self, homes: Candidates) -> Mask:
        return attribute_index(homes.catalog.homes, self.attribute).has(fold(self.wanted), homes.blocks)

    def clause(self, build: ClauseBuilder) -> Clause:
        return build.labelled(ATTRIBUTE_PREFIX + self.attribute, self.wanted)

    def asks_for(self, search: Search) -> str:
        return f"whose {self.attribute} is “{self.wanted}”"

    def reason(self, home: Candidates) -> str:
        return f"Its {self.attribute} is not “{self.wanted}”"

    def none_left(self, homes: Candidates) -> str:
        return f"has “{self.wanted}” as its {self.attribute}"

"""The filters that pass homes with every one of some tags or words."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from strategies.base.arrays import Mask
from strategies.base.phrases import join_with_and
from strategies.candidates import Candidates
from strategies.filters.base import OptionFilter
from strategies.filters.clauses import Clause, ClauseBuilder, RemainingHomes, all_of
from strategies.filters.options import Objection, Option
from strategies.index.text import fold, label_index, tokenize
from strategies.search import Search


class AllTerms(OptionFilter):
    """Passes homes that have every one of some terms."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = terms

    @abstractmethod
    def has(self, homes: Candidates, term: str) -> Mask:
        """Test the homes for one term."""

    @abstractmethod
    def term_clause(self, build: ClauseBuilder, term: str) -> Clause:
        """Write the test for one term as an OpenSearch clause."""

    def keeps(self, homes: Candidates) -> Mask:
        passes = np.ones(len(homes), bool)
        for term in self.terms:
            passes &= self.has(homes, term)
        return passes

    def clause(self, build: ClauseBuilder) -> Clause:
        return all_of(*(self.term_clause(build, term) for term in self.terms))

    def lacking(self, homes: Candidates) -> str:
        """List in words the terms that none of the homes has, or else all the terms."""
        absent = [term for term in self.terms if not self.has(homes, term).any()]
        return join_with_and([f"“{term}”" for term in absent or self.terms])

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        counts = remaining.counts([self.term_clause(build, term) for term in self.terms])
        return {"tags": [term for term, homes in zip(self.terms, counts, strict=True) if homes]}


class Tags(AllTerms):
    name = "tags"
    cause = "it lacks a tag that the guest asked for"
    options = (
        Option(
            "tags",
            "labels",
            "Tags",
            "A tag the home must have. Repeat for more.",
            flags=("--tag", "--tags"),
        ),
    )
    reads = ("tags",)

    def has(self, homes: Candidates, term: str) -> Mask:
        return label_index(homes.catalog.homes, "tags").has(fold(term), homes.blocks)

    def term_clause(self, build: ClauseBuilder, term: str) -> Clause:
        return build.labelled("tags", term)

    def asks_for(self, search: Search) -> str:
        return "tagged " + join_with_and([f"“{term}”" for term in self.terms])

    def reason(self, home: Candidates) -> str:
        return f"Not tagged {self.lacking(home)}"

    def none_left(self, homes: Candidates) -> str:
        return f"is tagged {self.lacking(homes)}"


class Keyword(AllTerms):
    name = "keyword"
    cause = "it does not match the guest's keyword"
    options = (
        Option(
            "keyword",
            "text",
            "Keyword",
            "Words that must all be in the name or tags.",
            placeholder="Words in the name or tags",
            headers=("keywords", "search term"),
        ),
    )
    reads = ()  # the words of the name and tags are always indexed, and either is enough to search

    def __init__(self, keyword: str) -> None:
        self.terms = tokenize(keyword)

    @classmethod
    def objection(cls, options: Mapping[str, Any]) -> Objection | None:
        return None if tokenize(options["keyword"]) else Objection("keyword", "has no letters or digits")

    def has(self, homes: Candidates, term: str) -> Mask:
        return homes.word_counts(term) > 0

    def term_clause(self, build: ClauseBuilder, term: str) -> Clause:
        return {"term": {"words": term}}

    def asks_for(self, search: Search) -> str:
        return f"matching “{search.keyword}”"

    def reason(self, home: Candidates) -> str:
        return f"Its name and tags lack {self.lacking(home)}"

    def none_left(self, homes: Candidates) -> str:
        return f"has {self.lacking(homes)} in its name or tags"

"""One home over its market's typical searches."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from rankdesk.desk import Desk
from rankdesk.standing.figures import Figures, Ranks, ranks_over
from rankdesk.standing.subjects import Subject
from rankdesk.typical import TypicalSearches, typical_of
from strategies.arrays import Ints
from strategies.explain import Exclusion, exclusions
from strategies.geo import Point
from strategies.similar import similar_homes

# Why searches miss a home, by filter or page rule. A search that fails several counts under the first.
CAUSES = {
    "active": "it is deactivated",
    "area": "it is too far from the place searched",
    "lets_by": "it is let by another period than the market searched",
    "guests": "it is not listed as large enough for the party",
    "no_calendar": "it has no calendar, which a home needs here to be booked",
    "calendar_start": "its calendar starts after the dates searched",
    "calendar_end": "its calendar does not reach the dates searched",
    "min_nights": "the stay is shorter than its minimum",
    "dates": "it is booked or blocked on the dates searched",
    "price": "its price is outside the guest's range",
    "bedrooms": "it is not listed with that many bedrooms",
    "home_type": "the guest asked for another type of home",
    "gender": "it is not for the gender that the guest asked for",
    "tags": "it lacks a tag that the guest asked for",
    "keyword": "it does not match the guest's keyword",
    "stale": "its availability has not been confirmed lately",
    "reposts": "an older listing of the same home is shown instead",
}
NO_PRICE = "it has no price, and the guest set a limit"
HIDING_RULES = ("stale", "reposts")


@dataclass(frozen=True)
class Place:
    name: str
    centre: Point
    figures: Figures


@dataclass(frozen=True, eq=False)
class Survey:
    """`ranks` has the home's rank in each typical search, and `similar_ranks` those of `similar` homes.

    `missed` counts the searches that do not show it by cause, the commonest first. `failed` names every
    filter that removes it from any.
    """

    typical: TypicalSearches
    ranks: Ranks
    similar: Ints
    similar_ranks: Ranks
    missed: list[tuple[str, int]]
    failed: frozenset[str]

    @property
    def figures(self) -> Figures:
        return Figures.of(self.ranks)

    @property
    def hidden_by(self) -> str | None:
        """The cause, if a page rule takes the home out of most of the searches that it fits."""
        hiding = [(cause, number) for cause, number in self.missed if cause in map(CAUSES.get, HIDING_RULES)]
        return hiding[0][0] if sum(dict(hiding).values()) > self.figures.found else None

    @property
    def places(self) -> list[Place]:
        """Each place searched, from where it ranks best to where it is never found."""
        names = np.array(self.typical.places, object)
        centres = {name: self.typical.centres[name] for name in names}
        places = [Place(name, spot, Figures.of(self.ranks[names == name])) for name, spot in centres.items()]
        return sorted(places, key=lambda place: place.figures.usual or np.inf)

    @property
    def against_similar(self) -> tuple[int, int]:
        """How many similar homes it mostly ranks ahead of, and how many share any search with it."""
        shared = (self.similar_ranks > 0) & (self.ranks > 0)[:, None]
        wins = (shared & (self.ranks[:, None] < self.similar_ranks)).sum(axis=0)
        return int((2 * wins > shared.sum(axis=0)).sum()), int(shared.any(axis=0).sum())


def survey(desk: Desk, subject: Subject) -> Survey:
    catalog, row = subject.catalog, subject.row
    typical = typical_of(desk, subject.snapshot, subject.market, subject.now)
    failures = [exclusions(catalog, subject.live.strategy, search, row) for search in typical.searches]
    shown = [number for number, failed in enumerate(failures) if not failed]
    similar = similar_to(subject)
    ranks = np.zeros((len(typical), 1 + len(similar)), np.uint32)
    ranks[shown] = ranks_over(
        catalog, subject.live.strategy, [typical.searches[one] for one in shown], np.append(row, similar)
    )
    causes = CAUSES | ({"price": NO_PRICE} if np.isnan(catalog.homes["price"][row]) else {})
    missed = Counter(_cause(failed, causes) for failed in failures if failed)
    failed = frozenset(one.filter for own in failures for one in own)
    return Survey(typical, ranks[:, 0], similar, ranks[:, 1:], missed.most_common(), failed)


def similar_to(subject: Subject) -> Ints:
    [rows] = similar_homes(subject.catalog, subject.market, np.array([subject.row]))
    return np.sort(rows[rows >= 0])


def _cause(failed: list[Exclusion], causes: dict[str, str]) -> str:
    names = {one.filter for one in failed}
    return next(
        (cause for name, cause in causes.items() if name in names), "it fails another of the guest's filters"
    )

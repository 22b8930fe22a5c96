"""Making a comparison. What is ranked for a snapshot is kept, so only a further strategy takes time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from rankdesk.analysis.comparison.figures import Figures, even_figures, evenness, figures_of
from rankdesk.analysis.comparison.sample import FirstPages, Sample
from rankdesk.analysis.forecast.runs import FINISHED, Forecast, changed_since, latest_forecast
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import moment_on
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.lifecycle import RUNNING
from rankdesk.tracking.query_sets import typical_of
from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.strategy import Strategy

FEWEST, MOST = 2, 4
USUAL_SEARCHES = 1_000
KEPT_SAMPLES, KEPT_STRATEGIES = 3, 16


class NothingToCompareError(RankdeskError):
    """No search shows any home of the market."""


@dataclass(frozen=True, eq=False)
class Showing:
    """How one strategy does. `redrawn` has some of its figures again for each redraw of the searches."""

    pages: FirstPages
    figures: Figures
    redrawn: dict[str, Floats]

    @classmethod
    def of(cls, pages: FirstPages) -> Self:
        sample = pages.sample
        if not pages.attention.any():
            raise NothingToCompareError(
                f"Not enough data: no typical search shows a home of {sample.market.name} on page one."
            )
        redrawn = [
            (evenness(sample, attention), 0 if sample.new is None else attention[sample.new].sum())
            for attention in map(pages.attention_if, sample.redraws)
        ]
        columns = zip(("evenness", "new_homes_share"), np.array(redrawn).T, strict=True)
        return cls(pages, figures_of(pages), dict(columns))


@dataclass(frozen=True, eq=False)
class _Kept:
    sample: Sample
    even: Figures
    showings: dict[Strategy, Showing] = field(default_factory=dict)

    def showings_of(self, strategies: Sequence[Strategy]) -> tuple[Showing, ...]:
        known = self.showings.copy()  # which other threads may clear
        lacking = [one for one in strategies if one not in known]
        new = dict(zip(lacking, map(Showing.of, FirstPages.of_each(self.sample, lacking)), strict=True))
        if len(known) + len(new) > KEPT_STRATEGIES:
            self.showings.clear()
        self.showings.update(new)
        return tuple((known | new)[one] for one in strategies)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`showings` are in the order of `versions`. `even` is the yardstick of every home being seen equally.

    `forecast` is the latest finished one that has them all and no assumption set by hand. `outdated` says
    what has changed since.
    """

    snapshot: Snapshot
    sample: Sample
    versions: tuple[Version, ...]
    showings: tuple[Showing, ...]
    even: Figures
    forecast: Forecast | None
    outdated: tuple[str, ...]
    coming_forecast: Forecast | None

    @property
    def market(self) -> Market:
        return self.sample.market

    @property
    def labels(self) -> list[str]:
        return [version.label for version in self.versions]

    @property
    def figures(self) -> list[Figures]:
        return [showing.figures for showing in self.showings]

    @cached_property
    def overlaps(self) -> list[list[float]]:
        table = np.ones((len(self.showings), len(self.showings)))
        for (row, one), (column, other) in combinations(enumerate(self.showings), 2):
            table[row, column] = table[column, row] = one.pages.overlap(other.pages)
        return table.tolist()


def compare(
    desk: Desk,
    actor: Actor,
    market: str,
    references: Sequence[str],
    *,
    as_of: date | None = None,
    searches: int = USUAL_SEARCHES,
    snapshot: Snapshot | None = None,
) -> Comparison:
    """Each reference is NAME or NAME@VERSION."""
    actor.require(Right.SEE_INSIDE)
    snapshot = snapshot or desk.snapshot()
    place, versions = snapshot.market(market), versions_to_compare(snapshot, references)
    kept = _kept(desk, snapshot, place, as_of or place.today(datetime.now(UTC)), searches)
    showings = kept.showings_of([version.strategy for version in versions])
    # The running one first: if it finishes between the two questions, it is then found by the second.
    coming, forecast = (latest_forecast(desk, actor, place, versions, state) for state in (RUNNING, FINISHED))
    outdated = tuple(changed_since(desk, forecast)) if forecast else ()
    return Comparison(snapshot, kept.sample, versions, showings, kept.even, forecast, outdated, coming)


def versions_to_compare(snapshot: Snapshot, references: Sequence[str]) -> tuple[Version, ...]:
    if not FEWEST <= len(references) <= MOST:
        raise RankdeskError(f"Name {FEWEST} to {MOST} strategies to compare, not {len(references)}.")
    versions = tuple(map(snapshot.library.find, references))
    if twice := next((one for one in versions if versions.count(one) > 1), None):
        raise RankdeskError(f"{twice.label} is named twice. Name another version as NAME@VERSION.")
    return versions


def _kept(desk: Desk, snapshot: Snapshot, market: Market, day: date, searches: int) -> _Kept:
    own: dict[tuple[int, date, int], _Kept] = snapshot.kept.get("samples", {})
    if (key := (market.id, day, searches)) in own:
        return own[key]
    now = moment_on(day, market, datetime.now(UTC))
    sample = Sample(snapshot.catalog, market, now, typical_of(desk, snapshot, market, now, searches))
    if not len(sample.portfolio):
        raise NothingToCompareError(f"Not enough data: {market.name} has no active homes.")
    kept = _Kept(sample, even_figures(sample))
    snapshot.kept["samples"] = dict([*own.items(), (key, kept)][-KEPT_SAMPLES:])
    return kept

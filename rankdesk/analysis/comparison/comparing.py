"""Build a comparison of strategies. Results are cached on the snapshot, so only a new strategy takes time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from rankdesk.analysis.comparison.figures import Figures, equal_exposure_figures, evenness, figures_of
from rankdesk.analysis.comparison.sample import FirstPages, Sample
from rankdesk.analysis.forecast.runs import FINISHED, Forecast, changes_since_forecast, latest_forecast
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import moment_on
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.lifecycle import RUNNING
from rankdesk.tracking.query_sets import query_set_of
from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.strategy import Strategy

MIN_STRATEGIES, MAX_STRATEGIES = 2, 4
DEFAULT_SEARCH_COUNT = 1_000
MAX_CACHED_SAMPLES, MAX_CACHED_STRATEGIES = 3, 16


class NothingToCompareError(RankdeskError):
    """The market has no active homes, or no search of the sample shows one."""


@dataclass(frozen=True, eq=False)
class StrategyResult:
    """One strategy's first pages and their figures.

    `bootstrap_figures` has "evenness" and "new_homes_share" for each bootstrap sample of the searches.
    """

    pages: FirstPages
    figures: Figures
    bootstrap_figures: dict[str, Floats]

    @classmethod
    def of(cls, pages: FirstPages) -> Self:
        """Compute the figures of `pages`. Raise if they show no home of the market."""
        sample = pages.sample
        if not pages.exposure.any():
            raise NothingToCompareError(
                f"Not enough data: no typical search shows a home of {sample.market.name} on page one."
            )
        resampled = [
            (evenness(sample, exposure), 0 if sample.new_mask is None else exposure[sample.new_mask].sum())
            for exposure in map(pages.exposure_given, sample.bootstrap_samples)
        ]
        columns = zip(("evenness", "new_homes_share"), np.array(resampled).T, strict=True)
        return cls(pages, figures_of(pages), dict(columns))


@dataclass(frozen=True, eq=False)
class _SampleCache:
    """A sample, its equal-exposure baseline, and the results of the strategies ranked on it so far."""

    sample: Sample
    even: Figures
    results: dict[Strategy, StrategyResult] = field(default_factory=dict)

    def results_of(self, strategies: Sequence[Strategy]) -> tuple[StrategyResult, ...]:
        """Return each strategy's result, ranking only those that are not cached."""
        cached = self.results.copy()  # another thread may clear the cache meanwhile
        missing = [strategy for strategy in strategies if strategy not in cached]
        new = dict(
            zip(missing, map(StrategyResult.of, FirstPages.for_strategies(self.sample, missing)), strict=True)
        )
        if len(cached) + len(new) > MAX_CACHED_STRATEGIES:
            self.results.clear()
        self.results.update(new)
        return tuple((cached | new)[strategy] for strategy in strategies)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several strategy versions, measured on the same searches of one market.

    `results` are in the order of `versions`. `even_figures` is the baseline in which every home gets equal
    exposure. `forecast` is the latest finished one that has all the versions and is no what-if, and
    `outdated` has sentences on what has changed since it ran.
    """

    snapshot: Snapshot
    sample: Sample
    versions: tuple[Version, ...]
    results: tuple[StrategyResult, ...]
    even_figures: Figures
    forecast: Forecast | None
    outdated: tuple[str, ...]
    running_forecast: Forecast | None

    @property
    def market(self) -> Market:
        return self.sample.market

    @property
    def labels(self) -> list[str]:
        return [version.label for version in self.versions]

    @property
    def figures(self) -> list[Figures]:
        return [result.figures for result in self.results]

    @cached_property
    def overlaps(self) -> list[list[float]]:
        """The symmetric matrix of the share of page one that each pair of strategies has in common."""
        matrix = np.ones((len(self.results), len(self.results)))
        for (row, first), (column, second) in combinations(enumerate(self.results), 2):
            matrix[row, column] = matrix[column, row] = first.pages.overlap(second.pages)
        return matrix.tolist()


def compare(
    desk: Desk,
    actor: Actor,
    market: str,
    references: Sequence[str],
    *,
    as_of: date | None = None,
    searches: int = DEFAULT_SEARCH_COUNT,
    snapshot: Snapshot | None = None,
) -> Comparison:
    """Compare strategies on a market's typical searches. Each reference is NAME or NAME@VERSION."""
    actor.require(Right.SEE_INSIDE)
    snapshot = snapshot or desk.snapshot()
    found_market, versions = snapshot.market(market), versions_to_compare(snapshot, references)
    cache = _sample_cache(
        desk, snapshot, found_market, as_of or found_market.today(datetime.now(UTC)), searches
    )
    results = cache.results_of([version.strategy for version in versions])
    # Look for a running forecast first: if it finishes between the two queries, the second finds it.
    running, forecast = (
        latest_forecast(desk, actor, found_market, versions, state) for state in (RUNNING, FINISHED)
    )
    outdated = tuple(changes_since_forecast(desk, forecast)) if forecast else ()
    return Comparison(snapshot, cache.sample, versions, results, cache.even, forecast, outdated, running)


def versions_to_compare(snapshot: Snapshot, references: Sequence[str]) -> tuple[Version, ...]:
    """Resolve references to versions, refusing too few, too many or a repeated one."""
    if not MIN_STRATEGIES <= len(references) <= MAX_STRATEGIES:
        raise RankdeskError(
            f"Name {MIN_STRATEGIES} to {MAX_STRATEGIES} strategies to compare, not {len(references)}."
        )
    versions = tuple(map(snapshot.registry.find, references))
    if duplicate := next((version for version in versions if versions.count(version) > 1), None):
        raise RankdeskError(f"{duplicate.label} is named twice. Name another version as NAME@VERSION.")
    return versions


def _sample_cache(desk: Desk, snapshot: Snapshot, market: Market, day: date, searches: int) -> _SampleCache:
    """Return the snapshot's cached sample for this market, day and size, drawing it if there is none."""
    caches: dict[tuple[int, date, int], _SampleCache] = snapshot.cache.get("samples", {})
    if (key := (market.id, day, searches)) in caches:
        return caches[key]
    now = moment_on(day, market, datetime.now(UTC))
    sample = Sample(snapshot.catalog, market, now, query_set_of(desk, snapshot, market, now, searches))
    if not len(sample.portfolio):
        raise NothingToCompareError(f"Not enough data: {market.name} has no active homes.")
    cache = _SampleCache(sample, equal_exposure_figures(sample))
    snapshot.cache["samples"] = dict([*caches.items(), (key, cache)][-MAX_CACHED_SAMPLES:])
    return cache

"""Preview a publication: which markets' guests would get it, from when and until when."""

from dataclasses import dataclass, replace
from datetime import datetime

from rankdesk.merchandising.publishing.clocks import format_market_time
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Publication, StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market
from strategies.base.phrases import format_figure, join_with_and


@dataclass(frozen=True)
class Period:
    """The time during which a market's guests get a publication.

    `start` is None if it starts at once. `successor` is the scheduled publication that ends the period.
    `experiment` is one that is running in the market, whose visitors get their arms instead.
    """

    start: datetime | None
    successor: Publication | None
    experiment: Experiment | None


@dataclass(frozen=True)
class Audience:
    """The markets that a publication reaches, grouped by period, and those that it never reaches."""

    periods: list[tuple[Period, list[Market]]]
    unreached: list[Market]
    sentences: list[str]

    @property
    def markets(self) -> list[Market]:
        return [market for _, markets in self.periods for market in markets]


def audience_of(
    snapshot: Snapshot,
    version: Version | None,
    market: Market | None,
    now: datetime,
    *,
    at: datetime | None = None,
    ending: str | None = None,
) -> Audience:
    """Work out who would get `version` if it were published in `market`, or as the default, now or `at`.

    No `version` hands the market back to the default. `ending` names an experiment that stops with this
    publication. The sentences are plain text and call the version "it".
    """
    new = Publication(0, market.id if market else None, version, at or now, "", None)
    in_order = sorted([*snapshot.registry.publications, new], key=lambda publication: publication.live_from)
    registry = replace(snapshot.registry, publications=tuple(in_order))
    periods: list[tuple[Period, list[Market]]] = []
    unreached = []
    for candidate in [market] if market else snapshot.markets:
        period = _first_period(registry, new, candidate, now, ending)
        if period is None:
            unreached.append(candidate)
        elif same_period := next((markets for other, markets in periods if other == period), None):
            same_period.append(candidate)
        else:
            periods.append((period, [candidate]))
    sentences = [_period_sentence(snapshot, period, markets) for period, markets in periods]
    if not periods:
        sentences.append("No guest gets it until a market follows the default.")
    if unreached:
        keeps = "keeps its own strategy" if len(unreached) == 1 else "keep their own strategies"
        sentences.append(f"{join_with_and([other.name for other in unreached])} {keeps}.")
    return Audience(periods, unreached, sentences)


def _first_period(
    registry: StrategyRegistry, new: Publication, market: Market, now: datetime, ending: str | None
) -> Period | None:
    """Return the first period in which `new` is in effect in a market. The registry must include `new`."""

    def in_effect(moment: datetime) -> Publication | None:
        in_market = registry.current_publication(market.id, moment)
        return (
            in_market
            if in_market and (in_market.version or not new.version)
            else registry.current_publication(None, moment)
        )

    moments = [new.live_from, *(scheduled.live_from for scheduled in registry.scheduled(new.live_from))]
    start = next((moment for moment in moments if in_effect(moment) is new), None)
    if start is None:
        return None
    successor = None
    for moment in moments:
        if moment > start and (later := in_effect(moment)) and later.version != new.version:
            successor = replace(later, live_from=moment)  # an older default, if the market is handed back
            break
    experiment = registry.running_experiments.get(market.id)
    is_ending = experiment and experiment.name == ending
    return Period(start if start > now else None, successor, None if is_ending else experiment)


def _period_sentence(snapshot: Snapshot, period: Period, markets: list[Market]) -> str:
    def time(moment: datetime) -> str:
        return format_market_time(moment, snapshot, markets[0] if len(markets) == 1 else None)

    names = join_with_and([market.name for market in markets])
    when = f"from {time(period.start) if period.start else 'now'}"
    if successor := period.successor:
        label = successor.version.label if successor.version else "the default strategy"
        when += f" until {time(successor.live_from)}, when {label} is scheduled to take over"
    else:
        when += " on"
    experiment = period.experiment
    if experiment is None:
        return f"Guests in {names} get it {when}."
    if experiment.enrolment < 100:
        return (
            f"Guests in {names} get it {when}, except that the {format_figure(experiment.enrolment)}% of "
            f"visitors in the experiment {experiment.name} get their arms while that runs."
        )
    return (
        f"Every visitor in {names} gets an arm of the experiment {experiment.name} while that runs. "
        f"Once it is stopped, they get what is live, which is this {when}."
    )

"""How ranking works, in plain words, generated from a market's live strategy. Anyone may read all of it."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from rankdesk.analysis.rank_reports.placement import count_adjusted_homes, earned_topics
from rankdesk.analysis.rank_reports.reasons import KEYWORD_TEXT
from rankdesk.analysis.rank_reports.topics import Topic
from rankdesk.core.actors import Actor, Right
from rankdesk.merchandising.priorities.rank_targets import priority_weight
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, join_with_and
from strategies.candidates import Candidates
from strategies.rings import Onion, ring_names
from strategies.search import Search
from strategies.search_areas import Circle
from strategies.sorts import SORTS

FILTERING_TEXT = (
    "A search shows only homes that are active, inside the area searched, large enough for the party, free "
    "on the dates, open to a stay of that length, and that match every filter the guest chose. Nothing "
    "brings back a home that fails one of these."
)
TIES_TEXT = "Of two homes that are level, the nearer comes first."


@dataclass(frozen=True)
class Factor:
    """One topic of the strategy, as the public reads it.

    `percent` is its share of the points that all factors together can put between two homes.
    """

    name: str
    percent: int
    meaning: str


@dataclass(frozen=True)
class RankingMethod:
    """The public description of a market's live strategy.

    `factors` go from the largest, and are empty under a plain sort. `steps` are headings with text.

    `placement` says how many homes staff have adjusted, where that has an effect. It is not a factor with a
    share, which would make a rare adjustment look like most of the method.
    """

    market: Market
    summary: str
    factors: list[Factor]
    placement: str | None
    steps: list[tuple[str, str]]


def markets_for_actor(snapshot: Snapshot, actor: Actor) -> list[Market]:
    """Return the markets whose method concerns the actor: for an owner with homes, those of their homes."""
    if actor.may(Right.SEE_INSIDE):
        return snapshot.markets
    homes = snapshot.catalog.homes
    owned_in = set(homes["market"][[owner in actor.owner_ids for owner in homes["owner_id"]] or []].tolist())
    return [market for market in snapshot.markets if market.id in owned_in] or snapshot.markets


def describe_method(snapshot: Snapshot, market: Market, now: datetime | None = None) -> RankingMethod:
    """Describe the strategy that is live in a market at `now`."""
    search = Search(market, market.centre, Circle(), now or datetime.now(UTC))
    strategy = snapshot.registry.live(market.id, search.now).strategy
    homes = Candidates(snapshot.catalog, search, snapshot.catalog.homes.rows_in_market(market.id))
    topics = {topic.name: topic for topic in earned_topics(strategy)}
    factors = _factors(topics, homes)
    if strategy.sort:
        order = SORTS[strategy.sort].description
        summary = f"Homes that fit a search are listed in one plain order: {order[0].lower()}{order[1:]}."
        ordering = f"{order}. Homes for which this is unknown come last."
    else:
        main = join_with_and([topics[factor.name].signals[0].owner_phrase for factor in factors[:4]])
        summary = f"Homes that fit a search earn points {'mainly ' if len(factors) > 4 else ''}for {main}."
        if not factors:
            summary = "Homes that fit a search are listed as our staff have placed them."
        ordering = "Each home's points are added up, and more points come first."
    steps = [
        ("Which homes are shown", FILTERING_TEXT),
        ("In what order", f"{ordering} {TIES_TEXT} A page holds {market.page_size} homes."),
    ]
    if strategy.keyword_relevance:
        steps.append(("Keywords", KEYWORD_TEXT))
    if strategy.onion:
        summary += " The list then takes the best homes from each distance in turn."
        steps.append(("Near and far take turns", _describe_rings(strategy.onion, search)))
    if strategy.rules:
        steps.append(("Rules for the page", " ".join(rule.summary for rule in strategy.rules)))
    placement = None
    if priority_weight(strategy):
        placement = _describe_placement(homes)
        adjusting = (
            "Our staff can move a home up or down, for good or for certain dates, and that can outweigh "
            "other factors. Every such change is recorded with its author and its reason. An owner is told "
            "when one is the main cause of their home's rank, but not its size or its reason."
        )
    else:
        adjusting = (
            "Our staff can adjust a home's placement, but under the present method that has no effect. They "
            "can change the method, and this page then changes with it."
        )
    return RankingMethod(
        market, summary, factors, placement, [*steps, ("Staff can adjust placement", adjusting)]
    )


def _describe_placement(homes: Candidates) -> str:
    active = homes.take(np.flatnonzero(homes.catalog.homes["active"].take(homes.rows)))
    adjusted, market = count_adjusted_homes(active), homes.search.market
    return (
        f"Today {f'{adjusted:,}' if adjusted else 'none'} of the {count_noun(len(active), 'active home')} in "
        f"{market.name} {'are' if adjusted > 1 else 'is'} adjusted up or down."
    )


def _factors(topics: dict[str, Topic], homes: Candidates) -> list[Factor]:
    """Describe each topic with its share of the points, the largest first."""
    spreads = {name: _spread(topic, homes) for name, topic in topics.items()}
    names = sorted(topics, key=lambda name: -spreads[name])
    shares = np.array([spreads[name] for name in names]) * 100 / (sum(spreads.values()) or 1)
    percents = np.floor(shares).astype(int)
    # The largest remainders are rounded up, so that the whole makes 100.
    percents[np.argsort(percents - shares, kind="stable")[: round(shares.sum()) - percents.sum()]] += 1
    market = homes.search.market
    return [
        Factor(name, percent, _meaning(topics[name], market, spreads[name]))
        for name, percent in zip(names, percents.tolist(), strict=True)
    ]


def _spread(topic: Topic, homes: Candidates) -> float:
    """Return the most points that a topic can put between two homes."""
    limits = [None if topic.is_track_record else signal.max_spread for signal in topic.signals]
    spread = sum(limit or 0 for limit in limits)
    unlimited = (signal for signal, limit in zip(topic.signals, limits, strict=True) if limit is None)
    measured = Topic(topic.name, tuple(unlimited))
    # Unbounded signals are measured on the market, without the extremes, which would reveal a home's figures.
    return spread + (float(np.ptp(np.percentile(measured.points(homes), [1, 99]))) if len(homes) else 0)


def _meaning(topic: Topic, market: Market, spread: float) -> str:
    text = " ".join(dict.fromkeys(signal.owner_description(market) for signal in topic.signals))
    return text if spread else f"{text} In this market it makes next to no difference today."


def _describe_rings(onion: Onion, search: Search) -> str:
    names = ring_names(onion.edges(search), search.market)
    turns = [
        f"{count_noun(take, 'home') if not number else take} "
        f"{'at ' if name[0].isdigit() else ''}{name.lower()}"
        for number, (name, take) in enumerate(zip(names, onion.takes, strict=True))
    ]
    scaled = " These distances shrink and grow with the area searched." if onion.scale_with_area else ""
    return (
        "Homes are grouped in rings around the place searched. The list takes the best "
        f"{join_with_and(turns)}, and then goes round again. So a home competes mostly with homes at about "
        f"the same distance.{scaled}"
    )

"""How ranking works, in plain words, generated from a market's live strategy. Anyone may read all of it."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from rankdesk.analysis.rank_reports.placement import adjusted_count, priority_weight
from rankdesk.analysis.rank_reports.reasons import KEYWORD_COUNTS
from rankdesk.analysis.rank_reports.topics import Topic, topics_of
from rankdesk.core.actors import Actor, Right
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import count, figure, listing
from strategies.candidates import Candidates
from strategies.index.homes import RPV_DAYS
from strategies.rings import Onion, ring_names
from strategies.search import Search
from strategies.search_areas import Circle
from strategies.signals.base import BaseSignal
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal, DecaySignal, Fading
from strategies.signals.field import FieldSignal
from strategies.signals.learned import LearnedSignal
from strategies.signals.priority import PrioritySignal
from strategies.signals.taste import TasteSignal
from strategies.sorts import SORTS
from strategies.values import is_date, is_money, label_of

FILTERING = (
    "A search shows only homes that are active, inside the area searched, large enough for the party, free "
    "on the dates, open to a stay of that length, and that match every filter the guest chose. Nothing "
    "brings back a home that fails one of these."
)
TIES = "Of two homes that are level, the nearer comes first."
IN_A_SENTENCE = {"Learned from bookings": "being like the homes that guests book"}
MORE_OF = {
    "good_reviews": "more five-star reviews",
    "reviews": "more reviews",
    "bookings": "more bookings",
    "favorites": "more guests have saved a home",
    "revenue": "more a home earned in the last 12 months",
    "bayesian_rating": "higher its rating, trusted more as reviews add up",
    "external_or_mean_rating": "higher its rating on another site, or else the market's mean",
    **dict.fromkeys(RPV_DAYS, "more a home earned lately for each view of its page"),
}
GROWING_EVER_SLOWER = ("log", "log1p", "log2p", "ln", "ln1p", "ln2p", "sqrt")


@dataclass(frozen=True)
class Factor:
    """`percent` is its share of the points that all factors together can put between two homes."""

    name: str
    percent: int
    meaning: str


@dataclass(frozen=True)
class Method:
    """`factors` go from the weightiest, and are none under a plain sort. `steps` are headings with text.

    `placement` says how many homes staff have adjusted, where that has an effect. It is not a factor with a
    share, which would make a rare adjustment look like most of the method.
    """

    market: Market
    summary: str
    factors: list[Factor]
    placement: str | None
    steps: list[tuple[str, str]]


def markets_of(snapshot: Snapshot, actor: Actor) -> list[Market]:
    """The markets whose method concerns the actor: for an owner who has homes, those of their homes."""
    if actor.may(Right.SEE_INSIDE):
        return snapshot.markets
    homes = snapshot.catalog.homes
    own = set(homes["market"][[owner in actor.owner_ids for owner in homes["owner_id"]] or []].tolist())
    return [market for market in snapshot.markets if market.id in own] or snapshot.markets


def method_in(snapshot: Snapshot, market: Market, now: datetime | None = None) -> Method:
    search = Search(market, market.centre, Circle(), now or datetime.now(UTC))
    strategy = snapshot.library.live(market.id, search.now).strategy
    homes = Candidates(snapshot.catalog, search, snapshot.catalog.homes.rows_in_market(market.id))
    factors = _factors(strategy.signals, homes)
    if strategy.sort:
        order = SORTS[strategy.sort].description
        summary = f"Homes that fit a search are listed in one plain order: {order[0].lower()}{order[1:]}."
        ordering = f"{order}. Homes for which this is unknown come last."
    else:
        main = listing([IN_A_SENTENCE.get(factor.name, factor.name.lower()) for factor in factors[:4]])
        summary = f"Homes that fit a search earn points {'mainly ' * (len(factors) > 4)}for {main}."
        if not factors:
            summary = "Homes that fit a search are listed as our staff have placed them."
        ordering = "Each home's points are added up, and more points come first."
    steps = [
        ("Which homes are shown", FILTERING),
        ("In what order", f"{ordering} {TIES} A page holds {market.page_size} homes."),
    ]
    if strategy.keyword_relevance:
        steps.append(("Keywords", KEYWORD_COUNTS))
    if strategy.onion:
        summary += " The list then takes the best homes from each distance in turn."
        steps.append(("Near and far take turns", _rings(strategy.onion, search)))
    if strategy.rules:
        steps.append(("Rules for the page", " ".join(rule.summary for rule in strategy.rules)))
    placement = None
    if priority_weight(strategy):
        placement = _placement(homes)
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
    return Method(market, summary, factors, placement, [*steps, ("Staff can adjust placement", adjusting)])


def _placement(homes: Candidates) -> str:
    active = homes.take(np.flatnonzero(homes.catalog.homes["active"].take(homes.rows)))
    adjusted, market = adjusted_count(active), homes.search.market
    return (
        f"Today {f'{adjusted:,}' if adjusted else 'none'} of the {count(len(active), 'active home')} in "
        f"{market.name} {'are' if adjusted > 1 else 'is'} adjusted up or down."
    )


def _factors(signals: tuple[BaseSignal, ...], homes: Candidates) -> list[Factor]:
    earned = (signal for signal in signals if not isinstance(signal, PrioritySignal))
    groups = {topic.name: topic for topic in topics_of(earned)}
    reach = {name: _reach(topic, homes) for name, topic in groups.items()}
    names = sorted(groups, key=lambda name: -reach[name])
    shares = np.array([reach[name] for name in names]) * 100 / (sum(reach.values()) or 1)
    percents = np.floor(shares).astype(int)
    # The largest remainders are rounded up, so that the whole makes 100.
    percents[np.argsort(percents - shares, kind="stable")[: round(shares.sum()) - percents.sum()]] += 1
    market = homes.search.market
    return [
        Factor(name, percent, _meanings(groups[name], market, reach[name]))
        for name, percent in zip(names, percents.tolist(), strict=True)
    ]


def _reach(topic: Topic, homes: Candidates) -> float:
    """The most points it can put between two homes."""
    limits = [None if topic.is_track_record else _limit(signal) for signal in topic.signals]
    reach = sum(limit or 0 for limit in limits)
    measured = Topic(
        topic.name, tuple(one for one, limit in zip(topic.signals, limits, strict=True) if limit is None)
    )
    # What is open-ended is measured on the market, leaving out the extremes, which are someone's figures.
    return reach + (float(np.ptp(np.percentile(measured.points(homes), [1, 99]))) if len(homes) else 0)


def _limit(signal: BaseSignal) -> float | None:
    if isinstance(signal, CapacitySignal | Fading | LearnedSignal | TasteSignal):
        return abs(signal.weight)
    if isinstance(signal, FieldSignal) and signal.cap is not None:
        return float(np.ptp(np.append(signal.curve(np.linspace(0, signal.cap, 101)), 0)))
    return None


def _meanings(topic: Topic, market: Market, reach: float) -> str:
    sentences = dict.fromkeys(_meaning(signal, market) for signal in topic.signals)
    return " ".join(sentences) + " In this market it makes next to no difference today." * (not reach)


def _meaning(signal: BaseSignal, market: Market) -> str:
    more = "more" if getattr(signal, "weight", 1) >= 0 else "fewer"
    if isinstance(signal, LearnedSignal):
        return (
            f"Homes like those that guests went on to book earn {more} points. It can weigh price against "
            "similar homes, reviews, photos, reply time, recent interest and how well a home fits the search."
        )
    if isinstance(signal, TasteSignal):
        return (
            f"For a signed-in guest, homes like those they viewed, saved or booked earn {more} points. For "
            "other guests it counts for nothing."
        )
    if isinstance(signal, CapacitySignal):
        per_guest = f", and up to {figure(signal.per_guest)} for each guest" if signal.per_guest else ""
        return f"Homes that sleep more earn {more} points. It counts up to {signal.cap} beds{per_guest}."
    if isinstance(signal, ClosenessSignal):
        return (
            f"Homes nearer the place searched earn {more} points. At "
            f"{market.distance(signal.offset + signal.scale)}, {signal.decay:.0%} of the effect is left."
        )
    if isinstance(signal, DecaySignal):
        if is_date(signal.field):
            nearer = "more recent this date" if not signal.origin else "nearer this date is to a set day"
            return f"The {nearer}, the {more} points a home earns."
        return f"The nearer this is to {_amount(signal.field, signal.origin, market)}, the {more} points."
    if isinstance(signal, FieldSignal):
        return _field_meaning(signal, market)
    return str(signal.__doc__) + " Here they are taken away." * (more == "fewer")


def _field_meaning(signal: FieldSignal, market: Market) -> str:
    more = "more" if (signal.weight >= 0) != (signal.modifier == "reciprocal") else "fewer"
    higher = MORE_OF.get(signal.field, "higher this is")
    text = f"The {'later this date' if is_date(signal.field) else higher}, the {more} points"
    if signal.cap is not None and not is_date(signal.field):
        text += f", up to {_amount(signal.field, signal.cap, market)}"
        text += " times the average" * (signal.field in RPV_DAYS)
    text += ". Each further step counts for less." if signal.modifier in GROWING_EVER_SLOWER else "."
    if (when := signal.when) and when.field == "reviews":
        test = "at least" if when.test == "at_least" else "fewer than"
        unknown = ", or an unknown number" * when.or_unknown
        text += f" That applies with {test} {count(when.value, 'review')}{unknown}."
    elif when:
        test = (
            f"{'at least' if when.test == 'at_least' else 'below'} {_amount(when.field, when.value, market)}"
        )
        text += f" That applies where “{label_of(when.field)}” is {test}{' or unknown' * when.or_unknown}."
    return text


def _amount(field: str, value: float, market: Market) -> str:
    return market.money(value) if is_money(field) else figure(value)


def _rings(onion: Onion, search: Search) -> str:
    names = ring_names(onion.edges(search), search.market)
    turns = [
        f"{count(take, 'home') if not number else take} {'at ' * name[0].isdigit()}{name.lower()}"
        for number, (name, take) in enumerate(zip(names, onion.takes, strict=True))
    ]
    scaled = " These distances shrink and grow with the area searched." * onion.scale_with_area
    return (
        f"Homes are grouped in rings around the place searched. The list takes the best {listing(turns)}, "
        f"and then goes round again. So a home competes mostly with homes at about the same distance.{scaled}"
    )

"""Why a home ranks where it does, in sentences that compare it with similar homes and with page one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rankdesk.results import page_of_rank
from rankdesk.standing.subjects import Subject
from strategies.arrays import Floats, Ints
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.explain import Explanation, RingPlace
from strategies.phrases import count, figure
from strategies.search import PAGE_SIZE
from strategies.signals.base import BaseSignal, shown_value
from strategies.signals.decay import ClosenessSignal
from strategies.similar import FEWEST
from strategies.sorts import SORTS
from strategies.values import label_of

Effect = Literal["helps", "holds back", "neutral"]

# What guests can see of any home. An owner is told about no other value, since a comparison would give
# away a neighbour's; nor about a signal that does not say what it reads, such as priority.
PUBLIC_VALUES = frozenset(
    {"capacity", "bedrooms", "price", "rating", "stars", "external_rating", "min_nights", "listed_on"}
    | {"reviews", "five_star_reviews", "good_reviews", "photo_count", "reply_hours", "confirmed_on"}
    | {"bayesian_rating", "external_or_mean_rating", "name", "area", "home_type", "tags"}
)
SLIGHT = 0.02  # of the spread of a signal's points among the results
KEYWORD_COUNTS = (
    "When a guest types words, a home's points are multiplied by how well its name and tags match them. "
    "A word counts for more where it is rare, and where the name and the list of tags are short."
)
STAFF_MAY_ADJUST = "Our staff can also move any home up or down, for example to give a new home a start."


@dataclass(frozen=True)
class Reason:
    topic: str
    text: str
    effect: Effect = "neutral"


def is_public(signal: BaseSignal) -> bool:
    return isinstance(signal, ClosenessSignal) or (
        bool(signal.reads) and PUBLIC_VALUES.issuperset(signal.reads)
    )


def reasons_for(subject: Subject, ranking: Ranking, similar: Ints, why: Explanation) -> list[Reason]:
    """What holds it back most comes first. `ranking` is a whole order, which need not hold the home."""
    strategy = ranking.strategy
    enough = len(similar) >= FEWEST
    home, peers, results = (
        Candidates(ranking.catalog, ranking.search, np.sort(rows))
        for rows in (np.array([subject.row]), similar if enough else similar[:0], ranking.rows)
    )
    compared = _Compared(home, peers, results, _leaders(ranking, subject.row))
    if strategy.sort:
        reasons = _sorted_by(compared, strategy.sort)
    else:
        told = [signal for signal in strategy.signals if subject.inside or is_public(signal)]
        weighed = sorted((_signal(compared, one, subject.inside) for one in told), key=lambda pair: pair[0])
        reasons = [reason for _, reason in weighed]
    if ranking.search.keyword and strategy.keyword_relevance:
        reasons.append(Reason("Keyword", KEYWORD_COUNTS))
    if why.ring:
        reasons.append(_ring(why.ring))
    reasons += [
        Reason(shift.label, str(shift), "helps" if shift.after < shift.before else "holds back")
        for shift in why.shifts
    ]
    if not enough:
        reasons.append(Reason("Similar homes", "There are too few nearby for a fair comparison."))
    if not subject.inside and any(signal.name == "priority" for signal in strategy.signals):
        reasons.append(Reason("Placement", STAFF_MAY_ADJUST))
    return reasons


@dataclass(frozen=True, eq=False)
class _Compared:
    home: Candidates
    similar: Candidates
    results: Candidates
    leaders: Candidates


def _leaders(ranking: Ranking, row: int) -> Candidates:
    """Page one, if the home is on a later page."""
    rank = int(ranking.ranks_of(np.array([row]))[0])
    rows = ranking.rows[: PAGE_SIZE if rank and page_of_rank(rank) > 1 else 0]
    return Candidates(ranking.catalog, ranking.search, np.sort(rows))


def _middle(homes: Candidates, keys: Floats) -> Candidates:
    """The median home, so that a sentence quotes a value that a real home has."""
    return homes.take(np.argsort(keys, kind="stable")[[len(keys) // 2]])


def _signal(compared: _Compared, signal: BaseSignal, with_points: bool) -> tuple[float, Reason]:
    """A reason, with the points that the home has over similar homes."""
    own = float(signal.points(compared.home)[0])
    slight = SLIGHT * float(np.ptp(np.append(signal.points(compared.results), own))) + 1e-9

    def versus(homes: Candidates) -> tuple[float, str]:
        usual = _middle(homes, signal.points(homes))
        return own - float(signal.points(usual)[0]), _evidence(signal, usual)

    sentences, gap = [f"{_upper_first(_evidence(signal, compared.home))}."], 0.0
    effect: Effect = "neutral"
    if len(compared.similar):
        gap, theirs = versus(compared.similar)
        if abs(gap) <= slight:
            sentences.append("Similar homes nearby do about the same.")
        else:
            effect = "helps" if gap > 0 else "holds back"
            points = f" by {count(round(abs(gap), 1), 'point')}" if with_points else ""
            sentences.append(
                f"That puts it {'ahead of' if gap > 0 else 'behind'} similar homes nearby ({theirs}){points}."
            )
    if len(compared.leaders):
        lead, theirs = versus(compared.leaders)
        if lead < -5 * slight:
            sentences.append(f"Homes on page one do better here ({theirs}).")
    return gap, Reason(signal.label, " ".join(sentences), effect)


def _evidence(signal: BaseSignal, home: Candidates) -> str:
    if signal.reads == ("good_reviews",):
        return _good_reviews(home)
    if signal.reads == ("capacity",) and not np.isnan(capacity := home.values("capacity")[0]):
        return f"sleeps {figure(capacity)}"
    return signal.evidence(home)


def _good_reviews(home: Candidates) -> str:
    """Where they are worked out from the rating they can be a fraction, which would only puzzle."""
    good = float(home.values("good_reviews")[0])
    if np.isnan(good) and home.values("reviews")[0] != 0:
        return "rating unknown, so no reviews count"
    if not good > 0:
        return "no five-star reviews"
    return f"{'' if good.is_integer() else 'about '}{count(max(round(good), 1), 'five-star review')}"


def _upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sorted_by(compared: _Compared, name: str) -> list[Reason]:
    sort = next(one for key, one in SORTS.items() if key == name)

    def shown(home: Candidates, value: str | None) -> str:
        if value == "good_reviews":
            return _good_reviews(home)
        return shown_value(home, value) if value else f"{home.search.market.distance(home.miles[0])} away"

    reasons = [Reason("Order", f"{sort.description}. Nothing else counts.")]
    for number, value in enumerate(sort.values or (None,)):
        text = f"{_upper_first(shown(compared.home, value))}."
        effect: Effect = "neutral"
        if len(compared.similar):
            usual = _middle(compared.similar, sort.keys(compared.similar)[number])
            own, theirs = (sort.keys(one)[number][0] for one in (compared.home, usual))
            if own == theirs:
                text += " Similar homes nearby do about the same."
            else:
                effect = "helps" if own < theirs else "holds back"
                side = "ahead of" if own < theirs else "behind"
                text += f" That puts it {side} similar homes nearby ({shown(usual, value)})."
        reasons.append(Reason(label_of(value) if value else "Distance", text, effect))
    return reasons


def _ring(ring: RingPlace) -> Reason:
    turn = page_of_rank(ring.place, ring.take)
    return Reason(
        "Ring",
        f"It is in the ring “{ring.name}” around the place searched, at place {ring.place:,} of "
        f"{ring.size:,}. The rings take turns and this one gives {count(ring.take, 'home')} a turn, so it "
        f"comes in turn {turn:,}.",
    )

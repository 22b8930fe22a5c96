"""Why a home ranks where it does, in sentences that compare it with similar homes and with page one."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from rankdesk.analysis.rank_reports.placement import (
    STAFF_PLACEMENT,
    StaffDecision,
    has_priority_signal,
    main_obstacle,
)
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.topics import Topic, topics_of
from rankdesk.search.results import page_of_rank
from strategies.base.arrays import Floats, Ints
from strategies.base.markets import Market
from strategies.base.phrases import count
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.explain import Explanation, RingPlace, Shift
from strategies.features.similar import FEWEST
from strategies.signals.base import Influence, shown_value
from strategies.signals.value_text import good_reviews_text
from strategies.sorts import SORTS
from strategies.values import label_of

Effect = Literal["holds back", "neutral", "helps"]

MOST_FEATURES = 6
FEWEST_TO_HIDE_AMONG = 50
SLIGHT = 0.02  # of the spread of a signal's points among the results
KEYWORD_COUNTS = (
    "When a guest types words, a home's points are multiplied by how well its name and tags match them. "
    "A word counts for more where it is rare, and where the name and the list of tags are short."
)
PRIVATE_CAUSE = "This holds it back most. The figures are private, so they are not compared here."
STAFF_MAY_ADJUST = "Our staff can also move any home up or down, for example to give a new home a start."


@dataclass(frozen=True)
class Reason:
    topic: str
    text: str
    effect: Effect = "neutral"


def reasons_for(subject: Subject, ranking: Ranking, similar: Ints, why: Explanation) -> list[Reason]:
    """What holds it back most comes first. `ranking` is a whole order, which need not hold the home."""
    strategy = ranking.strategy
    enough = len(similar) >= FEWEST
    home, peers, results = (
        Candidates(ranking.catalog, ranking.search, np.sort(rows))
        for rows in (np.array([subject.row]), similar if enough else similar[:0], ranking.rows)
    )
    obstacle = main_obstacle(ranking, subject.row)
    leaders = _leaders(ranking, subject.row)
    if isinstance(obstacle, StaffDecision):  # then what those homes do better is not why they are ahead
        leaders = leaders.take(leaders.rows[:0])
    compared = _Compared(home, peers, results, leaders)
    if strategy.sort:
        reasons = _sorted_by(compared, strategy.sort)
    else:
        reasons = _scored_by(compared, topics_of(strategy.signals), subject)
    if isinstance(obstacle, Topic) and not subject.inside and _is_untold(obstacle, compared):
        reasons.insert(0, Reason(obstacle.name, PRIVATE_CAUSE, "holds back"))
    if ranking.search.keyword and strategy.keyword_relevance:
        reasons.append(Reason("Keyword", KEYWORD_COUNTS))
    if why.ring:
        reasons.append(_ring(why.ring))
    for shift in why.shifts:
        reasons.insert(0 if shift.after > shift.before else len(reasons), _shift(shift))
    if not enough:
        reasons.append(Reason("Similar homes", "There are too few nearby for a fair comparison."))
    if not subject.inside and has_priority_signal(strategy):
        reasons.append(Reason(STAFF_PLACEMENT, STAFF_MAY_ADJUST))
    return led_by(obstacle, reasons) if isinstance(obstacle, StaffDecision) else reasons


def led_by(decision: StaffDecision, reasons: list[Reason]) -> list[Reason]:
    """The reasons with a staff decision first, in place of anything else that they say of placement."""
    first = Reason(
        STAFF_PLACEMENT, f"{_upper_first(decision.value)}, which holds it back most.", "holds back"
    )
    return [first, *(one for one in reasons if one.topic != STAFF_PLACEMENT)]


@dataclass(frozen=True, eq=False)
class _Compared:
    home: Candidates
    similar: Candidates
    results: Candidates
    leaders: Candidates


def _is_untold(topic: Topic, compared: _Compared) -> bool:
    """Whether an owner gets no other word on a topic, in a search wide enough to give away no neighbour."""
    if topic.is_public or topic.is_track_record or len(compared.results) < FEWEST_TO_HIDE_AMONG:
        return False
    return topic.signals[0].reason_breakdown(compared.home, for_staff=False) is None


def _leaders(ranking: Ranking, row: int) -> Candidates:
    """The homes of page one that are above it."""
    rank = int(ranking.ranks_of(np.array([row]))[0])
    rows = ranking.rows[: min(max(rank - 1, 0), ranking.search.market.page_size)]
    return Candidates(ranking.catalog, ranking.search, np.sort(rows))


def _middle(homes: Candidates, keys: Floats) -> Candidates:
    """The median home, so that a sentence quotes a value that a real home has."""
    return homes.take(np.argsort(keys, kind="stable")[[len(keys) // 2]])


def _scored_by(compared: _Compared, topics: list[Topic], subject: Subject) -> list[Reason]:
    weighed: list[tuple[float, Reason]] = []
    notes, search = [], compared.home.search
    market = Candidates(
        compared.home.catalog, search, compared.home.catalog.homes.active_in_market(search.market.id)
    )
    for topic in topics:
        if breakdown := topic.signals[0].reason_breakdown(compared.home, for_staff=subject.inside):
            strongest = breakdown.influences[:MOST_FEATURES]
            weighed += [_influence(influence, subject.inside) for influence in strongest]
            if breakdown.note:
                notes.append(Reason(topic.name, breakdown.note))
        elif topic.is_track_record:
            gaps = topic.points(compared.home)[0] - topic.points(market)
            if not gaps.any():
                continue  # the market has no such figures
            if subject.inside:
                weighed.append(_topic(compared, topic, with_points=True))
            else:
                weighed.append(_track_record(gaps, topic, search.market))
        elif subject.inside or topic.is_public:
            weighed.append(_topic(compared, topic, subject.inside))
    weighed.sort(key=lambda pair: (get_args(Effect).index(pair[1].effect), pair[0]))
    return [reason for _, reason in weighed] + notes


def _topic(compared: _Compared, topic: Topic, with_points: bool) -> tuple[float, Reason]:
    """A reason, with the points that the home has over similar homes."""
    own = float(topic.points(compared.home)[0])
    slight = SLIGHT * float(np.ptp(np.append(topic.points(compared.results), own))) + 1e-9

    def versus(homes: Candidates) -> tuple[float, str]:
        usual = _middle(homes, topic.points(homes))
        return own - float(topic.points(usual)[0]), topic.evidence(usual)

    sentences, gap = [f"{_upper_first(topic.evidence(compared.home))}."], 0.0
    effect: Effect = "neutral"
    if len(compared.similar):
        gap, theirs = versus(compared.similar)
        if abs(gap) <= slight:
            sentences.append("Similar homes nearby do about the same.")
        else:
            effect = "helps" if gap > 0 else "holds back"
            sentences.append(_puts(gap, f"similar homes nearby ({theirs})", with_points))
    if len(compared.leaders):
        lead, theirs = versus(compared.leaders)
        if lead < -5 * slight:
            where = (
                "on page one"
                if len(compared.leaders) == compared.home.search.market.page_size
                else "above it"
            )
            sentences.append(f"Homes {where} do better here ({theirs}).")
            effect = "holds back" if effect == "neutral" else effect
    return gap, Reason(topic.name, " ".join(sentences), effect)


def _puts(gap: float, others: str, with_points: bool) -> str:
    points = f" by {count(round(abs(gap), 1), 'point')}" if with_points else ""
    return f"That puts it {'ahead of' if gap > 0 else 'behind'} {others}{points}."


def _track_record(gaps: Floats, topic: Topic, market: Market) -> tuple[float, Reason]:
    """From its lead over each home, in tenths of the whole market, which no search can narrow down."""
    if len(gaps) < FEWEST_TO_HIDE_AMONG:
        return 0, Reason(
            topic.name, "It counts too. Other homes' figures are private, so it is not compared."
        )
    better, worse = (round(10 * float(side.mean())) for side in (gaps < 0, gaps > 0))
    share = {0: "Few or no", 10: "Nearly all"}.get(better, f"About {better} in 10")
    effect: Effect = "neutral" if better == worse else "holds back" if better > worse else "helps"
    return float(np.median(gaps)), Reason(
        topic.name, f"{share} homes in {market.name} do better here.", effect
    )


def _influence(influence: Influence, with_points: bool) -> tuple[float, Reason]:
    """Word one feature's influence as a reason, and return it with its points."""
    comparison = _puts(influence.points, f"a typical result ({influence.usual})", with_points)
    effect: Effect = "helps" if influence.points > 0 else "holds back"
    return influence.points, Reason(influence.label, f"{_upper_first(influence.own)}. {comparison}", effect)


def _upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sorted_by(compared: _Compared, name: str) -> list[Reason]:
    sort = next(one for key, one in SORTS.items() if key == name)

    def shown(home: Candidates, value: str | None) -> str:
        if value == "good_reviews":
            return good_reviews_text(home)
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


def _shift(shift: Shift) -> Reason:
    way = "up" if shift.after < shift.before else "down"
    text = f"This rule moved it {way} from rank {shift.before:,} to {shift.after:,}. {shift.summary}"
    return Reason(shift.label, text, "helps" if way == "up" else "holds back")


def _ring(ring: RingPlace) -> Reason:
    turn = page_of_rank(ring.place, ring.take)
    return Reason(
        "Ring",
        f"It is in the ring “{ring.name}” around the place searched, at place {ring.place:,} of "
        f"{ring.size:,}. The rings take turns and this one gives {count(ring.take, 'home')} a turn, so it "
        f"comes in turn {turn:,}.",
    )

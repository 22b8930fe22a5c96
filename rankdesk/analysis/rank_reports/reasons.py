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
from strategies.base.phrases import count_noun
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.explain import Explanation, RingPlace, Shift
from strategies.features.similar import MIN_SIMILAR_HOMES
from strategies.signals.base import Influence, shown_value
from strategies.signals.value_text import good_reviews_text
from strategies.sorts import SORTS
from strategies.values import label_of

Effect = Literal["holds back", "neutral", "helps"]

MAX_FEATURES = 6
MIN_ANONYMITY_SET = 50  # homes; a comparison with fewer could reveal one home's private figures
NEGLIGIBLE_GAP = 0.02  # of the spread of a signal's points among the results
KEYWORD_TEXT = (
    "When a guest types words, a home's points are multiplied by how well its name and tags match them. "
    "A word counts for more where it is rare, and where the name and the list of tags are short."
)
PRIVATE_CAUSE = "This holds it back most. The figures are private, so they are not compared here."
STAFF_MAY_ADJUST = "Our staff can also move any home up or down, for example to give a new home a start."


@dataclass(frozen=True)
class Reason:
    """A sentence or two on one topic, and its effect on the home's rank."""

    topic: str
    text: str
    effect: Effect = "neutral"


def reasons_for(subject: Subject, ranking: Ranking, similar: Ints, explanation: Explanation) -> list[Reason]:
    """Return the reasons for a home's rank, with what holds it back most first.

    `ranking` is a full ranking, which need not hold the home. `similar` has the rows of similar homes.
    """
    strategy = ranking.strategy
    enough = len(similar) >= MIN_SIMILAR_HOMES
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
        reasons = _sort_reasons(compared, strategy.sort)
    else:
        reasons = _signal_reasons(compared, topics_of(strategy.signals), subject)
    if (
        isinstance(obstacle, Topic)
        and not subject.is_staff_view
        and _needs_private_notice(obstacle, compared)
    ):
        reasons.insert(0, Reason(obstacle.name, PRIVATE_CAUSE, "holds back"))
    if ranking.search.keyword and strategy.keyword_relevance:
        reasons.append(Reason("Keyword", KEYWORD_TEXT))
    if explanation.ring:
        reasons.append(_ring_reason(explanation.ring))
    for shift in explanation.shifts:
        reasons.insert(0 if shift.after > shift.before else len(reasons), _shift_reason(shift))
    if not enough:
        reasons.append(Reason("Similar homes", "There are too few nearby for a fair comparison."))
    if not subject.is_staff_view and has_priority_signal(strategy):
        reasons.append(Reason(STAFF_PLACEMENT, STAFF_MAY_ADJUST))
    return lead_with_staff_decision(obstacle, reasons) if isinstance(obstacle, StaffDecision) else reasons


def lead_with_staff_decision(decision: StaffDecision, reasons: list[Reason]) -> list[Reason]:
    """Return the reasons with a staff decision first, replacing any other reason about placement."""
    first = Reason(
        STAFF_PLACEMENT, f"{_upper_first(decision.value)}, which holds it back most.", "holds back"
    )
    return [first, *(reason for reason in reasons if reason.topic != STAFF_PLACEMENT)]


@dataclass(frozen=True, eq=False)
class _Compared:
    """The home and the groups that it is compared with. `leaders` are above it on page one."""

    home: Candidates
    similar: Candidates
    results: Candidates
    leaders: Candidates


def _needs_private_notice(topic: Topic, compared: _Compared) -> bool:
    """Return whether a topic is private and would otherwise go unmentioned to the owner.

    It is False in a search so narrow that naming the topic would give away a neighbour's figures.
    """
    if topic.is_public or topic.is_track_record or len(compared.results) < MIN_ANONYMITY_SET:
        return False
    return topic.signals[0].reason_breakdown(compared.home, for_staff=False) is None


def _leaders(ranking: Ranking, row: int) -> Candidates:
    """Return the homes of page one that rank above the home."""
    rank = int(ranking.ranks_of(np.array([row]))[0])
    rows = ranking.rows[: min(max(rank - 1, 0), ranking.search.market.page_size)]
    return Candidates(ranking.catalog, ranking.search, np.sort(rows))


def _median_home(homes: Candidates, keys: Floats) -> Candidates:
    """Return the median home by `keys`, so that a sentence quotes a value that a real home has."""
    return homes.take(np.argsort(keys, kind="stable")[[len(keys) // 2]])


def _signal_reasons(compared: _Compared, topics: list[Topic], subject: Subject) -> list[Reason]:
    """Return the reasons under a strategy of signals, from what holds back most to what helps."""
    scored: list[tuple[float, Reason]] = []
    notes, search = [], compared.home.search
    market_homes = Candidates(
        compared.home.catalog, search, compared.home.catalog.homes.active_in_market(search.market.id)
    )
    for topic in topics:
        if breakdown := topic.signals[0].reason_breakdown(compared.home, for_staff=subject.is_staff_view):
            strongest = breakdown.influences[:MAX_FEATURES]
            scored += [_influence_reason(influence, subject.is_staff_view) for influence in strongest]
            if breakdown.note:
                notes.append(Reason(topic.name, breakdown.note))
        elif topic.is_track_record:
            gaps = topic.points(compared.home)[0] - topic.points(market_homes)
            if not gaps.any():
                continue  # the market has no such figures
            if subject.is_staff_view:
                scored.append(_topic_reason(compared, topic, with_points=True))
            else:
                scored.append(_track_record_reason(gaps, topic, search.market))
        elif subject.is_staff_view or topic.is_public:
            scored.append(_topic_reason(compared, topic, subject.is_staff_view))
    scored.sort(key=lambda pair: (get_args(Effect).index(pair[1].effect), pair[0]))
    return [reason for _, reason in scored] + notes


def _topic_reason(compared: _Compared, topic: Topic, with_points: bool) -> tuple[float, Reason]:
    """Compare the home with similar homes and the leaders. Return its lead in points and the reason."""
    home_points = float(topic.points(compared.home)[0])
    negligible = NEGLIGIBLE_GAP * float(np.ptp(np.append(topic.points(compared.results), home_points))) + 1e-9

    def versus(homes: Candidates) -> tuple[float, str]:
        median_home = _median_home(homes, topic.points(homes))
        return home_points - float(topic.points(median_home)[0]), topic.evidence(median_home)

    sentences, gap = [f"{_upper_first(topic.evidence(compared.home))}."], 0.0
    effect: Effect = "neutral"
    if len(compared.similar):
        gap, evidence = versus(compared.similar)
        if abs(gap) <= negligible:
            sentences.append("Similar homes nearby do about the same.")
        else:
            effect = "helps" if gap > 0 else "holds back"
            sentences.append(_describe_gap(gap, f"similar homes nearby ({evidence})", with_points))
    if len(compared.leaders):
        lead, evidence = versus(compared.leaders)
        if lead < -5 * negligible:
            where = (
                "on page one"
                if len(compared.leaders) == compared.home.search.market.page_size
                else "above it"
            )
            sentences.append(f"Homes {where} do better here ({evidence}).")
            effect = "holds back" if effect == "neutral" else effect
    return gap, Reason(topic.name, " ".join(sentences), effect)


def _describe_gap(gap: float, others: str, with_points: bool) -> str:
    points = f" by {count_noun(round(abs(gap), 1), 'point')}" if with_points else ""
    return f"That puts it {'ahead of' if gap > 0 else 'behind'} {others}{points}."


def _track_record_reason(gaps: Floats, topic: Topic, market: Market) -> tuple[float, Reason]:
    """Word a private topic from the home's lead over each home. Return the median lead and the reason.

    It speaks in tenths of the whole market, so that no search can narrow it down to one home.
    """
    if len(gaps) < MIN_ANONYMITY_SET:
        return 0, Reason(
            topic.name, "It counts too. Other homes' figures are private, so it is not compared."
        )
    better, worse = (round(10 * float(side.mean())) for side in (gaps < 0, gaps > 0))
    share = {0: "Few or no", 10: "Nearly all"}.get(better, f"About {better} in 10")
    effect: Effect = "neutral" if better == worse else "holds back" if better > worse else "helps"
    return float(np.median(gaps)), Reason(
        topic.name, f"{share} homes in {market.name} do better here.", effect
    )


def _influence_reason(influence: Influence, with_points: bool) -> tuple[float, Reason]:
    """Word one feature's influence as a reason, and return it with its points."""
    comparison = _describe_gap(influence.points, f"a typical result ({influence.baseline_text})", with_points)
    effect: Effect = "helps" if influence.points > 0 else "holds back"
    return influence.points, Reason(
        influence.label, f"{_upper_first(influence.value_text)}. {comparison}", effect
    )


def _upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sort_reasons(compared: _Compared, name: str) -> list[Reason]:
    """Return the reasons under a plain sort, one for each of its keys."""
    sort = next(candidate for key, candidate in SORTS.items() if key == name)

    def describe(home: Candidates, value: str | None) -> str:
        if value == "good_reviews":
            return good_reviews_text(home)
        return (
            shown_value(home, value) if value else f"{home.search.market.format_distance(home.miles[0])} away"
        )

    reasons = [Reason("Order", f"{sort.description}. Nothing else counts.")]
    for index, value in enumerate(sort.values or (None,)):
        text = f"{_upper_first(describe(compared.home, value))}."
        effect: Effect = "neutral"
        if len(compared.similar):
            median_home = _median_home(compared.similar, sort.keys(compared.similar)[index])
            home_key, median_key = (sort.keys(homes)[index][0] for homes in (compared.home, median_home))
            if home_key == median_key:
                text += " Similar homes nearby do about the same."
            else:
                effect = "helps" if home_key < median_key else "holds back"
                side = "ahead of" if home_key < median_key else "behind"
                text += f" That puts it {side} similar homes nearby ({describe(median_home, value)})."
        reasons.append(Reason(label_of(value) if value else "Distance", text, effect))
    return reasons


def _shift_reason(shift: Shift) -> Reason:
    direction = "up" if shift.after < shift.before else "down"
    text = f"This rule moved it {direction} from rank {shift.before:,} to {shift.after:,}. {shift.summary}"
    return Reason(shift.label, text, "helps" if direction == "up" else "holds back")


def _ring_reason(ring: RingPlace) -> Reason:
    turn = page_of_rank(ring.place, ring.take)
    return Reason(
        "Ring",
        f"It is in the ring “{ring.name}” around the place searched, at place {ring.place:,} of "
        f"{ring.size:,}. The rings take turns and this one gives {count_noun(ring.take, 'home')} a turn, so "
        f"it comes in turn {turn:,}.",
    )

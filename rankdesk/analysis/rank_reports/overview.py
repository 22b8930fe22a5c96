"""The overview of one home: its ranks over typical searches, the reasons, the levers and the history."""

from collections import Counter
from dataclasses import dataclass, replace

from rankdesk.analysis.rank_reports.figures import RankStats
from rankdesk.analysis.rank_reports.levers import Lever, levers_for, reopening_levers
from rankdesk.analysis.rank_reports.marks import Mark, marks_for
from rankdesk.analysis.rank_reports.reasons import lead_with_staff_decision
from rankdesk.analysis.rank_reports.search_check import SearchCheck, check_search, nearby_search
from rankdesk.analysis.rank_reports.snapshots import DailyRanks, daily_ranks_of
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import Survey, survey_home
from rankdesk.store.desk import Desk


@dataclass(frozen=True, eq=False)
class Overview:
    """Where a home ranks now, why, and what would help.

    `nearby` is the search that the reasons are about: from the home's own area, for its usual party.
    """

    subject: Subject
    survey: Survey
    nearby: SearchCheck
    levers: list[Lever]


@dataclass(frozen=True)
class RankHistory:
    """A home's rank statistics day by day, and the changes to mark on their chart."""

    days: list[DailyRanks]
    marks: list[Mark]


def overview_of(desk: Desk, subject: Subject) -> Overview:
    """Rank a home in its market's typical searches, explain its rank nearby and measure the levers."""
    surveyed = survey_home(desk, subject)
    levers = levers_for(
        subject, subject.live.strategy, surveyed.query_set.searches, surveyed.ranks, surveyed.failures
    )
    if surveyed.closure and not surveyed.dated_failures:
        levers = reopening_levers(subject) + levers
    nearby = check_search(
        desk, subject, nearby_search(subject).model_copy(update={"guests": _usual_party(surveyed)})
    )
    if surveyed.decision:  # it may apply only to some stays, and so not show in the nearby search
        nearby = replace(nearby, reasons=lead_with_staff_decision(surveyed.decision, nearby.reasons))
    return Overview(subject, surveyed, nearby, levers)


def _usual_party(surveyed: Survey) -> int | None:
    """Return the commonest party size that the home has room for.

    In a search with no party size, beds that no guest needs would earn points.
    """
    pairs = zip(surveyed.query_set.searches, surveyed.failures, strict=True)
    parties = Counter(search.guests for search, failed in pairs if "guests" not in failed)
    return parties.most_common(1)[0][0] if parties else None


def history_of(desk: Desk, subject: Subject, current: RankStats) -> RankHistory:
    """Return the stored snapshots of earlier days, then today with the `current` statistics."""
    with desk.read() as session:
        days = [
            entry
            for entry in daily_ranks_of(session, subject.market, subject.id, subject.today)
            if entry.day < subject.today
        ]
        days.append(DailyRanks(subject.today, current, subject.now))
        return RankHistory(days, marks_for(session, subject, {entry.day: entry.taken_at for entry in days}))

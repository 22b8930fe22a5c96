"""Everything there is to say about where a home stands."""

from collections import Counter
from dataclasses import dataclass, replace

from rankdesk.analysis.rank_reports.figures import Figures
from rankdesk.analysis.rank_reports.levers import Lever, levers_for, reopening
from rankdesk.analysis.rank_reports.marks import Mark, marks_for
from rankdesk.analysis.rank_reports.reasons import led_by
from rankdesk.analysis.rank_reports.sightings import Sighting, own_search, sight
from rankdesk.analysis.rank_reports.snapshots import Day, days_of
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import Survey, survey
from rankdesk.store.desk import Desk


@dataclass(frozen=True, eq=False)
class Standing:
    """`nearby` is the search that the reasons are about: from the home's own area, for its usual party."""

    subject: Subject
    survey: Survey
    nearby: Sighting
    levers: list[Lever]


@dataclass(frozen=True)
class History:
    days: list[Day]
    marks: list[Mark]


def standing_of(desk: Desk, subject: Subject) -> Standing:
    found = survey(desk, subject)
    levers = levers_for(subject, subject.live.strategy, found.typical.searches, found.ranks, found.failures)
    if found.closure and not found.dated:
        levers = reopening(subject) + levers
    nearby = sight(desk, subject, own_search(subject).model_copy(update={"guests": _usual_party(found)}))
    if found.decision:  # which may apply only to some stays, and so not to that search
        nearby = replace(nearby, reasons=led_by(found.decision, nearby.reasons))
    return Standing(subject, found, nearby, levers)


def _usual_party(found: Survey) -> int | None:
    """The commonest party that the home has room for. Without one, beds that no guest needs earn points."""
    pairs = zip(found.typical.searches, found.failures, strict=True)
    parties = Counter(search.guests for search, failed in pairs if "guests" not in failed)
    return parties.most_common(1)[0][0] if parties else None


def history_of(desk: Desk, subject: Subject, present: Figures) -> History:
    """The snapshots of earlier days, then today as it is now."""
    with desk.read() as session:
        days = [
            one
            for one in days_of(session, subject.market, subject.id, subject.today)
            if one.day < subject.today
        ]
        days.append(Day(subject.today, present, subject.now))
        return History(days, marks_for(session, subject, {one.day: one.taken_at for one in days}))

"""Everything there is to say about where a home stands."""

from dataclasses import dataclass

from rankdesk.desk import Desk
from rankdesk.standing.figures import Figures
from rankdesk.standing.levers import Lever, levers_for
from rankdesk.standing.marks import Mark, marks_for
from rankdesk.standing.sightings import Sighting, own_search, sight
from rankdesk.standing.snapshots import Day, days_of
from rankdesk.standing.subjects import Subject
from rankdesk.standing.survey import Survey, survey


@dataclass(frozen=True, eq=False)
class Standing:
    """`nearby` is the search from the home's own area, which the reasons are about."""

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
    levers = levers_for(subject, subject.live.strategy, found.typical.searches, found.ranks, found.failed)
    return Standing(subject, found, sight(desk, subject, own_search(subject)), levers)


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

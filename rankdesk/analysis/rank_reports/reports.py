"""A home's rank report.

It is always the owner's view, whoever asks for it, because it is made to be shared.
"""

from dataclasses import dataclass

from rankdesk.analysis.rank_reports.levers import Lever
from rankdesk.analysis.rank_reports.method import Method, method_in
from rankdesk.analysis.rank_reports.overview import History, Standing, history_of, standing_of
from rankdesk.analysis.rank_reports.sightings import Sighting, as_a_guest, levers_in, sight
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.search.searches import SearchRequest
from rankdesk.store.desk import Desk


@dataclass(frozen=True, eq=False)
class Report:
    """A home's overview and history, with its market's ranking method.

    `requested_search` is the one search that the owner asked about, if any, and `requested_levers` what would
    help in it.
    """

    standing: Standing
    history: History
    method: Method
    asked: Sighting | None
    asked_levers: list[Lever]
    is_search_lost: bool = False  # a search was requested, but can no longer be run


def report_on(desk: Desk, subject: Subject, search: SearchRequest | None = None) -> Report:
    """Build the owner's report on a home, with a section on `search` if one is given."""
    subject = subject.as_its_owner()
    overview = standing_of(desk, subject)
    requested = sight(desk, subject, as_a_guest(search)) if search else None
    return Report(
        overview,
        history_of(desk, subject, overview.survey.figures),
        method_in(subject.snapshot, subject.market, subject.now),
        requested,
        levers_in(subject, requested) if requested else [],
    )

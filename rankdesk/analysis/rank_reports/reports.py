"""What a report holds. Whoever asks for it, it is the owner's view, because it is made to be handed on."""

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
    """`asked` is the one search that the owner asked about, if any, and `asked_levers` what helps in it."""

    standing: Standing
    history: History
    method: Method
    asked: Sighting | None
    asked_levers: list[Lever]
    is_search_lost: bool = False  # whether one was asked about that cannot be run


def report_on(desk: Desk, subject: Subject, search: SearchRequest | None = None) -> Report:
    subject = subject.as_its_owner()
    standing = standing_of(desk, subject)
    asked = sight(desk, subject, as_a_guest(search)) if search else None
    return Report(
        standing,
        history_of(desk, subject, standing.survey.figures),
        method_in(subject.snapshot, subject.market, subject.now),
        asked,
        levers_in(subject, asked) if asked else [],
    )

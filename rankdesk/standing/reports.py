"""What a report holds. Whoever asks for it, it is the owner's view, because it is made to be handed on."""

from dataclasses import dataclass

from rankdesk.desk import Desk
from rankdesk.searches import SearchRequest
from rankdesk.standing.levers import Lever
from rankdesk.standing.method import Method, method_in
from rankdesk.standing.overview import History, Standing, history_of, standing_of
from rankdesk.standing.sightings import Sighting, as_a_guest, levers_in, sight
from rankdesk.standing.subjects import Subject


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

"""A home's rank report.

It is always the owner's view, whoever asks for it, because it is made to be shared.
"""

from dataclasses import dataclass

from rankdesk.analysis.rank_reports.levers import Lever
from rankdesk.analysis.rank_reports.method import RankingMethod, describe_method
from rankdesk.analysis.rank_reports.overview import Overview, RankHistory, history_of, overview_of
from rankdesk.analysis.rank_reports.search_check import (
    SearchCheck,
    check_search,
    levers_for_search,
    without_staff_options,
)
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.search.searches import SearchRequest
from rankdesk.store.desk import Desk


@dataclass(frozen=True, eq=False)
class Report:
    """A home's overview and history, with its market's ranking method.

    `requested_search` is the one search that the owner asked about, if any, and `requested_levers` what would
    help in it.
    """

    overview: Overview
    history: RankHistory
    method: RankingMethod
    requested_search: SearchCheck | None
    requested_levers: list[Lever]
    is_search_lost: bool = False  # a search was requested, but can no longer be run


def build_report(desk: Desk, subject: Subject, search: SearchRequest | None = None) -> Report:
    """Build the owner's report on a home, with a section on `search` if one is given."""
    subject = subject.as_its_owner()
    overview = overview_of(desk, subject)
    requested = check_search(desk, subject, without_staff_options(search)) if search else None
    return Report(
        overview,
        history_of(desk, subject, overview.survey.figures),
        describe_method(subject.snapshot, subject.market, subject.now),
        requested,
        levers_for_search(subject, requested) if requested else [],
    )

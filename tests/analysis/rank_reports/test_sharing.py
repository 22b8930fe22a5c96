from datetime import UTC, datetime
from urllib.parse import parse_qs, urlencode

import pytest
from sqlalchemy import func, select, update

from models import LookRequestRow, RankSlotRow, RankSnapshotRow, ReportLinkRow, TaskRunRow
from rankdesk.admin.demo.markets import remove_demo
from rankdesk.admin.jobs.runs import queue_job
from rankdesk.analysis.rank_reports.links import active_links, make_link, report_for_token, revoke_link
from rankdesk.analysis.rank_reports.requests import (
    close_request,
    closed_requests,
    create_look_request,
    open_requests,
)
from rankdesk.analysis.rank_reports.search_check import WITHOUT_STAFF_OPTIONS
from rankdesk.console.rank_reports.search_links import parse_search_parameters, search_parameters
from rankdesk.console.widgets.search_summary import describe_query
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import AccessError, ConflictError, RankdeskError
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market, rename_areas
from rankdesk.search.searches import SearchRequest, parse_search
from strategies.filters import OPTIONS
from tests.analysis.rank_reports.street import EXECUTIVE, MANAGER, OWNER, SUPPORT, add_street
from tests.strategies.builders import home
from tests.support.filters import example
from tests.support.stock import add_homes


def expire(desk):
    with desk.unaudited_transaction() as session:
        session.execute(update(ReportLinkRow).values(expires_at=datetime.now(UTC)))


@pytest.mark.parametrize(
    "end",
    [
        expire,
        lambda desk: revoke_link(desk, SUPPORT, active_links(desk, SUPPORT, "mine")[0].id),
        lambda desk: edit_home(desk, SYSTEM, "mine", {"owner_id": "bob"}),
    ],
    ids=["expired", "revoked", "sold"],
)
def test_a_link_gives_the_owners_view_until_it_ends(desk, end):
    add_street(desk)
    token = make_link(desk, SUPPORT, "mine", search=parse_search(place="Riverside", strategy="price"))
    report = report_for_token(desk, token)
    assert (
        report.requested_search.explanation.rank,
        report.requested_search.explanation.parts,
        report.requested_search.query.is_live,
    ) == (61, [], True)
    assert report_for_token(desk, token[:-1]) is None
    end(desk)
    assert report_for_token(desk, token) is None
    assert active_links(desk, SUPPORT, "mine") == []


EDGES = ("radius_miles", "box", "polygon")
EVERY_OPTION = {
    **{name: example(name) for name in OPTIONS if name not in WITHOUT_STAFF_OPTIONS},
    "radius_miles": 3,
    "box": "36,-87,37,-86",
    "polygon": "36,-87;37,-87;37,-86",
    "guests": 1,
    "move_in": "2090-03-01",
}


@pytest.mark.slow
def test_a_shared_report_describes_every_option_of_its_search(desk):
    add_street(desk)

    def described(**options):
        token = make_link(desk, SUPPORT, "mine", search=parse_search(place="Riverside", **options))
        return describe_query(report_for_token(desk, token).requested_search.query)

    where, stay = {"market", "place", "lat", "lon"}, {"check_in": "2090-03-01", "check_out": "2090-03-03"}
    assert {*EVERY_OPTION, *where, *stay, "flex_days", *WITHOUT_STAFF_OPTIONS} == set(
        SearchRequest.model_fields
    )
    each = [described(**{name: value}) for name, value in EVERY_OPTION.items()]
    dated = described(**stay), described(**stay, flex_days=2)
    assert len({described(), *dated, *each}) == len(EVERY_OPTION) + 3
    assert described(max_price=150, bedrooms=2, keyword="cottage") == (
        "within 15 mi of Riverside, with at least 2 bedrooms, up to $150, matching “cottage”"
    )


def test_a_request_is_asked_once_and_answered_once(desk):
    add_street(desk)
    number = create_look_request(desk, SUPPORT, "mine", " Too low? ")
    with pytest.raises(ConflictError, match="sam has asked exactly this"):
        create_look_request(desk, SUPPORT, "mine", "Too low?")
    assert [(one.question.text, one.usual_rank) for one in open_requests(desk, MANAGER)] == [("Too low?", 61)]
    with pytest.raises(RankdeskError, match="Say what was done"):
        close_request(desk, MANAGER, number, " ")
    close_request(desk, MANAGER, number, "It is fair")
    with pytest.raises(ConflictError, match="mia has closed"):
        close_request(desk, SYSTEM, number, "Raised")
    assert open_requests(desk, SUPPORT) == []
    assert closed_requests(desk, SUPPORT, "mine")[0].answer.text == "It is fair"


def test_a_request_keeps_its_whole_search_and_an_address_gives_it_back(desk):
    add_street(desk)
    staff = {"strategy": "price", "as_of": "2090-01-01", "attributes": ["floor=2"]}
    filters = {name: value for name, value in EVERY_OPTION.items() if name not in EDGES}
    for edge in EDGES:
        search = parse_search(place="Riverside", **filters, **staff, **{edge: EVERY_OPTION[edge]})
        create_look_request(desk, SUPPORT, "mine", "Missing", search)
        kept = open_requests(desk, MANAGER)[-1]
        assert (kept.search, kept.search_rank) == (search, None)
        address = urlencode(search_parameters(kept.search), doseq=True)
        assert parse_search_parameters(parse_qs(address)) == search
    create_look_request(
        desk, SUPPORT, "mine", "Low", parse_search(place="Riverside", max_price=100, member_id="m")
    )
    assert open_requests(desk, MANAGER)[-1].search_rank == 61
    assert open_requests(desk, MANAGER)[-1].search == parse_search(place="Riverside", max_price=100)


def test_a_link_keeps_its_search_through_renamings_and_says_when_its_place_has_gone(desk):
    add_homes(desk, [home("mine", area="Riverside", price=100), home("other", 3, area="Hill", price=100)])
    token = make_link(
        desk, SUPPORT, "mine", search=parse_search(market="Nashville", place="Hill", max_price=90)
    )
    edit_market(desk, SYSTEM, "Nashville", {"name": "Music City"})
    rename_areas(desk, SYSTEM, "Music City", {"Hill": "The Heights"})
    report = report_for_token(desk, token)
    assert [one.filter for one in report.requested_search.explanation.excluded_by] == ["price"]
    assert report.requested_search.explanation.miles == pytest.approx(2)
    assert [one.change for one in report.requested_levers] == ["A price of $90 instead of $100"]
    edit_home(desk, SYSTEM, "other", {"area": None})
    assert report_for_token(desk, token).is_search_lost


def test_the_same_answer_or_revocation_twice_is_one_write(desk):
    add_street(desk)
    make_link(desk, SUPPORT, "mine")
    link, request = (
        active_links(desk, SUPPORT, "mine")[0].id,
        create_look_request(desk, SUPPORT, "mine", "Why?"),
    )
    revisions = set()
    for _ in range(2):
        revoke_link(desk, SUPPORT, link)
        close_request(desk, MANAGER, request, "It is fair")
        revisions.add(desk.snapshot().revision)
    assert len(revisions) == 1
    with pytest.raises(ConflictError, match="changed hands"):
        make_link(desk, SUPPORT, "mine", seen={"owner_id": "the owner before"})


def test_other_roles_and_bad_values_are_refused(desk):
    add_street(desk)
    make_link(desk, SUPPORT, "mine")
    link, request = (
        active_links(desk, SUPPORT, "mine")[0].id,
        create_look_request(desk, SUPPORT, "mine", "Why?"),
    )
    refused = [
        *((one, make_link, "mine") for one in (OWNER, EXECUTIVE)),
        *((one, revoke_link, link) for one in (OWNER, EXECUTIVE)),
        *((one, create_look_request, "mine", "Look") for one in (OWNER, EXECUTIVE)),
        *((one, close_request, request, "Done") for one in (OWNER, EXECUTIVE, SUPPORT)),
        *((OWNER, read, "mine") for read in (active_links, open_requests, closed_requests)),
    ]
    for actor, call, *arguments in refused:
        with pytest.raises(AccessError):
            call(desk, actor, *arguments)
    with pytest.raises(RankdeskError, match="1 to 90 days, not 91"):
        make_link(desk, SUPPORT, "mine", 91)
    with pytest.raises(RankdeskError, match="no home"):
        make_link(desk, SUPPORT, "nobody's")


def test_removing_the_demo_leaves_nothing_behind(desk, actor, demo):
    def counts():
        tables = (TaskRunRow, LookRequestRow, RankSlotRow, RankSnapshotRow, ReportLinkRow)
        with desk.read() as session:
            return [session.scalar(select(func.count()).select_from(table)) for table in tables]

    make_link(desk, actor, open_requests(desk, actor)[0].home_id)
    queue_job(desk, actor, "snapshots")
    assert all(counts())
    remove_demo(desk, actor)
    assert not any(counts())

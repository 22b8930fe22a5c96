"""The HTTP routes that serve a home's printable rank report, to a signed-in user or by a shared link."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from rankdesk.analysis.rank_reports.links import report_for_token
from rankdesk.analysis.rank_reports.overview import RankHistory
from rankdesk.analysis.rank_reports.placement import STAFF_PLACEMENT
from rankdesk.analysis.rank_reports.reports import Report, build_report
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.console.rank_reports import text
from rankdesk.console.rank_reports.search_links import parse_search_parameters
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.report_frame import SCRIPT, chart_data_url, report_templates
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.merchandising.publishing.clocks import format_market_time

PRINTABLE_PATH, SHARED_PATH = "/printable", "/report/"
MAX_PLACES = 12
SCRIPT_DIGEST = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{SCRIPT_DIGEST}'"
    ),
}
EXPIRED_MESSAGE = "This link has expired or was revoked. Ask support for a new one."


def _serve_printable(request: Request) -> Response:
    desk, parameters = current_desk(), request.query_params
    try:
        subject = find_subject(desk, request.state.actor, parameters.get("home", ""))
        search = parse_search_parameters({name: parameters.getlist(name) for name in parameters})
        return _render_report(build_report(desk, subject, search))
    except RankdeskError as error:
        return _render_page("no_report", 403 if isinstance(error, AccessError) else 400, message=str(error))


def _serve_shared(request: Request) -> Response:
    try:
        report = report_for_token(current_desk(), request.path_params["token"])
    except RankdeskError:
        # Anyone can open a shared link, so the error's details are withheld.
        return _render_page(
            "no_report", 503, message="The report is not available just now. Try again shortly."
        )
    return _render_report(report) if report else _render_page("no_report", 404, message=EXPIRED_MESSAGE)


def _render_report(report: Report) -> Response:
    subject = report.overview.subject
    return _render_page(
        "report",
        200,
        report=report,
        name=home_name(subject.catalog, subject.row),
        facts=home_facts(subject.catalog, subject.row),
        as_of=format_market_time(subject.now, subject.snapshot, subject.market),
        places=[text.place_row(place) for place in report.overview.survey.places],
        chart=_history_picture(report.history),
    )


def _history_picture(history: RankHistory) -> str | None:
    from rankdesk.console.rank_reports.history_chart import (
        can_chart_history,
        history_rows,
        history_specification,
    )

    return (
        chart_data_url(history_specification(), history_rows(history), 540, 150)
        if can_chart_history(history)
        else None
    )


@cache
def _templates() -> Environment:
    return report_templates(
        Path(__file__).with_name("templates"),
        text=text,
        max_places=MAX_PLACES,
        staff_placement=STAFF_PLACEMENT,
    )


def _render_page(template: str, status: int, **values: Any) -> Response:
    return HTMLResponse(_templates().get_template(f"{template}.html").render(values), status, HEADERS)


ROUTES = [Route(PRINTABLE_PATH, _serve_printable), Route(f"{SHARED_PATH}{{token}}", _serve_shared)]

"""From an uploaded file to a stored one: the preview, the choices it calls for, and the import."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import setitem
from pathlib import Path
from typing import Any

import streamlit as st

from rankdesk.console.importing import confirming
from rankdesk.console.importing import report as show
from rankdesk.console.importing.controls import CONTROLS, REMEDY_BOXES
from rankdesk.console.importing.mapping import (
    QUESTIONS,
    ask,
    ask_encoding,
    ask_statuses,
    chosen_options,
    map_column,
    mapping_form,
    pick_column,
    read_layout,
)
from rankdesk.console.importing.priorities import ask_about_dates, offer_new_preview
from rankdesk.console.importing.upload import Upload, clear_upload, upload_box
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import RUN_INTERRUPTIONS, save_key
from rankdesk.console.widgets.bound import bound
from rankdesk.console.widgets.feedback import show_error, showing_errors
from rankdesk.console.widgets.layout import beside_panel, side_panel
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.priority_outcome import show_outcome
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.concerns import UnconfirmedError
from rankdesk.ingest.kinds.areas import WhichPropertyError
from rankdesk.ingest.kinds.calendar.home_matching import WhichHomeError
from rankdesk.ingest.kinds.calendar.rows import MayBeFreeError
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.encodings import WhichEncodingError
from rankdesk.ingest.parsing.layout import LackingColumnsError, Layout
from rankdesk.ingest.registry import IMPORT_KINDS, ImportKind
from rankdesk.ingest.report import BadRowsError, NoMarketError, Problem, Report
from rankdesk.ingest.wrong_kind import wrong_kind_concern
from rankdesk.merchandising.priorities.edits import PriorityConflictError
from rankdesk.merchandising.priorities.sheet_import import PrioritiesReport, UnreadDatesError
from rankdesk.search.searches import parse_search, prepare
from strategies.base.phrases import count
from strategies.engine import Ranking

FINISHED = "import_finished"


@dataclass(frozen=True)
class Finished:
    """A stored import's report, with its upload, which holds the file of skipped rows."""

    report: Report
    upload: Upload


def show_import(name: str, market: str | None, ranking: Ranking | None = None) -> bool:
    """Draw the upload box, preview and import of the named kind. Return whether a file is being previewed.

    Priorities are previewed in `ranking`, or else in a search of their whole market.
    """
    kind = IMPORT_KINDS[name]
    if upload := upload_box(name, is_table=kind.table_format is not None):
        st.session_state.pop(FINISHED, None)
        if upload.storing.locked():
            with st.spinner("Still importing"), upload.storing:
                pass
        if upload.stored:
            st.session_state[FINISHED] = Finished(upload.stored, upload)
            clear_upload()
            st.rerun()
        with showing_errors():
            _preview(upload, kind, market, ranking)
    elif (finished := st.session_state.get(FINISHED)) and finished.report.kind == name:
        _show_finished(finished)
    else:
        st.write(f"{kind.page_help} You see what a file would change before anything is stored.")
        if kind.table_format:
            show.show_usual_columns(kind.table_format)
    return upload is not None


def _preview(upload: Upload, kind: ImportKind, market: str | None, ranking: Ranking | None) -> None:
    layout = read_layout(upload, kind.table_format) if kind.table_format else None
    if kind.table_format and layout is None:
        return
    page = beside_panel("import")
    # One slot each, so that the open view stays open while the verdict above it changes.
    with page, st.container():
        controls = st.container(horizontal=True, vertical_alignment="bottom")
        questions, verdict, details = st.container(), st.container(gap="xsmall"), st.container()
    arguments: dict[str, Any] = {}
    if kind.name in CONTROLS and layout and layout.is_readable:
        with controls:
            arguments = CONTROLS[kind.name].draw(upload, layout, market)
    arguments |= {name: True for name in REMEDY_BOXES if st.session_state.get(upload.key(name))}
    arguments |= confirming.home_choices(upload, market)
    if ranking is not None:
        arguments["as_of"] = ranking.search.today
    run = partial(_run, upload, kind, market, **arguments)
    with verdict:
        if layout and not layout.is_readable:
            found: Report | RankdeskError = LackingColumnsError(layout, wrong_kind_concern(layout))
        else:
            anyway, revision = confirming.is_kind_confirmed(upload), current_desk().snapshot().revision
            choices = repr((market, chosen_options(upload), arguments, anyway, revision))
            found = upload.once("preview", choices, partial(run, lambda concerns: anyway, dry_run=True))
        _verdict(upload, market, found, partial(run, dry_run=False))
    with questions:
        problems = found.problems if isinstance(found, Report | BadRowsError) else []
        ask_statuses(upload, [status for problem in problems for status in problem.values])
    if isinstance(found, WhichEncodingError):
        return
    with details:
        _details(upload, layout, found)
    if isinstance(found, PrioritiesReport) and found.edits:
        with page, side_panel():
            if ranking is None:
                ranking = prepare(current_desk(), parse_search(market=found.markets[0])).run()
                st.caption(plain(f"All of {found.markets[0]}, with no dates, by its live strategy."))
            show_outcome(ranking, found.edits)


def _run(
    upload: Upload,
    kind: ImportKind,
    market: str | None,
    confirm: Callable[[Sequence[str]], bool],
    *,
    dry_run: bool,
    **arguments: Any,
) -> Report:
    """Run the importer behind a progress bar. A preview skips bad rows, to show what the good ones do."""
    bar = st.empty()

    def advance(doing: str, share: float) -> None:
        # Drawing is where a click stops the page. That may end a preview, but not an import.
        with suppress(*(() if dry_run else RUN_INTERRUPTIONS)):
            bar.progress(min(share, 1.0), doing)

    options: Options = replace(
        chosen_options(upload),
        dry_run=dry_run,
        skip_bad_rows=dry_run or bool(st.session_state.get(upload.key("skip"))),
        bad_rows=upload.bad_rows,
        confirm=confirm,
        progress=advance,
    )
    run = partial(kind.run, current_desk(), current_actor(), upload.path, market, options, **arguments)
    try:
        if dry_run:
            return run()
        with upload.storing:
            upload.stored = upload.stored or run()
            return upload.stored
    finally:
        bar.empty()


def _verdict(
    upload: Upload, market: str | None, found: Report | RankdeskError, store: Callable[..., Report]
) -> None:
    if isinstance(found, Report):
        _offer(upload, market, found, store)
    elif isinstance(found, UnconfirmedError):
        confirming.ask_about_kind(upload, found)
    elif isinstance(found, LackingColumnsError):
        st.warning(plain(f"Choose the file's columns below. {found.lacks}"), icon=":material/table_edit:")
    elif isinstance(found, WhichEncodingError):
        ask_encoding(upload, found)
    elif isinstance(found, WhichHomeError):
        way_on = (
            "Choose the home's column below, or the one home above."
            if found.may_be_column
            else "Choose it above."
        )
        st.warning(plain(f"{found.question} {way_on}"), icon=":material/home:")
    elif isinstance(found, PriorityConflictError):
        offer_new_preview(upload, found)
    elif isinstance(found, UnreadDatesError):
        ask_about_dates(upload, found)
    elif isinstance(found, MayBeFreeError):
        st.warning(plain(f"{found.doubt} Choose below the column that says so."))
        st.button("All its nights are blocked", on_click=map_column, args=[upload, "available", None])
    elif isinstance(found, NoMarketError):
        st.info("Choose the market above. For new homes, you can type a new name.", icon=":material/north:")
    elif isinstance(found, WhichPropertyError) and found.properties:
        with st.container(width=400):
            pick_column(upload, "name", "Which property names the areas?", found.properties, None)
    elif isinstance(found, BadRowsError):
        st.error(plain(found.headline), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _remedies(upload, found.problems)
    else:
        show_error(found)


def _offer(upload: Upload, market: str | None, report: Report, store: Callable[..., Report]) -> None:
    st.subheader(plain(report.summary), anchor=False)
    # One slot, so that the boxes below stay in place as messages come and go.
    with st.container(gap="xsmall"):
        confirming.show_concerns(report.concerns)
        show.show_messages(report)
    why_not = None
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        button = st.container(width="content")
        confirming.offer_home_choices(upload, market, report)
        if report.skipped:
            if not st.checkbox(f"Skip the {count(report.skipped, 'bad row')}", key=upload.key("skip")):
                why_not = "Correct the bad rows and upload the file again, or choose to skip them."
            _download(upload, report)
        _remedies(upload, report.problems)
        if not confirming.ask_to_confirm(upload, report.concerns):
            why_not = why_not or "Tick that you have checked what it would do."
    shown = confirming.Preview.of(report)
    clicked_on = st.session_state.get(upload.key("clicked_on"))
    is_clicked = button.button(
        "Import",
        # A new button, so that a second click on the old one does not agree to a preview never seen.
        key=save_key(upload.id, f"import {upload.outdated_previews}"),
        type="primary",
        icon=":material/upload:",
        disabled=bool(why_not),
        help=why_not,
        on_click=st.session_state.update,
        args=[{upload.key("clicked_on"): shown}],
    )
    if is_clicked and clicked_on and shown.outdates(clicked_on):
        upload.outdated_previews += 1
        st.rerun()
    if upload.outdated_previews and not is_clicked:
        st.warning(
            "Nothing was imported, because someone has changed the same data since your preview. "
            "This is the new one; import again if you agree with it.",
            icon=":material/sync_problem:",
        )
    elif is_clicked and not why_not:
        seen = confirming.gist(report.concerns)
        with showing_errors():
            with suppress(UnconfirmedError):  # something has just changed, and the next preview says what
                store(lambda concerns: confirming.gist(concerns) <= seen)
            st.rerun()


def _remedies(upload: Upload, problems: list[Problem]) -> None:
    """The questions whose answers would settle some of the problems."""
    wanted = {problem.option for problem in problems}
    for name in QUESTIONS:
        if name in wanted:
            ask(upload, name, "remedy")
    for name, label in REMEDY_BOXES.items():
        if name in wanted or st.session_state.get(upload.key(name)):
            st.checkbox(label, key=upload.key(name))


def _details(upload: Upload, layout: Layout | None, found: Report | RankdeskError) -> None:
    views: dict[str, Callable[[], None]] = {}
    if isinstance(found, Report | BadRowsError) and found.problems:
        views["Bad rows"] = partial(show.show_problems, found.problems)
    if isinstance(found, Report):
        views["How it was read"] = partial(show.show_readings, found)
        for listing in found.listings:
            if listing.total:
                views[f"{listing.title} ({listing.total:,})"] = partial(show.show_listing, listing)
    if layout:
        in_doubt = ["id"] if isinstance(found, WhichHomeError) else []
        views["Choose columns"] = partial(_columns, upload, layout, in_doubt)
    if not views:
        return
    # Someone who is choosing columns stays there as the other views appear.
    key = upload.key("view")
    if st.session_state.get(key) not in views:
        first = next(iter(views))
        is_asked_above = isinstance(found, NoMarketError) or (
            isinstance(found, WhichHomeError) and not found.may_be_column
        )
        st.session_state[key] = None if is_asked_above else first
    if st.session_state[key]:
        choice = bound(key, st.session_state[key], partial(setitem, st.session_state, key), views.keys())
        st.segmented_control("View", required=True, label_visibility="collapsed", **choice)
        views[st.session_state[key]]()


def _columns(upload: Upload, layout: Layout, in_doubt: list[str]) -> None:
    show.show_first_rows(layout)
    mapping_form(upload, layout, in_doubt)


def _download(upload: Upload, report: Report) -> None:
    suffix, mime = (".csv", "text/csv") if report.columns else (".geojson", "application/geo+json")
    st.download_button(
        "Download the bad rows",
        upload.bad_rows.read_bytes,
        f"{Path(report.file).name.partition('.')[0]}-bad-rows{suffix}",
        mime,
        icon=":material/download:",
        on_click="ignore",
    )


def _show_finished(finished: Finished) -> None:
    """The result of the import that was just made, with the ways on from it."""
    report = finished.report
    st.success(plain(f"{report.summary}."), icon=":material/check_circle:")
    show.show_messages(report)
    link = {"market": report.markets[0]} if report.markets else {}
    with st.container(horizontal=True, vertical_alignment="center"):
        page, label = ("guest_searches", "searches") if report.kind == "events" else ("search", "ranking")
        st.page_link(page_path(page), label=f"See the {label}", icon=":material/search:", query_params=link)
        if IMPORT_KINDS[report.kind].is_undoable:
            st.page_link(page_path("history"), label="Undo it in History", icon=":material/history:")
        if not isinstance(report, PrioritiesReport):
            st.page_link(
                page_path("health"), label="Check data health", icon=":material/ecg_heart:", query_params=link
            )
        if report.skipped:
            _download(finished.upload, report)

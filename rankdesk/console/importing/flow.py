"""The steps of an import in the console: upload, preview (a dry run), the user's choices, and storing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import setitem
from pathlib import Path
from typing import Any

import streamlit as st

from rankdesk.console.importing import confirming
from rankdesk.console.importing.controls import CONTROLS, REMEDY_BOXES
from rankdesk.console.importing.mapping import (
    QUESTIONS,
    ask_encoding,
    ask_option,
    ask_statuses,
    chosen_options,
    map_column,
    map_columns,
    mapping_form,
    pick_column,
    read_layout,
)
from rankdesk.console.importing.priorities import ask_about_dates, offer_new_preview
from rankdesk.console.importing.report import (
    show_first_rows,
    show_listing,
    show_messages,
    show_problems,
    show_readings,
    show_usual_columns,
)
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
from rankdesk.ingest.kinds.calendar.shapes import RatesOrReservationsError
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.encodings import WhichEncodingError
from rankdesk.ingest.parsing.layout import Layout, MissingColumnsError
from rankdesk.ingest.registry import IMPORT_KINDS, ImportKind
from rankdesk.ingest.report import BadRowsError, NoMarketError, Problem, Report
from rankdesk.ingest.wrong_kind import wrong_kind_concern
from rankdesk.merchandising.priorities.edits import PriorityConflictError
from rankdesk.merchandising.priorities.sheet_import import PrioritiesReport, UnreadDatesError
from rankdesk.search.searches import parse_search, prepare_query
from strategies.base.phrases import count_noun
from strategies.engine import Ranking

FINISHED_KEY = "import_finished"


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
        st.session_state.pop(FINISHED_KEY, None)
        if upload.storing.locked():
            with st.spinner("Still importing"), upload.storing:
                pass
        if upload.stored:
            st.session_state[FINISHED_KEY] = Finished(upload.stored, upload)
            clear_upload()
            st.rerun()
        with showing_errors():
            _show_preview(upload, kind, market, ranking)
    elif (finished := st.session_state.get(FINISHED_KEY)) and finished.report.kind == name:
        _show_finished(finished)
    else:
        st.write(f"{kind.page_help} You see what a file would change before anything is stored.")
        if kind.table_format:
            show_usual_columns(kind.table_format)
    return upload is not None


def _show_preview(upload: Upload, kind: ImportKind, market: str | None, ranking: Ranking | None) -> None:
    """Dry-run the import, and draw its controls, its verdict and its details."""
    layout = read_layout(upload, kind.table_format) if kind.table_format else None
    if kind.table_format and layout is None:
        return
    page = beside_panel("import")
    # One container each, so that the open view stays open while the verdict above it changes.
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
    run = partial(_run_importer, upload, kind, market, **arguments)
    with verdict:
        if layout and not layout.is_readable:
            result: Report | RankdeskError = MissingColumnsError(layout, wrong_kind_concern(layout))
        else:
            is_kind_confirmed = confirming.is_kind_confirmed(upload)
            revision = current_desk().snapshot().revision
            choices = repr((market, chosen_options(upload), arguments, is_kind_confirmed, revision))
            result = upload.cached(
                "preview", choices, partial(run, lambda concerns: is_kind_confirmed, dry_run=True)
            )
        _show_verdict(upload, market, result, partial(run, dry_run=False))
    with questions:
        problems = result.problems if isinstance(result, Report | BadRowsError) else []
        ask_statuses(upload, [status for problem in problems for status in problem.values])
    if isinstance(result, WhichEncodingError):
        return
    with details:
        _show_details(upload, layout, result)
    if isinstance(result, PrioritiesReport) and result.edits:
        with page, side_panel():
            if ranking is None:
                ranking = prepare_query(current_desk(), parse_search(market=result.markets[0])).run()
                st.caption(plain(f"All of {result.markets[0]}, with no dates, by its live strategy."))
            show_outcome(ranking, result.edits)


def _run_importer(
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

    def advance(step: str, share: float) -> None:
        # After a click, Streamlit interrupts the script when it draws. That may end a preview, not an import.
        with suppress(*(() if dry_run else RUN_INTERRUPTIONS)):
            bar.progress(min(share, 1.0), step)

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


def _show_verdict(
    upload: Upload, market: str | None, result: Report | RankdeskError, store: Callable[..., Report]
) -> None:
    """Draw a preview's result: the Import button for a report, else the question or error that stops it."""
    if isinstance(result, Report):
        _offer_import(upload, market, result, store)
    elif isinstance(result, UnconfirmedError):
        confirming.ask_about_kind(upload, result)
    elif isinstance(result, MissingColumnsError):
        st.warning(
            plain(f"Choose the file's columns below. {result.explanation}"), icon=":material/table_edit:"
        )
    elif isinstance(result, WhichEncodingError):
        ask_encoding(upload, result)
    elif isinstance(result, WhichHomeError):
        hint = (
            "Choose the home's column below, or the one home above."
            if result.may_be_column
            else "Choose it above."
        )
        st.warning(plain(f"{result.question} {hint}"), icon=":material/home:")
    elif isinstance(result, PriorityConflictError):
        offer_new_preview(upload, result)
    elif isinstance(result, UnreadDatesError):
        ask_about_dates(upload, result)
    elif isinstance(result, MayBeFreeError):
        st.warning(plain(f"{result.explanation} Choose below the column of free nights, or of their price."))
        st.button("All its nights are blocked", on_click=map_column, args=[upload, "available", None])
    elif isinstance(result, RatesOrReservationsError):
        st.warning(plain(f"{result.explanation} Which is it?"), icon=":material/help:")
        with st.container(horizontal=True):
            st.button("A sheet of rates", on_click=map_columns, args=[upload, result.as_rates])
            st.button("A list of reservations", on_click=map_columns, args=[upload, result.as_reservations])
    elif isinstance(result, NoMarketError):
        st.info("Choose the market above. For new homes, you can type a new name.", icon=":material/north:")
    elif isinstance(result, WhichPropertyError) and result.properties:
        with st.container(width=400):
            pick_column(upload, "name", "Which property names the areas?", result.properties, None)
    elif isinstance(result, BadRowsError):
        st.error(plain(result.headline), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _offer_remedies(upload, result.problems)
    else:
        show_error(result)


def _offer_import(upload: Upload, market: str | None, report: Report, store: Callable[..., Report]) -> None:
    """Draw the summary and the Import button. A click stores the file, unless the preview is outdated."""
    st.subheader(plain(report.summary), anchor=False)
    # One container, so that the boxes below stay in place as messages come and go.
    with st.container(gap="xsmall"):
        confirming.show_concerns(report.concerns)
        show_messages(report)
    disabled_reason = None
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        button = st.container(width="content")
        confirming.offer_home_choices(upload, market, report)
        if report.skipped:
            if not st.checkbox(f"Skip the {count_noun(report.skipped, 'bad row')}", key=upload.key("skip")):
                disabled_reason = "Correct the bad rows and upload the file again, or choose to skip them."
            _bad_rows_download(upload, report)
        _offer_remedies(upload, report.problems)
        if not confirming.ask_to_confirm(upload, report.concerns):
            disabled_reason = disabled_reason or "Tick that you have checked what it would do."
    preview = confirming.Preview.of(report)
    clicked_preview = st.session_state.get(upload.key("clicked_on"))
    is_clicked = button.button(
        "Import",
        # The key changes with each outdated preview, so a double click cannot accept one that was never seen.
        key=save_key(upload.id, f"import {upload.outdated_previews}"),
        type="primary",
        icon=":material/upload:",
        disabled=bool(disabled_reason),
        help=disabled_reason,
        on_click=st.session_state.update,
        args=[{upload.key("clicked_on"): preview}],
    )
    if is_clicked and clicked_preview and preview.outdates(clicked_preview):
        upload.outdated_previews += 1
        st.rerun()
    if upload.outdated_previews and not is_clicked:
        st.warning(
            "Nothing was imported, because someone has changed the same data since your preview. "
            "This is the new one; import again if you agree with it.",
            icon=":material/sync_problem:",
        )
    elif is_clicked and not disabled_reason:
        accepted = confirming.without_totals(report.concerns)
        with showing_errors():
            with suppress(UnconfirmedError):  # a new concern has arisen, which the next preview shows
                store(lambda concerns: confirming.without_totals(concerns) <= accepted)
            st.rerun()


def _offer_remedies(upload: Upload, problems: list[Problem]) -> None:
    """Draw the questions and checkboxes whose answers would fix some of the bad rows."""
    wanted = {problem.option for problem in problems}
    for name in QUESTIONS:
        if name in wanted:
            ask_option(upload, name, "remedy")
    for name, label in REMEDY_BOXES.items():
        if name in wanted or st.session_state.get(upload.key(name)):
            st.checkbox(label, key=upload.key(name))


def _show_details(upload: Upload, layout: Layout | None, result: Report | RankdeskError) -> None:
    views: dict[str, Callable[[], None]] = {}
    if isinstance(result, Report | BadRowsError) and result.problems:
        views["Bad rows"] = partial(show_problems, result.problems)
    if isinstance(result, Report):
        views["How it was read"] = partial(show_readings, result)
        for listing in result.listings:
            if listing.total:
                views[f"{listing.title} ({listing.total:,})"] = partial(show_listing, listing)
    if layout:
        in_doubt = ["id"] if isinstance(result, WhichHomeError) else []
        views["Choose columns"] = partial(_columns_view, upload, layout, in_doubt)
    if not views:
        return
    # Someone who is choosing columns stays there as the other views appear.
    key = upload.key("view")
    if st.session_state.get(key) not in views:
        first = next(iter(views))
        is_asked_above = isinstance(result, NoMarketError) or (
            isinstance(result, WhichHomeError) and not result.may_be_column
        )
        st.session_state[key] = None if is_asked_above else first
    if st.session_state[key]:
        choice = bound(key, st.session_state[key], partial(setitem, st.session_state, key), views.keys())
        st.segmented_control("View", required=True, label_visibility="collapsed", **choice)
        views[st.session_state[key]]()


def _columns_view(upload: Upload, layout: Layout, in_doubt: list[str]) -> None:
    show_first_rows(layout)
    mapping_form(upload, layout, in_doubt)


def _bad_rows_download(upload: Upload, report: Report) -> None:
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
    """Show the result of the import that was just stored, with links to the pages that it affects."""
    report = finished.report
    st.success(plain(f"{report.summary}."), icon=":material/check_circle:")
    show_messages(report)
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
            _bad_rows_download(finished.upload, report)

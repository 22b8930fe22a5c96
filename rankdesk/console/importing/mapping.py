"""The controls for how an uploaded file is parsed: sheet, encoding, column mapping and ambiguous values."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.importing.upload import Upload
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.bound import Labels, bound
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import DateOrder, DecimalMark, Options, RatingScale
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.encodings import ENCODINGS, WhichEncodingError
from rankdesk.ingest.parsing.layout import Layout, WhichSheetError
from rankdesk.ingest.parsing.statuses import BOOKED, CANCELLED, FREE, INQUIRY, meaning_of
from rankdesk.ingest.pipeline import inspect_layout

# By the field of `Options`: a question, and its answers.
QUESTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "date_order": ("01/02/2026 is", {DateOrder.day_first: "1 February", DateOrder.month_first: "January 2"}),
    "decimal": (
        "Decimals start with",
        {DecimalMark.point: "A point: 1.5", DecimalMark.comma: "A comma: 1,5"},
    ),
    "rating_scale": ("Ratings are out of", {scale: scale.value for scale in RatingScale}),
}
MEANINGS = {
    BOOKED: "Booked: blocks its nights",
    CANCELLED: "Cancelled: frees its nights",
    INQUIRY: "Inquiry: never held nights",
    FREE: "Free nights",
}


def chosen_options(upload: Upload) -> Options:
    """Return the options chosen so far. They are stored apart from the widgets, which come and go."""
    return st.session_state.get(upload.key("options"), Options())


def _set_option(upload: Upload, name: str, value: Any) -> None:
    changes: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value}
    st.session_state[upload.key("options")] = replace(chosen_options(upload), **changes)


def map_column(upload: Upload, field: str, title: str | None) -> None:
    """Read a field from the column with this title, or from none."""
    map_columns(upload, {field: title or ""})


def map_columns(upload: Upload, titles: Mapping[str, str]) -> None:
    """Read each field from the column with its title, or from none if that is empty."""
    _set_option(upload, "columns", {**chosen_options(upload).columns, **titles})


def ask_option(upload: Upload, name: str, section: str) -> None:
    """Draw one of `QUESTIONS`. `section` keeps widget keys apart when a question is on the page twice."""
    question, answers = QUESTIONS[name]
    key, chosen = upload.key(f"{name}_{section}"), getattr(chosen_options(upload), name)
    st.segmented_control(question, **bound(key, chosen, partial(_set_option, upload, name), answers))


def _set_status_meaning(upload: Upload, status: str, chosen_meaning: str | None) -> None:
    options = chosen_options(upload)
    answered = {
        word: meaning for word, meaning in {**options.statuses, status: chosen_meaning}.items() if meaning
    }
    st.session_state[upload.key("options")] = replace(options, statuses=answered)


def _pick_meaning(upload: Upload, status: str, section: str, current: str | None) -> None:
    st.selectbox(
        plain(f"“{status[:60]}” means"),
        index=None,
        placeholder="Choose a meaning",
        width=245,
        **bound(
            upload.key(f"status_{section}_{status}"),
            current,
            partial(_set_status_meaning, upload, status),
            MEANINGS,
        ),
    )


def ask_statuses(upload: Upload, unknown: list[str]) -> None:
    """Ask what each unknown status means. A question stays in its place once it is answered."""
    key, answers = upload.key("asked"), chosen_options(upload).statuses
    earlier = [status for status in st.session_state.get(key, []) if status in unknown or status in answers]
    st.session_state[key] = list(dict.fromkeys([*earlier, *unknown]))
    if st.session_state[key]:
        with st.container(horizontal=True, gap="xsmall"):
            for status in st.session_state[key]:
                _pick_meaning(upload, status, "question", answers.get(status))


def ask_encoding(upload: Upload, error: WhichEncodingError) -> None:
    """Show one cell as each of two encodings reads it, and ask which is right."""
    st.warning(
        "The file does not name its encoding, so its accents can be read in two ways. Your answer is "
        "remembered for files with these headers.",
        icon=":material/translate:",
    )
    readings = {encoding: plain(cell) for encoding, cell in error.readings.items()}
    st.radio(
        "Which of these is right?",
        index=None,
        captions=[ENCODINGS[encoding] for encoding in readings],
        **bound(upload.key("encoding_question"), None, partial(_set_option, upload, "encoding"), readings),
    )
    _pick_encoding(upload, None, "If neither, another encoding", "neither")


def pick_column(upload: Upload, field: str, label: str, titles: list[str], current: str | None) -> None:
    """Draw the choice of the column, by title, that `field` is read from."""
    choice = bound(upload.key(f"column_{field}"), current, partial(map_column, upload, field), titles)
    st.selectbox(label, index=None, placeholder="Not in the file", **choice)


def _bound_with_reset(
    upload: Upload, name: str, section: str, labels: Labels, current: str | None = None
) -> dict[str, Any]:
    """Return a widget's arguments for an option that changes the headers, and so resets all other options."""

    def start_over(value: Any) -> None:
        st.session_state[upload.key("options")] = Options(**{name: value})

    chosen = getattr(chosen_options(upload), name) or current
    return {"index": None} | bound(upload.key(f"{name}_{section}"), chosen, start_over, labels)


def _pick_encoding(
    upload: Upload, current: str | None, label: str = "Encoding", section: str = "form"
) -> None:
    st.selectbox(label, width=245, **_bound_with_reset(upload, "encoding", section, ENCODINGS, current))


def read_layout(upload: Upload, table_format: Format) -> Layout | None:
    """Return the file's layout, or ask for a sheet or an encoding and return None until it is chosen."""

    def layout(options: Options) -> Layout | RankdeskError:
        name = "layout" if options.sheet or options.encoding else "layout as found"
        return upload.cached(
            name, repr(options), lambda: inspect_layout(current_desk(), upload.path, table_format, options)
        )

    options = chosen_options(upload)
    result = layout(Options() if options.sheet or options.encoding else options)
    if isinstance(result, WhichSheetError):
        label = "Several sheets could be meant. Which one?"
        st.selectbox(label, width=400, **_bound_with_reset(upload, "sheet", "question", result.sheets))
    if options.sheet or options.encoding:
        result = layout(options)
    elif isinstance(result, WhichSheetError):
        return None
    if isinstance(result, WhichEncodingError):
        ask_encoding(upload, result)
        return None
    if isinstance(result, RankdeskError):
        if options.encoding:
            _pick_encoding(upload, options.encoding)
        raise result
    return result


def mapping_form(upload: Upload, layout: Layout, in_doubt: Collection[str] = ()) -> None:
    """Draw a choice of column for every field, required fields first, then the other parsing options.

    The fields `in_doubt` start empty, so that choosing even the guessed column counts as an answer.
    """
    needed = {
        name
        for need in layout.table_format.needs
        for alternative in need.alternatives
        for name in alternative
    }
    columns = sorted(layout.table_format.columns, key=lambda column: column.name not in needed)
    with st.container(horizontal=True, gap="xsmall"):
        for column in columns:
            index = (
                None
                if column.name in {*layout.ambiguous, *in_doubt}
                else layout.column_indexes.get(column.name)
            )
            with st.container(width=245):
                title = None if index is None else layout.titles[index]
                pick_column(upload, column.name, column.label, layout.titles, title)
    if layout.table_format.keeps_attributes:
        attribute_titles = [layout.titles[index] for index in layout.attribute_indexes]
        st.multiselect(
            "Further columns to keep, for signals and filters",
            **bound(
                upload.key("keep"), attribute_titles, partial(_set_option, upload, "keep"), layout.titles
            ),
        )
    if "status" in layout.column_indexes and layout.columns["status"].kind == "status":
        with st.container(horizontal=True, gap="xsmall"):
            for status in dict.fromkeys(layout.examples(layout.column_indexes["status"])):
                if status not in st.session_state.get(upload.key("asked"), []):
                    _pick_meaning(upload, status, "form", meaning_of(status, layout.statuses))
    with st.container(horizontal=True):
        for name in QUESTIONS:
            if name != "rating_scale" or any(column.kind == "rating" for column in layout.columns.values()):
                ask_option(upload, name, "form")
        if layout.source.sheet is None and layout.source.is_table:
            _pick_encoding(upload, layout.source.encoding)

"""Draws an import's report: what it would do or did, how columns were read, and the bad rows."""

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import COUNT, text_table
from rankdesk.console.widgets.times import local_time
from rankdesk.core.errors import for_page
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.headers import usual_headers
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.report import Listing, Problem, Report
from rankdesk.merchandising.history import recent_imports


def show_messages(report: Report) -> None:
    for warning in report.warnings:
        st.warning(plain(for_page(warning)), icon=":material/warning:")
    if report.notes:
        st.caption(plain(for_page(" ".join(report.notes))))


def show_readings(report: Report) -> None:
    """Draw a table of how each column was parsed, and name the columns that were not read."""
    rows = [
        {
            "Detail": reading.label,
            "From the column": reading.header,
            "Read as": reading.how,
            "Rows filled": reading.filled,
            "Changed": report.changed_fields.get(reading.field),
            "Example": reading.example
            if reading.example == reading.read_as
            else f"{reading.example} → {reading.read_as}",
        }
        for reading in report.columns
    ]
    if not report.changed_fields:
        rows = [{name: cell for name, cell in row.items() if name != "Changed"} for row in rows]
    if rows:
        text_table(rows, "How each column was read", columns={"Rows filled": COUNT, "Changed": COUNT})
    unused = report.unused_columns
    more = f" and {len(unused) - 12} more" if len(unused) > 12 else ""
    others = f" Not read: {', '.join(unused[:12])}{more}." if unused else ""
    st.caption(plain(f"Read as {report.read_as}.{others}"))


def show_listing(listing: Listing) -> None:
    text_table(listing.rows, listing.title)
    if listing.total > len(listing.rows):
        st.caption(f"The first {len(listing.rows):,} of {listing.total:,}.")


def show_problems(problems: list[Problem]) -> None:
    """Draw each cause of bad rows, with the number of rows and some examples."""
    for problem in problems:
        where = f"“{problem.column}”" if problem.column else "The row"
        rows = f"{problem.rows:,} {problem.examples[0].unit.lower()}{'s' if problem.rows > 1 else ''}"
        st.markdown(f"**{rows}:** {plain(f'{where} {for_page(problem.cause)}.')}")
        examples = [
            {
                fault.unit: fault.row,
                "Value": fault.value,
                "Detail": fault.cause.removeprefix(problem.cause)[2:-1],
            }
            for fault in problem.examples
        ]
        if not any(example["Detail"] for example in examples):
            examples = [{name: example[name] for name in list(example)[:2]} for example in examples]
        with st.container(width=640):
            text_table(examples, "Examples of the problem")


def show_first_rows(layout: Layout) -> None:
    rows = [dict(zip(layout.titles, row, strict=False)) for row in layout.sample[:3]]
    if rows:
        text_table(rows, "The file's first rows")


def show_usual_columns(table_format: Format) -> None:
    """Draw the headers that are recognised for each field of a kind of file."""
    with st.expander("Columns that are recognised"):
        st.caption("In any order, letter case or spacing. You can map any others after uploading.")
        rows = [
            {"Detail": column.label, "Usual headers": ", ".join(usual_headers(column))}
            for column in table_format.columns
        ]
        text_table(rows, "Columns that are recognised")


def show_recent_imports() -> None:
    if recent := recent_imports(current_desk(), current_actor()):
        st.subheader("Recent imports", anchor=False)
        rows = [
            {
                "When": local_time(change.at),
                "Who": change.actor,
                "File": change.details.get("file"),
                "Result": change.summary,
            }
            for change in recent
        ]
        text_table(rows, "Recent imports")

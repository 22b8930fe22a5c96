"""Showing what an import would do, what it did, and what is wrong with a file."""

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import COUNT, text_table
from rankdesk.console.widgets.times import local_time
from rankdesk.core.errors import for_page
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.headers import usual_names
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.report import Listing, Problem, Report
from rankdesk.merchandising.history import recent_imports


def show_messages(report: Report) -> None:
    for warning in report.warnings:
        st.warning(plain(for_page(warning)), icon=":material/warning:")
    if report.notes:
        st.caption(plain(for_page(" ".join(report.notes))))


def show_readings(report: Report) -> None:
    rows = [
        {
            "Detail": one.label,
            "From the column": one.header,
            "Read as": one.how,
            "Rows filled": one.filled,
            "Changed": report.changed_fields.get(one.field),
            "Example": one.example if one.example == one.read_as else f"{one.example} → {one.read_as}",
        }
        for one in report.columns
    ]
    if not report.changed_fields:
        rows = [{name: cell for name, cell in row.items() if name != "Changed"} for row in rows]
    if rows:
        text_table(rows, "How each column was read", columns={"Rows filled": COUNT, "Changed": COUNT})
    unused = report.unused_columns
    others = f" Not read: {', '.join(unused[:12])}{f' and {len(unused) - 12} more' * (len(unused) > 12)}."
    st.caption(plain(f"Read as {report.read_as}.{others * bool(unused)}"))


def show_listing(listing: Listing) -> None:
    text_table(listing.rows, listing.title)
    if listing.total > len(listing.rows):
        st.caption(f"The first {len(listing.rows):,} of {listing.total:,}.")


def show_problems(problems: list[Problem]) -> None:
    for problem in problems:
        where = f"“{problem.column}”" if problem.column else "The row"
        rows = f"{problem.rows:,} {problem.examples[0].unit.lower()}{'s' * (problem.rows > 1)}"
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
            examples = [{name: one[name] for name in list(one)[:2]} for one in examples]
        with st.container(width=640):
            text_table(examples, "Examples of the problem")


def show_first_rows(layout: Layout) -> None:
    rows = [dict(zip(layout.titles, row, strict=False)) for row in layout.sample[:3]]
    if rows:
        text_table(rows, "The file's first rows")


def show_usual_columns(form: Format) -> None:
    with st.expander("Columns that are recognised"):
        st.caption("In any order, letter case or spacing. You can map any others after uploading.")
        rows = [{"Detail": one.label, "Usual headers": ", ".join(usual_names(one))} for one in form.columns]
        text_table(rows, "Columns that are recognised")


def show_recent_imports() -> None:
    if recent := recent_imports(current_desk(), current_actor()):
        st.subheader("Recent imports", anchor=False)
        rows = [
            {
                "When": local_time(one.at),
                "Who": one.actor,
                "File": one.details.get("file"),
                "Result": one.summary,
            }
            for one in recent
        ]
        text_table(rows, "Recent imports")

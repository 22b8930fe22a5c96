"""Strategies' settings and differences on a page."""

import streamlit as st

from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.text import plain
from rankdesk.publishing.wording import differences, in_one_line, outline, usual_unit
from strategies.strategy import Strategy


def show_settings(snapshot: Snapshot, strategy: Strategy) -> None:
    parts = outline(strategy, usual_unit(snapshot))
    st.table(
        {
            "Part": [f"**{plain(part)}**" for part in parts],
            "Settings": [plain(in_one_line(own)) for own in parts.values()],
        },
        border="horizontal",
        hide_index=True,
        hide_header=True,
        alt="The strategy's settings",
    )


def show_differences(snapshot: Snapshot, before: Strategy, after: Strategy) -> None:
    found = differences(before, after, usual_unit(snapshot))
    st.markdown("\n".join(f"- {plain(one)}" for one in found) or "The settings are the same.")

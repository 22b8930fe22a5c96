"""The buttons that lead out of a search with few results: other dates, or one filter fewer."""

from typing import Any

import streamlit as st

from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.offers import short_dates
from rankdesk.console.widgets.search_dates import stay_parameters
from rankdesk.console.widgets.text import plain
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun
from strategies.engine import Ranking


def show_alternatives(query: Query, ranking: Ranking) -> bool:
    """Draw a button for each of a ranking's alternatives, and return whether it has any."""
    found = query.alternatives(ranking)
    if not found or not (found.dates or found.without):
        return False
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="alternatives"):
        st.markdown("For more homes:" if ranking.total else "Try instead:", width="content")
        for other in found.dates:
            day = other.stay.check_in
            label = f"Move in on {day.day} {day:%b}" if other.stay.is_move_in else short_dates(other.stay)
            _button(label, other.total, "calendar_month", stay_parameters(other.stay))
        if without := found.without:
            rest = {name: without.search.options.get(name) for name in without.options}
            _button(f"Remove filter: {without.asked_for}", without.total, "filter_alt_off", rest)
    return True


def _button(label: str, total: int, icon: str, changes: dict[str, Any]) -> None:
    # The key holds the change, so a late click can never reach a button that has taken this one's place.
    st.button(
        f"{plain(label)} · **{count_noun(total, 'home')}**",
        key=f"alternative {changes}",
        icon=f":material/{icon}:",
        on_click=update_link,
        args=[changes | {"page": None}],
    )

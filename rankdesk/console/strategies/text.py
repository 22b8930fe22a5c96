"""Strategies' settings and differences on a page."""

from html import escape

import streamlit as st

from rankdesk.console.widgets.search_bar import usual_market
from rankdesk.console.widgets.text import plain
from rankdesk.merchandising.publishing.settings import UNSET
from rankdesk.merchandising.publishing.text import differences, outline, usual_unit
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import DistanceUnit, Market
from strategies.strategy import Strategy


def show_settings(snapshot: Snapshot, strategy: Strategy) -> None:
    def pair(title: str, value: str) -> str:
        return f"<span><small>{escape(title)}</small> {escape(_words(snapshot, value))}</span>"

    parts = (
        f"<dt>{escape(part)}</dt>"
        f"<dd>{' '.join(pair(title, value) for title, value in values.items() if value != UNSET)}</dd>"
        for part, values in outline(strategy, _unit(snapshot)).items()
    )
    st.html(f'<dl class="strategy-settings">{"".join(parts)}</dl>')


def show_differences(
    snapshot: Snapshot, before: Strategy, after: Strategy, *, market: Market | None = None
) -> None:
    found = differences(before, after, market.distance_unit if market else _unit(snapshot))
    st.markdown(
        "\n".join(f"- {plain(_words(snapshot, str(one)))}" for one in found) or "The settings are the same."
    )


def _unit(snapshot: Snapshot) -> DistanceUnit:
    """That of the market last looked at."""
    return usual_market(snapshot).distance_unit if snapshot.markets else usual_unit(snapshot)


def _words(snapshot: Snapshot, text: str) -> str:
    """A model goes by its market and day, in place of its key."""
    for key, model in snapshot.catalog.learned.models.items():
        text = text.replace(key, model.label)
    return text

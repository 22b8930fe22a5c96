"""Shows a strategy's settings, and the differences between two strategies, in words."""

from html import escape

import streamlit as st

from rankdesk.console.widgets.search_bar import default_market
from rankdesk.console.widgets.text import plain
from rankdesk.merchandising.publishing.settings import UNSET
from rankdesk.merchandising.publishing.text import default_distance_unit, diff_strategies, outline
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import DistanceUnit, Market
from strategies.strategy import Strategy


def show_settings(snapshot: Snapshot, strategy: Strategy) -> None:
    def pair(title: str, value: str) -> str:
        return f"<span><small>{escape(title)}</small> {escape(_with_model_labels(snapshot, value))}</span>"

    parts = (
        f"<dt>{escape(part)}</dt>"
        f"<dd>{' '.join(pair(title, value) for title, value in values.items() if value != UNSET)}</dd>"
        for part, values in outline(strategy, _distance_unit(snapshot)).items()
    )
    st.html(f'<dl class="strategy-settings">{"".join(parts)}</dl>')


def show_differences(
    snapshot: Snapshot, before: Strategy, after: Strategy, *, market: Market | None = None
) -> None:
    """List what changes from `before` to `after`, with distances in the unit of `market` if it is given."""
    found = diff_strategies(before, after, market.distance_unit if market else _distance_unit(snapshot))
    st.markdown(
        "\n".join(f"- {plain(_with_model_labels(snapshot, str(difference)))}" for difference in found)
        or "The settings are the same."
    )


def _distance_unit(snapshot: Snapshot) -> DistanceUnit:
    """Return the distance unit of the market last looked at."""
    return default_market(snapshot).distance_unit if snapshot.markets else default_distance_unit(snapshot)


def _with_model_labels(snapshot: Snapshot, text: str) -> str:
    """Replace each learned model's key in `text` by its label, which gives its market and day."""
    for key, model in snapshot.catalog.learned.models.items():
        text = text.replace(key, model.label)
    return text

"""The Strategy editor page: a draft's settings, with its results beside the live strategy's."""

import streamlit as st

from rankdesk.console.session import current_desk
from rankdesk.console.strategies.drafts import draft_bar, open_draft
from rankdesk.console.strategies.fields import SettingInputs
from rankdesk.console.strategies.form import order_form, rings_form, rules_form
from rankdesk.console.strategies.preview import LISTS, MAP, VIEW_KEY, show_preview
from rankdesk.console.widgets.search_bar import search_bar
from rankdesk.merchandising.publishing.gaps import value_names

HEIGHT = 545

snapshot = current_desk().snapshot()
header = st.container()
query = search_bar(snapshot, with_strategy=False)
draft = open_draft(snapshot, fallback=query.live.name)
with header:
    draft_bar(draft, query)


def match_preview_to_tab() -> None:
    """Switch the preview to the map on the Rings tab, and to the lists on the others."""
    st.session_state[VIEW_KEY] = MAP if st.session_state["editor_tab"] == "Rings" else LISTS


models = {key: model.label for key, model in snapshot.catalog.learned.models.items()}
inputs = SettingInputs(
    draft.problems, query.search.market.distance_unit, value_names(snapshot.catalog), models
)
with st.container(horizontal=True, wrap=False, key="editor_panes"):
    with st.container(width=380, height=HEIGHT, border=False, key="editor_form"):
        order, rings, rules = st.tabs(
            ["Order", "Rings", "Page rules"], key="editor_tab", on_change=match_preview_to_tab
        )
        with order, st.container(gap="xsmall"):
            order_form(draft, inputs, query)
        with rings, st.container(gap="xsmall"):
            rings_form(draft, inputs)
        with rules, st.container(gap="xsmall"):
            rules_form(draft, inputs)
    with st.container(gap="xsmall"):
        show_preview(draft, query, HEIGHT - 45)

"""Choosing the one home that a calendar is about, where the file may not say."""

from functools import partial
from operator import itemgetter, setitem

import numpy as np
import streamlit as st

from rankdesk.console.importing.upload import Upload
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.bound import bound
from rankdesk.console.widgets.home_text import home_name
from rankdesk.ingest.kinds.calendar.home_matching import is_plain_id
from rankdesk.ingest.parsing.layout import Layout

MOST_LISTED = 5_000  # any other home is typed by its id


def pick_home(upload: Upload, layout: Layout, market: str | None) -> str | None:
    """Draw the choice, unless a column surely names the homes. Gives the chosen home's id."""
    if "id" in layout.places and not (is_plain_id(layout, "id") and layout.unused):
        return None
    snapshot = current_desk().snapshot()
    catalog, homes = snapshot.catalog, snapshot.catalog.homes
    wanted = [one.id for one in snapshot.markets if not one.is_demo and market in (None, one.name)]
    rows = np.flatnonzero(np.isin(homes["market"], wanted))
    labels = {
        homes["id"][row]: f"{home_name(catalog, row)} · id {homes['id'][row]}"
        for row in rows[:MOST_LISTED].tolist()
    }
    key, is_open = upload.key("home"), len(rows) > MOST_LISTED
    chosen = st.session_state.get(key)
    chosen = chosen if is_open or chosen in labels else None
    st.selectbox(
        "The one home that the file is about",
        index=None,
        placeholder="Each row names its own" if {"id", "home_name"} & {*layout.places} else "Choose a home",
        accept_new_options=is_open,
        width=320,
        **bound(
            key,
            chosen,
            partial(setitem, st.session_state, key),
            dict(sorted(labels.items(), key=itemgetter(1))),
        ),
    )
    return chosen

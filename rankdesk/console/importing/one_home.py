"""The control that picks a calendar file's home, for files whose rows may not name one."""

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

MAX_LISTED_HOMES = 5_000  # any other home is typed by its id


def pick_home(upload: Upload, layout: Layout, market: str | None) -> str | None:
    """Draw the choice of home and return its id, or None if none is chosen or a column names the homes."""
    if "id" in layout.column_indexes and not (is_plain_id(layout, "id") and layout.unused_titles):
        return None
    snapshot = current_desk().snapshot()
    catalog, homes = snapshot.catalog, snapshot.catalog.homes
    market_ids = [
        stored.id for stored in snapshot.markets if not stored.is_demo and market in (None, stored.name)
    ]
    rows = np.flatnonzero(np.isin(homes["market"], market_ids))
    labels = {
        homes["id"][row]: f"{home_name(catalog, row)} · id {homes['id'][row]}"
        for row in rows[:MAX_LISTED_HOMES].tolist()
    }
    key, accepts_typed_id = upload.key("home"), len(rows) > MAX_LISTED_HOMES
    chosen = st.session_state.get(key)
    chosen = chosen if accepts_typed_id or chosen in labels else None
    st.selectbox(
        "The one home that the file is about",
        index=None,
        placeholder="Each row names its own"
        if {"id", "home_name"} & {*layout.column_indexes}
        else "Choose a home",
        accept_new_options=accepts_typed_id,
        width=320,
        **bound(
            key,
            chosen,
            partial(setitem, st.session_state, key),
            dict(sorted(labels.items(), key=itemgetter(1))),
        ),
    )
    return chosen

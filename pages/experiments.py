"""A/B tests on real guests: the verdict first, then its figures and what it must not break."""

from typing import Literal

import streamlit as st

from rankdesk.analysis.experiments.lookup import list_experiments
from rankdesk.console.experiments.form import SHOWN, new_experiment_dialog
from rankdesk.console.experiments.readout import STATE_BADGES, show_experiment
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.search_bar import require_homes
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
known = {one.name: one for one in list_experiments(desk, actor)}
asked = st.query_params.get(SHOWN)
shown = known.get(asked or "") or next(iter(known.values()), None)
# The list's order changes with each start and stop, so the address has to say which one is shown.
update_link({SHOWN: shown and shown.name})

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    st.title("Experiments", anchor=False, width="content")
    st.space("xsmall")
    if shown:
        labels = {name: f"{name} · {STATE_BADGES[one.state][0]}" for name, one in known.items()}
        st.selectbox(
            "Experiment", label_visibility="collapsed", width=400, **linked(SHOWN, shown.name, labels=labels)
        )
    st.space("stretch")
    controls = st.container(horizontal=True, width="content", gap="xsmall")
    if actor.may(Right.STEER):
        kind: Literal["primary", "secondary"] = "secondary" if shown else "primary"
        st.button(
            "New experiment", key="new", icon=":material/add:", type=kind, on_click=new_experiment_dialog
        )

if asked and asked not in known:
    st.warning(plain(f"There is no experiment “{asked}”."))
if shown:
    show_experiment(shown, controls, snapshot.revision)
else:
    st.subheader("No experiment yet", anchor=False)
    st.markdown(
        "An experiment gives some of your guests another strategy, and says whether they book more. "
        "A revenue manager sets one up with **New experiment**. Those in imported event files show here too."
    )

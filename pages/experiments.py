"""A/B tests on real guests: the verdict first, then its figures and what it must not break."""

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.experiments.reading import STATES, show_experiment
from rankdesk.console.experiments.setting_up import SHOWN, new_experiment_dialog
from rankdesk.console.linked import linked
from rankdesk.console.search_bar import require_homes
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.experiments.finding import list_experiments

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
known = {one.name: one for one in list_experiments(desk, actor)}
asked = st.query_params.get(SHOWN)
shown = known.get(asked or "") or next(iter(known.values()), None)

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    st.title("Experiments", anchor=False, width="content")
    st.space("xsmall")
    if shown:
        st.selectbox(
            "Experiment",
            known,
            format_func=lambda name: f"{name} · {STATES[known[name].state][0]}",
            label_visibility="collapsed",
            width=400,
            **linked(SHOWN, shown.name),
        )
    st.space("stretch")
    controls = st.container(horizontal=True, width="content", gap="xsmall")
    if actor.may(Right.STEER) and st.button(
        "New experiment", icon=":material/add:", type="secondary" if shown else "primary"
    ):
        new_experiment_dialog()

if asked and asked not in known:
    st.warning(plain(f"There is no experiment “{asked}”."))
if shown:
    show_experiment(shown, controls)
else:
    st.subheader("No experiment yet", anchor=False)
    st.markdown(
        "An experiment gives some of your guests another strategy, and says whether they book more. "
        "A revenue manager sets one up with **New experiment**. Those in imported event files show here too."
    )

"""The Experiments page: an A/B test's verdict first, then its metrics and guardrails."""

from typing import Literal

import streamlit as st

from rankdesk.analysis.experiments.lookup import list_experiments
from rankdesk.console.experiments.form import EXPERIMENT_PARAMETER, new_experiment_dialog
from rankdesk.console.experiments.readout import STATE_BADGES, show_experiment
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.search_bar import require_homes
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
experiments_by_name = {experiment.name: experiment for experiment in list_experiments(desk, actor)}
requested_name = st.query_params.get(EXPERIMENT_PARAMETER)
shown = experiments_by_name.get(requested_name or "") or next(iter(experiments_by_name.values()), None)
# The list's order changes with each start and stop, so the address has to say which one is shown.
update_link({EXPERIMENT_PARAMETER: shown and shown.name})

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    st.title("Experiments", anchor=False, width="content")
    st.space("xsmall")
    if shown:
        labels = {
            name: f"{name} · {STATE_BADGES[experiment.state][0]}"
            for name, experiment in experiments_by_name.items()
        }
        st.selectbox(
            "Experiment",
            label_visibility="collapsed",
            width=400,
            **linked(EXPERIMENT_PARAMETER, shown.name, labels=labels),
        )
    st.space("stretch")
    controls = st.container(horizontal=True, width="content", gap="xsmall")
    if actor.may(Right.STEER):
        button_type: Literal["primary", "secondary"] = "secondary" if shown else "primary"
        st.button(
            "New experiment",
            key="new",
            icon=":material/add:",
            type=button_type,
            on_click=new_experiment_dialog,
        )

if requested_name and requested_name not in experiments_by_name:
    st.warning(plain(f"There is no experiment “{requested_name}”."))
if shown:
    show_experiment(shown, controls, snapshot.revision)
else:
    st.subheader("No experiment yet", anchor=False)
    st.markdown(
        "An experiment gives some of your guests another strategy, and says whether they book more. "
        "A revenue manager sets one up with **New experiment**. Those in imported event files show here too."
    )

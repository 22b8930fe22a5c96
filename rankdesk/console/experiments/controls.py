"""Starting, ramping, stopping and publishing."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from rankdesk.catalog.experiments import Experiment
from rankdesk.console.experiments.setting_up import SHOWN, aim_inputs
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.linked import update_link
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.experiments import managing
from rankdesk.experiments.plans import LARGEST_WEIGHT, imported_plan_of
from rankdesk.experiments.readouts import Readout
from rankdesk.experiments.wording import harms, headline
from rankdesk.reasons import LONGEST_REASON
from strategies.phrases import figure, listing


def draft_controls(draft: Experiment) -> None:
    if st.button("Start", icon=":material/play_arrow:", type="primary"):
        _start(draft)
    if st.button("Delete", icon=":material/delete:"):
        _delete(draft)


def readout_controls(readout: Readout) -> None:
    experiment = readout.experiment
    if experiment.is_imported:
        if st.button("Give its plan", icon=":material/tune:"):
            _describe(experiment)
        return
    if experiment.state == "running":
        if experiment.enrolment < 100 and st.button("Ramp up", icon=":material/trending_up:"):
            _ramp(experiment)
        if st.button("Stop", icon=":material/stop:"):
            _stop(experiment)
    is_due = readout.verdict.outcome == "better" and not experiment.published_arm
    label = "Publish the winner" if is_due else "Publish an arm"
    if st.button(label, icon=":material/publish:", type="primary" if is_due else "secondary"):
        _publish(readout)


def _offer(label: str, act: Callable[..., str], name: str, *more: Any, **named: Any) -> None:
    if st.button(label, type="primary"):
        with showing_errors():
            confirm(act(current_desk(), current_actor(), name, *more, **named))
            # The list's order changes with an experiment's state, so the address has to name it.
            update_link({SHOWN: None if act is managing.delete_experiment else name})
            st.rerun()


@st.dialog("Start the experiment")
def _start(draft: Experiment) -> None:
    st.markdown(f"{figure(draft.enrolment)}% of visitors get an arm of **{plain(draft.name)}** from now on.")
    _offer("Start now", managing.start_experiment, draft.name)


@st.dialog("Delete the draft")
def _delete(draft: Experiment) -> None:
    st.markdown(f"No guest has met **{plain(draft.name)}**. Its strategies stay.")
    _offer("Delete it", managing.delete_experiment, draft.name)


@st.dialog("Ramp up")
def _ramp(experiment: Experiment) -> None:
    present = experiment.enrolment
    st.markdown(
        f"{figure(present)}% of visitors take part. They all keep their arms, and the arms keep their ratio. "
        "A ramp cannot be taken back."
    )
    share = st.number_input("Visitors who take part (%)", present, 100.0, min(2 * present, 100.0), 5.0, "%g")
    _offer("Ramp up now", managing.ramp_experiment, experiment.name, share)


@st.dialog("Stop the experiment")
def _stop(experiment: Experiment) -> None:
    st.markdown("Every guest gets the live strategy again. The read-out stays, but it cannot be restarted.")
    reason = st.text_input("Why (optional)", max_chars=LONGEST_REASON)
    _offer("Stop now", managing.stop_experiment, experiment.name, reason=reason)


@st.dialog("Publish")
def _publish(readout: Readout) -> None:
    experiment, winner = readout.experiment, readout.verdict.winner
    arms, ends = experiment.arms, " The experiment ends." * (experiment.state == "running")
    place = st.radio(
        plain(f"What every guest in {readout.market.name} gets"),
        range(len(arms)),
        winner or 0,
        format_func=lambda one: plain(arms[one].label) + " :primary-badge[Winner]" * (one == winner),
    )
    if place != winner:
        st.warning(plain(f"The experiment does not show this arm to be the best. {headline(readout)}."))
    if faults := harms(readout, place):
        st.warning(f"This arm {listing(faults)}.")
    if size := arms[place].page_size:
        st.info(f"A strategy has no page size. Have the website ask for pages of {size}.")
    st.caption(f"You can roll it back under Strategies.{ends}")
    reason = st.text_input("Why (optional)", max_chars=LONGEST_REASON)
    _offer("Publish now", managing.publish_arm, experiment.name, arms[place].name, reason=reason)


@st.dialog("How was it planned?")
def _describe(experiment: Experiment) -> None:
    st.markdown("Give what was decided before it ran, not what suits the result.")
    arms = {arm.name: arm.weight or 1 for arm in experiment.arms}
    control = st.selectbox("The control", arms)
    split = {
        name: st.number_input(plain(f"Weight of {name}"), 1, LARGEST_WEIGHT, weight)
        for name, weight in arms.items()
    }
    aim = aim_inputs(experiment.measure, experiment.change)
    with showing_errors():
        plan = imported_plan_of(split={control: split[control]} | split, **aim)
        _offer("Save the plan", managing.describe_experiment, experiment.name, plan)

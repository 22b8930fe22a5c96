"""The buttons and dialogs that start, ramp up, stop, delete and publish an experiment.

A dialog that shows data read by the page passes the page's revision as `seen` (optimistic concurrency),
because the page may be stale by the time its button is pressed.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

import streamlit as st

from rankdesk.analysis.experiments import managing
from rankdesk.analysis.experiments.plans import MAX_ARM_WEIGHT, arm_named, build_imported_plan
from rankdesk.analysis.experiments.readouts import Readout
from rankdesk.analysis.experiments.text import breached_harms, headline
from rankdesk.console.experiments.form import (
    EXPERIMENT_PARAMETER,
    aim_fields,
    read_aim_fields,
    show_blocking_experiment,
)
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.store.catalog.experiments import Experiment
from strategies.base.phrases import format_figure, join_with_and


def draft_controls(draft: Experiment, seen: int) -> None:
    """Draw the Start and Delete buttons of an experiment that has not started."""
    _dialog_button(draft, "Start", "play_arrow", partial(_start_dialog, draft, seen), type="primary")
    _dialog_button(draft, "Delete", "delete", partial(_delete_dialog, draft, seen))


def readout_controls(readout: Readout, seen: int) -> None:
    """Draw the buttons that apply to a running, finished or imported experiment."""
    experiment = readout.experiment
    if experiment.is_imported:
        _dialog_button(experiment, "Give its plan", "tune", partial(_plan_dialog, experiment, seen))
        return
    if experiment.state == "running":
        if experiment.enrolment < 100:
            _dialog_button(experiment, "Ramp up", "trending_up", partial(_ramp_dialog, experiment, seen))
        _dialog_button(experiment, "Stop", "stop", partial(_stop_dialog, experiment))
    has_unpublished_winner = readout.verdict.outcome == "better" and not experiment.published_arm
    label, button_type = (
        ("Publish the winner", "primary") if has_unpublished_winner else ("Publish an arm", "secondary")
    )
    _dialog_button(experiment, label, "publish", partial(_publish_dialog, readout), type=button_type)


def _dialog_button(
    experiment: Experiment, label: str, icon: str, open_dialog: Callable[[], None], **style: Any
) -> None:
    st.button(
        label, key=f"{icon} {experiment.name}", icon=f":material/{icon}:", on_click=open_dialog, **style
    )


def _submit_or_cancel(form: Form, label: str, write: Callable[[], str], **options: Any) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        form.submit(label, write, **options)
        st.button("Cancel", on_click=form.close)


@dialog("Start the experiment")
def _start_dialog(form: Form, draft: Experiment, seen: int) -> None:
    st.markdown(
        f"{format_figure(draft.enrolment)}% of visitors get an arm of **{plain(draft.name)}** from now on."
    )
    st.caption(plain(" · ".join(arm.label for arm in draft.arms)))
    registry, control = current_desk().snapshot().registry, draft.arms[0]
    if (live := registry.live(draft.market_id, datetime.now(UTC))) != control.version:
        st.warning(plain(f"Guests now get {live.label}, which is not the control, {control.label}."))
    must_wait = show_blocking_experiment(registry, draft.market_id)
    start = partial(managing.start_experiment, current_desk(), current_actor(), draft.name, seen=seen)
    _submit_or_cancel(form, "Start now", start, disabled=must_wait)


@dialog("Delete the draft")
def _delete_dialog(form: Form, draft: Experiment, seen: int) -> None:
    st.markdown(f"No guest has met **{plain(draft.name)}**. Its strategies stay.")
    delete = partial(managing.delete_experiment, current_desk(), current_actor(), draft.name, seen=seen)
    _submit_or_cancel(form, "Delete it", delete, then=partial(update_link, {EXPERIMENT_PARAMETER: None}))


@dialog("Ramp up")
def _ramp_dialog(form: Form, experiment: Experiment, seen: int) -> None:
    name, enrolment = experiment.name, float(experiment.enrolment)
    st.markdown(
        f"{format_figure(enrolment)}% of visitors take part in **{plain(name)}**. They all keep their arms, "
        "and the arms keep their ratio. A ramp cannot be taken back."
    )
    limits: dict[str, Any] = {"min_value": enrolment, "max_value": 100.0, "step": 5.0, "format": "%g"}
    label = "Visitors who take part (%)"
    form.field(st.number_input, label, min(2 * enrolment, 100.0), required=True, **limits)

    def ramp() -> str:
        return managing.ramp_experiment(current_desk(), current_actor(), name, form[label], seen=seen)

    _submit_or_cancel(form, "Ramp up now", ramp)


@dialog("Stop the experiment")
def _stop_dialog(form: Form, experiment: Experiment) -> None:
    st.markdown(
        f"The visitors in **{plain(experiment.name)}** get the live strategy again. Its read-out stays, but "
        "it cannot be restarted."
    )
    _reason_field(form)

    def stop() -> str:
        desk, actor = current_desk(), current_actor()
        return managing.stop_experiment(desk, actor, experiment.name, reason=form["reason"], seen=form.seen)

    _submit_or_cancel(form, "Stop now", stop)


@dialog("Publish an arm")
def _publish_dialog(form: Form, readout: Readout) -> None:
    experiment, winner, snapshot = readout.experiment, readout.winner, current_desk().snapshot()
    labels = {
        arm.name: plain(arm.label) + (" :primary-badge[Winner]" if arm == winner else "")
        for arm in experiment.arms
        if arm.version
    }
    live = snapshot.registry.live(readout.market.id, datetime.now(UTC))
    st.markdown(
        f"An arm of **{plain(experiment.name)}** becomes the strategy of {plain(readout.market.name)}, "
        f"which now has **{plain(live.label)}**."
    )
    if deleted := [arm.label for arm in experiment.arms if arm.strategy and not arm.version]:
        st.caption(plain(f"Deleted since, so not offered: {join_with_and(deleted)}."))
    if not labels:
        raise RankdeskError("None of its strategies is left to publish.")
    form.field(st.radio, "Arm", winner.name if winner else None, labels=labels, required=True)
    if form["Arm"]:
        arm = arm_named(experiment, form["Arm"])
        st.markdown(plain(" ".join(managing.describe_arm_audience(snapshot, experiment, arm))))
        if arm != winner:
            st.warning(plain(f"The experiment does not show this arm to be the best. {headline(readout)}."))
        if faults := breached_harms(readout, experiment.arms.index(arm)):
            st.warning(f"This arm {join_with_and(faults)}.")
    running = snapshot.registry.running_experiments.get(readout.market.id)
    ends = " The experiment ends." if running and running.name == experiment.name else ""
    st.caption(f"You can roll it back under Strategies.{ends}")
    _reason_field(form)

    def publish() -> str:
        desk, actor, name = current_desk(), current_actor(), experiment.name
        return managing.publish_arm(desk, actor, name, form["Arm"], reason=form["reason"], seen=form.seen)

    _submit_or_cancel(form, "Publish now", publish, override="Publish it all the same")


def _reason_field(form: Form) -> None:
    form.field(st.text_input, "Why (optional)", name="reason", max_chars=MAX_REASON_LENGTH)


@dialog("How was it planned?")
def _plan_dialog(form: Form, experiment: Experiment, seen: int) -> None:
    """Ask for the plan of an imported experiment: its control, weights, deciding measure and effect size."""
    st.markdown(f"Give what was decided before **{plain(experiment.name)}** ran, not what suits the result.")
    names = [arm.name for arm in experiment.arms]
    form.field(st.selectbox, "The control", names[0], labels=names)
    limits: dict[str, Any] = {"min_value": 1, "max_value": MAX_ARM_WEIGHT, "required": True}
    for arm in experiment.arms:
        label = plain(f"Weight of {arm.name}")
        form.field(st.number_input, label, arm.weight or 1, name=f"weight {arm.name}", **limits)
    aim_fields(form, experiment.measure, experiment.change)

    def describe() -> str:
        split = {name: form[f"weight {name}"] for name in (form["The control"], *names)}
        plan = build_imported_plan(split=split, **read_aim_fields(form))
        return managing.describe_experiment(current_desk(), current_actor(), experiment.name, plan, seen=seen)

    _submit_or_cancel(form, "Save the plan", describe)

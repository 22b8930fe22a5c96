"""Asking for a training, a replay or an A/B test."""

from datetime import UTC, datetime

import streamlit as st

from rankdesk.catalog.learned import model_keys
from rankdesk.catalog.library import Version
from rankdesk.console.experiments.setting_up import SHOWN as SHOWN_EXPERIMENT
from rankdesk.console.experiments.setting_up import enrolment_input, show_plan
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.linked import update_link
from rankdesk.console.navigation import page_path
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.experiments.managing import create_experiment
from rankdesk.experiments.plans import LONGEST_NAME as LONGEST_TEST_NAME
from rankdesk.experiments.plans import plan_of
from rankdesk.learning import wording
from rankdesk.learning.offered import offered_features
from rankdesk.learning.reports import Plan
from rankdesk.learning.runs import start_run
from rankdesk.publishing.versions import LONGEST_NAME
from strategies.learned.features import feature_named
from strategies.markets import Market

SHOWN = "report"


@st.dialog("Train a model", on_dismiss="rerun")
def training_dialog(market: Market) -> None:
    snapshot = current_desk().snapshot()
    scored = [name for name, one in snapshot.library.latest.items() if not one.strategy.sort]
    with st.form("training", border=False):
        name = st.text_input(
            "Save as",
            f"learned {market.name}"[:LONGEST_NAME],
            max_chars=LONGEST_NAME,
            help="A learned strategy with this name gets a new version, and keeps its other settings.",
        )
        base = st.selectbox(
            "Combine with",
            scored,
            None,
            placeholder="Priority and the live page rules",
            help="The draft is a copy of this strategy, rings and all, with the model's points added.",
        )
        without = st.multiselect(
            "Leave out",
            offered_features(snapshot.catalog, market)[0],
            format_func=lambda feature: feature_named(feature).label,
            placeholder="Nothing",
        )
        plan = Plan(save_as=name, strategy=base, propensity=_propensity(), without=tuple(without))
        st.caption("This makes a draft. Guests get nothing new until you test or publish it.")
        is_sent = st.form_submit_button("Start", type="primary")
    if is_sent:
        _start(market, plan)


@st.dialog("Replay a strategy", on_dismiss="rerun")
def replay_dialog(market: Market) -> None:
    library = current_desk().snapshot().library
    live = library.live(market.id, datetime.now(UTC))
    versions = sorted(library.versions, key=lambda one: (one == live, not model_keys(one.strategy), -one.id))
    labels = {one.reference: one.label for one in versions}
    with st.form("replay", border=False):
        plan = Plan(
            strategy=st.selectbox("Strategy", labels, format_func=labels.__getitem__),
            propensity=_propensity(),
        )
        st.caption(plain(f"It orders again the homes that guests were shown, beside the live {live.label}."))
        is_sent = st.form_submit_button("Start", type="primary")
    if is_sent:
        _start(market, plan)


def _propensity() -> bool:
    return st.checkbox(
        "Use propensity weights from shuffled searches",
        help="A booking counts for more the less attention its position gets, as measured where the page "
        "rule Exploration shuffled the homes.",
    )


def _start(market: Market, plan: Plan) -> None:
    with showing_errors():
        start_run(current_desk(), current_actor(), market, plan)
        update_link({SHOWN: None})
        st.rerun()


@st.dialog("Start an A/B test", width="medium")
def experiment_dialog(market: Market, version: Version) -> None:
    """Against what is live now, which may no longer be what the report compared with."""
    snapshot = current_desk().snapshot()
    live = snapshot.library.live(market.id, datetime.now(UTC))
    with showing_errors():
        with st.container(horizontal=True):
            name = st.text_input(
                "Name", wording.experiment_name(version.label, market.name), max_chars=LONGEST_TEST_NAME
            )
            enrolment = enrolment_input()
        arms = [{"strategy": live.reference}, {"strategy": version.reference}]
        plan = plan_of(name=name, market=market.name, arms=arms, enrolment=enrolment)
        show_plan(plan.draft(snapshot), market, "learned")
        if running := snapshot.library.running.get(market.id):
            st.caption(plain(f"It can start once “{running.name}” has stopped: a market runs one at a time."))
        if st.button("Save as a draft" if running else "Start now", type="primary"):
            confirm(create_experiment(current_desk(), current_actor(), plan, start=not running))
            st.switch_page(page_path("experiments"), query_params={SHOWN_EXPERIMENT: plan.name})

"""The Learning page's dialogs that start a training, a replay or an A/B test."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import streamlit as st

from rankdesk.analysis.experiments.plans import build_plan
from rankdesk.analysis.learning import text
from rankdesk.analysis.learning.candidate_features import candidate_feature_names
from rankdesk.analysis.learning.reports import Plan
from rankdesk.analysis.learning.runs import start_run
from rankdesk.console.experiments.form import (
    ENROLMENT_LABEL,
    EXPERIMENT_PARAMETER,
    enrolment_field,
    name_field,
    plan_and_buttons,
)
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import ConflictError
from rankdesk.merchandising.publishing.versions import MAX_NAME_LENGTH
from rankdesk.store.catalog.learned import model_keys
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market
from strategies.features.model_features import feature_named

REPORT_PARAMETER = "report"


@dialog("Train a model", on_dismiss="rerun")
def training_dialog(form: Form, market: Market) -> None:
    """Start training a model on a market's bookings. The result is saved as a draft strategy."""
    snapshot = current_desk().snapshot()
    scoring_versions = {
        version.strategy_id: version
        for version in snapshot.registry.latest.values()
        if not version.strategy.sort
    }

    def plan() -> Plan:
        base = scoring_versions.get(form["Combine with"])
        return Plan(
            save_as=form["Save as"],
            strategy=_require_stored(base).reference if base else None,
            propensity=form["propensity"],
            without=tuple(form["Leave out"]),
        )

    with form.batched():
        form.field(
            st.text_input,
            "Save as",
            f"learned {market.name}"[:MAX_NAME_LENGTH],
            max_chars=MAX_NAME_LENGTH,
            required=True,
            help="A learned strategy with this name gets a new version, and keeps its other settings.",
        )
        form.field(
            st.selectbox,
            "Combine with",
            labels={strategy_id: version.name for strategy_id, version in scoring_versions.items()},
            placeholder="Priority and the live page rules",
            help="The draft is a copy of this strategy, rings and all, with the model's points added.",
        )
        features = {
            name: feature_named(name).label for name in candidate_feature_names(snapshot.catalog, market)[0]
        }
        form.field(st.multiselect, "Leave out", labels=features, placeholder="Nothing")
        _propensity_field(form)
        st.caption(
            plain(f"This makes a draft from the bookings in {market.name}.")
            + " Guests get nothing new until you test or publish it."
        )
        _start_button(form, market, plan)


@dialog("Replay a strategy", on_dismiss="rerun")
def replay_dialog(form: Form, market: Market) -> None:
    """Start a replay: an offline evaluation of a strategy against the live one, on logged searches."""
    registry = current_desk().snapshot().registry
    live = registry.live(market.id, datetime.now(UTC))
    in_order = sorted(
        registry.versions,
        key=lambda version: (version == live, not model_keys(version.strategy), -version.id),
    )
    versions = {version.id: version for version in in_order}

    def plan() -> Plan:
        version = _require_stored(versions[form["Strategy"]])
        return Plan(strategy=version.reference, propensity=form["propensity"])

    with form.batched():
        labels = {version.id: version.label for version in in_order}
        form.field(st.selectbox, "Strategy", in_order[0].id, labels=labels, required=True)
        _propensity_field(form)
        shown = f"the homes that guests in {market.name} were shown"
        st.caption(plain(f"It orders again {shown}, beside the live {live.label}."))
        _start_button(form, market, plan)


def _propensity_field(form: Form) -> None:
    form.field(
        st.checkbox,
        "Use propensity weights from shuffled searches",
        False,
        name="propensity",
        help="A booking counts for more the less attention its position gets, as measured where the page "
        "rule Exploration shuffled the homes.",
    )


def _start_button(form: Form, market: Market, plan: Callable[[], Plan]) -> None:
    def start() -> None:
        start_run(current_desk(), current_actor(), market, plan())

    form.submit("Start", start, then=partial(update_link, {REPORT_PARAMETER: None}))


def _require_stored(version: Version) -> Version:
    """Return `version`, or raise if it has been deleted, since its name may be another strategy's by now."""
    if all(other.id != version.id for other in current_desk().snapshot().registry.versions):
        raise ConflictError(f"{version.label} has been deleted.")
    return version


@dialog("Start an A/B test", width="medium", on_dismiss="rerun")
def experiment_dialog(form: Form, market: Market, version: Version) -> None:
    """Set up an A/B test of `version` against what is live now, which may not be the report's baseline."""
    snapshot = current_desk().snapshot()
    live = snapshot.registry.live(market.id, datetime.now(UTC))
    arms = [{"strategy": arm.reference} for arm in (live, _require_stored(version))]
    with st.container(horizontal=True):
        name_field(form, text.experiment_name(version.label, market.name))
        enrolment_field(form)
    plan_and_buttons(
        form,
        snapshot,
        market,
        lambda name: build_plan(name=name, market=market.name, arms=arms, enrolment=form[ENROLMENT_LABEL]),
        then=lambda name: st.switch_page(page_path("experiments"), query_params={EXPERIMENT_PARAMETER: name}),
    )

"""The form that sets up an experiment, with an estimate of its duration that follows the choices."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from string import ascii_uppercase
from typing import Any

import streamlit as st

from rankdesk.analysis.experiments.durations import Traffic, assumed_traffic, describe_duration, traffic_of
from rankdesk.analysis.experiments.managing import create_experiment
from rankdesk.analysis.experiments.measures import (
    DEFAULT_CHANGE,
    DEFAULT_ENROLMENT,
    DEFAULT_MEASURE,
    MEASURES,
)
from rankdesk.analysis.experiments.plans import (
    MAX_ARM_WEIGHT,
    MAX_ARMS,
    MAX_EXPERIMENT_NAME_LENGTH,
    Plan,
    build_plan,
    is_aa_test,
)
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, WriteResult, dialog
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.search_bar import default_market
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.publishing.gaps import data_gap_warnings
from rankdesk.search.searches import MAX_PAGE_SIZE
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.catalog.learned import model_keys
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market
from strategies.base.phrases import format_figure, join_with_and

EXPERIMENT_PARAMETER = "experiment"
ENROLMENT_LABEL = "Visitors who take part (%)"
PERCENTAGE: dict[str, Any] = {"min_value": 0.1, "max_value": 100.0, "format": "%g", "required": True}


@dialog("New experiment", width="large")
def new_experiment_dialog(form: Form) -> None:
    snapshot = current_desk().snapshot()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        with st.container(horizontal=True):
            name_field(form, "", placeholder="What is being tried")
            markets = {market.id: market.name for market in snapshot.markets}
            form.field(st.selectbox, "Market", default_market(snapshot).id, labels=markets, required=True)
            form.field(st.number_input, "Arms", 2, min_value=2, max_value=MAX_ARMS, required=True, width=140)
        drawn = form["Market"], form["Arms"]
        market = snapshot.catalog.markets.get(form["Market"]) or default_market(snapshot)
        letters = ascii_uppercase[: form["Arms"] or 2]
        for letter in letters:
            _arm_fields(form, snapshot, market, letter)
        with st.container(horizontal=True):
            enrolment_field(form)
            aim_fields(form, DEFAULT_MEASURE, DEFAULT_CHANGE)

    def plan(name: str) -> Plan:
        if (form["Market"], form["Arms"]) != drawn:
            raise RankdeskError("Nothing was saved. Check the arms, which have just changed.")
        arms = [_read_arm(form, snapshot, market, letter) for letter in letters]
        return build_plan(
            name=name, market=market.name, arms=arms, enrolment=form[ENROLMENT_LABEL], **read_aim_fields(form)
        )

    with right:
        plan_and_buttons(
            form, snapshot, market, plan, then=lambda name: update_link({EXPERIMENT_PARAMETER: name})
        )


def plan_and_buttons(
    form: Form, snapshot: Snapshot, market: Market, plan: Callable[[str], Plan], then: Callable[[str], None]
) -> None:
    """Preview the experiment that a form would create, and draw the buttons that start it or save a draft.

    `plan` builds the plan from the form, given a name. `then` is called with the new experiment's name.
    """
    if form.is_filled(but="Name"):
        with st.container(border=True):
            show_plan(plan("New").draft(snapshot), market, "new")
    else:
        st.caption("Fill in every box to see how long it takes.")
    must_wait = show_blocking_experiment(snapshot.registry, market.id)

    def create(*, start: bool) -> WriteResult[str]:
        named_plan = plan(form["Name"])
        confirmation = create_experiment(
            current_desk(), current_actor(), named_plan, start=start, seen=snapshot.revision
        )
        return WriteResult(named_plan.name, confirmation)

    with st.container(horizontal=True, gap="xsmall"):
        form.submit("Start now", partial(create, start=True), then=then, disabled=must_wait)
        style = "primary" if must_wait else "secondary"
        form.submit("Save as a draft", partial(create, start=False), then=then, type=style)


def show_blocking_experiment(registry: StrategyRegistry, market_id: int | None) -> bool:
    """Name the running experiment that blocks another in a market, and return whether there is one."""
    if running := registry.running_experiments.get(market_id):
        st.caption(plain(f"It can start once “{running.name}” has stopped: a market runs one at a time."))
    return running is not None


def name_field(form: Form, name: str, **style: Any) -> None:
    form.field(st.text_input, "Name", name, max_chars=MAX_EXPERIMENT_NAME_LENGTH, required=True, **style)


def enrolment_field(form: Form) -> None:
    help_text = "The others get the live strategy. You can ramp this up later."
    form.field(st.number_input, ENROLMENT_LABEL, DEFAULT_ENROLMENT, step=5.0, help=help_text, **PERCENTAGE)


def aim_fields(form: Form, measure: str, change: float) -> None:
    """Draw the fields for the deciding measure and the minimum detectable effect, in percent."""
    form.field(
        st.selectbox,
        "Decided by",
        measure,
        name="measure",
        labels={name: definition.title for name, definition in MEASURES.items()},
        help="Conversion is the share of visitors who book. All four are shown, whichever decides.",
    )
    form.field(
        st.number_input,
        "Change worth finding (%)",
        float(change),
        name="change",
        step=1.0,
        help="10% is from 2.0% of visitors booking to 2.2%. Half the change takes four times as long.",
        **PERCENTAGE,
    )


def read_aim_fields(form: Form) -> dict[str, Any]:
    """Return the values of `aim_fields`, as arguments for a plan."""
    return {name: form[name] for name in ("measure", "change")}


def show_plan(draft: Experiment, market: Market, key: str) -> None:
    """Show how long an experiment will take, the share of visitors in each arm, and what may spoil it."""
    answer, traffic = st.container(key=f"verdict_{key}"), _cached_traffic(market.id)
    if traffic is None and draft.measure == "conversion":
        with st.container(horizontal=True):
            visitors = st.number_input(
                "Visitors a day", 1, 10**9, None, placeholder="Your estimate", key=f"visitors_{key}"
            )
            conversion = st.number_input("Of whom book (%)", 0.01, 99.0, None, 0.5, "%g", key=f"book_{key}")
        traffic = assumed_traffic(visitors, conversion) if visitors and conversion else None
    headline, explanation = describe_duration(draft, traffic)
    answer.subheader(plain(headline), anchor=False)
    answer.markdown(plain(explanation) + (" :orange-badge[Simulated]" if market.is_demo else ""))
    total_weight = sum(arm.weight for arm in draft.arms)
    shares = [
        f"{format_figure(draft.enrolment * arm.weight / total_weight)}% get “{arm.label}”"
        for arm in draft.arms
    ]
    rest = " The rest get the live strategy." if draft.enrolment < 100 else ""
    st.markdown(plain(f"Of all visitors, {join_with_and(shares)}.{rest}"))
    if is_aa_test(draft, market):
        st.info("All arms give guests the same, so this can only check the set-up.")
    catalog = current_desk().snapshot().catalog
    for arm in draft.arms[1:]:
        for note in data_gap_warnings(catalog, arm.version.strategy, [market]) if arm.version else ():
            st.warning(plain(f"{arm.name}: {note}"), icon=":material/data_alert:")


@st.cache_data(ttl=60, show_spinner="Reading the market's traffic")
def _cached_traffic(market_id: int) -> Traffic | None:
    return traffic_of(current_desk(), current_actor(), market_id)


def _arm_fields(form: Form, snapshot: Snapshot, market: Market, letter: str) -> None:
    """Draw one arm's strategy, weight and page size.

    The live version is offered first, then each strategy's newest, the latest saved first. Nightly drafts
    come last among those, or one that nobody has looked at would always be the default.
    """
    registry, index = snapshot.registry, ascii_uppercase.index(letter)
    newest = sorted(registry.latest.values(), key=lambda version: (_is_nightly(version), -version.id))
    versions = [registry.live(market.id, datetime.now(UTC)), *newest, *reversed(registry.versions)]
    labels = {version.id: version.label for version in versions}
    with st.container(horizontal=True):
        form.field(
            st.selectbox,
            f"Arm {letter}" if index else f"Arm {letter}, the control",
            list(labels)[min(index, len(labels) - 1)],
            name=f"version {letter} {market.id}",
            labels=labels,
            required=True,
        )
        form.field(
            st.number_input,
            f"Weight of {letter}",
            1,
            min_value=1,
            max_value=MAX_ARM_WEIGHT,
            required=True,
            width=140,
            help=None if index else "Such as 90 and 10.",
        )
        form.field(
            st.number_input,
            f"Page size of {letter}",
            min_value=1,
            max_value=MAX_PAGE_SIZE,
            placeholder=str(market.page_size),
            width=140,
        )


def _is_nightly(version: Version) -> bool:
    return version.author == SYSTEM.name and bool(model_keys(version.strategy))


def _read_arm(form: Form, snapshot: Snapshot, market: Market, letter: str) -> dict[str, Any]:
    references = {version.id: version.reference for version in snapshot.registry.versions}
    return {
        "strategy": references[form[f"version {letter} {market.id}"]],
        "weight": form[f"Weight of {letter}"],
        "page_size": form[f"Page size of {letter}"],
    }

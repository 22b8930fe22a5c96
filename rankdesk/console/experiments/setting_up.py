"""Setting up an experiment, with how long it will take shown as the choices change."""

from datetime import UTC, datetime
from string import ascii_uppercase
from typing import Any

import streamlit as st

from rankdesk.catalog.experiments import Experiment
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.linked import update_link
from rankdesk.console.search_bar import usual_market
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.errors import RankdeskError
from rankdesk.experiments.durations import Traffic, assumed_traffic, plan_words, traffic_of
from rankdesk.experiments.managing import create_experiment
from rankdesk.experiments.measures import MEASURES, USUAL_CHANGE, USUAL_ENROLMENT, USUAL_MEASURE
from rankdesk.experiments.plans import LARGEST_WEIGHT, LONGEST_NAME, MOST_ARMS, are_alike, plan_of
from rankdesk.publishing.gaps import gaps
from rankdesk.serving.requests import LARGEST_PAGE
from strategies.markets import Market
from strategies.phrases import figure, listing

SHOWN = "experiment"


@st.dialog("New experiment", width="large")
def new_experiment_dialog() -> None:
    snapshot = current_desk().snapshot()
    names, last = [one.name for one in snapshot.markets], usual_market(snapshot).name
    left, right = st.columns([3, 2], gap="medium")
    with left:
        with st.container(horizontal=True):
            name = st.text_input("Name", max_chars=LONGEST_NAME, placeholder="What is being tried")
            market = snapshot.market(st.selectbox("Market", names, names.index(last)))
            number = st.number_input("Arms", 2, MOST_ARMS, width=120)
        arms = [_arm(snapshot, market, place) for place in range(number)]
        with st.container(horizontal=True):
            enrolment = enrolment_input()
            aim = aim_inputs(USUAL_MEASURE, USUAL_CHANGE)
    with right, showing_errors():
        plan = plan_of(name=name.strip() or "New", market=market.name, arms=arms, enrolment=enrolment, **aim)
        with st.container(border=True):
            show_plan(plan.draft(snapshot), market, "new")
        running = snapshot.library.running.get(market.id)
        if running:
            st.caption(plain(f"It can start once “{running.name}” has stopped: a market runs one at a time."))
        with st.container(horizontal=True):
            start = st.button("Start now", type="primary", disabled=bool(running))
            save = st.button("Save as a draft")
        if start or save:
            if not name.strip():
                raise RankdeskError("Give the experiment a name.")
            confirm(create_experiment(current_desk(), current_actor(), plan, start=start))
            update_link({SHOWN: plan.name})
            st.rerun()


def enrolment_input() -> float:
    return st.number_input(
        "Visitors who take part (%)",
        0.1,
        100.0,
        USUAL_ENROLMENT,
        5.0,
        "%g",
        help="The others get the live strategy. You can ramp this up later.",
    )


def aim_inputs(measure: str, change: float) -> dict[str, Any]:
    return {
        "measure": st.selectbox(
            "Decided by",
            MEASURES,
            list(MEASURES).index(measure),
            format_func=lambda one: MEASURES[one].title,
            help="Conversion is the share of visitors who book. All four are shown, whichever decides.",
        ),
        "change": st.number_input(
            "Change worth finding (%)",
            0.1,
            100.0,
            change,
            1.0,
            "%g",
            help="10% is from 2.0% of visitors booking to 2.2%. Half the change takes four times as long.",
        ),
    }


def show_plan(draft: Experiment, market: Market, key: str) -> None:
    """How long it will take, who gets what, and what may spoil it."""
    answer, traffic = st.container(key=f"verdict_{key}"), _traffic(market.id)
    if traffic is None and draft.measure == "conversion":
        with st.container(horizontal=True):
            visitors = st.number_input(
                "Visitors a day", 1, 10**9, None, placeholder="Your estimate", key=f"visitors_{key}"
            )
            conversion = st.number_input("Of whom book (%)", 0.01, 99.0, None, 0.5, "%g", key=f"book_{key}")
        traffic = assumed_traffic(visitors, conversion) if visitors and conversion else None
    headline, grounds = plan_words(draft, traffic)
    answer.subheader(plain(headline), anchor=False)
    answer.markdown(plain(grounds) + " :orange-badge[Simulated]" * market.is_demo)
    whole = sum(arm.weight for arm in draft.arms)
    shares = [f"{figure(draft.enrolment * arm.weight / whole)}% get “{arm.label}”" for arm in draft.arms]
    rest = " The rest get the live strategy." * (draft.enrolment < 100)
    st.markdown(plain(f"Of all visitors, {listing(shares)}.{rest}"))
    if are_alike(draft, market):
        st.info("All arms give guests the same, so this can only check the set-up.")
    catalog = current_desk().snapshot().catalog
    for arm in draft.arms[1:]:
        for note in gaps(catalog, arm.version.strategy, [market]) if arm.version else ():
            st.warning(plain(f"{arm.name}: {note}"), icon=":material/data_alert:")


@st.cache_data(ttl=60, show_spinner="Reading the market's traffic")
def _traffic(market_id: int) -> Traffic | None:
    return traffic_of(current_desk(), current_actor(), market_id)


def _arm(snapshot: Snapshot, market: Market, place: int) -> dict[str, Any]:
    """The live version comes first, then the newest of each strategy, the latest saved first."""
    library, letter = snapshot.library, ascii_uppercase[place]
    newest = sorted(library.latest.values(), key=lambda one: -one.id)
    versions = [library.live(market.id, datetime.now(UTC)), *newest, *reversed(library.versions)]
    labels = {one.reference: one.label for one in versions}
    with st.container(horizontal=True):
        strategy = st.selectbox(
            f"Arm {letter}" + ", the control" * (not place),
            labels,
            min(place, len(labels) - 1),
            format_func=labels.__getitem__,
            key=f"arm_{market.id}_{place}",
        )
        weight = st.number_input(
            f"Weight of {letter}", 1, LARGEST_WEIGHT, width=120, help=None if place else "Such as 90 and 10."
        )
        size = st.number_input(
            f"Page size of {letter}", 1, LARGEST_PAGE, None, placeholder=str(market.page_size), width=140
        )
    return {"strategy": strategy, "weight": weight, "page_size": size}

"""What each strategy would do over months of simulated guests, and the search for a better one."""

import streamlit as st

from rankdesk.console.changes import local_time
from rankdesk.console.feedback import show_refusal
from rankdesk.console.forecast.answers import show_answers, show_grounds
from rankdesk.console.forecast.asking import SHOWN, ask
from rankdesk.console.forecast.frontier import CHOSEN, show_frontier
from rankdesk.console.forecast.watching import REFUSAL, watch
from rankdesk.console.linked import linked, number_in_link, view_switch
from rankdesk.console.search_bar import market_in_link, require_homes
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.forecast.plans import Kind
from rankdesk.forecast.runs import NOUNS, changed_since, get_forecast, list_forecasts
from rankdesk.forecast.tables import scope

VIEWS: dict[Kind, str] = {"forecast": "Strategies", "frontier": "Find a better strategy"}
INVITATIONS = {
    "forecast": "**New forecast** sends months of simulated guests through the strategies that you choose, "
    "and says which earns more and which is fairer to owners.",
    "frontier": "**Try strategies** sets many weights and rings before simulated guests, looking for "
    "the review sort's revenue with twice its share of bookings for new homes.",
}

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
names = [market.name for market in snapshot.markets]
market = market_in_link(snapshot, names)
kind: Kind = "frontier" if st.query_params.get("view") == "frontier" else "forecast"
shown = None
if st.query_params.get(SHOWN):
    shown = get_forecast(desk, actor, number_in_link(SHOWN, 1, 10**11))
    market, kind = snapshot.catalog.markets[shown.market_id], shown.plan.kind
recent = list_forecasts(desk, actor, market, kind)
kept = {one.id: one for one in (*recent, shown) if one and one.result}
shown = shown if shown and shown.result else next(iter(kept.values()), None)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Forecast", anchor=False, width="content")
    here = {"market": market.name, "view": kind, SHOWN: None, CHOSEN: None}
    st.selectbox(
        "Market",
        names,
        label_visibility="collapsed",
        width=220,
        **linked("market", market.name, to_link=lambda new: here | {"market": new}),
    )
    view_switch(VIEWS, kind, to_link=lambda new: here | {"view": new})
    st.space("stretch")
    if shown:
        st.selectbox(
            "Kept results",
            kept,
            format_func=lambda one: f"{local_time(kept[one].started_at)} · {kept[one].asked_by} · no. {one}",
            label_visibility="collapsed",
            width=300,
            **linked(SHOWN, shown.id, resets=[CHOSEN]),
        )
    if st.button(
        "New forecast" if kind == "forecast" else "Try strategies", type="primary", icon=":material/add:"
    ):
        ask(market, kind, shown.plan if shown else None)

show_refusal(REFUSAL)
if recent and (recent[0].failure or any(one.is_running for one in recent)):
    with st.container():
        for one in recent:
            if one.is_running:
                watch(one.id)
        if recent[0].failure:
            st.warning(plain(f"The last {NOUNS[kind]} did not finish. {recent[0].failure}"))

if shown and shown.result:
    st.markdown(f":orange-badge[Simulated] :gray[{plain(scope(shown.plan, shown.result))}]")
    if changes := changed_since(desk, shown):
        st.markdown(f":orange[:material/update:] {plain(' '.join(changes))} Run it again to catch up.")
    if kind == "forecast":
        show_answers(market, shown.result)
    else:
        show_frontier(shown.id, market, shown.result)
    show_grounds(shown.result)
elif not any(one.is_running for one in recent):
    st.subheader(plain(f"{market.name} has no {NOUNS[kind]} yet"), anchor=False)
    st.markdown(INVITATIONS[kind])

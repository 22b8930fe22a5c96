"""What guests get in each market, what is scheduled, and what went before."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.merchandising.publishing.clocks import clock_time
from rankdesk.merchandising.publishing.live_status import Standing, market_for, plan_words, standings
from rankdesk.merchandising.publishing.publications import cancel, publish, roll_back
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Publication
from strategies.base.markets import Market
from strategies.base.phrases import count, figure, listing

MOST_NAMED = 4


def _button(label: str, action: Callable[..., str], *identity: object, **style: Any) -> None:
    write_button(label, partial(action, current_desk(), current_actor()), *identity, size="medium", **style)


def live_board(snapshot: Snapshot, now: datetime) -> None:
    default, *markets = standings(snapshot, now)
    followers = [one.market.name for one in markets if one.market and one.follows_default]
    if len(followers) == len(markets):
        everyone = "Guests" if snapshot.library.running else "All guests"
        audience = f"Guests in {followers[0]}" if len(followers) == 1 else everyone
    elif followers:
        named = listing(followers) if len(followers) <= MOST_NAMED else count(len(followers), "market")
        audience = f"Guests in {named}"
    else:
        audience = "Guests in a new market would"
    with st.container(border=True, gap="xsmall", key="live_board"):
        _row(snapshot, default, audience)
        for standing in markets:
            if standing.market and (standing.undone or not standing.follows_default):
                _row(snapshot, standing, f"Guests in {standing.market.name}")
        for market in snapshot.markets:
            if experiment := snapshot.library.running.get(market.id):
                _experiment_row(market, experiment)
        for plan in snapshot.library.scheduled(now):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f":blue-badge[Scheduled] {plain(plan_words(snapshot, plan))} {_by(plan)}", width="stretch"
                )
                if not current_actor().may(Right.STEER):
                    continue
                _button("Cancel", partial(cancel, publication_id=plan.id), "cancel", plan.id)


def _by(publication: Publication, time: str = "") -> str:
    details = " · ".join(filter(None, [time, publication.author, publication.reason]))
    return f"&nbsp; :gray[:small[{plain(details)}]]"


def _row(snapshot: Snapshot, standing: Standing, audience: str) -> None:
    market, publication = standing.market, standing.publication
    name = market.name if market else None
    badge = ":primary-badge[Own]" if market and not standing.follows_default else ":primary-badge[Default]"
    sentence = f"{badge} {plain(audience)} get **{plain(standing.live.label)}**."
    # The first default was never published by anyone.
    if publication and standing.undone:
        sentence += _by(publication, f"Since {clock_time(publication.live_from, snapshot, market)}")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(sentence, width="stretch")
        if not (publication and standing.undone and current_actor().may(Right.STEER)):
            return
        if market and not standing.follows_default:
            following = partial(publish, reference=None, market_name=name, seen=snapshot.revision)
            _button("Use the default", following, "follow the default", publication.id)
        _button(
            plain(f"Roll back to {standing.previous.label}"),
            partial(roll_back, market_name=name, seen=standing),
            "roll back",
            publication.id,
            standing.previous.id,
            icon=":material/undo:",
        )


def _experiment_row(market: Market, experiment: Experiment) -> None:
    share = "All" if experiment.enrolment == 100 else f"{figure(experiment.enrolment)}% of"
    st.markdown(
        f":blue-badge[Experiment] {share} visitors in {plain(market.name)} get an arm of "
        f"**{plain(experiment.name)}** instead."
    )


def publication_history(snapshot: Snapshot, now: datetime) -> None:
    rows = []
    for one in reversed(snapshot.library.publications[1:]):
        market, outcome = market_for(snapshot, one), "Scheduled" if one.live_from > now else ""
        if undone := one.withdrawal:
            verb = "Cancelled" if undone.at < one.live_from else "Rolled back"
            outcome = f"{verb} by {undone.author}, {clock_time(undone.at, snapshot, market)}"
            outcome += f": {undone.reason}" if undone.reason else ""
        rows.append(
            {
                "From": clock_time(one.live_from, snapshot, market),
                "Where": market.name if market else "Default",
                "Strategy": one.version.label if one.version else "The default",
                "By": one.author,
                "Why": one.reason or "",
                "Then": outcome,
            }
        )
    if rows:
        with st.expander("Publishing history", icon=":material/history:"):
            st.dataframe(rows, hide_index=True, alt="Every publication, newest first")

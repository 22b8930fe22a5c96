"""Shows which strategy is live in each market, what is scheduled, and the history of publications."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.merchandising.publishing.clocks import format_market_time
from rankdesk.merchandising.publishing.live_status import (
    LiveStatus,
    describe_schedule,
    live_statuses,
    market_for,
)
from rankdesk.merchandising.publishing.publications import cancel_publication, publish, roll_back
from rankdesk.store.catalog.experiments import Experiment
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Publication
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, format_figure, join_with_and

MAX_NAMED_MARKETS = 4


def _button(label: str, action: Callable[..., str], *identity: object, **style: Any) -> None:
    write_button(label, partial(action, current_desk(), current_actor()), *identity, size="medium", **style)


def live_board(snapshot: Snapshot, now: datetime) -> None:
    """Draw the default strategy, markets with their own, running experiments and scheduled publications."""
    default, *markets = live_statuses(snapshot, now)
    followers = [status.market.name for status in markets if status.market and status.follows_default]
    if len(followers) == len(markets):
        everyone = "Guests" if snapshot.registry.running_experiments else "All guests"
        audience = f"Guests in {followers[0]}" if len(followers) == 1 else everyone
    elif followers:
        named = (
            join_with_and(followers)
            if len(followers) <= MAX_NAMED_MARKETS
            else count_noun(len(followers), "market")
        )
        audience = f"Guests in {named}"
    else:
        audience = "Guests in a new market would"
    with st.container(border=True, gap="xsmall", key="live_board"):
        _status_row(snapshot, default, audience)
        for status in markets:
            if status.market and (status.rollback_withdraws or not status.follows_default):
                _status_row(snapshot, status, f"Guests in {status.market.name}")
        for market in snapshot.markets:
            if experiment := snapshot.registry.running_experiments.get(market.id):
                _experiment_row(market, experiment)
        for plan in snapshot.registry.scheduled(now):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f":blue-badge[Scheduled] {plain(describe_schedule(snapshot, plan))} {_byline(plan)}",
                    width="stretch",
                )
                if not current_actor().may(Right.STEER):
                    continue
                _button("Cancel", partial(cancel_publication, publication_id=plan.id), "cancel", plan.id)


def _byline(publication: Publication, time: str = "") -> str:
    details = " · ".join(filter(None, [time, publication.author, publication.reason]))
    return f"&nbsp; :gray[:small[{plain(details)}]]"


def _status_row(snapshot: Snapshot, status: LiveStatus, audience: str) -> None:
    """Draw what one market gets, or the default, with buttons that roll back or return to the default."""
    market, publication = status.market, status.publication
    name = market.name if market else None
    badge = ":primary-badge[Own]" if market and not status.follows_default else ":primary-badge[Default]"
    sentence = f"{badge} {plain(audience)} get **{plain(status.live.label)}**."
    # The first default was never published by anyone.
    if publication and status.rollback_withdraws:
        sentence += _byline(
            publication, f"Since {format_market_time(publication.live_from, snapshot, market)}"
        )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(sentence, width="stretch")
        if not (publication and status.rollback_withdraws and current_actor().may(Right.STEER)):
            return
        if market and not status.follows_default:
            follow_default = partial(publish, reference=None, market_name=name, seen=snapshot.revision)
            _button("Use the default", follow_default, "follow the default", publication.id)
        _button(
            plain(f"Roll back to {status.previous.label}"),
            partial(roll_back, market_name=name, seen=status),
            "roll back",
            publication.id,
            status.previous.id,
            icon=":material/undo:",
        )


def _experiment_row(market: Market, experiment: Experiment) -> None:
    share = "All" if experiment.enrolment == 100 else f"{format_figure(experiment.enrolment)}% of"
    st.markdown(
        f":blue-badge[Experiment] {share} visitors in {plain(market.name)} get an arm of "
        f"**{plain(experiment.name)}** instead."
    )


def publication_history(snapshot: Snapshot, now: datetime) -> None:
    """Draw every publication, newest first, except the initial default, which nobody published."""
    rows = []
    for publication in reversed(snapshot.registry.publications[1:]):
        market = market_for(snapshot, publication)
        outcome = "Scheduled" if publication.live_from > now else ""
        if withdrawal := publication.withdrawal:
            verb = "Cancelled" if withdrawal.at < publication.live_from else "Rolled back"
            outcome = f"{verb} by {withdrawal.author}, {format_market_time(withdrawal.at, snapshot, market)}"
            outcome += f": {withdrawal.reason}" if withdrawal.reason else ""
        rows.append(
            {
                "From": format_market_time(publication.live_from, snapshot, market),
                "Where": market.name if market else "Default",
                "Strategy": publication.version.label if publication.version else "The default",
                "By": publication.author,
                "Why": publication.reason or "",
                "Then": outcome,
            }
        )
    if rows:
        with st.expander("Publishing history", icon=":material/history:"):
            st.dataframe(rows, hide_index=True, alt="Every publication, newest first")

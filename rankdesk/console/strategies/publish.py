"""Publishing a version: where, when, and what it changes."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import streamlit as st

from rankdesk.catalog.library import Version
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.words import show_differences
from rankdesk.console.text import plain
from rankdesk.errors import RankdeskError
from rankdesk.publishing.audience import audience_of
from rankdesk.publishing.clocks import moment_of, zones_of
from rankdesk.publishing.gaps import gaps, trained_in
from rankdesk.publishing.publications import publish
from rankdesk.publishing.standing import market_for, plan_words, standings
from rankdesk.reasons import LONGEST_REASON
from strategies.markets import Market
from strategies.phrases import listing

DEFAULT = 0  # no market has this id


@st.dialog("Publish", width="medium")
def publish_dialog(version: Version, suggested: Market | None = None) -> None:
    snapshot, now = current_desk().snapshot(), datetime.now(UTC)
    st.markdown(f"Give guests **{plain(version.label)}**.")
    places = {DEFAULT: "As the default"} | {one.id: f"Only in {one.name}" for one in snapshot.markets}
    suggested = suggested or _own_market(snapshot, version, now)
    first = list(places).index(suggested.id) if suggested and suggested.id in places else 0
    with st.container(horizontal=True, vertical_alignment="bottom"):
        place = st.selectbox("Where", list(places), first, format_func=places.__getitem__)
        when = st.segmented_control(
            "When", ["Now", "At a set time"], default="Now", required=True, size="large"
        )
    market = snapshot.catalog.markets.get(place)
    at, zone = (None, "") if when == "Now" else _time_input(zones_of(snapshot, market))
    _consequences(snapshot, version, market, now)
    reason = st.text_input("Why (optional)", max_chars=LONGEST_REASON)
    if st.button("Publish now" if when == "Now" else "Schedule", type="primary"):
        with showing_errors():
            if when != "Now" and at is None:
                raise RankdeskError("Choose a day and a time.")
            moment, name = at and moment_of(at, [zone]), market.name if market else None
            confirm(
                publish(
                    current_desk(), current_actor(), version.reference, name, at=moment, reason=reason or None
                )
            )
            st.rerun()


def _own_market(snapshot: Snapshot, version: Version, now: datetime) -> Market | None:
    """The market that has this strategy to itself, else the one that its model learned from."""
    own = (one for one in standings(snapshot, now) if not one.follows_default)
    live_in = [one.market for one in own if one.live.strategy_id == version.strategy_id]
    origins = trained_in(snapshot.catalog, version.strategy)
    return next(iter(live_in or [one for one in snapshot.markets if one.name in origins]), None)


def _time_input(zones: list[str]) -> tuple[datetime | None, str]:
    today = datetime.now(ZoneInfo(zones[0])).date()
    with st.container(horizontal=True):
        day = st.date_input("Day", today + timedelta(days=1), format="YYYY-MM-DD", key="publish_day")
        hour = st.time_input("Time", time(6))
        zone = st.selectbox("Time zone", zones, disabled=len(zones) == 1)
    return datetime.combine(day, hour) if day and hour is not None else None, zone


def _consequences(snapshot: Snapshot, version: Version, market: Market | None, now: datetime) -> None:
    reached, live = (
        audience_of(snapshot, version, market, now).markets,
        snapshot.library.live(market.id if market else None, now),
    )
    with st.container(border=True, gap="xsmall"):
        if reached:
            st.markdown(
                f"**Changes from {plain(live.label)} in {plain(listing([one.name for one in reached]))}**"
            )
        else:
            st.markdown(f"**Changes from {plain(live.label)}.** No market follows the default at present.")
        show_differences(snapshot, live.strategy, version.strategy, market=market)
    for note in gaps(snapshot.catalog, version.strategy, reached):
        st.warning(plain(note), icon=":material/data_alert:")
    for plan in snapshot.library.scheduled(now):
        if market_for(snapshot, plan) == market:
            st.info(plain(f"Also scheduled: {plan_words(snapshot, plan)}."), icon=":material/schedule:")

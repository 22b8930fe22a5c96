"""The dialog that publishes a strategy version: for which market, when, and what it changes."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.text import show_differences
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.merchandising.publishing.audience import audience_of
from rankdesk.merchandising.publishing.clocks import (
    FIRST_YEAR,
    LAST_YEAR,
    format_market_time,
    time_zones_of,
    to_utc,
)
from rankdesk.merchandising.publishing.gaps import data_gap_warnings, training_markets
from rankdesk.merchandising.publishing.live_status import live_statuses
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market

DEFAULT = 0  # no market has this id
NOW, LATER = "Now", "At a set time"


def publish_dialog(version: Version, suggested: Market | None = None) -> None:
    """Open the dialog on the `suggested` market, else on the strategy's own market, else on the default."""
    suggested = suggested or _own_market(current_desk().snapshot(), version, datetime.now(UTC))
    _publish_form(version, suggested.id if suggested else DEFAULT)


@dialog("Publish", width="medium")
def _publish_form(form: Form, version: Version, initial_market_id: int) -> None:
    snapshot, now = current_desk().snapshot(), datetime.now(UTC)
    st.markdown(f"Give guests **{plain(version.label)}**.")
    targets = {DEFAULT: "As the default"} | {
        market.id: f"Only in {market.name}" for market in snapshot.markets
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        form.field(st.selectbox, "Where", initial_market_id, labels=targets)
        form.field(st.segmented_control, "When", NOW, labels=[NOW, LATER], required=True, size="large")
    is_scheduled, at = form["When"] == LATER, None
    market = snapshot.catalog.markets.get(form["Where"])
    zones = time_zones_of(snapshot, market)
    if is_scheduled:
        _time_fields(form, zones)
        with suppress(RankdeskError):  # an invalid time is reported on saving
            at = _scheduled_time(form, zones)
    if form["Where"] is not None and not (is_scheduled and (at is None or at <= now)):
        _show_consequences(snapshot, version, market, now, at)
    form.field(st.text_input, "Why (optional)", name="reason", max_chars=MAX_REASON_LENGTH)

    def save() -> str:
        if form["Where"] != (market.id if market else DEFAULT):  # deleted, or changed along with the click
            raise RankdeskError("Nothing was published. Choose where, and check what changes there.")
        return publish(
            current_desk(),
            current_actor(),
            version.reference,
            market.name if market else None,
            at=_scheduled_time(form, zones) if is_scheduled else None,
            reason=form["reason"] or None,
            seen=form.seen,
        )

    verb = "Schedule" if is_scheduled else "Publish"
    form.submit(verb if is_scheduled else "Publish now", save, override=f"{verb} anyway")


def _own_market(snapshot: Snapshot, version: Version, now: datetime) -> Market | None:
    """Return a market that runs this strategy instead of the default, else one its model learned from."""
    overrides = (status for status in live_statuses(snapshot, now) if not status.follows_default)
    live_in = [status.market for status in overrides if status.live.strategy_id == version.strategy_id]
    origins = training_markets(snapshot.catalog, version.strategy)
    return next(iter(live_in or [market for market in snapshot.markets if market.name in origins]), None)


def _time_fields(form: Form, zones: list[str]) -> None:
    tomorrow = datetime.now(ZoneInfo(zones[0])).date() + timedelta(days=1)
    first, last = date(FIRST_YEAR, 1, 1), date(LAST_YEAR, 12, 31)
    with st.container(horizontal=True):
        form.field(st.date_input, "Day", tomorrow, required=True, min_value=first, max_value=last)
        form.field(st.time_input, "Time", time(6), required=True)
        form.field(
            st.selectbox,
            "Time zone",
            zones[0],
            name=f"zone of {zones}",
            labels=zones,
            disabled=len(zones) == 1,
        )


def _scheduled_time(form: Form, zones: list[str]) -> datetime:
    day, hour, zone = form["Day"], form["Time"], form[f"zone of {zones}"]
    if None in (day, hour):
        raise RankdeskError("Choose a day and a time.")
    return to_utc(datetime.combine(day, hour), [zone])


def _show_consequences(
    snapshot: Snapshot, version: Version, market: Market | None, now: datetime, at: datetime | None
) -> None:
    """Show who gets the version and until when, and how it differs from the one that it replaces."""
    registry, market_id = snapshot.registry, market.id if market else None
    audience = audience_of(snapshot, version, market, now, at=at)
    replaced = registry.live(market_id, at or now)
    st.markdown(plain(" ".join(audience.sentences)))
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**Changes from {plain(replaced.label)}**")
        publication = registry.current_publication(market_id, at or now)
        source = (
            publication
            if publication and publication.version
            else registry.current_publication(None, at or now)
        )
        if source and source is not registry.publications[0]:  # nobody published the first default
            done = "published that on" if source.live_from <= now else "scheduled that for"
            st.caption(
                plain(f"{source.author} {done} {format_market_time(source.live_from, snapshot, market)}.")
            )
        show_differences(snapshot, replaced.strategy, version.strategy, market=market)
    for note in data_gap_warnings(snapshot.catalog, version.strategy, audience.markets):
        st.warning(plain(note), icon=":material/data_alert:")

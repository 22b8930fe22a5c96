"""The list of strategies, and one of them: its settings, its versions and what can be done with it."""

from datetime import datetime
from typing import Any

import streamlit as st

from rankdesk.actors import Right
from rankdesk.catalog.library import Version
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.linked import linked
from rankdesk.console.navigation import page_path
from rankdesk.console.opensearch_query import opensearch_query
from rankdesk.console.session import current_actor
from rankdesk.console.strategies.dialogs import SHOWN, delete_dialog, new_dialog, open_editor
from rankdesk.console.strategies.publish import publish_dialog
from rankdesk.console.strategies.words import show_differences, show_settings
from rankdesk.console.text import plain
from rankdesk.publishing.clocks import clock_time
from rankdesk.publishing.files import export_text, file_name
from rankdesk.publishing.standing import standings, uses_of
from strategies.phrases import listing

MOST_VERSIONS = 20


def strategy_list(snapshot: Snapshot, now: datetime) -> Version:
    """The newest version of the chosen strategy. People's own come first, the latest saved on top."""
    latest, uses = snapshot.library.latest, uses_of(snapshot, now)
    own = sorted((one for one in latest.values() if not one.is_built_in), key=lambda one: -one.id)
    versions = [*own, *(one for one in latest.values() if one.is_built_in)]
    chosen = snapshot.library.named(st.query_params.get(SHOWN, "")) or versions[0]

    def label(name: str) -> str:
        states = {use.split()[0] for use in uses.get(latest[name].strategy_id, [])}
        if "live" in states:
            return f"{plain(name)} :primary-badge[Live]"
        if states:
            return (
                f"{plain(name)} :blue-badge[{'Scheduled' if 'scheduled' in states else 'In an experiment'}]"
            )
        return plain(name) + ("" if latest[name].is_built_in else " :gray-badge[Draft]")

    names = [one.name for one in versions]
    link = linked(SHOWN, chosen.name)
    # The browser knows its choice by the label, and loses it when a badge changes, unless it is told again.
    st.session_state[link["key"]] = chosen.name
    st.radio("Strategy", names, format_func=label, label_visibility="collapsed", **link)
    return chosen


def strategy_details(snapshot: Snapshot, newest: Version, now: datetime) -> None:
    uses = uses_of(snapshot, now).get(newest.strategy_id, [])
    may_steer = current_actor().may(Right.STEER)
    may_delete = may_steer and not newest.is_built_in
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.subheader(plain(newest.name), anchor=False, width="stretch")
        if may_steer and st.button("Edit", icon=":material/edit:"):
            open_editor(newest.name)
        if may_steer and st.button("Copy", icon=":material/content_copy:"):
            new_dialog(newest)
        if st.button("Preview", icon=":material/search:"):
            st.switch_page(page_path("search"), query_params={"strategy": newest.name})
        _export(snapshot, newest, "export", icon=":material/download:")
        hint = plain(f"It cannot be deleted while it is {listing(uses)}.") if uses else None
        if may_delete and st.button("Delete", icon=":material/delete:", disabled=bool(uses), help=hint):
            delete_dialog(newest)
        if may_steer and st.button("Publish", icon=":material/publish:", type="primary"):
            publish_dialog(newest)
    state = f"It is {listing(uses)}." if uses else "No guest gets it."
    about = [newest.description.rstrip("."), "Built in" if newest.is_built_in else f"Version {newest.number}"]
    st.caption(plain(". ".join([*filter(None, about), state])))
    versions = snapshot.library.versions_of(newest)
    settings, differences, *history, opensearch = st.tabs(
        [
            "Settings",
            "Differences",
            *([] if newest.is_built_in else [f"Versions ({len(versions)})"]),
            "OpenSearch",
        ],
        on_change="rerun",
    )
    if opensearch.open:
        with opensearch:
            opensearch_query(snapshot, newest)
    with settings:
        show_settings(snapshot, newest.strategy)
    with differences:
        _differences(snapshot, newest, now)
    for tab in history:
        with tab:
            _versions(snapshot, versions, now)


def _export(snapshot: Snapshot, version: Version, key: str, **look: Any) -> None:
    content, name = export_text(version, snapshot.catalog.learned.models), file_name(version)
    st.download_button("Export", content, name, "application/json", key=key, on_click="ignore", **look)


def _differences(snapshot: Snapshot, newest: Version, now: datetime) -> None:
    versions = {one.id: one for one in reversed(snapshot.library.versions)}
    ids, chosen = list(versions), []
    earlier = snapshot.library.live(None, now)
    if earlier == newest:
        earlier = snapshot.library.versions_of(newest)[-2:][0]
    for column, label, first in zip(st.columns(2), ("From", "To"), (earlier, newest), strict=True):
        picked = column.selectbox(
            label,
            ids,
            ids.index(first.id),
            format_func=lambda one: versions[one].label,
            key=f"{label}_{newest.id}",
        )
        chosen.append(versions[picked].strategy)
    show_differences(snapshot, *chosen)


def _versions(snapshot: Snapshot, versions: list[Version], now: datetime) -> None:
    live = {one.live.id for one in standings(snapshot, now)}
    may_steer = current_actor().may(Right.STEER)
    shows_all = len(versions) <= MOST_VERSIONS or st.toggle(f"Show all {len(versions)} versions")
    for version in versions[::-1][: None if shows_all else MOST_VERSIONS]:
        with st.container(border=True, gap="xsmall", key=f"version_{version.number}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                badge = ":primary-badge[Live]" if version.id in live else ""
                details = " · ".join(
                    filter(None, [clock_time(version.saved_at, snapshot), version.author, version.note])
                )
                st.markdown(
                    f"**Version {version.number}** {badge} &nbsp; :gray[:small[{plain(details)}]]",
                    width="stretch",
                )
                if (
                    may_steer
                    and version is not versions[-1]
                    and st.button("Edit from here", type="tertiary", key=f"edit_{version.id}")
                ):
                    open_editor(version.reference)
                _export(snapshot, version, f"export_{version.id}", type="tertiary")
                if may_steer and st.button("Publish", type="tertiary", key=f"publish_{version.id}"):
                    publish_dialog(version)
            if version.number > 1:
                show_differences(snapshot, versions[version.number - 2].strategy, version.strategy)

"""Shows one version of a strategy: its settings, differences, other versions and action buttons."""

from datetime import datetime
from typing import Any

import streamlit as st

from rankdesk.console.session import current_actor
from rankdesk.console.strategies.dialogs import delete_dialog, new_strategy_dialog, open_editor
from rankdesk.console.strategies.listing import select_version
from rankdesk.console.strategies.opensearch_query import opensearch_query
from rankdesk.console.strategies.publish import publish_dialog
from rankdesk.console.strategies.text import show_differences, show_settings
from rankdesk.console.widgets.forms import page_form
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.merchandising.publishing.clocks import format_market_time
from rankdesk.merchandising.publishing.files import export_text, file_name
from rankdesk.merchandising.publishing.live_status import live_versions, strategy_uses
from rankdesk.merchandising.publishing.text import description_of
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from strategies.base.phrases import join_with_and

MAX_VERSIONS_SHOWN = 20


def strategy_details(snapshot: Snapshot, shown: Version, now: datetime) -> None:
    versions = snapshot.registry.versions_of(shown)
    newest, live = versions[-1], {version.id for version in live_versions(snapshot, now)}
    uses = strategy_uses(snapshot, now).get(shown.strategy_id, [])
    is_guests_sort = shown.is_built_in and bool(shown.strategy.sort)
    reference = shown.name if shown is newest else shown.reference
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="strategy_heading"):
        st.subheader(plain(shown.name), anchor=False, width="stretch")
        _action_buttons(
            snapshot, shown, reference, uses, suggests_publishing=shown.id not in live and not is_guests_sort
        )
    about = [
        description_of(shown).rstrip("."),
        "Built in" if shown.is_built_in else f"Version {shown.number}",
    ]
    if uses:
        about.append(f"{'It' if shown is newest else 'The strategy'} is {join_with_and(uses)}")
    if is_guests_sort:
        about.append("A guest who picks this sort on the website gets it, whatever is live")
    elif not uses:
        about.append("It is not live anywhere")
    st.caption(plain(". ".join(about) + "."))
    if shown is not newest:
        st.button(
            plain(f"Show the newest, version {newest.number}, saved by {newest.author}"),
            icon=":material/update:",
            type="tertiary",
            key=f"show_newest_{shown.id}",
            on_click=select_version,
            args=[newest],
        )
    settings, differences, *history, opensearch = st.tabs(
        [
            "Settings",
            "Differences",
            *([] if shown.is_built_in else ["Versions"]),
            "OpenSearch",
        ],
        key=f"strategy_tabs_{shown.is_built_in}",
        on_change="rerun",
    )
    if opensearch.open:
        with opensearch:
            opensearch_query(snapshot, shown)
    with settings:
        show_settings(snapshot, shown.strategy)
    with differences:
        _differences_tab(snapshot, shown, now)
    for tab in history:
        with tab:
            _versions_tab(snapshot, versions, live)


def _action_buttons(
    snapshot: Snapshot, shown: Version, reference: str, uses: list[str], *, suggests_publishing: bool
) -> None:
    """Draw a version's buttons. Their keys hold its id, so a click never reaches a version not shown."""

    def button(label: str, icon: str, **style: Any) -> bool:
        return st.button(label, icon=f":material/{icon}:", key=f"{label}_{shown.id}", **style)

    may_steer = current_actor().may(Right.STEER)
    if may_steer and button("Edit", "edit"):
        open_editor(reference)
    if may_steer and button("Copy", "content_copy"):
        new_strategy_dialog(shown)
    if button("Preview", "search"):
        st.switch_page(page_path("search"), query_params={"strategy": reference})
    _export_button(snapshot, shown, "export", icon=":material/download:")
    hint = plain(f"It cannot be deleted while it is {join_with_and(uses)}.") if uses else None
    if may_steer and not shown.is_built_in and button("Delete", "delete", disabled=bool(uses), help=hint):
        delete_dialog(snapshot.registry.versions_of(shown))
    if may_steer and button("Publish", "publish", type="primary" if suggests_publishing else "secondary"):
        publish_dialog(shown)


def _export_button(snapshot: Snapshot, version: Version, key: str, **style: Any) -> None:
    content, name = export_text(version, snapshot.catalog.learned.models), file_name(version)
    st.download_button("Export", content, name, "application/json", key=key, on_click="ignore", **style)


def _differences_tab(snapshot: Snapshot, shown: Version, now: datetime) -> None:
    versions = {version.id: version for version in reversed(snapshot.registry.versions)}
    earlier = snapshot.registry.live(None, now)
    if earlier == shown:
        history = snapshot.registry.versions_of(shown)
        earlier = history[max(history.index(shown) - 1, 0)]
    form = page_form("differences", shown.id)
    labels = {version.id: version.label for version in versions.values()}
    for column, label, first in zip(st.columns(2), ("From", "To"), (earlier, shown), strict=True):
        with column:
            form.field(st.selectbox, label, first.id, labels=labels)
    if form["From"] and form["To"]:
        show_differences(snapshot, versions[form["From"]].strategy, versions[form["To"]].strategy)


def _versions_tab(snapshot: Snapshot, versions: list[Version], live: set[int]) -> None:
    """List a strategy's versions, newest first. Numbers can be missing, as old nightly drafts are dropped."""
    may_steer = current_actor().may(Right.STEER)
    shows_all = len(versions) <= MAX_VERSIONS_SHOWN or st.toggle(f"Show all {len(versions)} versions")
    for earlier, version in list(zip([None, *versions], versions, strict=False))[::-1][
        : None if shows_all else MAX_VERSIONS_SHOWN
    ]:
        with st.container(border=True, gap="xsmall", key=f"version_{version.number}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                badge = ":primary-badge[Live]" if version.id in live else ""
                details = " · ".join(
                    filter(
                        None, [format_market_time(version.saved_at, snapshot), version.author, version.note]
                    )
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
                _export_button(snapshot, version, f"export_{version.id}", type="tertiary")
                if may_steer and st.button("Publish", type="tertiary", key=f"publish_{version.id}"):
                    publish_dialog(version)
            if earlier:
                show_differences(snapshot, earlier.strategy, version.strategy)

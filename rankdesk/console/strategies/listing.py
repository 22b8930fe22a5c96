"""The Strategies page's grouped list of strategies, and the choice of which version the page shows."""

from datetime import datetime

import streamlit as st

from rankdesk.console.widgets.bound import bound
from rankdesk.console.widgets.feedback import toast_error
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.search_bar import default_market
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.publishing.live_status import live_versions, strategy_uses
from rankdesk.merchandising.publishing.text import description_of
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version

VERSION_PARAMETER = "show"
IN_USE, DRAFTS, BUILT_IN, SORTS = "In use", "Drafts", "Built in", "Guests’ sorts"
# By the first word of a phrase from `strategy_uses`. A strategy gets the first badge that applies.
BADGES = {
    "live": ":primary-badge[Live]",
    "scheduled": ":blue-badge[Scheduled]",
    "tested": ":blue-badge[In an experiment]",
    "planned": ":gray-badge[In a planned experiment]",
}


def select_version(version: Version) -> None:
    """Select a version, by writing it to the URL."""
    update_link({VERSION_PARAMETER: version.name if version.is_built_in else version.reference})


def selected_version(snapshot: Snapshot, now: datetime) -> Version:
    """Return the version that the URL names, else the live one of the market last looked at.

    It is written to the URL, so that another user's publication or save cannot change it just before a click.
    """
    version = snapshot.registry.live(default_market(snapshot).id if snapshot.markets else None, now)
    if reference := st.query_params.get(VERSION_PARAMETER):
        try:
            version = snapshot.registry.find(reference)
        except RankdeskError as error:
            toast_error(error)
    select_version(version)
    return version


def strategy_list(snapshot: Snapshot, shown: Version, now: datetime) -> None:
    """Draw the strategies in groups. Choosing one shows its live version if it has one, else its newest."""
    uses = strategy_uses(snapshot, now)
    live = {version.strategy_id: version for version in live_versions(snapshot, now)}
    groups: dict[str, list[Version]] = {group: [] for group in (IN_USE, DRAFTS, BUILT_IN, SORTS)}
    for newest in sorted(snapshot.registry.latest.values(), key=_sort_key):
        version = live.get(newest.strategy_id, newest)
        groups[IN_USE if version.strategy_id in uses else _unused_group(version)].append(version)
    groups[IN_USE].sort(key=lambda version: version.strategy_id not in live)
    for group, versions in groups.items():
        if versions:
            _group_radio(group, {version.strategy_id: version for version in versions}, shown, uses)


def _sort_key(newest: Version) -> tuple[bool, int]:
    """Return a sort key that puts users' strategies first, the latest saved on top, then built-in ones."""
    return newest.is_built_in, newest.id if newest.is_built_in else -newest.id


def _unused_group(version: Version) -> str:
    if not version.is_built_in:
        return DRAFTS
    return SORTS if version.strategy.sort else BUILT_IN


def _group_radio(
    group: str, versions: dict[int, Version], shown: Version, uses: dict[int, list[str]]
) -> None:
    """Draw one group's radio buttons. `versions` and `uses` are by strategy id."""

    def label(version: Version) -> str:
        states = {use.split()[0] for use in uses.get(version.strategy_id, [])}
        badge = next((badge for state, badge in BADGES.items() if state in states), "")
        return f"{plain(version.name)} {badge}".strip()

    def choose(strategy_id: int | None) -> None:
        if strategy_id:
            select_version(versions[strategy_id])

    labels = {strategy_id: label(version) for strategy_id, version in versions.items()}
    chosen = shown.strategy_id if shown.strategy_id in versions else None
    st.radio(
        f"**{group}**",
        index=None,
        captions=[plain(description_of(version)) for version in versions.values()],
        help="A guest can pick these on the website, in place of the live strategy."
        if group == SORTS
        else None,
        **bound(f"strategies {group}", chosen, choose, labels),
    )

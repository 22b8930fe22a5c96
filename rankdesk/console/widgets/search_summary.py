"""A search and its outcome in one line."""

import streamlit as st

from rankdesk.console.widgets.text import plain
from rankdesk.search.searches import Query
from strategies.base.phrases import count, long_date
from strategies.explain import Exclusion
from strategies.filters import describe_search
from strategies.filters.stay import NotPast


def empty_words(empty: Exclusion) -> str:
    """Why a search found nothing, and what to do next, as Markdown."""
    if empty.filter == NotPast.name:
        return f"{plain(empty.reason)} Choose later dates, or rank as of an earlier day under Filters."
    return f"{plain(empty.reason)} Loosen that filter, or search somewhere else."


def search_words(query: Query) -> str:
    """The whole search, such as "within 15 mi of Downtown, for 6 guests, up to $200"."""
    request = query.request
    centre = request.place or ("the centre" if request.lat is None else "the chosen point")
    return describe_search(query.search, centre)


def _why_common(query: Query) -> str:
    if not query.search.taste:
        return ", who has no history"
    return "" if query.version.strategy.is_personal else ", whom this strategy treats like any guest"


def search_summary(query: Query, total: int) -> None:
    badges = []
    if query.request.as_of:
        badges.append(f":blue-badge[As of {long_date(query.request.as_of)}]")
    if member := query.request.member_id:
        badges.append(f":blue-badge[As member {plain(member)}{_why_common(query)}]")
    if not query.is_live:
        badges.append(f":orange-badge[Preview: guests get {plain(query.live.label)}]")
    if query.search.market.is_demo:
        badges.append(":gray-badge[Demo: these homes are made up]")
    st.markdown(f"**{count(total, 'home')}** {plain(search_words(query))} &nbsp; {' '.join(badges)}")

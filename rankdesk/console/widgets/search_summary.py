"""The one-line summary of a search and its outcome."""

import streamlit as st

from rankdesk.console.session import current_actor
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun, long_date
from strategies.explain import Exclusion
from strategies.filters import describe_search
from strategies.filters.stay import NotPast


def no_results_message(exclusion: Exclusion) -> str:
    """Return why a search found nothing and what to do next, as Markdown."""
    if exclusion.filter == NotPast.name:
        has_as_of = current_actor().may(Right.SEE_INSIDE)
        other_way = ", or rank as of an earlier day under Filters" if has_as_of else ""
        return f"{plain(exclusion.reason)} Choose later dates{other_way}."
    return f"{plain(exclusion.reason)} Loosen that filter, or search somewhere else."


def describe_query(query: Query) -> str:
    """Describe the whole search, such as "within 15 mi of Downtown, for 6 guests, up to $200"."""
    request = query.request
    centre = request.place or ("the centre" if request.lat is None else "the chosen point")
    return describe_search(query.search, centre)


def _why_not_personalized(query: Query) -> str:
    """Return a clause on why a member gets the same order as any guest, or "" if they do not."""
    if not query.search.taste:
        return ", who has no history"
    return "" if query.version.strategy.is_personal else ", whom this strategy treats like any guest"


def search_summary(query: Query, total: int) -> None:
    """Show the number of results and the search, with badges for a preview, a demo and staff options."""
    badges = []
    if query.request.as_of:
        badges.append(f":blue-badge[As of {long_date(query.request.as_of)}]")
    if member := query.request.member_id:
        badges.append(f":blue-badge[As member {plain(member)}{_why_not_personalized(query)}]")
    if not query.is_live:
        badges.append(f":orange-badge[Preview: guests get {plain(query.live.label)}]")
    if query.search.market.is_demo:
        badges.append(":gray-badge[Demo: these homes are made up]")
    st.markdown(f"**{count_noun(total, 'home')}** {plain(describe_query(query))} &nbsp; {' '.join(badges)}")

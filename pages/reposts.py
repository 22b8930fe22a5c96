"""Homes that are listed more than once: which copy stays and why, and staff's word against a match."""

from datetime import UTC, datetime

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.feedback import show_refusal
from rankdesk.console.linked import linked, number_in_link, view_switch
from rankdesk.console.photo_upload import photos_dialog
from rankdesk.console.reposts import match_card, overrule_card
from rankdesk.console.search_bar import market_in_link, require_homes
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.reposts.matches import reposts_in
from rankdesk.results import page_of_rank
from strategies.rules.reposts import RepostsRule
from strategies.text import fold

A_PAGE = 8
VIEWS = {"matches": "Matches", "overruled": "Overruled"}

snapshot = current_desk().snapshot()
require_homes(snapshot)
names = [market.name for market in snapshot.markets]
market = market_in_link(snapshot, names)
found = reposts_in(current_desk(), current_actor(), market)
text = st.query_params.get("find", "")
view = "overruled" if st.query_params.get("view") == "overruled" else "matches"

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Re-posts", anchor=False, width="content")
    choice = linked("market", market.name, resets=["page", "find"])
    st.selectbox("Market", names, label_visibility="collapsed", width=300, **choice)
    if market.is_demo:
        st.badge("Demo: these homes are made up", color="gray")
    elif current_actor().may(Right.EDIT_DATA) and st.button(
        "Add photos", icon=":material/add_photo_alternate:"
    ):
        photos_dialog(market)
st.subheader(found.summary, anchor=False)
show_refusal("overrule")
if not (found.compared or found.overruled):
    st.markdown(
        "Re-posts are homes with the same address and matching photos. Give the homes addresses, then "
        "choose a folder with **Add photos**, or bring a file of the photos' hashes to **Import**."
    )
    st.stop()

live = snapshot.library.live(market.id, datetime.now(UTC))
if any(isinstance(rule, RepostsRule) for rule in live.strategy.rules):
    st.caption(f"The live strategy, {plain(live.label)}, shows only the oldest copy that a search finds.")
else:
    st.caption(
        f"Guests see every copy, because the live strategy, {plain(live.label)}, has no re-posts rule."
    )

wanted = fold(text)
matches = [(one, hits) for one in found.matches if (hits := one.homes_with(wanted))]
overruled = [one for one in found.overruled if wanted in fold(" ".join([one.home_id, *one.other_ids]))]
total = len(matches if view == "matches" else overruled)
pages = page_of_rank(max(total, 1), A_PAGE)
page = number_in_link("page", 1, pages)
with st.container(horizontal=True, vertical_alignment="center"):
    view_switch(VIEWS, view, resets=["page"])
    st.text_input(
        "Find",
        placeholder="A home's id, name, owner or address" if view == "matches" else "A home's id",
        icon=":material/search:",
        label_visibility="collapsed",
        **linked("find", text, resets=["page"]),
    )
    st.pagination(pages, width=420, **linked("page", page))

shown = slice((page - 1) * A_PAGE, page * A_PAGE)
if not total:
    st.info(
        f"Nothing under **{VIEWS[view]}** has those words. Clear them to see all."
        if text
        else "There are none."
    )
elif view == "matches":
    for match, hits in matches[shown]:
        match_card(match, market, hits)
else:
    for ruling in overruled[shown]:
        overrule_card(ruling)

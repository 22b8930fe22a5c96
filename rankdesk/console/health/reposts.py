"""The Data health page's view of duplicate listings: the matches, and those that staff overruled."""

from datetime import UTC, datetime

import streamlit as st

from rankdesk.console.health.cards import match_card, overrule_card, overruled_home_names
from rankdesk.console.health.photo_upload import photos_dialog
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import choice_in_link, linked, linked_switch, number_in_link
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.inventory.reposts.matches import Reposts, reposts_in
from rankdesk.search.results import page_of_rank
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.index.text import fold
from strategies.rules.reposts import RepostsRule

CARDS_PER_PAGE = 8
LISTS = {"matches": "Matches", "overruled": "Overruled"}
EMPTY_MESSAGES = {
    "matches": "No two listings have the same address and matching photos.",
    "overruled": "No match has been overruled. **Not a re-post**, under **Matches**, does that.",
}
HOW_TO_ADD = (
    "Give the homes addresses, then choose a folder with **Add photos**, or bring a file of the photos' "
    "hashes to **Import**."
)
WHO_ADDS = "A revenue manager or an admin can add both."
DEMO_HAS_NONE = "This demo has no photos. The Bengaluru demo, which **Markets** offers, has."


def show_reposts(snapshot: Snapshot, market: Market) -> None:
    """Draw a market's re-posts, and say whether the live strategy hides the copies."""
    reposts = reposts_in(current_desk(), current_actor(), market)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.container(key="card_text_summary").subheader(reposts.summary, anchor=False)
        may_add = current_actor().may(Right.EDIT_DATA) and not market.is_demo
        if may_add:
            st.button(
                "Add photos", icon=":material/add_photo_alternate:", on_click=photos_dialog, args=[market]
            )
    if not (reposts.compared or reposts.overruled):
        hint = HOW_TO_ADD if may_add else DEMO_HAS_NONE if market.is_demo else WHO_ADDS
        st.markdown(f"Re-posts are homes with the same address and matching photos. {hint}")
        return

    live = snapshot.registry.live(market.id, datetime.now(UTC))
    if any(isinstance(rule, RepostsRule) for rule in live.strategy.rules):
        st.caption(f"The live strategy, {plain(live.label)}, shows only the oldest copy that a search finds.")
    else:
        st.caption(
            f"Guests see every copy, because the live strategy, {plain(live.label)}, has no re-posts rule."
        )
    _show_cards(snapshot, reposts, market)


def _show_cards(snapshot: Snapshot, reposts: Reposts, market: Market) -> None:
    text = st.query_params.get("find", "")
    list_name = choice_in_link("list", LISTS)
    folded_text = fold(text)
    matches = [(match, hits) for match in reposts.matches if (hits := match.homes_with(folded_text))]
    overruled = [
        ruling
        for ruling in reposts.overruled
        if folded_text in fold(" ".join(overruled_home_names(snapshot, ruling)))
    ]
    total = len(matches if list_name == "matches" else overruled)
    pages = page_of_rank(max(total, 1), CARDS_PER_PAGE)
    page = number_in_link("page", 1, pages)
    with st.container(horizontal=True, vertical_alignment="center"):
        linked_switch("List", "list", LISTS, list_name, resets=["page"])
        st.text_input(
            "Find",
            placeholder="A home's id, name, owner or address"
            if list_name == "matches"
            else "A home's id or name",
            icon=":material/search:",
            label_visibility="collapsed",
            **linked("find", text, resets=["page"]),
        )
        st.pagination(pages, width=420, **linked("page", page))

    shown = slice((page - 1) * CARDS_PER_PAGE, page * CARDS_PER_PAGE)
    if not total:
        st.info(
            f"Nothing under **{LISTS[list_name]}** has those words. Clear them to see all."
            if text
            else EMPTY_MESSAGES[list_name]
        )
    elif list_name == "matches":
        for match, hits in matches[shown]:
            match_card(match, market, hits)
    else:
        for ruling in overruled[shown]:
            overrule_card(snapshot, ruling)

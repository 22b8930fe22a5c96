"""Suggested boosts, to accept singly or together."""

from datetime import UTC, date, datetime

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.feedback import attempt, confirm, show_refusal
from rankdesk.console.home_words import home_facts, home_name
from rankdesk.console.priorities.outcome import show_outcome
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.priorities.edits import Edit, save_priorities
from rankdesk.priorities.suggestions import REASON, Suggestion, Suggestions, suggest
from rankdesk.searches import Query
from strategies.engine import Ranking
from strategies.phrases import count, long_date

KEPT = "suggestions"
BADGES = {
    "new": ":blue-badge[New]",
    "under-booked": ":orange-badge[Under-booked]",
    "unseen": ":violet-badge[Hardly seen]",
}


def show_suggestions(query: Query, ranking: Ranking, height: int) -> None:
    revision, found = _suggestions(query)
    show_refusal("suggestions")
    if not found.proposed:
        st.info(found.note)
        return
    may_accept = current_actor().may(Right.STEER)
    with st.container(horizontal=True, wrap=False):
        listing = st.container(height=height, gap="xsmall")
        panel = st.container(width=350, height=height, border=True, gap="xsmall")
    chosen = []
    with listing:
        for one in found.proposed:
            if _card(query, one, revision, may_accept):
                chosen.append(one.edit(revision))
    with panel:
        st.markdown(
            f"**{count(len(found.proposed), 'boost')}** for the {found.in_need:,} new, under-booked "
            "or hardly seen homes. Each puts its home "
            "on page one of its own area's search, also if you accept them all."
        )
        _show_doubts(query, found.proposed)
        with st.container(horizontal=True, gap="xsmall"):
            if may_accept:
                st.button(
                    f"Accept {len(chosen)} ticked",
                    type="primary",
                    disabled=not chosen,
                    on_click=_accept,
                    args=[chosen, query.request.as_of],
                )
            st.button("Suggest again", type="tertiary", on_click=st.session_state.pop, args=[KEPT, None])
        if chosen:
            show_outcome(ranking, chosen)


def _show_doubts(query: Query, proposed: list[Suggestion]) -> None:
    """Why accepting may not do for guests what the cards say."""
    today = query.search.market.today(datetime.now(UTC))
    if all(one.priority.live_until and one.priority.live_until < today for one in proposed):
        st.warning("They end before today, so no guest will see them. Clear **As of** under Filters.")
    elif not query.is_live:
        st.warning(plain(f"They are sized for {query.version.label}, but guests get {query.live.label}."))


def _suggestions(query: Query) -> tuple[int, Suggestions]:
    """Kept while the person works through them, so that accepting one does not reshuffle the rest."""
    current_actor().require(Right.SEE_INSIDE)
    search = query.search
    asked = (search.market, search.today, query.version.id)
    kept = st.session_state.get(KEPT)
    if kept is None or kept[0] != asked:
        with st.spinner("Looking for boosts that work together"):
            found = suggest(query.snapshot.catalog, search.market, query.version.strategy, search.now)
        kept = st.session_state[KEPT] = (asked, query.snapshot.revision, found)
    return kept[1], kept[2]


def _card(query: Query, one: Suggestion, revision: int, may_accept: bool) -> bool:
    catalog, row = query.snapshot.catalog, query.snapshot.row_of(one.home_id)
    key = f"suggestion_{revision}_{one.home_id}"
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", border=True):
        is_ticked = st.checkbox(f"Include {plain(one.home_id)}", True, key=key, label_visibility="collapsed")
        with st.container(gap=None):
            st.markdown(f"**{plain(home_name(catalog, row))}** &nbsp;{BADGES[one.need.kind]}")
            st.caption(f"{plain(home_facts(catalog, row))}  \n{plain(one.need.evidence)}")
        with st.container(gap=None, width=250):
            assert one.priority.live_until
            st.markdown(f"**Priority {one.priority.score}** until {long_date(one.priority.live_until)}")
            guests = f", {one.search.guests} guests" if one.search.guests else ""
            where = plain(one.place or query.search.market.name)
            st.caption(f"Rank {one.rank_before:,} → **{one.rank_after:,}** in {where}{guests}")
        if may_accept:
            st.button(
                "Accept",
                key=f"accept_{key}",
                on_click=_accept,
                args=[[one.edit(revision)], query.request.as_of],
            )
    return is_ticked


def _accept(edits: list[Edit], as_of: date | None) -> None:
    with attempt("suggestions"):
        asked, revision, found = st.session_state.pop(KEPT)  # after a refusal, they are worked out again
        saved = save_priorities(current_desk(), current_actor(), edits, REASON, as_of=as_of)
        confirm(f"Boosted {count(saved.homes, 'home')}.")
        accepted = {edit.home_id for edit in edits}
        left = [one for one in found.proposed if one.home_id not in accepted]
        done = "You have accepted every suggestion. The timeline shows when they end."
        st.session_state[KEPT] = (asked, revision, Suggestions(left, found.in_need, done))

"""Suggested boosts, to accept singly or together."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.bound import bound
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.layout import beside_panel, card, card_text, side_panel
from rankdesk.console.widgets.priority_outcome import show_outcome
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.merchandising.priorities.edits import save_priorities
from rankdesk.merchandising.priorities.suggestions import REASON, Suggestion, Suggestions, suggest
from rankdesk.merchandising.priorities.text import describe_batch_dates
from rankdesk.merchandising.priorities.timeline import changes_since
from rankdesk.search.searches import Query
from strategies.base.phrases import count, long_date
from strategies.engine import Ranking

KEPT = "suggestions"
BADGES = {
    "new": ":blue-badge[New]",
    "under-booked": ":orange-badge[Under-booked]",
    "unseen": ":violet-badge[Hardly seen]",
}


@dataclass
class Worklist:
    """Suggestions that someone is working through, kept so that accepting one does not reshuffle the rest.

    `revision` is the one they were worked out on, and `own_changes` are this list's acceptances since.
    """

    asked: tuple[object, ...]
    revision: int
    found: Suggestions
    unticked: set[str]
    accepted: set[str] = field(default_factory=set)
    own_changes: set[int | None] = field(default_factory=set)

    @property
    def waiting(self) -> list[Suggestion]:
        return [one for one in self.found.proposed if one.home_id not in self.accepted]

    @property
    def ticked(self) -> list[Suggestion]:
        return [one for one in self.waiting if one.home_id not in self.unticked]

    def tick(self, home_id: str, is_ticked: bool) -> None:
        (self.unticked.discard if is_ticked else self.unticked.add)(home_id)

    def accept(self, query: Query, only: Suggestion | None = None) -> str | None:
        """Save one suggestion, or else the ticked ones, and give the confirmation."""
        edits = [one.edit(self.revision) for one in ([only] if only else self.ticked)]
        if not edits:
            return None
        saved = save_priorities(current_desk(), current_actor(), edits, REASON, as_of=query.request.as_of)
        self.own_changes.add(saved.change)
        self.accepted |= {edit.home_id for edit in edits}
        when = describe_batch_dates(replace(edit.priority, live_from=None) for edit in edits)  # all start now
        return f"Boosted {count(len(edits), 'home')}, {when}."

    def is_outdated(self, query: Query) -> bool:
        """Whether a priority was changed or undone elsewhere, or a suggested home is no longer on offer."""
        homes = query.snapshot.catalog.homes
        rows = homes.rows_of([one.home_id for one in self.waiting])
        if (rows < 0).any() or not homes["active"][rows].all():
            return True
        changes = changes_since(current_desk(), current_actor(), query.search.market, self.revision)
        return not changes <= self.own_changes


def show_suggestions(query: Query, ranking: Ranking, height: int) -> None:
    worklist = _worklist(query)
    if not worklist.waiting:
        st.info(
            worklist.found.note or "You have accepted every suggestion. The timeline shows when they end."
        )
        if worklist.accepted:
            _suggest_again()
        return
    may_accept = current_actor().may(Right.STEER)
    with beside_panel("suggestions"):
        with st.container(height=height, gap="xsmall"):
            for one in worklist.waiting:
                _card(query, worklist, one, may_accept)
        with side_panel(height=height):
            st.markdown(
                f"**{count(len(worklist.waiting), 'boost')}** for the {worklist.found.in_need:,} new, "
                "under-booked or hardly seen homes. Each puts its home on page one of its own area's search, "
                "also if you accept them all."
            )
            _show_doubts(query, worklist.waiting)
            with st.container(horizontal=True, gap="xsmall"):
                if may_accept:
                    write_button(
                        f"Accept {len(worklist.ticked)} ticked",
                        partial(worklist.accept, query),
                        "accept ticked suggestions",
                        worklist.revision,
                        type="primary",
                        disabled=not worklist.ticked,
                    )
                _suggest_again()
            if worklist.ticked:
                show_outcome(ranking, [one.edit() for one in worklist.ticked])


def _suggest_again() -> None:
    st.button("Suggest again", type="tertiary", on_click=st.session_state.pop, args=[KEPT, None])


def _show_doubts(query: Query, proposed: list[Suggestion]) -> None:
    """Why accepting may not do for guests what the cards say."""
    today = query.search.market.today(datetime.now(UTC))
    if all(one.priority.live_until and one.priority.live_until < today for one in proposed):
        st.warning("They end before today, so no guest will see them. Clear **As of** under Filters.")
    elif not query.is_live:
        st.warning(plain(f"They are sized for {query.version.label}, but guests get {query.live.label}."))


def _worklist(query: Query) -> Worklist:
    current_actor().require(Right.SEE_INSIDE)
    search = query.search
    asked = (search.market, search.today, query.version.id)
    kept: Worklist | None = st.session_state.get(KEPT)
    if kept is None or kept.asked != asked or kept.is_outdated(query):
        with st.spinner("Looking for boosts that work together"):
            found = suggest(query.snapshot.catalog, search.market, query.version.strategy, search.now)
        kept = Worklist(asked, query.snapshot.revision, found, kept.unticked if kept else set())
        st.session_state[KEPT] = kept
    return kept


def _card(query: Query, worklist: Worklist, one: Suggestion, may_accept: bool) -> None:
    catalog, row = query.snapshot.catalog, query.snapshot.row_of(one.home_id)
    with card():
        is_ticked = one.home_id not in worklist.unticked
        st.checkbox(
            f"Include {plain(one.home_id)}",
            label_visibility="collapsed",
            **bound(f"suggestion_{one.home_id}", is_ticked, partial(worklist.tick, one.home_id)),
        )
        with card_text(one.home_id):
            st.markdown(f"**{plain(home_name(catalog, row))}** &nbsp;{BADGES[one.need.kind]}")
            st.caption(f"{plain(home_facts(catalog, row))}  \n{plain(one.need.evidence)}")
        with st.container(gap=None, width=250):
            assert one.priority.live_until
            st.markdown(f"**Priority {one.priority.score}** until {long_date(one.priority.live_until)}")
            guests = f", {one.search.guests} guests" if one.search.guests else ""
            where = plain(one.place or query.search.market.name)
            st.caption(f"Rank {one.rank_before:,} → **{one.rank_after:,}** in {where}{guests}")
        if may_accept:
            accept = partial(worklist.accept, query, one)
            write_button("Accept", accept, "accept suggestion", worklist.revision, one.home_id)

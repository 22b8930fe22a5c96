"""The Priorities page's suggested boosts, which can be accepted singly or together."""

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
from strategies.base.phrases import count_noun, long_date
from strategies.engine import Ranking

WORKLIST_KEY = "suggestions"
BADGES = {
    "new": ":blue-badge[New]",
    "under-booked": ":orange-badge[Under-booked]",
    "unseen": ":violet-badge[Hardly seen]",
}


@dataclass
class Worklist:
    """Suggestions that a user is working through, cached so that accepting one does not reshuffle the rest.

    `revision` is the one they were computed on, and `own_changes` are the ids of this list's acceptances
    since.
    """

    cache_key: tuple[object, ...]
    revision: int
    found: Suggestions
    unticked: set[str]
    accepted: set[str] = field(default_factory=set)
    own_changes: set[int | None] = field(default_factory=set)

    @property
    def waiting(self) -> list[Suggestion]:
        return [suggestion for suggestion in self.found.proposed if suggestion.home_id not in self.accepted]

    @property
    def ticked(self) -> list[Suggestion]:
        return [suggestion for suggestion in self.waiting if suggestion.home_id not in self.unticked]

    def tick(self, home_id: str, is_ticked: bool) -> None:
        (self.unticked.discard if is_ticked else self.unticked.add)(home_id)

    def accept(self, query: Query, only: Suggestion | None = None) -> str | None:
        """Save one suggestion, or else the ticked ones. Return the confirmation, if any was saved."""
        edits = [suggestion.edit(self.revision) for suggestion in ([only] if only else self.ticked)]
        if not edits:
            return None
        saved = save_priorities(current_desk(), current_actor(), edits, REASON, as_of=query.request.as_of)
        self.own_changes.add(saved.change)
        self.accepted |= {edit.home_id for edit in edits}
        when = describe_batch_dates(replace(edit.priority, live_from=None) for edit in edits)  # all start now
        return f"Boosted {count_noun(len(edits), 'home')}, {when}."

    def is_outdated(self, query: Query) -> bool:
        """Return whether a priority changed elsewhere, or a suggested home is deleted or inactive."""
        homes = query.snapshot.catalog.homes
        rows = homes.rows_of([suggestion.home_id for suggestion in self.waiting])
        if (rows < 0).any() or not homes["active"][rows].all():
            return True
        changes = changes_since(current_desk(), current_actor(), query.search.market, self.revision)
        return not changes <= self.own_changes


def show_suggestions(query: Query, ranking: Ranking, height: int) -> None:
    worklist = _cached_worklist(query)
    if not worklist.waiting:
        st.info(
            worklist.found.note or "You have accepted every suggestion. The timeline shows when they end."
        )
        if worklist.accepted:
            _suggest_again_button()
        return
    may_accept = current_actor().may(Right.STEER)
    with beside_panel("suggestions"):
        with st.container(height=height, gap="xsmall"):
            for suggestion in worklist.waiting:
                _card(query, worklist, suggestion, may_accept)
        with side_panel(height=height):
            st.markdown(
                f"**{count_noun(len(worklist.waiting), 'boost')}** for the {worklist.found.in_need:,} new, "
                "under-booked or hardly seen homes. Each puts its home on page one of its own area's search, "
                "also if you accept them all."
            )
            _show_caveats(query, worklist.waiting)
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
                _suggest_again_button()
            if worklist.ticked:
                show_outcome(ranking, [suggestion.edit() for suggestion in worklist.ticked])


def _suggest_again_button() -> None:
    st.button("Suggest again", type="tertiary", on_click=st.session_state.pop, args=[WORKLIST_KEY, None])


def _show_caveats(query: Query, proposed: list[Suggestion]) -> None:
    """Warn if the boosts would have ended already, or were sized for a strategy that is not live."""
    today = query.search.market.today(datetime.now(UTC))
    if all(
        suggestion.priority.live_until and suggestion.priority.live_until < today for suggestion in proposed
    ):
        st.warning("They end before today, so no guest will see them. Clear **As of** under Filters.")
    elif not query.is_live:
        st.warning(plain(f"They are sized for {query.version.label}, but guests get {query.live.label}."))


def _cached_worklist(query: Query) -> Worklist:
    current_actor().require(Right.SEE_INSIDE)
    search = query.search
    cache_key = (search.market, search.today, query.version.id)
    cached: Worklist | None = st.session_state.get(WORKLIST_KEY)
    if cached is None or cached.cache_key != cache_key or cached.is_outdated(query):
        with st.spinner("Looking for boosts that work together"):
            found = suggest(query.snapshot.catalog, search.market, query.version.strategy, search.now)
        cached = Worklist(cache_key, query.snapshot.revision, found, cached.unticked if cached else set())
        st.session_state[WORKLIST_KEY] = cached
    return cached


def _card(query: Query, worklist: Worklist, suggestion: Suggestion, may_accept: bool) -> None:
    catalog, row = query.snapshot.catalog, query.snapshot.row_of(suggestion.home_id)
    with card():
        is_ticked = suggestion.home_id not in worklist.unticked
        st.checkbox(
            f"Include {plain(suggestion.home_id)}",
            label_visibility="collapsed",
            **bound(
                f"suggestion_{suggestion.home_id}", is_ticked, partial(worklist.tick, suggestion.home_id)
            ),
        )
        with card_text(suggestion.home_id):
            st.markdown(f"**{plain(home_name(catalog, row))}** &nbsp;{BADGES[suggestion.need.kind]}")
            st.caption(f"{plain(home_facts(catalog, row))}  \n{plain(suggestion.need.evidence)}")
        with st.container(gap=None, width=250):
            assert suggestion.priority.live_until
            st.markdown(
                f"**Priority {suggestion.priority.score}** until {long_date(suggestion.priority.live_until)}"
            )
            guests = f", {suggestion.search.guests} guests" if suggestion.search.guests else ""
            where = plain(suggestion.place or query.search.market.name)
            st.caption(f"Rank {suggestion.rank_before:,} → **{suggestion.rank_after:,}** in {where}{guests}")
        if may_accept:
            accept = partial(worklist.accept, query, suggestion)
            write_button("Accept", accept, "accept suggestion", worklist.revision, suggestion.home_id)

"""A match of re-posted homes, and an overruled one, each as a card."""

from urllib.parse import urlencode

import streamlit as st

from rankdesk.actors import Right
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.changes import local_time
from rankdesk.console.feedback import attempt, confirm, showing_errors
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.reasons import LONGEST_REASON
from rankdesk.reposts.matches import Match, Overrule, Posted, overrule, take_back
from strategies.markets import Market
from strategies.phrases import count, listing, long_date

WIDTHS = (1, 5, 4, 1.9)
MOST_SHOWN = 12  # of one match


def match_card(match: Match, market: Market, first: list[Posted]) -> None:
    """A very large match shows the home that stays, then those in `first`, and then as many as fit."""
    stays, *copies = match.homes
    shown = sorted(copies, key=lambda home: home not in first)[: MOST_SHOWN - 1]
    with st.container(border=True, gap="xsmall"):
        for home in (stays, *shown):
            state, what, facts, action = st.columns(WIDTHS, vertical_alignment="center")
            badge = ":green-badge[Stays]" if home is stays else ":orange-badge[Re-post]"
            state.markdown(badge if home.active else ":gray-badge[Inactive]")
            with what.container(gap=None):
                st.markdown(f"[{_title(home)}](home?{urlencode({'home': home.id})})")
                st.caption(plain(f"{home.id} · {home.address}"))
            with facts.container(gap=None):
                st.markdown(plain(f"Because {match.why}" if home is stays else _evidence(home, stays)))
                st.caption(plain(_facts(home, market)))
            may_overrule = home is not stays and current_actor().may(Right.EDIT_DATA)
            if may_overrule and action.button("Not a re-post", key=f"overrule {home.id}", width="stretch"):
                _overrule_dialog(home, stays)
        if more := len(copies) - len(shown):
            st.caption(f"And {count(more, 'more copy', 'more copies')}. Find one by its id to see it.")


def _title(home: Posted) -> str:
    return f"**{plain(home.name or f'Home {home.id}')}**"


def _evidence(home: Posted, stays: Posted) -> str:
    matching = home.matching_photos or stays.matching_photos or 0
    if home.photos == 1:
        return "Same address, and its one photo matches"
    return (
        f"Same address, and {matching} of its {home.photos} photos {'match' if matching > 1 else 'matches'}"
    )


def _facts(home: Posted, market: Market) -> str:
    facts = [
        f"Listed {long_date(home.listed_on)}" if home.listed_on else "No listing date",
        home.reviews is not None and count(home.reviews, "review"),
        home.price and market.price(home.price),
        home.owner_id and f"owner {home.owner_id}",
    ]
    return " · ".join(str(fact) for fact in facts if fact)


@st.dialog("Not a re-post?")
def _overrule_dialog(home: Posted, stays: Posted) -> None:
    st.markdown(
        f"{_title(home)} is no longer hidden as a copy of {_title(stays)}, whatever photos are imported "
        "later. You can take this back."
    )
    with st.form("overrule", border=False):
        reason = st.text_input(
            "Reason", placeholder="Such as: two flats on one floor", max_chars=LONGEST_REASON
        )
        if st.form_submit_button("Overrule the match", type="primary"):
            with showing_errors():
                confirm(overrule(current_desk(), current_actor(), home.id, reason))
                st.rerun()


def ruled_names(snapshot: Snapshot, ruling: Overrule) -> list[str]:
    """The home that is no copy, then the others, each by name and id."""
    homes, ids = snapshot.catalog.homes, [ruling.home_id, *ruling.other_ids]
    names = (homes["name"][row] if row >= 0 else None for row in homes.rows_of(ids))
    return [f"{name} ({one})" if name else one for name, one in zip(names, ids, strict=True)]


def overrule_card(snapshot: Snapshot, ruling: Overrule) -> None:
    own, *others = ruled_names(snapshot, ruling)
    key = f"take back {ruling.home_id} {ruling.at}"

    def undo() -> None:
        with attempt("overrule"):
            confirm(take_back(current_desk(), current_actor(), ruling.home_id))

    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{plain(own)}** is no copy of {plain(listing(others))}")
            st.caption(plain(f"{ruling.reason} · {ruling.actor}, {local_time(ruling.at)}"))
        if current_actor().may(Right.EDIT_DATA):
            st.button("Take back", icon=":material/undo:", key=key, on_click=undo)

"""The cards that show a group of duplicate listings (a re-post match) and an overruled match."""

from urllib.parse import urlencode

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog, write_button
from rankdesk.console.widgets.layout import card, card_text
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.times import local_time
from rankdesk.core.actors import Right
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.inventory.reposts.matches import Match, MatchedListing, Ruling, overrule, withdraw_ruling
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, join_with_and, long_date

BADGE_WIDTH, BUTTON_WIDTH = 70, 130
MAX_HOMES_PER_CARD = 12


def match_card(match: Match, market: Market, preferred: list[MatchedListing]) -> None:
    """Draw a match: the original listing, then its copies. A large one is cut short, `preferred` first."""
    original, *copies = match.homes
    shown = sorted(copies, key=lambda home: home not in preferred)[: MAX_HOMES_PER_CARD - 1]
    with st.container(border=True, gap="xsmall"):
        for home in (original, *shown):
            _listing_row(home, match, market)
        if hidden := len(copies) - len(shown):
            st.caption(f"And {count_noun(hidden, 'more copy', 'more copies')}. Find one by its id to see it.")


def _listing_row(home: MatchedListing, match: Match, market: Market) -> None:
    original = match.homes[0]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        badge = ":green-badge[Stays]" if home is original else ":orange-badge[Re-post]"
        st.markdown(badge if home.active else ":gray-badge[Inactive]", width=BADGE_WIDTH)
        with card_text(f"name_{home.id}"):
            st.markdown(f"[{_title(home)}](home?{urlencode({'home': home.id})})")
            st.caption(plain(f"{home.id} · {home.address}"))
        with card_text(f"facts_{home.id}"):
            st.markdown(
                plain(f"Because {match.why_first_stays}" if home is original else _evidence(home, original))
            )
            st.caption(plain(_facts(home, market)))
        if home is original or not current_actor().may(Right.EDIT_DATA):
            st.space(BUTTON_WIDTH)
        else:
            st.button(
                "Not a re-post",
                key=f"overrule {home.id}",
                width=BUTTON_WIDTH,
                on_click=_overrule_dialog,
                args=[home, match],
            )


def _title(home: MatchedListing) -> str:
    return f"**{plain(home.name or f'Home {home.id}')}**"


def _evidence(home: MatchedListing, original: MatchedListing) -> str:
    matching = home.matching_photos or original.matching_photos or 0
    if home.photos == 1:
        return "Same address, and its one photo matches"
    return (
        f"Same address, and {matching} of its {home.photos} photos {'match' if matching > 1 else 'matches'}"
    )


def _facts(home: MatchedListing, market: Market) -> str:
    facts = [
        f"Listed {long_date(home.listed_on)}" if home.listed_on else "No listing date",
        home.reviews is not None and count_noun(home.reviews, "review"),
        home.price and market.format_price(home.price),
        home.owner_id and f"owner {home.owner_id}",
    ]
    return " · ".join(str(fact) for fact in facts if fact)


@dialog("Not a re-post?")
def _overrule_dialog(form: Form, home: MatchedListing, match: Match) -> None:
    def save() -> str:
        seen = [member.id for member in match.homes]
        return overrule(current_desk(), current_actor(), home.id, form["Reason"], seen=seen)

    more = len(match.homes) - 2
    others = _title(match.homes[0]) + (f" or of {count_noun(more, 'other listing')} of it" if more else "")
    st.markdown(
        f"{_title(home)} ({plain(home.id)}) no longer counts as a copy of {others}, whatever photos are "
        "imported later. You can take this back."
    )
    with form.batched():
        hint = "Such as: two flats on one floor"
        form.field(st.text_input, "Reason", placeholder=hint, max_chars=MAX_REASON_LENGTH)
        form.submit("Overrule the match", save)


def overruled_home_names(snapshot: Snapshot, ruling: Ruling) -> list[str]:
    """Return the name and id of the home that was ruled not to be a copy, then those of the others."""
    homes, ids = snapshot.catalog.homes, [ruling.home_id, *ruling.other_ids]
    names = (homes["name"][row] if row >= 0 else None for row in homes.rows_of(ids))
    return [f"{name} ({home_id})" if name else home_id for name, home_id in zip(names, ids, strict=True)]


def overrule_card(snapshot: Snapshot, ruling: Ruling) -> None:
    """Draw an overruled match, with a button that takes the ruling back."""
    home, *others = overruled_home_names(snapshot, ruling)

    def undo() -> str:
        return withdraw_ruling(current_desk(), current_actor(), ruling.home_id, ruling_id=ruling.id)

    with card():
        with card_text(f"ruling_{ruling.id}"):
            st.markdown(f"**{plain(home)}** is no copy of {plain(join_with_and(others))}")
            st.caption(plain(f"{ruling.reason} · {ruling.actor}, {local_time(ruling.at)}"))
        if current_actor().may(Right.EDIT_DATA):
            write_button("Take back", undo, "take back", ruling.id, icon=":material/undo:")

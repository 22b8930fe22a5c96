"""Page one as guests get it, beside page one under a draft."""

from html import escape
from itertools import zip_longest

import streamlit as st

from rankdesk.console.home_words import home_facts, home_name
from strategies.engine import Ranking
from strategies.search import PAGE_SIZE


def side_by_side(live: Ranking, live_label: str, draft: Ranking, height: int) -> None:
    """In HTML, because `st.table` parses each of its 250 cells as Markdown on every change."""
    before, after = live.rows[:PAGE_SIZE], draft.rows[:PAGE_SIZE]

    def home(row: int) -> str:
        name, facts = escape(home_name(live.catalog, row)), escape(home_facts(live.catalog, row))
        return f'<td title="{name}\n{facts}">{name}<small>{facts}</small></td>'

    left = (
        home(before[place]) + _goes_to(place + 1, new) for place, new in enumerate(draft.ranks_of(before))
    )
    right = (home(after[place]) + _move(old, place + 1) for place, old in enumerate(live.ranks_of(after)))
    rows = "".join(
        f'<tr><th scope="row">{rank}</th>{was}{now}</tr>'
        for rank, (was, now) in enumerate(zip_longest(left, right, fillvalue="<td></td><td></td>"), 1)
    )
    titles = ("Rank", f"Live: {escape(live_label)}", "Goes to", "Draft", "Moves")
    head = "".join(f'<th scope="col">{title}</th>' for title in titles)
    # The container scrolls, so that a change of settings keeps the reader's place.
    st.container(height=height, border=False, key="side_by_side").html(
        '<div class="side-by-side">'
        '<table aria-label="Page one as guests get it, and under the draft">'
        f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
    )


def _goes_to(rank: int, new: int) -> str:
    if not new:
        return '<td class="down">hidden <small>by a page rule</small></td>'
    if new > PAGE_SIZE:
        return f'<td class="down">{new:,} <small>off page one</small></td>'
    return f'<td class="quiet">{"stays" if new == rank else new}</td>'


def _move(old: int, rank: int) -> str:
    if not old:
        return '<td class="up">added <small>hidden when live</small></td>'
    if old == rank:
        return '<td class="quiet">–</td>'
    if old < rank:
        return f'<td class="down">▼ {rank - old:,}</td>'
    return f'<td class="up">▲ {old - rank:,} {"<small>onto page one</small>" if old > PAGE_SIZE else ""}</td>'

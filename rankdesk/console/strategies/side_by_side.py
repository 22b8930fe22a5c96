"""Draws page one under the live strategy and under a draft side by side, below the homes that drop off."""

from html import escape
from itertools import zip_longest

import streamlit as st

from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.offers import Offer, offers_of
from strategies.base.arrays import Ints
from strategies.base.phrases import count_noun
from strategies.engine import Ranking
from strategies.index.catalog import Catalog

MAX_DROPS_SHOWN = 4  # the rest are a click away, so that the two pages still begin in sight


def side_by_side(live: Ranking, live_label: str, draft: Ranking, height: int) -> None:
    """Draw the tables as HTML, because `st.table` parses each of its cells as Markdown on every change."""
    size = live.search.market.page_size
    before, after = live.rows[:size], draft.rows[:size]
    old_cells, new_cells = _home_cells(live, before), _home_cells(draft, after)
    new_ranks = list(enumerate(draft.ranks_of(before).tolist(), 1))
    left = [old_cells[rank - 1] + _new_rank_cell(rank, new, size) for rank, new in new_ranks]
    right = (
        new_cells[rank - 1] + _move_cell(old, rank, size)
        for rank, old in enumerate(live.ranks_of(after).tolist(), 1)
    )
    drops = [_row(rank, left[rank - 1]) for rank, new in new_ranks if not 0 < new <= size]
    rows = "".join(
        _row(rank, was + now)
        for rank, (was, now) in enumerate(zip_longest(left, right, fillvalue="<td></td><td></td>"), 1)
    )
    pages = _table(
        "Page one as guests get it, and under the draft",
        ("Rank", f"Live: {escape(live_label)}", "Goes to", "Draft", "Moves"),
        rows,
    )
    # The container scrolls, so that a change of settings keeps the reader's place.
    st.container(height=height, border=False, key="side_by_side").html(
        f'<div class="side-by-side">{_drops_table(drops)}{pages}</div>'
    )


def _drops_table(rows: list[str]) -> str:
    """Return the HTML table of the homes that leave page one, best first."""
    if not rows:
        return ""
    title = f"{count_noun(len(rows), 'home')} {'drops' if len(rows) == 1 else 'drop'} off page one"
    first, rest = rows[:MAX_DROPS_SHOWN], rows[MAX_DROPS_SHOWN:]
    tables = _table("Homes that drop off page one", ("Rank", title, "Goes to"), "".join(first))
    if rest:
        more = _table("More homes that drop off page one", ("Rank", "Home", "Goes to"), "".join(rest))
        tables += f"<details><summary>{len(rest):,} more</summary>{more}</details>"
    return f'<div class="drops">{tables}</div>'


def _table(label: str, titles: tuple[str, ...], rows: str) -> str:
    head = "".join(f'<th scope="col">{title}</th>' for title in titles)
    return f'<table aria-label="{label}"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'


def _row(rank: int, cells: str) -> str:
    return f'<tr><th scope="row">{rank}</th>{cells}</tr>'


def _home_cells(ranking: Ranking, rows: Ints) -> list[str]:
    offers = offers_of(ranking.catalog, ranking.search, rows)
    return [_home_cell(ranking.catalog, row, offer) for row, offer in zip(rows, offers, strict=True)]


def _home_cell(catalog: Catalog, row: int, offer: Offer | None) -> str:
    name, facts = escape(home_name(catalog, row)), escape(home_facts(catalog, row, offer))
    return f'<td title="{name}\n{facts}">{name}<small>{facts}</small></td>'


def _new_rank_cell(rank: int, new: int, page_size: int) -> str:
    if not new:
        return '<td class="down">hidden <small>by a page rule</small></td>'
    if new > page_size:
        return f'<td class="down">{new:,} <small>off page one</small></td>'
    return f'<td class="quiet">{"stays" if new == rank else new}</td>'


def _move_cell(old: int, rank: int, page_size: int) -> str:
    if not old:
        return '<td class="up">added <small>hidden when live</small></td>'
    if old == rank:
        return '<td class="quiet">–</td>'
    if old < rank:
        return f'<td class="down">▼ {rank - old:,}</td>'
    return f'<td class="up">▲ {old - rank:,} {"<small>onto page one</small>" if old > page_size else ""}</td>'

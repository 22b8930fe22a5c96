"""What unsaved priorities would do to the present search."""

from html import escape
from itertools import islice

import streamlit as st

from rankdesk.console.home_words import home_name
from rankdesk.console.text import plain
from rankdesk.priorities.crowding import crowding_warning
from rankdesk.priorities.edits import Edit
from rankdesk.priorities.what_if import Moves, overruled, what_if
from strategies.engine import Ranking
from strategies.phrases import count

MOST_ROWS = 500


def show_outcome(ranking: Ranking, edits: list[Edit]) -> None:
    outcome = what_if(ranking, edits)
    if ranking.strategy.sort:
        st.info("This strategy is a plain sort, so priorities do not change its order.")
        return
    if warning := crowding_warning(outcome.ranking):
        st.warning(plain(warning))
    if hidden := overruled(outcome.ranking, edits):
        st.info(
            f"A dated priority wins over the new standing one for {count(hidden, 'home')}. End it on the "
            "timeline."
        )
    st.markdown("**If saved**, in this search:")
    _moves(ranking, outcome.edited, "Edited", "outcome_edited")
    if len(outcome.entering):
        _moves(ranking, outcome.entering, "Enters page one", "outcome_entering")
        _moves(ranking, outcome.leaving, "Drops off page one", "outcome_leaving")
    else:
        st.caption("Page one keeps the same homes.")


def _moves(ranking: Ranking, moves: Moves, title: str, key: str) -> None:
    """In HTML, where a long name wraps; Streamlit's table would cut it."""

    def words(before: int, after: int) -> str:
        if not before:
            return "not in results"
        return (
            f"stays {after:,}"
            if before == after
            else f"{'▲' if after < before else '▼'} {before:,} → {after:,}"
        )

    rows = "".join(
        f"<tr><td>{escape(home_name(ranking.catalog, row))}</td><td>{words(before, after)}</td></tr>"
        for row, before, after in islice(zip(moves.rows, moves.before, moves.after, strict=True), MOST_ROWS)
    )
    if len(moves) > MOST_ROWS:
        rows += f'<tr><td colspan="2">and {len(moves) - MOST_ROWS:,} more</td></tr>'
    head = f'<tr><th scope="col">{title} ({len(moves):,})</th><th scope="col">Rank</th></tr>'
    st.container(key=key).html(
        f'<div class="moves" tabindex="0"><table><thead>{head}</thead><tbody>{rows}</tbody></table></div>'
    )

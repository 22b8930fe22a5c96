"""What unsaved priorities would do to the present search."""

import pandas as pd
import streamlit as st

from rankdesk.console.home_words import home_name
from rankdesk.console.text import plain
from rankdesk.priorities.crowding import crowding_warning
from rankdesk.priorities.edits import Edit
from rankdesk.priorities.what_if import Moves, overruled, what_if
from strategies.engine import Ranking
from strategies.phrases import count

ROW = 28
MOST_ROWS_IN_SIGHT = 5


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
    def words(before: int, after: int) -> str:
        if not before:
            return "not in results"
        return (
            f"stays {after:,}"
            if before == after
            else f"{'▲' if after < before else '▼'} {before:,} → {after:,}"
        )

    table = pd.DataFrame(
        {
            "home": [home_name(ranking.catalog, row) for row in moves.rows],
            "rank": list(map(words, moves.before.tolist(), moves.after.tolist())),
        }
    )
    with st.container(key=key):
        st.dataframe(
            table,
            hide_index=True,
            row_height=ROW,
            height=37 + ROW * min(len(table), MOST_ROWS_IN_SIGHT),
            column_config={
                "home": st.column_config.TextColumn(f"{title} ({len(table):,})", width=175),
                "rank": st.column_config.TextColumn("Rank", width=115),
            },
        )

"""What unsaved priorities would do to the present search, and to what staff had decided."""

from collections.abc import Iterable
from html import escape
from itertools import islice

import streamlit as st

from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text import plain
from rankdesk.merchandising.priorities.crowding import crowding_warning
from rankdesk.merchandising.priorities.edits import Edit
from rankdesk.merchandising.priorities.overrides import Override, overrides_summary
from rankdesk.merchandising.priorities.text import describe, describe_batch_dates
from rankdesk.merchandising.priorities.what_if import Moves, applies_to, overruled, what_if
from strategies.base.phrases import count
from strategies.engine import Ranking
from strategies.index.catalog import Catalog

MOST_ROWS = 500


def show_outcome(ranking: Ranking, edits: list[Edit]) -> None:
    """The homes that would drop off page one come first, since nobody chose them."""
    priorities = [edit.priority for edit in edits]
    st.markdown(f"**If saved**, {describe_batch_dates(priorities)}:")
    if ranking.strategy.sort:
        st.info("This strategy is a plain sort, so priorities do not change its order.")
        return
    outcome = what_if(ranking, edits)
    if len(outcome.leaving):
        _moves(ranking, outcome.leaving, "Drops off page one", "outcome_leaving")
    if len(outcome.entering):
        _moves(ranking, outcome.entering, "Enters page one", "outcome_entering")
    elif not any(applies_to(ranking.search, priority) for priority in set(priorities)):
        st.caption("Those dates leave out this search. To see who moves, change its dates or **As of**.")
    elif not len(outcome.leaving):
        st.caption("Page one of this search keeps the same homes.")
    if warning := crowding_warning(outcome.ranking):
        st.warning(plain(warning))
    if hidden := overruled(outcome.ranking, edits):
        st.info(
            f"A dated priority wins over the new standing one for {count(hidden, 'home')}. End it on the "
            "timeline."
        )
    _moves(ranking, outcome.edited, "Edited", "outcome_edited")


def show_overrides(catalog: Catalog, overrides: list[Override]) -> None:
    def cells(override: Override, row: int) -> tuple[str, str]:
        earlier = override.earlier
        decision = f"{earlier.author} set {describe(earlier.priority)}: “{earlier.reason}”"
        arrow = "▲" if override.effect == "lifts" else "▼"
        return (
            f"{escape(home_name(catalog, row))}<br><small>{escape(decision)}</small>",
            f"{arrow} {earlier.priority.score} → {override.new.score}",
        )

    st.warning(overrides_summary(overrides))
    rows = catalog.homes.rows_of([one.home_id for one in overrides])
    _table(("Set by staff", "Priority"), map(cells, overrides, rows), len(overrides), "outcome_overrides")


def _moves(ranking: Ranking, moves: Moves, title: str, key: str) -> None:
    def cells(row: int, before: int, after: int) -> tuple[str, str]:
        if not (before or after):
            words = "not in results"
        elif not (before and after):
            words = f"▲ new at {after:,}" if after else f"▼ {before:,} → hidden"
        elif before == after:
            words = f"stays {after:,}"
        else:
            words = f"{'▲' if after < before else '▼'} {before:,} → {after:,}"
        return escape(home_name(ranking.catalog, row)), words

    _table((title, "Rank"), map(cells, moves.rows, moves.before, moves.after), len(moves), key)


def _table(titles: tuple[str, str], rows: Iterable[tuple[str, str]], total: int, key: str) -> None:
    """Two columns of HTML cells, in which a long name wraps; Streamlit's table would cut it."""
    body = "".join(f"<tr><td>{left}</td><td>{right}</td></tr>" for left, right in islice(rows, MOST_ROWS))
    if total > MOST_ROWS:
        body += f'<tr><td colspan="2">and {total - MOST_ROWS:,} more</td></tr>'
    head = f'<tr><th scope="col">{titles[0]} ({total:,})</th><th scope="col">{titles[1]}</th></tr>'
    st.container(key=key).html(
        f'<div class="moves" tabindex="0"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    )

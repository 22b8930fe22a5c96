"""The preview of unsaved priorities: which homes they move, and which staff decisions they override."""

from collections.abc import Iterable
from html import escape
from itertools import islice

import streamlit as st

from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text import plain
from rankdesk.merchandising.priorities.crowding import crowding_warning
from rankdesk.merchandising.priorities.edits import Edit
from rankdesk.merchandising.priorities.overrides import Override, overrides_summary
from rankdesk.merchandising.priorities.text import describe_batch_dates, describe_priority
from rankdesk.merchandising.priorities.what_if import Moves, applies_to, count_overruled, what_if
from strategies.base.phrases import count_noun
from strategies.engine import Ranking
from strategies.index.catalog import Catalog

MAX_ROWS = 500


def show_outcome(ranking: Ranking, edits: list[Edit]) -> None:
    """Show how saving `edits` would change page one of a ranking.

    The homes that would drop off come first, since nobody chose them.
    """
    priorities = [edit.priority for edit in edits]
    st.markdown(f"**If saved**, {describe_batch_dates(priorities)}:")
    if ranking.strategy.sort:
        st.info("This strategy is a plain sort, so priorities do not change its order.")
        return
    outcome = what_if(ranking, edits)
    if len(outcome.leaving):
        _show_moves(ranking, outcome.leaving, "Drops off page one", "outcome_leaving")
    if len(outcome.entering):
        _show_moves(ranking, outcome.entering, "Enters page one", "outcome_entering")
    elif not any(applies_to(ranking.search, priority) for priority in set(priorities)):
        st.caption("Those dates leave out this search. To see who moves, change its dates or **As of**.")
    elif not len(outcome.leaving):
        st.caption("Page one of this search keeps the same homes.")
    if warning := crowding_warning(outcome.ranking):
        st.warning(plain(warning))
    if overruled := count_overruled(outcome.ranking, edits):
        st.info(
            f"A dated priority wins over the new standing one for {count_noun(overruled, 'home')}. End it on "
            "the timeline."
        )
    _show_moves(ranking, outcome.edited, "Edited", "outcome_edited")


def show_overrides(catalog: Catalog, overrides: list[Override]) -> None:
    """Warn of the priorities set by staff that would be overridden, and list them."""

    def cells(override: Override, row: int) -> tuple[str, str]:
        earlier = override.earlier
        decision = f"{earlier.author} set {describe_priority(earlier.priority)}: “{earlier.reason}”"
        arrow = "▲" if override.effect == "lifts" else "▼"
        return (
            f"{escape(home_name(catalog, row))}<br><small>{escape(decision)}</small>",
            f"{arrow} {earlier.priority.score} → {override.new.score}",
        )

    st.warning(overrides_summary(overrides))
    rows = catalog.homes.rows_of([override.home_id for override in overrides])
    _show_table(
        ("Set by staff", "Priority"), map(cells, overrides, rows), len(overrides), "outcome_overrides"
    )


def _show_moves(ranking: Ranking, moves: Moves, title: str, key: str) -> None:
    """Show a table of homes with their ranks before and after. A rank of 0 means not in the results."""

    def cells(row: int, before: int, after: int) -> tuple[str, str]:
        if not (before or after):
            change = "not in results"
        elif not (before and after):
            change = f"▲ new at {after:,}" if after else f"▼ {before:,} → hidden"
        elif before == after:
            change = f"stays {after:,}"
        else:
            change = f"{'▲' if after < before else '▼'} {before:,} → {after:,}"
        return escape(home_name(ranking.catalog, row)), change

    _show_table((title, "Rank"), map(cells, moves.rows, moves.before, moves.after), len(moves), key)


def _show_table(titles: tuple[str, str], rows: Iterable[tuple[str, str]], total: int, key: str) -> None:
    """Show two columns of escaped HTML cells, in which a long name wraps; Streamlit's table would cut it."""
    body = "".join(f"<tr><td>{left}</td><td>{right}</td></tr>" for left, right in islice(rows, MAX_ROWS))
    if total > MAX_ROWS:
        body += f'<tr><td colspan="2">and {total - MAX_ROWS:,} more</td></tr>'
    head = f'<tr><th scope="col">{titles[0]} ({total:,})</th><th scope="col">{titles[1]}</th></tr>'
    st.container(key=key).html(
        f'<div class="moves" tabindex="0"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    )

"""The Priorities page's timeline of dated priorities: those that are live, ending soon or coming."""

from datetime import date, timedelta
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.colours import ACCENT, MUTED, RINGS
from rankdesk.console.widgets.forms import page_form
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text_table import HEADER_HEIGHT, TALL_ROW_HEIGHT
from rankdesk.core.actors import Right
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.merchandising.priorities.edits import end_priorities
from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.merchandising.priorities.text import describe_batch_dates, describe_dates
from rankdesk.merchandising.priorities.timeline import ENDING_WITHIN_DAYS, dated_timeline, last_day, state_on
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun

STATE_COLOURS = {"Ending soon": RINGS[2], "Live": ACCENT, "Coming": MUTED}
MAX_BARS = 12
DAYS_BACK, DAYS_AHEAD = 14, 90
LABEL_ROOM = "min(340, 0.35 * windowSize()[0])"  # in pixels, so that a phone has room left for the bars
TICKS_KEY = "timeline_ticks"


def show_timeline(query: Query) -> None:
    today, catalog = query.search.today, query.snapshot.catalog
    dated = dated_timeline(current_desk(), current_actor(), query.search.market, today)
    if not dated:
        st.info(
            "No dated priority is live or coming. Give a priority a last day, or accept a suggestion, "
            "and it shows here."
        )
        return
    rows = catalog.homes.rows_of([stored.home_id for stored in dated])
    table = pd.DataFrame(
        {
            "State": [state_on(today, stored.priority) for stored in dated],
            "Home": [home_name(catalog, row) if row >= 0 else None for row in rows],
            "Priority": [stored.priority.score for stored in dated],
            "When": [describe_dates(stored.priority) for stored in dated],
            "Reason": [stored.reason for stored in dated],
            "Set by": [stored.author for stored in dated],
            "Id": [stored.home_id for stored in dated],
        }
    )
    states = table["State"].value_counts()
    live, ending = states.get("Live", 0), states.get("Ending soon", 0)
    st.markdown(
        f"**{live + ending:,} live**, of which {ending:,} end within {ENDING_WITHIN_DAYS} days, and "
        f"**{states.get('Coming', 0):,} coming**."
    )
    _chart(dated, today)
    _table(table, dated)


def _table(table: pd.DataFrame, dated: list[StoredPriority]) -> None:
    """Draw the table, in which users who may change priorities can tick some and end them."""
    style: dict[str, Any] = {
        "hide_index": True,
        "row_height": TALL_ROW_HEIGHT,
        "height": HEADER_HEIGHT + TALL_ROW_HEIGHT * min(len(table), 6),
        "alt": "Dated priorities",
    }
    if not current_actor().may(Right.STEER):
        st.dataframe(table, **style)
        return
    # Streamlit reports ticks by row index, so they are stored by id, and different rows get a new key.
    key = f"timeline_{hash(tuple(stored.id for stored in dated))}"
    ticks: set[int] = st.session_state.setdefault(TICKS_KEY, set())
    form = page_form("end priorities")

    def keep_ticks() -> None:
        ticks.clear()
        ticks.update(dated[index].id for index in st.session_state[key]["selection"]["rows"])

    def end() -> str | None:
        chosen = [stored for stored in dated if stored.id in ticks]
        if not chosen:
            return None
        saved = end_priorities(current_desk(), current_actor(), chosen, form["Reason for ending"])
        when = describe_batch_dates(stored.priority for stored in chosen)
        return f"Ended the dated priority of {count_noun(saved.homes, 'home')} ({when})."

    ticked = [index for index, stored in enumerate(dated) if stored.id in ticks]
    with st.container(horizontal=True, vertical_alignment="center"):
        form.field(
            st.text_input,
            "Reason for ending",
            placeholder="Why they end early",
            max_chars=MAX_REASON_LENGTH,
            label_visibility="collapsed",
            width=320,
        )
        form.submit(f"End {len(ticked):,} ticked now", end, name="end", type="secondary", disabled=not ticked)
    with st.container():
        form.show_refusal()
    st.dataframe(
        table, key=key, on_select=keep_ticks, selection_default={"selection": {"rows": ticked}}, **style
    )


def _chart(dated: list[StoredPriority], today: date) -> None:
    """Draw a Gantt chart with one bar for each batch: priorities saved together with the same dates."""
    batches: dict[tuple[int, str], list[StoredPriority]] = {}
    for stored in dated:
        batches.setdefault((stored.set_in, describe_dates(stored.priority)), []).append(stored)
    left, right = today - timedelta(DAYS_BACK), today + timedelta(DAYS_AHEAD)
    bars = []
    for index, ((_, when), batch) in enumerate(list(batches.items())[:MAX_BARS]):
        priority, reasons = batch[0].priority, {stored.reason for stored in batch}
        why = reasons.pop() if len(reasons) == 1 else f"set by {batch[0].author}"
        bars.append(
            {
                "label": f"{index}|{count_noun(len(batch), 'home')}: {why}",
                "start": min(
                    max(priority.live_from or min(batch[0].set_at.date(), today), left), right - timedelta(1)
                ).isoformat(),
                "stop": min((last_day(priority) or right) + timedelta(1), right).isoformat(),
                "State": state_on(today, priority),
                "When": when,
            }
        )
    days = alt.Scale(type="utc", domain=[left.isoformat(), right.isoformat()])
    spans = (
        alt.Chart(alt.InlineData(bars))
        .mark_bar(cornerRadius=3, height=14)
        .encode(
            x=alt.X(
                "start:T",
                scale=days,
                title=None,
                axis=alt.Axis(format="%-d %b", grid=True, tickCount=12, labelOverlap=True, labelSeparation=8),
            ),
            x2="stop:T",
            y=alt.Y(
                "label:N",
                sort=None,
                title=None,
                axis=alt.Axis(
                    labelLimit=alt.ExprRef(LABEL_ROOM),
                    labelExpr="slice(datum.label, indexof(datum.label, '|') + 1)",
                ),
            ),
            color=alt.Color(
                "State:N",
                scale=alt.Scale(domain=list(STATE_COLOURS), range=list(STATE_COLOURS.values())),
                title=None,
                legend=alt.Legend(orient="bottom"),
            ),
            tooltip=["State:N", "When:N"],
        )
    )
    now = alt.Chart(alt.InlineData([{"start": today.isoformat()}])).encode(x=alt.X("start:T", scale=days))
    marker = now.mark_rule(strokeDash=[3, 3], color=MUTED) + now.mark_text(text="Today", y=-7, color=MUTED)
    st.altair_chart(
        spans + marker, height=100 + 22 * len(bars), alt="When each batch of dated priorities is live"
    )
    if len(batches) > MAX_BARS:
        st.caption(
            f"The chart has the {MAX_BARS} batches that end first; the table has all {len(batches):,}."
        )

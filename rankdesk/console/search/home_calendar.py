"""The part of a home's panel that shows a month of its prices and rules, and lists its gaps."""

from contextlib import suppress
from datetime import date

import numpy as np
import streamlit as st

from rankdesk.console.search.month_grid import month_grid
from rankdesk.console.streamlit_internals import repeatable_key
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.offers import Offer, short_dates
from rankdesk.console.widgets.text import plain
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from strategies.base.arrays import day_number
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.base.stays import Stay
from strategies.booking.gaps import DAYS_AHEAD, Gap, find_gaps
from strategies.booking.nights import nights_of
from strategies.engine import Ranking
from strategies.index.calendar import NO_CALENDAR

MONTHS_AHEAD = 24
# A quick second click on an arrow comes with the URL from before the first, so arrows count from this month.
MONTH_KEY = "calendar_month"


def show_calendar(ranking: Ranking, row: int, offer: Offer | None) -> None:
    """Draw the month that the URL names, else that of the stay, else this one."""
    catalog, market, rows = ranking.catalog, ranking.catalog.market_of(row), np.array([row])
    today, stay = market.today(ranking.search.now), offer.stay if offer else None
    month = _choose_month(today, stay.check_in if stay else today)
    start, stop, first_night = (day_number(day) for day in (month, _months_after(month, 1), today))
    # Far enough to find a gap that only begins in this month.
    gaps = list(find_gaps(catalog, rows, first_night, max(stop - first_night, 0) + DAYS_AHEAD))
    st.html(month_grid(nights_of(catalog, row, start, stop), market, today, stay, gaps))
    if catalog.calendar.first_night[catalog.homes["slot"][row]] == NO_CALENDAR:
        effect = "it cannot be booked" if market.needs_calendar else "every night counts as free"
        st.caption(f"This home has no calendar, so {effect}.")
    else:
        _list_gaps([gap for gap in gaps if (gap.check_out - today).days <= DAYS_AHEAD], market)


def _months_after(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _month_in_link(default: date) -> date:
    with suppress(ValueError):
        default = date.fromisoformat(st.query_params.get("month", "") + "-01")
    return min(max(default, FIRST_DAY), LAST_DAY).replace(day=1)


def _choose_month(today: date, default: date) -> date:
    """Draw the controls that choose a month, and return its first day."""
    month, this_month = _month_in_link(default), today.replace(day=1)
    months = sorted({month, *(_months_after(today, ahead) for ahead in range(MONTHS_AHEAD + 1))})
    st.session_state[MONTH_KEY] = month

    def turn(step: int) -> None:
        turned = max(_months_after(st.session_state[MONTH_KEY], step), months[0])
        st.session_state[MONTH_KEY] = turned
        update_link({"month": f"{turned:%Y-%m}"})

    def arrow(step: int, icon: str, label: str, disabled: bool = False) -> None:
        key = repeatable_key(label)
        st.button(f":material/{icon}:", key, label, turn, [step], disabled=disabled, width=40)

    with st.container(horizontal=True, wrap=False, gap="xxsmall"):
        labels = {f"{first:%Y-%m}": f"{first:%B %Y}" for first in months}
        st.selectbox(
            "Month", label_visibility="collapsed", **linked("month", f"{month:%Y-%m}", labels=labels)
        )
        arrow(-1, "chevron_left", "Previous month", disabled=month <= this_month)
        arrow(1, "chevron_right", "Next month")
    return month


def _list_gaps(gaps: list[Gap], market: Market) -> None:
    if not gaps:
        st.caption(f"No gaps between bookings in the next {DAYS_AHEAD} days.")
        return
    lost = sum(gap.cause is not None for gap in gaps)
    lines = [f"**{count_noun(len(gaps), 'gap')} in the next {DAYS_AHEAD} days**, {lost or 'none'} unsellable"]
    for gap in sorted(gaps, key=lambda gap: not gap.cause):
        facts = [short_dates(Stay(gap.check_in, gap.check_out)), count_noun(gap.nights, "night")]
        line = plain(" · ".join([*facts, market.format_money(gap.value)] if gap.value else facts))
        lines.append(f"{line} :orange-badge[Unsellable]  \n:small[{gap.advice}]" if gap.cause else line)
    st.markdown("\n- ".join(lines))

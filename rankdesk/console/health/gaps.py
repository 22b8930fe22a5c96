"""The Data health page's view of a market's gaps between bookings, and of those that cannot be sold."""

from contextlib import suppress
from datetime import UTC, date, datetime
from urllib.parse import urlencode

import streamlit as st
from pydantic import ValidationError

from rankdesk.console.session import current_actor
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.linked import choice_in_link, linked, linked_switch, number_in_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from rankdesk.inventory.gaps import MAX_DAYS, GapTotals, MarketGaps, market_gaps
from rankdesk.search.searches import FIRST_DAY, LAST_DAY, validate_option
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.booking.gaps import DAYS_AHEAD, Gaps

LISTS = {"unsellable": "Cannot be booked", "all": "All gaps"}
DAY_CHOICES = (14, 30, DAYS_AHEAD, 90, 180, MAX_DAYS)
MAX_ROWS = 5_000  # more would make the page slow; the file has them all


def show_gaps(snapshot: Snapshot, market: Market) -> None:
    """Say how many gaps cannot be sold and what they are worth, and list them."""
    as_of, days = _as_of_in_link(), number_in_link("days", DAYS_AHEAD, MAX_DAYS)
    today = as_of or market.today(datetime.now(UTC))
    found = market_gaps(snapshot.catalog, current_actor(), market, today, days)
    list_name = choice_in_link("list", LISTS)
    listed = found.all if list_name == "all" else found.unsellable
    with st.container(gap=None):
        st.subheader(plain(found.summary), anchor=False)
        st.caption(plain(_explanation(found)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        linked_switch("List", "list", LISTS, list_name)
        periods = {choice: f"Next {count_noun(choice, 'day')}" for choice in sorted({*DAY_CHOICES, days})}
        st.selectbox("Period", width=160, **linked("days", days, labels=periods))
        st.date_input(
            "As of", None, FIRST_DAY, LAST_DAY, format="YYYY-MM-DD", width=150, **linked("as_of", as_of)
        )
        st.download_button(
            "Download CSV",
            lambda: found.as_csv(listed).encode("utf-8-sig"),  # Excel needs the mark to read UTF-8
            f"gaps-{today}.csv",
            "text/csv",
            icon=":material/download:",
            on_click="ignore",
            disabled=not len(listed),
        )
    if len(listed):
        _table(found, listed, as_of)
    elif len(found.all):
        st.info(f"Guests can book a stay in every gap. **{LISTS['all']}** lists them.")
    else:
        st.info(
            "Look further ahead, or import a newer calendar. For an old export, set **As of** to its day."
        )


def _as_of_in_link() -> date | None:
    with suppress(ValidationError):
        return validate_option("as_of", st.query_params.get("as_of"))
    return None


def _explanation(found: MarketGaps) -> str:
    text = "A gap is a run of free nights between two booked or blocked ones."
    if not (lost := GapTotals.of(found.unsellable)).gaps:
        return text
    unpriced = f", and leaves out {count_noun(lost.unpriced, 'gap')} with no price" if lost.unpriced else ""
    return (
        f"{text} The rules of {count_noun(lost.homes, 'home')} allow no stay in some, {found.period}. "
        f"Worth is at the nightly prices, without fees{unpriced}."
    )


def _table(found: MarketGaps, gaps: Gaps, as_of: date | None) -> None:
    catalog, market, column = found.catalog, found.market, st.column_config
    ids, owners = catalog.homes["id"], catalog.homes["owner_id"]
    search = {"market": market.name, "panel": "calendar"} | ({"as_of": str(as_of)} if as_of else {})
    rows = [
        {
            "Calendar": "./?" + urlencode(search | {"home": ids[gap.row], "month": f"{gap.check_in:%Y-%m}"}),
            "First night": gap.check_in,
            "Nights": gap.nights,
            "Worth": gap.value,
            "Home": home_name(catalog, gap.row),
            "Why it cannot be booked": gap.advice,
            "Owner": owners[gap.row],
            "Id": ids[gap.row],
        }
        for gap in gaps.take(slice(MAX_ROWS))
    ]
    columns = {
        "Calendar": column.LinkColumn("", display_text="Open", width=56),
        "Home": column.TextColumn(width=320),
        "First night": column.DateColumn(format="ddd D MMM YYYY", width=125),
        "Nights": column.NumberColumn(width=60),
        "Worth": column.NumberColumn(f"Worth, {market.currency}", format="%,.0f", width=90),
    }
    text_table(rows, "Gaps between bookings", most_rows=14, columns=columns)
    if len(gaps) > MAX_ROWS:
        st.caption(f"These are the soonest {MAX_ROWS:,} of {len(gaps):,}. The CSV file has them all.")

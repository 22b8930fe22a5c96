"""The note on what data a market's revenue per view is based on."""

import streamlit as st

from rankdesk.console.session import current_desk
from rankdesk.console.widgets.text import plain
from rankdesk.tracking.revenue.status import status_of
from strategies.index.catalog import Catalog
from strategies.search import Search


def show_revenue_status(catalog: Catalog, search: Search) -> None:
    status = status_of(current_desk(), catalog, search.market, search.now)
    (st.warning if status.is_warning else st.caption)(plain(status.text))

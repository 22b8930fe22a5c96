"""The Not yet listed page: where a prospective home would rank, for sales staff."""

import streamlit as st

from rankdesk.analysis.rank_reports.prospects import build_prospect
from rankdesk.console.rank_reports.prospect_form import prospect_form
from rankdesk.console.rank_reports.views import cached_overview, show_rank_overview
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.search_bar import require_homes
from rankdesk.console.widgets.text import plain

snapshot = current_desk().snapshot()
require_homes(snapshot)
st.title("A home that is not yet listed", anchor=False)
market, location, details = prospect_form(snapshot)
st.caption("As if it were listed today, with the standard priority and every night free. Nothing is saved.")
if location:
    subject = build_prospect(current_desk(), current_actor(), market.name, location, details)
    if subject.attribution:
        st.caption(plain(subject.attribution))
    show_rank_overview(cached_overview(subject))
else:
    st.info("Choose the home's area, or type its latitude and longitude, to see where it would rank.")

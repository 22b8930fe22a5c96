"""Two to four strategies side by side: which earns more, which is fairer to owners, and how sure that is."""

import streamlit as st

from rankdesk.comparison.actuals import actuals_of
from rankdesk.comparison.comparing import FEWEST, compare
from rankdesk.comparison.summary import scope
from rankdesk.console.comparison.choosing import choose
from rankdesk.console.comparison.parts import TEMPLATES
from rankdesk.console.comparison.report import report_of
from rankdesk.console.comparison.views import OF_TYPICAL_SEARCHES, VIEWS
from rankdesk.console.linked import view_switch
from rankdesk.console.search_bar import require_homes
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.searches import parse_search

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
st.html(TEMPLATES / "parts.css")

top = st.container(horizontal=True, vertical_alignment="center")
with top:
    st.title("Compare", anchor=False, width="content")
    market, references = choose(snapshot)
if len(references) < FEWEST:
    st.markdown("**Choose two to four strategies** to see which earns more and which is fairer to owners.")
    st.stop()

view = asked if (asked := st.query_params.get("view", "")) in VIEWS else "summary"
with st.container(horizontal=True, vertical_alignment="center"):
    view_switch({name: title for name, (title, _) in VIEWS.items()}, view)
    as_of = parse_search(market=market.name, as_of=st.query_params.get("as_of")).as_of
    with st.spinner("Ranking the typical searches"):
        comparison = compare(desk, actor, market.name, references, as_of=as_of, snapshot=snapshot)
    about = plain(scope(comparison)) * (view in OF_TYPICAL_SEARCHES)
    st.caption(about + " &nbsp; :gray-badge[Made-up homes]" * market.is_demo, text_alignment="right")

top.download_button(
    "Report",
    lambda: report_of(comparison, actuals_of(desk, actor, comparison)),
    f"comparison-{market.today(comparison.sample.now)}.html",
    "text/html",
    help="One file with the summary, figures and charts, to send on or print.",
    icon=":material/download:",
    on_click="ignore",
)
with st.container(key=f"compared_{view}"):
    VIEWS[view][1](comparison)

"""What is wrong with a market's data, and which homes it affects."""

from datetime import UTC, datetime
from urllib.parse import urlencode

import streamlit as st

from rankdesk.console.linked import linked
from rankdesk.console.search_bar import market_in_link, require_homes
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.console.text_table import text_table
from rankdesk.health import check_health
from strategies.phrases import count

EXAMPLES = 100
COLUMNS = {"Home": st.column_config.LinkColumn("", display_text="Open", width=60)}

snapshot = current_desk().snapshot()
require_homes(snapshot)
names = [market.name for market in snapshot.markets]
market = market_in_link(snapshot, names)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Data health", anchor=False, width="content")
    st.selectbox("Market", names, label_visibility="collapsed", width=300, **linked("market", market.name))
with st.spinner("Checking the homes"):
    health = check_health(snapshot, current_actor(), market, datetime.now(UTC), EXAMPLES)
st.subheader(plain(health.summary), anchor=False)

for finding in health.findings:
    if not finding.homes:
        continue
    with st.container(border=True, horizontal=True, wrap=False):
        with st.container(width=420, gap="xsmall"):
            badge = ":red-badge[Problem]" if finding.level == "problem" else ":gray-badge[Notice]"
            st.markdown(f"{badge} **{plain(finding.title)}**")
            share = finding.homes / health.homes
            st.markdown(f"{count(finding.homes, 'home')} ({f'{share:.0%}' if share >= 0.01 else 'under 1%'})")
            st.caption(plain(finding.effect))
        rows = [
            {"Id": one.home_id, "Name": one.name}
            | ({"Found": one.detail} if one.detail else {})
            | {"Home": f"./?{urlencode({'market': market.name, 'home': one.home_id})}"}
            for one in finding.examples
        ]
        text_table(rows, "Examples", most_rows=3, columns=COLUMNS)

if passed := [finding.title for finding in health.findings if not finding.homes]:
    st.caption(plain(f"Also checked, and true of no home: {' · '.join(passed)}"))

"""Shows the results of a market's data quality checks, with examples of the homes that each affects."""

from datetime import UTC, datetime
from urllib.parse import urlencode

import streamlit as st

from rankdesk.console.session import current_actor
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from rankdesk.inventory.health import check_health
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import count_noun

MAX_EXAMPLES = 100
COLUMNS = {"Home": st.column_config.LinkColumn("", display_text="Open", width=60)}


def show_checks(snapshot: Snapshot, market: Market) -> None:
    with st.spinner("Checking the homes"):
        health = check_health(snapshot, current_actor(), market, datetime.now(UTC), MAX_EXAMPLES)
    st.subheader(plain(health.summary), anchor=False)

    for finding in health.findings:
        if not finding.homes:
            continue
        with st.container(border=True, horizontal=True):
            with st.container(width=420, gap="xsmall"):
                badge = ":red-badge[Problem]" if finding.level == "problem" else ":gray-badge[Notice]"
                st.markdown(f"{badge} **{plain(finding.title)}**")
                share = finding.homes / health.homes
                st.markdown(
                    f"{count_noun(finding.homes, 'home')} ({f'{share:.0%}' if share >= 0.01 else 'under 1%'})"
                )
                st.caption(plain(finding.effect))
            rows = [
                {"Id": example.home_id, "Name": example.name}
                | ({"Found": example.detail} if example.detail else {})
                | {"Home": f"./?{urlencode({'market': market.name, 'home': example.home_id})}"}
                for example in finding.examples
            ]
            with st.container(key=f"card_table_{finding.check}"):
                text_table(rows, "Examples", most_rows=3, columns=COLUMNS)

    if passed := [finding.title for finding in health.findings if not finding.homes]:
        st.caption(plain(f"Also checked, and true of no home: {' · '.join(passed)}"))

"""One logged search: the list and the map as the guest had them, and what the guest did."""

import streamlit as st

from models import EventRow
from rankdesk.console.guests import text
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.layout import beside_panel
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.text import plain
from rankdesk.search.results import page_of_rank
from rankdesk.tracking.events.replay import Replay
from strategies.base.phrases import count, listing

HEIGHT = 570
BADGES = {
    "simulated": ":gray-badge[Demo: a simulated guest]",
    "import": ":gray-badge[Imported]",
    "rerank": ":gray-badge[The website chose the homes; Rankdesk ordered them]",
    "recommendation": ":gray-badge[Recommendations, not a search]",
}
NAMED = 10
MARKS = 2  # as many as fit in a row


def show_seen(seen: Replay) -> None:
    ids, row = seen.ranking.home_ids, seen.row
    selected = st.query_params.get("home")
    size = seen.query.search.market.page_size
    pages = page_of_rank(max(len(ids), 1), size)
    page = number_in_link(
        "page", page_of_rank(ids.index(selected) + 1, size) if selected in ids else 1, pages
    )
    with st.container(horizontal=True, vertical_alignment="center", key="seen_heading"):
        back_button()
        of_all = f" of {row.total:,}" if row.total and row.total > len(seen.shown) else ""
        homes = f"{len(seen.shown):,}{of_all} {'home' if len(seen.shown) == 1 and not of_all else 'homes'}"
        asked = plain(text.asked_for(seen.query))
        st.markdown(
            f"**The guest was shown {homes}** {asked} &nbsp; {BADGES.get(row.source, '')}", width="stretch"
        )
        if pages > 1:
            st.pagination(pages, width=280, **linked("page", page))
    with beside_panel("seen"):
        with st.container():
            result_map(
                seen.query,
                seen.ranking,
                key="seen",
                page=page,
                selected=selected,
                height=HEIGHT,
                show_priority=False,
                extras=[
                    {"position": at, "marks": _marks(seen, home)}
                    for at, home in zip(seen.positions, ids, strict=True)
                ],
                on_select=lambda home_id: update_link({"home": home_id}),
            )
        with st.container(width=330, height=HEIGHT, border=True, gap="xsmall"):
            _facts(seen)
            _deeds(seen)
            _caveats(seen)
            if selected in ids:
                st.page_link(
                    page_path("home"),
                    label="Where the chosen home ranks today",
                    icon=":material/home_pin:",
                    query_params={"home": selected},
                )


def back_button() -> None:
    leaving = dict.fromkeys(("search", "home", "page"))
    st.button("Searches", icon=":material/arrow_back:", on_click=update_link, args=[leaving])


def _facts(seen: Replay) -> None:
    row, market = seen.row, seen.query.search.market
    strategy, options = text.strategy_words(row), row.options or {}
    history = f", whose history {'counted' if row.personal else 'did not count'}"
    facts = {
        "When": text.exact_time(row.searched_at, market),
        "Market": market.name,
        "Strategy": f"{strategy} (since deleted)" if row.version_id and not seen.version else strategy,
        "Sort": "chosen by the guest" if "sort" in options else None,
        "Only the area": options.get("area"),
        "Like the home": options.get("home_id"),
        "Experiment": row.experiment and f"{row.experiment}, arm {row.arm}",
        "Order": "partly shuffled, to explore" if row.randomized else None,
        "Answered in": row.latency_ms and f"{row.latency_ms:,.1f} ms",
        "Visitor": row.visitor_id or "not known",
        "Member": row.member_id and row.member_id + history * (row.source != "import"),
        "Search": row.id,
    }
    st.markdown("  \n".join(f":gray[{label}:] {plain(fact)}" for label, fact in facts.items() if fact))
    if row.visitor_id:
        link = dict.fromkeys(("search", "home", "page", "day", "time", "market")) | {"find": row.visitor_id}
        st.button(
            "This visitor's searches",
            type="tertiary",
            icon=":material/person:",
            on_click=update_link,
            args=[link],
        )


def _deeds(seen: Replay) -> None:
    """A home at a time, in the order the guest came to them."""
    st.markdown("**What the guest did**")
    catalog = seen.ranking.catalog
    for home_id in dict.fromkeys(event.home_id for event in seen.events):
        [row], position = catalog.homes.rows_of([home_id]), seen.position_of(home_id)
        name = home_name(catalog, row) if row >= 0 else f"Home {home_id}"
        lines = [plain(f"{position:,}. {name}" if position else f"{name}, not among those shown")]
        lines += [_deed(seen, event) for event in seen.events if event.home_id == home_id]
        st.markdown("  \n".join(lines))
    if not seen.events:
        st.caption("Nothing was reported: no click, contact or booking.")


def _deed(seen: Replay, event: EventRow) -> str:
    deed = text.DID[event.type]
    if event.revenue is not None:
        market = seen.ranking.catalog.markets.get(event.market_id or 0, seen.query.search.market)
        deed += f" for {market.money(event.revenue)}"
    if event.source != "import":  # a file gives only the time of the search
        deed += f", {text.later(event.occurred_at - seen.row.searched_at)}"
    if event.search_id is None and event.type != "cancellation":
        deed += ", not tied to any search"
    return f":small[:{'primary' if event.booking_id else 'gray'}[{plain(deed)}]]"


def _marks(seen: Replay, home_id: str) -> list[str]:
    return text.deeds(event.type for event in seen.events if event.home_id == home_id)[:MARKS]


def _caveats(seen: Replay) -> None:
    listed = set(seen.positions)
    if others := [f"{home} at {at:,}" for at, home in seen.shown.items() if at not in listed]:
        named = others[:NAMED] + [f"{len(others) - NAMED:,} more"] * (len(others) > NAMED)
        cause = f"The list leaves out {count(len(others), 'home')}, not stored or shown a second time"
        st.caption(plain(f"{cause}: {listing(named)}."))
    if seen.has_later_details:
        st.caption(
            "This search is older than what is known of some homes, which show their earliest details."
        )
    elif seen.positions:
        st.caption("Prices and other details are as they were then.")

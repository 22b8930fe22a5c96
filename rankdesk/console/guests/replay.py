"""Replays one logged search: the list and map as the guest saw them, and the guest's events."""

import streamlit as st

from models import EventRow
from rankdesk.console.guests import text
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.layout import beside_panel
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.console.widgets.offers import Offer
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.result_map.results import Row, offer_cells
from rankdesk.console.widgets.text import plain
from rankdesk.search.results import page_of_rank
from rankdesk.tracking.events.replay import Replay
from strategies.base.phrases import count_noun, join_with_and

HEIGHT = 570
SOURCE_BADGES = {
    "simulated": ":gray-badge[Demo: a simulated guest]",
    "import": ":gray-badge[Imported]",
    "rerank": ":gray-badge[The website chose the homes; Rankdesk ordered them]",
    "recommendation": ":gray-badge[Recommendations, not a search]",
}
MAX_NAMED_HOMES = 10
MAX_EVENT_BADGES = 2  # event badges that fit in a row of the list


def show_replay(replay: Replay) -> None:
    """Draw a logged search's results beside a panel of its details and events."""
    ids, row = replay.ranking.home_ids, replay.row
    selected = st.query_params.get("home")
    page_size = replay.query.search.market.page_size
    pages = page_of_rank(max(len(ids), 1), page_size)
    page = number_in_link(
        "page", page_of_rank(ids.index(selected) + 1, page_size) if selected in ids else 1, pages
    )
    with st.container(horizontal=True, vertical_alignment="center", key="seen_heading"):
        back_button()
        of_all = f" of {row.total:,}" if row.total and row.total > len(replay.shown) else ""
        homes = (
            f"{len(replay.shown):,}{of_all} {'home' if len(replay.shown) == 1 and not of_all else 'homes'}"
        )
        description = plain(text.describe_logged_search(replay.query))
        st.markdown(
            f"**The guest was shown {homes}** {description} &nbsp; {SOURCE_BADGES.get(row.source, '')}",
            width="stretch",
        )
        if pages > 1:
            st.pagination(pages, width=280, **linked("page", page))
    with beside_panel("seen"):
        with st.container():
            result_map(
                replay.query,
                replay.ranking,
                key="seen",
                page=page,
                selected=selected,
                height=HEIGHT,
                show_priority=False,
                extras=[
                    {"position": position, "marks": _event_badges(replay, home)}
                    | _price_cells(replay, home, home_row)
                    for position, home, home_row in zip(
                        replay.positions, ids, replay.ranking.rows, strict=True
                    )
                ],
                on_select=lambda home_id: update_link({"home": home_id}),
            )
        with st.container(width=330, height=HEIGHT, border=True, gap="xsmall"):
            _show_details(replay)
            _show_events(replay)
            _show_caveats(replay)
            if selected in ids:
                st.page_link(
                    page_path("home"),
                    label="Where the chosen home ranks today",
                    icon=":material/home_pin:",
                    query_params={"home": selected},
                )


def back_button() -> None:
    """Draw the button that returns to the table of searches."""
    cleared = dict.fromkeys(("search", "home", "page"))
    st.button("Searches", icon=":material/arrow_back:", on_click=update_link, args=[cleared])


def _price_cells(replay: Replay, home_id: str, row: int) -> Row:
    """Return the cells of a home's row that give its logged price and dates, or else its own price then."""
    catalog, stay, logged = (
        replay.ranking.catalog,
        replay.query.search.priced_stay,
        replay.offers.get(home_id),
    )
    market = catalog.market_of(row)
    if logged and stay:
        moved = (logged.check_in - stay.check_in).days if logged.check_in else None
        return offer_cells(Offer(market, stay.moved(moved or 0), logged.price, moved))
    price = logged.price if logged else catalog.homes.record(row)["price"]
    cells = dict.fromkeys(offer_cells(Offer(market, stay, None))) if stay else {}
    return cells | {"price": None if price is None else market.format_price(price)}


def _show_details(replay: Replay) -> None:
    row, market = replay.row, replay.query.search.market
    strategy, options = text.served_strategy_label(row), row.options or {}
    history = f", whose history {'counted' if row.personal else 'did not count'}"
    facts = {
        "When": text.exact_time(row.searched_at, market),
        "Market": market.name,
        "Strategy": f"{strategy} (since deleted)" if row.version_id and not replay.version else strategy,
        "Sort": "chosen by the guest" if "sort" in options else None,
        "Only the area": options.get("area"),
        "Like the home": options.get("home_id"),
        "Experiment": row.experiment and f"{row.experiment}, arm {row.arm}",
        "Order": "partly shuffled, to explore" if row.randomized else None,
        "Answered in": row.latency_ms and f"{row.latency_ms:,.1f} ms",
        "Visitor": row.visitor_id or "not known",
        "Member": row.member_id and row.member_id + (history if row.source != "import" else ""),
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


def _show_events(replay: Replay) -> None:
    """List the guest's events by home, in the order in which the guest first acted on each home."""
    st.markdown("**What the guest did**")
    catalog = replay.ranking.catalog
    for home_id in dict.fromkeys(event.home_id for event in replay.events):
        [row], position = catalog.homes.rows_of([home_id]), replay.position_of(home_id)
        name = home_name(catalog, row) if row >= 0 else f"Home {home_id}"
        lines = [plain(f"{position:,}. {name}" if position else f"{name}, not among those shown")]
        lines += [_describe_event(replay, event) for event in replay.events if event.home_id == home_id]
        st.markdown("  \n".join(lines))
    if not replay.events:
        st.caption("Nothing was reported: no click, contact or booking.")


def _describe_event(replay: Replay, event: EventRow) -> str:
    description = text.EVENT_LABELS[event.type]
    if event.revenue is not None:
        market = replay.ranking.catalog.markets.get(event.market_id or 0, replay.query.search.market)
        description += f" for {market.format_money(event.revenue)}"
    if event.source != "import":  # an imported event has only the time of its search
        description += f", {text.describe_delay(event.occurred_at - replay.row.searched_at)}"
    if event.search_id is None and event.type != "cancellation":
        description += ", not tied to any search"
    return f":small[:{'primary' if event.booking_id else 'gray'}[{plain(description)}]]"


def _event_badges(replay: Replay, home_id: str) -> list[str]:
    return text.event_labels(event.type for event in replay.events if event.home_id == home_id)[
        :MAX_EVENT_BADGES
    ]


def _show_caveats(replay: Replay) -> None:
    listed = set(replay.positions)
    if omitted := [
        f"{home} at {position:,}" for position, home in replay.shown.items() if position not in listed
    ]:
        named = omitted[:MAX_NAMED_HOMES] + (
            [f"{len(omitted) - MAX_NAMED_HOMES:,} more"] if len(omitted) > MAX_NAMED_HOMES else []
        )
        cause = f"The list leaves out {count_noun(len(omitted), 'home')}, not stored or shown a second time"
        st.caption(plain(f"{cause}: {join_with_and(named)}."))
    lacks_totals = replay.query.search.priced_stay and not replay.offers.keys() >= set(
        replay.ranking.home_ids
    )
    if lacks_totals:
        st.caption("A home whose total was not logged shows its own price for a night, without fees.")
    if replay.has_later_details:
        st.caption(
            "This search is older than what is known of some homes, which show their earliest details."
        )
    elif replay.positions:
        st.caption("Prices and other details are as they were then.")

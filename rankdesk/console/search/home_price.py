"""The part of a home's panel that breaks the stay's total down, or lists the fees when there are no dates."""

from html import escape
from typing import Any

import numpy as np
import streamlit as st

from rankdesk.console.widgets.offers import Offer
from rankdesk.console.widgets.text import plain
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, format_figure, long_date
from strategies.booking.breakdown import Line, breakdown
from strategies.booking.prices import NIGHTS_FOR_MONTHLY, NIGHTS_FOR_WEEKLY, discount_field
from strategies.candidates import Candidates
from strategies.engine import Ranking

DISCOUNTS = {
    "weekly_discount": ("Weekly discount", NIGHTS_FOR_WEEKLY),
    "monthly_discount": ("Monthly discount", NIGHTS_FOR_MONTHLY),
}


def show_price(ranking: Ranking, row: int, offer: Offer | None) -> None:
    """Draw the bill for the home's `offer`, or with none its price and fees."""
    home, market = ranking.catalog.homes.record(row), ranking.catalog.market_of(row)
    quotes = Candidates(ranking.catalog, ranking.search, np.array([row])).quotes()
    if not offer or not quotes:
        st.html(_table("Price and fees", _fee_rows(home, market)))
        st.caption("Choose dates to see the total that a guest would pay.")
        _note_unused_fee(home, market)
        return
    stay, guests = offer.stay, ranking.search.guests
    party = f", for {count_noun(guests, 'guest')}" if guests else ""
    st.markdown(f"{long_date(stay.check_in)} to {long_date(stay.check_out)}{party}")
    if offer.total is None:
        st.info("The total is unknown, because neither the home nor its calendar prices every night.")
        return
    lines = breakdown(quotes)
    *amounts, total = _aligned_money(market, [*lines.values(), offer.total])
    labels = (_label(line, home, offer, guests) for line in lines)
    st.html(_table("The stay's total", [*zip(labels, amounts, strict=True)], ("Total before taxes", total)))
    notes = [f"That is {offer.nightly_text}, the price that searches compare."]
    if not guests and home["extra_guest_fee"] and home["guests_included"]:
        fee = market.format_money(home["extra_guest_fee"])
        notes.append(f"Each guest beyond {home['guests_included']:,} adds {fee} a night.")
    st.caption(plain(" ".join(notes)))
    _note_unused_fee(home, market)


def _note_unused_fee(home: dict[str, Any], market: Market) -> None:
    if home["extra_guest_fee"] and home["guests_included"] is None:
        fee = plain(market.format_money(home["extra_guest_fee"]))
        st.caption(f"Its extra guest fee of {fee} is never charged, because **Guests included** is unknown.")


def _label(line: Line, home: dict[str, Any], offer: Offer, guests: int | None) -> str:
    nights, market = count_noun(offer.stay.nights, "night"), offer.market
    match line:
        case "nights":
            return nights
        case "discount":
            field = discount_field(offer.stay.nights) or ""
            return f"{DISCOUNTS[field][0]}, {format_figure(home[field])}%"
        case "extra_guests":
            extra = count_noun((guests or 1) - home["guests_included"], "extra guest")
            return f"{extra} × {nights} × {market.format_money(home['extra_guest_fee'])}"
        case "cleaning":
            return "Cleaning fee"
        case "service":
            return f"Service fee, {format_figure(market.service_fee)}%"


def _fee_rows(home: dict[str, Any], market: Market) -> list[tuple[str, str]]:
    money = market.format_money
    rows = [("The home's own price", f"{money(home['price'])} a night" if home["price"] else "Unknown")]
    for field, (label, nights) in DISCOUNTS.items():
        if home[field]:
            rows.append((f"{label}, from {nights} nights", f"{format_figure(home[field])}%"))
    if home["extra_guest_fee"] and home["guests_included"] is not None:
        rows.append(
            (f"Each guest beyond {home['guests_included']:,}", f"{money(home['extra_guest_fee'])} a night")
        )
    if home["cleaning_fee"]:
        rows.append(("Cleaning fee", money(home["cleaning_fee"])))
    if market.service_fee:
        rows.append(("Service fee", f"{format_figure(market.service_fee)}%"))
    return rows


def _aligned_money(market: Market, amounts: list[float]) -> list[str]:
    """Format a column of amounts, all with decimals if any needs them."""
    texts = [("−" if amount < 0 else "") + market.format_money(abs(amount)) for amount in amounts]
    zeros = "." + "0" * market.currency_decimals if any("." in text for text in texts) else ""
    return [text if "." in text else text + zeros for text in texts]


def _table(label: str, rows: list[tuple[str, str]], *footer: tuple[str, str]) -> str:
    body, foot = (
        "".join(
            f'<tr><th scope="row">{escape(name)}</th><td>{escape(amount)}</td></tr>' for name, amount in part
        )
        for part in (rows, footer)
    )
    return f'<table class="bill" aria-label="{label}"><tbody>{body}</tbody><tfoot>{foot}</tfoot></table>'

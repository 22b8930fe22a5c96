"""A month of a home's calendar as an HTML table, with its key. Every mark has a shape as well as a colour."""

from calendar import day_name
from collections import Counter
from collections.abc import Sequence
from datetime import date
from html import escape

from strategies.base.markets import CURRENCY_SIGNS, Market
from strategies.base.phrases import count_noun, long_date
from strategies.base.stays import Stay
from strategies.booking.gaps import Gap
from strategies.booking.nights import Night

# By CSS class, in the key's order.
MARKS = {
    "stay": "Searched stay",
    "blocked": "Booked or blocked",
    "not_covered": "Not in its calendar",
    "gap": "Gap",
    "unsellable": "Unsellable gap",
    "no_arrival": "No arrival",
    "no_departure": "No departure",
}
SIGNS = {"unsellable": "<b>!</b>", "no_arrival": "<i>A</i>", "no_departure": "<i>D</i>"}

Limits = tuple[int, int | None]


def month_grid(
    nights: Sequence[Night], market: Market, today: date, stay: Stay | None, gaps: Sequence[Gap]
) -> str:
    """Return the HTML for one month's `nights`. Only stay limits that differ from the usual are in cells."""
    offered = [night for night in nights if night.day >= today and night.state != "not_covered"]
    limits = Counter((night.min_nights, night.max_nights) for night in offered)
    usual = max(limits, key=limits.__getitem__, default=None)
    marks = [_marks(night, today, stay, gaps) for night in nights]
    cells = ["<td></td>"] * nights[0].day.weekday()
    cells += [_cell(night, its_marks, market, usual) for night, its_marks in zip(nights, marks, strict=True)]
    head = "".join(f'<th scope="col" abbr="{name}">{name[:2]}</th>' for name in day_name)
    weeks = "".join(f"<tr>{''.join(cells[first : first + 7])}</tr>" for first in range(0, len(cells), 7))
    key = "".join(
        f'<li><span class="{mark}">{SIGNS.get(mark, "")}</span>{meaning}</li>'
        for mark, meaning in MARKS.items()
        if any(mark in its_marks for its_marks in marks)
    )
    note = (
        f"{_describe_limits(usual)}{', unless a day shows its own' if len(limits) > 1 else ''}. "
        if usual
        else ""
    )
    return (
        f'<div class="month"><table aria-label="{nights[0].day:%B %Y}"><thead><tr>{head}</tr></thead>'
        f"<tbody>{weeks}</tbody></table><ul>{key}</ul>"
        f"<p>{note}Prices are in {escape(market.currency)}, before fees.</p></div>"
    )


def _marks(night: Night, today: date, stay: Stay | None, gaps: Sequence[Gap]) -> list[str]:
    marks = ["stay"] if stay and stay.check_in <= night.day < stay.check_out else []
    if night.day < today:
        return [*marks, "past"]
    marks.append(night.state)
    marks += [
        "unsellable" if gap.cause else "gap" for gap in gaps if gap.check_in <= night.day < gap.check_out
    ]
    closed = {"no_arrival": not night.may_arrive, "no_departure": not night.may_depart}
    return marks + [mark for mark, applies in closed.items() if applies]


def _cell(night: Night, marks: list[str], market: Market, usual: Limits | None) -> str:
    facts = [long_date(night.day), *(MARKS.get(mark, mark.capitalize()) for mark in marks)]
    price = own_limits = ""
    if "past" not in marks and night.state != "not_covered":
        limits = night.min_nights, night.max_nights
        price = "–" if night.price is None else _short_price(night.price, market)
        facts += [
            "No price" if night.price is None else market.format_money(night.price),
            _describe_limits(limits),
        ]
        if usual and limits != usual:
            own_limits = f"min {limits[0]}" if limits[1] == usual[1] else f"{limits[0]}–{limits[1] or '∞'}"
    title, signs = escape(". ".join(facts)), "".join(SIGNS.get(mark, "") for mark in marks)
    return (
        f'<td class="{" ".join(marks)}" title="{title}" aria-label="{title}">'
        f'<div><time datetime="{night.day}">{night.day.day}</time>{signs}</div>'
        f"<data>{price}</data><small>{own_limits}</small></td>"
    )


def _short_price(amount: float, market: Market) -> str:
    """Round a price to fit a cell, such as "$180", "₹12k" or "1.5M"."""
    sign = CURRENCY_SIGNS.get(market.currency, "")
    if amount < 9_999.5:
        return f"{sign}{amount:,.0f}"
    return f"{sign}{amount / 1e3:.3g}k" if amount < 999_500 else f"{sign}{amount / 1e6:.3g}M"


def _describe_limits(limits: Limits) -> str:
    minimum, maximum = limits
    return f"Minimum stay {count_noun(minimum, 'night')}" + (f", maximum {maximum:,}" if maximum else "")

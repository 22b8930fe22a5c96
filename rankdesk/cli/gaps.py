"""`rankdesk gaps`: the free nights between bookings that homes' own rules make unsellable."""

from dataclasses import asdict
from typing import Annotated

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.inventory.gaps import MAX_DAYS, GapTotals, market_gaps
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.store.startup import open_desk
from strategies.booking.gaps import DAYS_AHEAD


def gaps(
    market: Annotated[str, typer.Option(help="The market.")],
    days: Annotated[int, typer.Option(help=f"How many days ahead to look, up to {MAX_DAYS}.")] = DAYS_AHEAD,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="As if today were this day, as YYYY-MM-DD.")
    ] = None,
    with_sellable: Annotated[bool, typer.Option("--all", help="Also list gaps that can be booked.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """List the gaps between bookings that a home's minimum stay or closed days make unsellable."""
    with open_desk() as desk:
        query = prepare_query(desk, parse_search(market=market, as_of=as_of))
    catalog, search = query.snapshot.catalog, query.search
    found = market_gaps(catalog, local_actor(), search.market, search.today, days)
    listed = found.all if with_sellable else found.unsellable
    say(f"{found.summary}.")
    if output is Format.json:
        print_json(
            {
                "market": search.market.name,
                "currency": search.market.currency,
                "as_of": found.today,
                "days": days,
                "all": asdict(GapTotals.of(found.all)),
                "unsellable": asdict(GapTotals.of(found.unsellable)),
                "gaps": found.records(listed),
            }
        )
    elif len(listed):
        ids, money = catalog.homes["id"], search.market.format_money
        rows = (
            (ids[gap.row], gap.check_in, gap.nights, gap.value and money(gap.value), gap.advice)
            for gap in listed
        )
        print_table(("Home", "First night", ">Nights", ">Worth", "Why it cannot be booked"), rows)

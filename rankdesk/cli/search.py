"""`rankdesk rank` and `rankdesk explain`: run one search, and explain one home's rank in it."""

from typing import Annotated, Any

import typer

from rankdesk.cli.search_options import prepare_and_credit, with_search
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.search.results import explanation_of, page_of_rank, results_page
from rankdesk.search.searches import Query, SearchRequest
from rankdesk.store.startup import open_desk
from strategies.base.phrases import count_noun
from strategies.explain import Shift

HomeArgument = Annotated[str, typer.Argument(metavar="HOME", help="The home's id.")]


@with_search
def rank(
    request: SearchRequest,
    page: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="Which page.")] = 1,
    page_size: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="N", help="Homes a page. The market's unless given."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole order.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Rank the homes for a search."""
    with open_desk() as desk:
        query = prepare_and_credit(desk, request)
    page_size = page_size or query.search.market.page_size
    answer = results_page(query, 1, None) if everything else results_page(query, page, page_size)
    if answer["empty_because"]:
        say(answer["empty_because"]["reason"])
    if output is Format.json:
        print_json(answer)
        return
    if total := answer["total"]:
        pages = "" if everything else f", page {page:,} of {page_of_rank(total, page_size):,}"
        say(f"{count_noun(total, 'home')} in {query.search.market.name} by {query.version.label}{pages}")
        _print_results(query, answer["results"])
    if alternatives := answer["alternatives"]:
        _say_alternatives(alternatives)


def _print_results(query: Query, results: list[dict[str, Any]]) -> None:
    market, stay = query.search.market, query.search.priced_stay
    by_currency = {other.currency: other for other in query.snapshot.markets}
    price_title, price = (">Total", "total_price") if stay else (">Price", "price")
    if market.is_monthly:
        price_title = ">Price a month"
    dates = {"Check-in": "check_in"} if query.request.flex_days else {}
    print_table(
        [">Rank", "Home", ">Distance", ">Ring", ">Score", ">Sleeps", *dates, price_title, ">Rating", "Name"],
        (
            [
                result["rank"],
                result["home_id"],
                market.format_distance(result["distance_miles"]),
                result["ring"],
                None if result["score"] is None else f"{result['score']:.2f}",
                result["capacity"],
                *(result[name] for name in dates.values()),
                None
                if result[price] is None
                else by_currency[result["currency"]].format_money(result[price]),
                result["rating"] and f"{result['rating']:.2f}",
                result["name"],
            ]
            for result in results
        ),
    )


def _say_alternatives(alternatives: dict[str, Any]) -> None:
    for other in alternatives["dates"]:
        dates = (
            f"Moving in on {other['move_in']}"
            if "move_in" in other
            else f"From {other['check_in']} to {other['check_out']}"
        )
        say(f"{dates}: {count_noun(other['total'], 'home')}.")
    if without := alternatives["without"]:
        say(f"Without the filter ({without['asked_for']}): {count_noun(without['total'], 'home')}.")


@with_search
def explain(request: SearchRequest, home: HomeArgument, output: FormatOption = Format.table) -> None:
    """Say where a home ranks in a search and why, or which filters removed it."""
    with open_desk() as desk:
        query = prepare_and_credit(desk, request)
    why = explanation_of(query, home)
    if output is Format.json:
        print_json(why)
        return
    outcome = (
        f"ranks {why['rank']:,} of {why['total']:,}, on page {why['page']:,},"
        if why["rank"]
        else "is not shown"
    )
    print_line(f"{' '.join((why['name'] or home).split())} {outcome} by {query.version.label}.")
    for exclusion in why["excluded_by"]:
        print_line(f"- {exclusion['reason']}")
    if why.get("total_price") is not None:
        stay = f" from {why['check_in']}" if "check_in" in why else ""
        total = query.snapshot.catalog.market_of(query.snapshot.row_of(home)).format_money(why["total_price"])
        print_line(f"The stay{stay} costs {total} with fees, before taxes.")
    if ring := why["ring"]:
        print_line(
            f"Ring “{ring['name']}”: place {ring['place']:,} of {ring['size']:,}, {ring['take']} a turn."
        )
    for shift in why["moved_by"]:
        print_line(str(Shift(**shift)))
    if why["parts"]:
        parts = [[part["label"], f"{part['points']:.2f}", part["evidence"]] for part in why["parts"]]
        print_table(["Signal", ">Points", "From"], [*parts, ["Score", f"{why['score']:.2f}", ""]])
    else:
        print_table(["Sorted by", "Value"], [[key["label"], key["value"]] for key in why["sorted_by"]])

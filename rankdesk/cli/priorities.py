"""`rankdesk priority`: sets, ends, lists and suggests homes' priorities."""

from dataclasses import asdict
from datetime import UTC, date, datetime
from typing import Annotated, Any

import typer

from rankdesk.cli.search import HomeArgument
from rankdesk.cli.search_options import prepare_and_credit, with_search
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.priorities.edits import Edit, end_priorities, save_priorities
from rankdesk.merchandising.priorities.rank_targets import priority_needed
from rankdesk.merchandising.priorities.stored import DATE_FIELDS
from rankdesk.merchandising.priorities.text import describe_dates, describe_in_full, describe_priority
from rankdesk.merchandising.priorities.timeline import last_day, market_priorities, priorities_of, state_on
from rankdesk.search.searches import SearchRequest, parse_search, prepare_query
from rankdesk.store.startup import open_desk
from strategies.base.phrases import count_noun
from strategies.index.priorities import Priority

commands = typer.Typer(help="Set priorities, and work out what they would do.", no_args_is_help=True)

Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the history.")]
MarketOption = Annotated[str, typer.Option(metavar="NAME", help="The market.")]
AsOf = Annotated[str | None, typer.Option(metavar="DAY", help="As if today were this day, YYYY-MM-DD.")]


def _day_option(help_text: str, *names: str) -> Any:
    return typer.Option(*names, parser=date.fromisoformat, metavar="YYYY-MM-DD", help=help_text)


@commands.command("set")
def set_priority(
    home: HomeArgument,
    score: Annotated[int, typer.Argument(help="0 to 100; 50 is neutral.")],
    reason: Reason,
    live_from: Annotated[
        date | None, _day_option("Its first day, in the market's time zone.", "--from")
    ] = None,
    live_until: Annotated[date | None, _day_option("Its last day.", "--until")] = None,
    stay_from: Annotated[date | None, _day_option("Only for stays with a night from this one on.")] = None,
    stay_until: Annotated[date | None, _day_option("Only for stays with a night up to this one.")] = None,
) -> None:
    """Set a home's standing priority or, with any date, a dated one."""
    priority = Priority(score, live_from, live_until, stay_from, stay_until)
    with open_desk() as desk:
        # Past dates are accepted: this is how a priority is tried on an old export, with --as-of.
        saved = save_priorities(desk, local_actor(), [Edit(home, priority)], reason, as_of=last_day(priority))
        snapshot = desk.snapshot()
        today = snapshot.catalog.market_of(snapshot.row_of(home)).today(datetime.now(UTC))
        others = priorities_of(desk, local_actor(), home, today)
    say(f"Home {home} {'now has' if saved.change else 'already had'} priority {describe_in_full(priority)}.")
    for override in saved.overrides:
        say(str(override))
    if state_on(today, priority) == "Over":
        say("Those dates have passed, so it counts only in previews as of an earlier day.")
    for stored in others:
        if stored.priority.is_dated and not priority.is_dated:
            say(
                f"Its dated priority wins over that: {describe_priority(stored.priority)}. To end it: "
                f"rankdesk priority end {home}"
            )


@commands.command()
def end(home: HomeArgument, reason: Reason) -> None:
    """End a home's live and coming dated priorities, which leaves its standing one."""
    with open_desk() as desk:
        snapshot = desk.snapshot()
        today = snapshot.catalog.market_of(snapshot.row_of(home)).today(datetime.now(UTC))
        dated = [
            stored for stored in priorities_of(desk, local_actor(), home, today) if stored.priority.is_dated
        ]
        if not dated:
            raise RankdeskError(f"Home {home} has no dated priority that is live or coming.")
        end_priorities(desk, local_actor(), dated, reason)
    for stored in dated:
        say(f"Ended priority {describe_priority(stored.priority)}.")


@commands.command("list")
def list_priorities(market: MarketOption, as_of: AsOf = None, output: FormatOption = Format.table) -> None:
    """List a market's standing priorities, and its dated ones that are live or coming."""
    with open_desk() as desk:
        search = prepare_query(desk, parse_search(market=market, as_of=as_of)).search
        priorities = market_priorities(desk, local_actor(), search.market, search.today)
    states = [
        state_on(search.today, stored.priority) if stored.priority.is_dated else "Standing"
        for stored in priorities
    ]
    if output is Format.json:
        print_json(
            [
                {"home_id": stored.home_id, **_as_json(stored.priority), "state": state.lower()}
                | {"reason": stored.reason, "author": stored.author, "set_at": stored.set_at.isoformat()}
                for stored, state in zip(priorities, states, strict=True)
            ]
        )
    else:
        print_table(
            ["Home", ">Priority", "State", "When", "By", "Reason"],
            (
                [
                    stored.home_id,
                    stored.priority.score,
                    state,
                    describe_dates(stored.priority),
                    stored.author,
                    stored.reason,
                ]
                for stored, state in zip(priorities, states, strict=True)
            ),
        )


@commands.command()
@with_search
def needed(
    request: SearchRequest,
    home: HomeArgument,
    rank: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="The rank to reach, or better.")],
    output: FormatOption = Format.table,
) -> None:
    """Find the smallest priority that gets a home to a rank in a search, or why none can."""
    with open_desk() as desk:
        query = prepare_and_credit(desk, request)
    answer = priority_needed(query.run(), query.snapshot.row_of(home), rank)
    if output is Format.json:
        priority_data = (
            _as_json(answer.priority) if answer.priority else dict.fromkeys(("priority", *DATE_FIELDS))
        )
        print_json(asdict(answer) | priority_data)
    else:
        print_line(answer.reason)


@commands.command()
def suggest(
    market: MarketOption,
    as_of: AsOf = None,
    accept: Annotated[bool, typer.Option("--accept", help="Save them all.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Propose boosts for new, under-booked and hardly seen homes, as a set that works together."""
    from rankdesk.merchandising.priorities import suggestions
    from rankdesk.merchandising.priorities.remedies import find_remedies

    with open_desk() as desk:
        query = prepare_query(desk, parse_search(market=market, as_of=as_of))
        outcome = suggestions.suggest(
            query.snapshot.catalog, query.search.market, query.live.strategy, query.search.now
        )
        if accept and outcome.proposed:
            edits = [proposal.edit(query.snapshot.revision) for proposal in outcome.proposed]
            saved = save_priorities(desk, local_actor(), edits, suggestions.REASON, as_of=query.request.as_of)
            say(f"Boosted {count_noun(saved.homes, 'home')}.")
            for override in saved.overrides:
                say(str(override))
    if outcome.note:
        say(outcome.note)
    if unbooked := find_remedies(query.snapshot.catalog, query.search.market, query.search.now):
        homes = count_noun(len(unbooked), "home")
        say(f"No boost would help the {homes} that guests see and do not book: rankdesk priority remedies")
    if output is Format.json:
        print_json(
            [
                {
                    "home_id": proposal.home_id,
                    **_as_json(proposal.priority),
                    "kind": proposal.need.kind,
                    "evidence": proposal.need.evidence,
                }
                | {
                    "place": proposal.place,
                    "guests": proposal.search.guests,
                    "rank_before": proposal.rank_before,
                    "rank_after": proposal.rank_after,
                }
                for proposal in outcome.proposed
            ]
        )
    elif outcome.proposed:
        print_table(
            ["Home", ">Priority", "Until", "Searching", ">Rank", ">Then", "Evidence"],
            (
                [
                    proposal.home_id,
                    proposal.priority.score,
                    proposal.priority.live_until,
                    proposal.place,
                    proposal.rank_before,
                    proposal.rank_after,
                    proposal.need.evidence,
                ]
                for proposal in outcome.proposed
            ),
        )


@commands.command()
def remedies(market: MarketOption, as_of: AsOf = None, output: FormatOption = Format.table) -> None:
    """List homes that guests see and do not book, with what to check instead of a boost."""
    from rankdesk.merchandising.priorities.remedies import find_remedies
    from rankdesk.tracking.revenue.status import status_of

    with open_desk() as desk:
        query = prepare_query(desk, parse_search(market=market, as_of=as_of))
        context = query.snapshot.catalog, query.search.market, query.search.now
        unbooked = find_remedies(*context)
        say(status_of(desk, *context).text)
    if output is Format.json:
        print_json([asdict(remedy) for remedy in unbooked])
    elif unbooked:
        print_table(
            ["Home", "Evidence", "Remedy"],
            ([remedy.home_id, remedy.evidence, remedy.advice] for remedy in unbooked),
        )
    else:
        say("No home is seen often and booked little.")


def _as_json(priority: Priority) -> dict[str, Any]:
    fields = asdict(priority)
    return {"priority": fields.pop("score"), **fields}

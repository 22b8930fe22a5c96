"""`rankdesk strategy`: lists, compares, publishes, exports and imports strategies."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import typer

from rankdesk.cli.progress import stop_spinner
from rankdesk.cli.shared import Format, FormatOption, print_exactly, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.merchandising.publishing import files, publications, versions
from rankdesk.merchandising.publishing.audience import audience_of
from rankdesk.merchandising.publishing.clocks import format_market_time, time_zones_of, to_utc
from rankdesk.merchandising.publishing.gaps import data_gap_warnings
from rankdesk.merchandising.publishing.live_status import (
    describe_schedule,
    live_statuses,
    market_for,
    strategy_uses,
)
from rankdesk.merchandising.publishing.reading import snapshot_without_homes
from rankdesk.merchandising.publishing.reference import signal_reference
from rankdesk.merchandising.publishing.text import (
    default_distance_unit,
    diff_strategies,
    join_settings,
    outline,
)
from rankdesk.store.catalog.learned import load_models, model_keys
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.startup import open_desk
from strategies.base.phrases import join_with_and

commands = typer.Typer(help="List, compare, publish, export and import strategies.", no_args_is_help=True)

Reference = Annotated[
    str, typer.Argument(metavar="NAME", help="A strategy's newest version, or NAME@VERSION for another.")
]
MarketOption = Annotated[
    str | None, typer.Option("--market", metavar="NAME", help="One market. Without it, the default strategy.")
]
ReasonOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the history.")]
TimeOption = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="Such as '2030-03-08 09:00', in the market's time zone. Without it, now."
    ),
]


def _read_snapshot() -> Snapshot:
    """Read the markets and strategies, without loading any homes."""
    with open_desk() as desk, desk.read() as session:
        return snapshot_without_homes(session)


def _parse_time(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text.strip())
    except ValueError:
        raise RankdeskError(f"“{text}” is not a time such as 2030-03-08 09:00.") from None


def _say_scheduled(snapshot: Snapshot, market_name: str | None) -> None:
    """Mention the publications still scheduled for a market, or for the default if none is named."""
    market = snapshot.market(market_name) if market_name else None
    for plan in snapshot.registry.scheduled(datetime.now(UTC)):
        if market_for(snapshot, plan) == market:
            say(f"Waiting, as number {plan.id}: {describe_schedule(snapshot, plan)}.")


@commands.command("list")
def list_strategies(output: FormatOption = Format.table) -> None:
    """Every strategy, and where it is in use."""
    snapshot = _read_snapshot()
    uses = strategy_uses(snapshot, datetime.now(UTC))
    rows = [
        {
            "name": version.name,
            "version": version.number,
            "built_in": version.is_built_in,
            "in_use": uses.get(version.strategy_id, []),
            "description": version.description,
        }
        for version in snapshot.registry.latest.values()
    ]
    if output is Format.json:
        print_json(rows)
        return
    print_table(
        ["Name", "Newest", "In use", "Description"],
        (
            [
                version.name,
                "built in" if version.is_built_in else version.number,
                join_with_and(uses.get(version.strategy_id, [])),
                version.description,
            ]
            for version in snapshot.registry.latest.values()
        ),
    )


@commands.command()
def live(output: FormatOption = Format.table) -> None:
    """What guests get in each market, and what is scheduled."""
    snapshot, now = _read_snapshot(), datetime.now(UTC)
    statuses, plans = live_statuses(snapshot, now), snapshot.registry.scheduled(now)
    if output is Format.json:
        names = {market.id: market.name for market in snapshot.markets}
        print_json(
            {
                "live": [
                    {
                        "market": status.market and status.market.name,
                        "strategy": status.live.reference,
                        "follows_default": status.follows_default,
                    }
                    for status in statuses
                ],
                "scheduled": [
                    {
                        "number": plan.id,
                        "market": names.get(plan.market_id or 0),
                        "strategy": plan.version and plan.version.reference,
                        "from": plan.live_from.astimezone(UTC).isoformat(),
                    }
                    for plan in plans
                ],
            }
        )
        return
    print_table(
        ["Market", "Guests get", "Rolls back to"],
        (
            [
                status.market.name if status.market else "(default)",
                status.live.label + (", the default" if status.follows_default else ""),
                status.previous.label if status.rollback_withdraws else "",
            ]
            for status in statuses
        ),
    )
    for plan in plans:
        print_line(f"Scheduled, as number {plan.id}: {describe_schedule(snapshot, plan)}")


@commands.command()
def show(reference: Reference) -> None:
    """A version's settings in words, and the strategy's versions."""
    snapshot = _read_snapshot()
    version = snapshot.registry.find(reference)
    print_line(version.label + (f": {version.description}" if version.description else ""))
    for part, values in outline(version.strategy, default_distance_unit(snapshot)).items():
        print_line(f"- {part} ({join_settings(values)})")
    if not version.is_built_in:
        print_table(
            [">Version", "Saved", "By", "Note"],
            (
                [saved.number, format_market_time(saved.saved_at, snapshot), saved.author, saved.note]
                for saved in snapshot.registry.versions_of(version)
            ),
        )


@commands.command()
def diff(
    reference: Reference,
    other: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="What NAME is changed into.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """What changes from NAME to OTHER; with one name, what that version changed."""
    snapshot = _read_snapshot()
    before = after = snapshot.registry.find(reference)
    if other:
        after = snapshot.registry.find(other)
    elif after.number > 1:
        before = snapshot.registry.find(f"{after.name}@{after.number - 1}")
    else:
        raise RankdeskError(
            f"No version came before {after.label}. Name a second strategy to compare it with."
        )
    changes = diff_strategies(before.strategy, after.strategy, default_distance_unit(snapshot))
    if output is Format.json:
        print_json([asdict(difference) for difference in changes])
        return
    say(f"From {before.label} to {after.label}{':' if changes else ', nothing changes.'}")
    for difference in changes:
        print_line(str(difference))


@commands.command()
def signals() -> None:
    """Every kind of signal with its settings, defaults and limits, as Markdown."""
    print_exactly(signal_reference())


@commands.command()
def copy(reference: Reference, name: Annotated[str, typer.Argument(metavar="NEW_NAME")]) -> None:
    """Start a strategy of your own from another."""
    with open_desk() as desk:
        say(f"Created {versions.copy_strategy(desk, local_actor(), reference, name).label}.")


@commands.command()
def export(reference: Reference) -> None:
    """A version as JSON, on standard output."""
    with open_desk() as desk, desk.read() as session:
        version = snapshot_without_homes(session).registry.find(reference)
        print_exactly(files.export_text(version, load_models(session, model_keys(version.strategy))))


@commands.command("import")
def import_file(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(metavar="FILE", help="An export; - for standard input.")
    ],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Instead of the file's name.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file and save nothing.")] = False,
) -> None:
    """Save a file as a new strategy, or as the next version of one. It is not published."""
    if file.isatty():
        stop_spinner()
    content = files.read_file(file.read(files.MAX_FILE_BYTES + 1), name)
    with open_desk() as desk:
        with desk.read() as session:
            snapshot = snapshot_without_homes(session)
        plan = files.plan_import(snapshot.registry, content)
        if not plan.changes_settings:
            say(f"Nothing to do: these are the settings of {plan.outcome}.")
            return
        if not dry_run:
            files.import_strategy(desk, local_actor(), plan)
    say(f"Would be saved as {plan.outcome}." if dry_run else f"Saved as {plan.outcome}. It is not published.")
    if plan.existing:
        for difference in diff_strategies(
            plan.existing.strategy, content.settings, default_distance_unit(snapshot)
        ):
            say(f"- {difference}")


@commands.command()
def publish(
    reference: Reference, market: MarketOption = None, at: TimeOption = None, reason: ReasonOption = None
) -> None:
    """Give guests a strategy, in one market or as the default."""
    with open_desk() as desk:
        say(publications.publish(desk, local_actor(), reference, market, at=_parse_time(at), reason=reason))
        snapshot = desk.snapshot()
    version, chosen_market = snapshot.registry.find(reference), snapshot.market(market) if market else None
    start = to_utc(time, time_zones_of(snapshot, chosen_market)) if (time := _parse_time(at)) else None
    audience = audience_of(snapshot, version, chosen_market, datetime.now(UTC), at=start)
    for note in [
        *audience.sentences,
        *data_gap_warnings(snapshot.catalog, version.strategy, audience.markets),
    ]:
        say(note)
    _say_scheduled(snapshot, market)


@commands.command("follow-default")
def follow_default(
    market: Annotated[str, typer.Option("--market", metavar="NAME")],
    at: TimeOption = None,
    reason: ReasonOption = None,
) -> None:
    """Hand a market back to the default strategy."""
    with open_desk() as desk:
        say(publications.publish(desk, local_actor(), None, market, at=_parse_time(at), reason=reason))


@commands.command()
def rollback(market: MarketOption = None, reason: ReasonOption = None) -> None:
    """Bring back what was live before. Doing it again goes further back."""
    with open_desk() as desk:
        say(publications.roll_back(desk, local_actor(), market, reason=reason))
        with desk.read() as session:
            _say_scheduled(snapshot_without_homes(session), market)


@commands.command()
def cancel(
    number: Annotated[int, typer.Argument(help="As `rankdesk strategy live` lists it.")],
    reason: ReasonOption = None,
) -> None:
    """Call off a scheduled publication."""
    with open_desk() as desk:
        say(publications.cancel_publication(desk, local_actor(), number, reason=reason))


@commands.command()
def delete(name: Annotated[str, typer.Argument(metavar="NAME")], reason: ReasonOption = None) -> None:
    """Delete a strategy with all its versions, unless it is live or scheduled."""
    with open_desk() as desk:
        say(versions.delete_strategy(desk, local_actor(), name, reason=reason))

"""`rankdesk opensearch`: syncs the index, reports its health, and prints a search's compiled requests."""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from rankdesk.cli.progress import progress_bar
from rankdesk.cli.search_options import prepare_and_credit, with_search
from rankdesk.cli.shared import print_exactly, print_line, say
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import SearchRequest
from rankdesk.store.startup import open_desk
from strategies.base.phrases import count_noun

if TYPE_CHECKING:
    from rankdesk.search.opensearch.sync import SyncResult

commands = typer.Typer(help="Keep an OpenSearch index current, and compile strategies.", no_args_is_help=True)


@commands.command()
def sync(
    follow: Annotated[bool, typer.Option("--follow", help="Go on with every change, until stopped.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Start from a new index.")] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace the index of a database that this one replaces.")
    ] = False,
) -> None:
    """Bring the index at RANKDESK_OPENSEARCH_URL up to date."""
    from rankdesk.search.opensearch import sync

    with open_desk() as desk:
        if rebuild or take_over or not follow:
            with progress_bar() as progress:
                synced = sync.sync_index(desk, rebuild=rebuild, take_over=take_over, progress=progress)
            say(_describe_sync(synced))
        if follow:
            say("Following changes (Ctrl-C stops it).")
            was_failing = False
            for outcome in sync.follow_changes(desk):
                if isinstance(outcome, RankdeskError):
                    if not was_failing:
                        say(f"Failed, and will be tried again. {outcome}")
                elif was_failing or outcome.written:
                    say(_describe_sync(outcome))
                was_failing = isinstance(outcome, RankdeskError)


def _describe_sync(synced: "SyncResult") -> str:
    homes = count_noun(synced.homes, "home")
    if synced.is_rebuilt:
        return f"Built {synced.index} with {homes}, up to change {synced.revision}."
    return f"Updated {synced.written:,} of {homes} in {synced.index}, up to change {synced.revision}."


@commands.command()
def status() -> None:
    """Say whether the index is current and can serve the strategies in use. If not, it exits with 1."""
    from rankdesk.search.opensearch.backend import Backend
    from rankdesk.search.opensearch.cluster import Cluster

    with open_desk() as desk, closing(Cluster(desk.settings)) as cluster:
        backend = Backend(desk, cluster)
        backend.poll()
    health = backend.health
    print_line(f"{health.condition}: {health.message}")
    raise typer.Exit(health.condition != "ok")


@commands.command()
@with_search
def query(
    request: SearchRequest,
    size: Annotated[
        int | None,
        typer.Option(
            min=1, max=10_000, metavar="N", help="Homes a ring. The market's page size unless given."
        ),
    ] = None,
    msearch: Annotated[bool, typer.Option("--msearch", help="Print it as the body of _msearch.")] = False,
    without_rules: Annotated[bool, typer.Option("--without-rules", help="Leave page rules out.")] = False,
) -> None:
    """Print the requests that rank a search, one for each ring. It needs no cluster."""
    from rankdesk.search.opensearch.queries import export_requests, msearch_text

    with open_desk() as desk:
        prepared, index = prepare_and_credit(desk, request), desk.settings.opensearch_index
    rings = export_requests(prepared, size, without_rules=without_rules)
    if msearch:
        print_exactly(msearch_text(index, rings))
    else:
        document = {"index": index, "strategy": prepared.version.reference, "requests": rings}
        print_exactly(json.dumps(document, indent=2) + "\n")

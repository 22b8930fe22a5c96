"""Registers every command. Command modules import heavy libraries on use, so that all commands start fast."""

import typer

from rankdesk.cli import (
    accounts,
    backups,
    compare,
    demo,
    experiments,
    exports,
    forecast,
    gaps,
    health,
    history,
    imports,
    jobs,
    keys,
    learning,
    markets,
    members,
    opensearch,
    priorities,
    reposts,
    search,
    serve,
    strategies,
)
from rankdesk.cli.progress import spinner

app = typer.Typer(
    help="A search-ranking console for rental homes. With no command, it acts as `serve`.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def with_default_command(arguments: list[str]) -> list[str]:
    """Put `serve` before arguments that name no command, so that the console's options work alone."""
    names_command = bool(arguments) and not arguments[0].startswith("-")
    return arguments if names_command or arguments[:1] in (["--help"], ["--"]) else ["serve", *arguments]


@app.callback()
def _start_spinner(context: typer.Context) -> None:
    if context.invoked_subcommand not in ("serve", "api", "worker"):
        context.with_resource(spinner())


app.command()(serve.serve)
app.command()(serve.api)
app.command()(jobs.worker)
app.command()(search.rank)
app.command()(search.explain)
app.command()(compare.compare)
app.command()(learning.train)
app.command()(learning.evaluate)
app.command(hidden=True)(jobs.run_as_child)
app.command()(demo.demo)
app.command()(history.history)
app.command()(history.undo)
app.command()(health.health)
app.command()(gaps.gaps)
app.command()(backups.backup)
app.command()(backups.restore)
app.add_typer(priorities.commands, name="priority")
app.add_typer(reposts.commands, name="reposts")
app.add_typer(markets.commands, name="market")
app.add_typer(imports.commands, name="import")
app.add_typer(exports.commands, name="export")
app.add_typer(strategies.commands, name="strategy")
app.add_typer(forecast.commands, name="forecast")
app.add_typer(experiments.commands, name="experiment")
app.add_typer(opensearch.commands, name="opensearch")
app.add_typer(jobs.commands, name="jobs")
app.add_typer(accounts.commands, name="accounts")
app.add_typer(members.commands, name="members")
app.add_typer(keys.commands, name="keys")

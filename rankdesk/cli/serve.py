"""`rankdesk serve` and `rankdesk api`: start the whole server, or the API alone."""

from typing import Annotated

import typer


def serve(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8501, or the next free one.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open a browser, if run from a desktop's terminal.")] = True,
) -> None:
    """Run the console, the API and the jobs."""
    from rankdesk.console.server import run_server

    run_server(host, port, open_browser=browser)


def api(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8700,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes, each with its own catalog.")] = 1,
) -> None:
    """Run the API alone, with no console and no jobs."""
    from rankdesk.api.server import run_api

    run_api(host, port, workers)

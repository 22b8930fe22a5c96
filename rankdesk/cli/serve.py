"""`rankdesk serve`."""

from typing import Annotated

import typer


def serve(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="8501, or the next free one.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open a browser, if run from a desktop's terminal.")] = True,
) -> None:
    """Run the console."""
    from rankdesk.console.server import run_server

    run_server(host, port, open_browser=browser)

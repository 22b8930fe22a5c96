"""The `rankdesk` command. Results go to standard output; messages and progress to standard error."""

import os
import signal
import sys

from rankdesk.cli.app import app
from rankdesk.cli.shared import say
from rankdesk.errors import RankdeskError


def run(arguments: list[str]) -> None:
    """Run one command and exit with its status."""
    try:
        app(arguments, prog_name="rankdesk")
    except RankdeskError as error:
        say(f"Error: {error}")
        sys.exit(1)


def main() -> None:
    # Leaving by an exception lets the last process stop the embedded Postgres.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        run(sys.argv[1:])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

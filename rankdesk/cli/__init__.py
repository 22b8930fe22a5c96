"""The `rankdesk` command. Results go to standard output; messages and progress to standard error."""

import errno
import os
import signal
import sys

from rankdesk.cli.app import app, with_default_command
from rankdesk.cli.shared import say
from rankdesk.core.errors import RankdeskError

DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run(arguments: list[str]) -> None:
    """Run one command and exit with its status."""
    try:
        app(with_default_command(arguments), prog_name="rankdesk")
    except RankdeskError as error:
        say(f"Error: {error}")
        sys.exit(1)


def main() -> None:
    """Run the process's command line. A closed pipe ends it quietly, and a full disk with one line."""
    # Exiting by an exception lets the last process stop the embedded Postgres.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        try:
            run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, *DISK_FULL_ERRORS):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting would try to flush again
        if error.errno in DISK_FULL_ERRORS:
            say(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
            sys.exit(1)

"""The spinner and progress bar of commands. They are drawn only on a terminal, in the foreground."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

SPIN_AFTER_SECONDS = 0.2

_spinning = ExitStack()


@contextmanager
def spinner() -> Iterator[None]:
    """Show a spinner from a moment after the start until the command has output of its own."""
    if _is_foreground_terminal():
        # Not in the timer's thread, where an import would crawl beside a busy command.
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        live = Live(
            Spinner("dots", "Working"), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        timer = threading.Timer(SPIN_AFTER_SECONDS, live.start)
        timer.start()
        for cleanup in (live.stop, timer.join, timer.cancel):
            _spinning.callback(cleanup)
    with _spinning:
        yield


def stop_spinner() -> None:
    """Stop the spinner. Call it before writing anything that may reach the terminal."""
    _spinning.close()


def _is_foreground_terminal() -> bool:
    """Check that standard error is a terminal, and that this process is in its foreground.

    A server's child and a background job have the terminal too, but must not draw on it.
    """
    if sys.platform == "win32":
        return sys.stderr.isatty()
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:
        return False


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Show a progress bar. Yields a function that takes the current activity and the share done, 0 to 1."""
    from rich.console import Console
    from rich.progress import Progress

    stop_spinner()
    with Progress(console=Console(stderr=True), transient=True, disable=not _is_foreground_terminal()) as bar:
        task = bar.add_task("", total=1)
        yield lambda activity, share: bar.update(task, description=activity, completed=share)

"""Showing a terminal that a command is at work. Anything else is shown nothing."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

SPIN_AFTER_SECONDS = 0.2

_spinning = ExitStack()


@contextmanager
def spinner() -> Iterator[None]:
    """It turns from a moment after the start until the command has something of its own to show."""
    if _is_watched():
        # Not in the timer's thread, where an import would crawl beside a busy command.
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        live = Live(
            Spinner("dots", "Working"), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        timer = threading.Timer(SPIN_AFTER_SECONDS, live.start)
        timer.start()
        for last_first in (live.stop, timer.join, timer.cancel):
            _spinning.callback(last_first)
    with _spinning:
        yield


def stop_spinner() -> None:
    """Call it before anything is written that may reach the terminal."""
    _spinning.close()


def _is_watched() -> bool:
    """A server's child and a job in the background have the terminal too, but it is not theirs to draw on."""
    if sys.platform == "win32":
        return sys.stderr.isatty()
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:
        return False


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function that shows what is being done, and what share of the work is behind."""
    from rich.console import Console
    from rich.progress import Progress

    stop_spinner()
    with Progress(console=Console(stderr=True), transient=True, disable=not _is_watched()) as bar:
        task = bar.add_task("", total=1)
        yield lambda doing, share: bar.update(task, description=doing, completed=share)

"""A `rankdesk` command as a child process of lower priority, which knows when its parent is gone."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from rankdesk.core.settings import Settings

NICENESS = 10


def start_child(settings: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    """It works on the same database. Closing its standard input asks it to stop."""
    same = {"RANKDESK_HOME": str(settings.home)}
    if settings.database_url:
        same["RANKDESK_DATABASE_URL"] = settings.database_url.get_secret_value()
    command = [sys.executable, "-P", "-m", "rankdesk", *arguments]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | same, start_new_session=True)
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, NICENESS)
    return child


def when_orphaned(act: Callable[[], object]) -> None:
    """In a child, act on another thread once standard input closes, as it does when the parent dies."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        act()

    threading.Thread(target=wait, daemon=True).start()

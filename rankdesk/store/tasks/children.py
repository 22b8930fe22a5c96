"""Running a `rankdesk` command as a child process of low priority, which notices when its parent dies."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from rankdesk.core.settings import Settings

NICENESS = 10


def start_child(settings: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    """Start `rankdesk ARGUMENTS` on the same database. Closing its standard input asks it to stop."""
    database_variables = {"RANKDESK_HOME": str(settings.home)}
    if settings.database_url:
        database_variables["RANKDESK_DATABASE_URL"] = settings.database_url.get_secret_value()
    command = [sys.executable, "-P", "-m", "rankdesk", *arguments]
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, env=os.environ | database_variables, start_new_session=True
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, NICENESS)
    return child


def when_orphaned(callback: Callable[[], object]) -> None:
    """In a child, call `callback` on another thread once standard input closes, as when the parent dies."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        callback()

    threading.Thread(target=wait, daemon=True).start()

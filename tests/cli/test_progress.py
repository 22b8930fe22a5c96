import fcntl
import os
import pty
import subprocess
import termios
import time
from contextlib import suppress

import pytest
from sqlalchemy.orm import Session

from rankdesk.cli import progress
from rankdesk.store.desk import wait_for_commit_lock
from tests.support.servers import RANKDESK

HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


@pytest.mark.slow
def test_a_command_that_waits_shows_a_spinner_which_stays_out_of_its_result(desk):
    url, shown = desk.settings.database_url.get_secret_value(), b""
    screen, terminal = pty.openpty()
    with Session(desk.engine) as writer, os.fdopen(screen, "rb", 0) as reading:
        wait_for_commit_lock(writer)
        process = subprocess.Popen(
            [*RANKDESK, "keys", "create", "site"],
            stdout=subprocess.PIPE,
            stderr=terminal,
            env=os.environ | {"RANKDESK_DATABASE_URL": url, "TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY),
        )
        os.close(terminal)
        while b"Working" not in shown:
            shown += reading.read(4096)
        writer.rollback()
        with suppress(OSError):  # which is how Linux says that the command has ended
            while more := reading.read(4096):
                shown += more
    [key] = process.communicate()[0].splitlines()
    assert process.returncode == 0 and key.decode().isprintable() and key not in shown
    assert shown.rindex(HIDE_CURSOR) < shown.rindex(b"Working") < shown.rindex(SHOW_CURSOR)


def test_a_servers_child_or_a_job_in_the_background_draws_nothing_on_the_terminal(monkeypatch):
    screen, terminal = pty.openpty()  # in whose foreground this process is not
    with os.fdopen(screen, "rb", 0) as reading, os.fdopen(terminal, "w") as writing:
        monkeypatch.setattr("sys.stderr", writing)
        monkeypatch.setattr(progress, "SPIN_AFTER_SECONDS", 0)
        monkeypatch.setenv("TERM", "xterm")
        with progress.spinner():
            time.sleep(0.05)
            with progress.progress_bar() as show:
                show("Indexing", 0.5)
        print("Done.", end="", file=writing, flush=True)
        assert reading.read(4096) == b"Done."

import os
import pty
import subprocess
from contextlib import suppress

from sqlalchemy.orm import Session

from rankdesk.desk import take_turn
from tests.servers import RANKDESK

HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


def test_a_command_that_waits_shows_a_spinner_which_stays_out_of_its_result(desk):
    url, shown = desk.settings.database_url.get_secret_value(), b""
    screen, terminal = pty.openpty()
    with Session(desk.engine) as writer, os.fdopen(screen, "rb", 0) as reading:
        take_turn(writer)
        process = subprocess.Popen(
            [*RANKDESK, "keys", "create", "site"],
            stdout=subprocess.PIPE,
            stderr=terminal,
            env=os.environ | {"RANKDESK_DATABASE_URL": url, "TERM": "xterm"},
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

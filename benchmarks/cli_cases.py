"""The command lines that are timed, and the timing of one. Needs Linux or macOS.

They are ordered so that each finds what it needs from the earlier ones.
"""

import fcntl
import os
import pty
import shlex
import subprocess
import termios
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tests.support.servers import RANKDESK

# A market, a home and the last change fill the braces. The files are those of benchmarks.history_files.
CLI_CASES = """
    import homes homes.csv --dry-run
    import homes homes.csv
    import calendar calendar.csv
    import areas areas.geojson --market {market}
    import traffic traffic.csv
    import events events.csv
    import photos photos.csv
    import priorities priorities.csv --reason Timing
    undo {change}
    export priorities priorities.xlsx --market {market}
    import priorities priorities.xlsx --reason Timing
    export homes
    export homes --xlsx
    export rates --market {market}
    jobs run rpv
    jobs run snapshots
    jobs run train
    jobs run retention
    jobs list
    health
    gaps --market {market}
    history {home}
    market list
    market set {market} distance_unit=km
    reposts list --market {market}
    reposts overrule twin-b --reason Timing
    reposts take-back twin-b
    train --market {market} --save-as Learned
    evaluate reviews --market {market}
    rank --market {market}
    rank --market {market} --strategy revenue --keyword home
    rank --market {market} --strategy Learned
    rank --market {market} --strategy balanced --all --format json
    explain {home} --market {market}
    explain {home} --market {market} --strategy Learned
    priority set {home} 80 --reason Timing --until 2099-01-01
    priority end {home} --reason Timing
    priority needed {home} --market {market} --rank 10
    priority suggest --market {market} --accept
    priority remedies --market {market}
    priority list --market {market}
    compare onion revenue balanced --market {market} --report comparison.html
    compare onion Learned --market {market}
    forecast assumptions --market {market}
    forecast run onion reviews --market {market} --months 1 --runs 3
    forecast run onion Learned --market {market} --months 1 --runs 3
    forecast find --market {market} --months 1 --runs 3 --tries 4
    forecast list
    forecast show 1
    forecast save 3 1 --save-as Found
    strategy list
    strategy live
    strategy show Learned
    strategy diff onion Found
    strategy signals
    strategy copy onion Spare
    strategy export Learned > learned.json
    strategy import learned.json --name Imported
    strategy publish Spare --at 2099-01-01
    strategy cancel 2
    strategy publish priority --market {market}
    strategy follow-default --market {market}
    strategy rollback --market {market}
    strategy delete Spare
    experiment describe past old=1 new=1
    experiment report past
    experiment duration onion reviews --market {market}
    experiment create Spare onion reviews --market {market}
    experiment delete Spare
    experiment create First onion reviews --market {market} --enrol 50
    experiment start First
    experiment ramp First 100
    experiment stop First
    experiment publish First --arm A
    experiment list
    members show m1
    members erase m1
    keys create Spare
    keys list
    keys revoke Spare
    opensearch query --market {market}
    opensearch sync
    priority set {home} 20 --reason Timing
    opensearch sync
    opensearch status
""".strip().split("\n    ")
# After these, the console asks for a sign-in.
LAST_CLI_CASES = """
    accounts create admin --role admin --temporary
    accounts create viewer --role executive --temporary
    accounts change viewer --role support
    accounts reset-password viewer --temporary
    accounts disable viewer
    accounts enable viewer
    accounts list
    accounts remove viewer
    backup backup.zip
    market delete {market} --yes
    restore backup.zip --overwrite
""".strip().split("\n    ")


class CommandTiming(NamedTuple):
    """A command's wall time, and the longest gap in its terminal output, both in seconds."""

    total: float
    longest_silence: float


def time_command(line: str, folder: Path) -> CommandTiming:
    """Run a command line and time it. Standard error goes to a pseudo-terminal, and output to a file."""
    arguments, _, file = line.partition(" > ")
    screen, terminal = pty.openpty()
    moments, tail = [time.perf_counter()], b""
    with (folder / (file or "output")).open("wb") as output:
        process = subprocess.Popen(
            [*RANKDESK, *shlex.split(arguments)],
            cwd=folder,
            stdout=output,
            stderr=terminal,
            env=os.environ | {"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY),  # so that it is in the foreground
        )
    os.close(terminal)
    with suppress(OSError), os.fdopen(screen, "rb", 0) as reader:  # it fails once the command has ended
        while chunk := reader.read(65_536):
            moments.append(time.perf_counter())
            tail = (tail + chunk)[-2_000:]
    if process.wait():
        raise SystemExit(f"rankdesk {line}: {tail.decode(errors='replace')}")
    moments.append(time.perf_counter())
    return CommandTiming(
        moments[-1] - moments[0], max(later - earlier for earlier, later in pairwise(moments))
    )

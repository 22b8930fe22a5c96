"""Measuring a command's time and peak memory from start to exit. Needs Linux or macOS."""

import os
import subprocess
import sys
import time
from pathlib import Path


def measure_command(file: Path, *arguments: str | Path) -> None:
    """Run `rankdesk ARGUMENTS`, and print its time, its peak memory and the size of `file`.

    A child's peak memory starts from its parent's, so keep this process small.
    """
    start = time.perf_counter()
    command = [sys.executable, "-m", "rankdesk", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        summary = process.stdout.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"rankdesk {arguments[0]} failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(
        f"{time.perf_counter() - start:5.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of its own CPU), "
        f"{megabytes:,.0f} MB at most, for a file of {file.stat().st_size / 1e6:,.0f} MB. {summary}",
        flush=True,
    )

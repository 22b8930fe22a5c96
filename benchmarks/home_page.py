"""How long a home's page takes in Chromium, with its 200 typical searches.

    python -m benchmarks.home_page HOMES.csv [--rounds 12]

The file is imported into a temporary Rankdesk and given a week of snapshots. Each round opens another home
from the list of matches, and is timed inside the browser from the click to the frame with the answer, and
to the frame with the whole first view, chart included. "Ranking" is the same home's figures with no page.
"""

import argparse
import os
import statistics
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.scratch import scratch_home
from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.analysis.rank_reports.overview import overview_of
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.core.actors import SYSTEM
from rankdesk.store.startup import open_desk
from tests.support.browsing import settle, visit
from tests.support.chromium import chromium
from tests.support.servers import RANKDESK, running_console

STOPWATCH = """() => {
  let clicked;
  addEventListener("pointerup", (event) => (clicked = event.timeStamp), {capture: true, once: true});
  const drawn = (selector) => new Promise((resolve) => {
    const poll = () => document.querySelector(selector)
      ? setTimeout(() => resolve(performance.now() - clicked))
      : requestAnimationFrame(poll);
    poll();
  });
  window.shown = Promise.all([drawn(".st-key-answer h3"), drawn(".st-key-view_why .vega-embed .marks")]);
}"""


def time_home(page: Page, prefix: str) -> tuple[list[float], str]:
    """Open the first match. Return the milliseconds to the answer and to the whole view, and its id."""
    box = page.get_by_label("Find a home")
    box.fill(prefix)
    box.press("Enter")
    page.locator(".st-key-answer").wait_for(state="detached")
    settle(page)
    page.wait_for_timeout(400)
    page.evaluate(STOPWATCH)
    page.locator("[class*=st-key-open_] button").first.click()
    times = page.evaluate("shown")
    settle(page)
    return times, page.evaluate("new URLSearchParams(location.search).get('home')")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    parser.add_argument("--rounds", type=int, default=12)
    options = parser.parse_args()
    os.environ["RANKDESK_JOBS"] = "false"
    with scratch_home() as folder, open_desk() as desk, chromium() as window:
        command = [*RANKDESK, "import", "homes", str(options.homes), "--market", "Large"]
        subprocess.run(command, check=True, capture_output=True)
        days = [datetime.now(UTC).date() - timedelta(ago) for ago in range(2, 9)]
        snapshot_seconds = [run_job_here(desk, SYSTEM, "snapshots", day=day)[0].seconds or 0 for day in days]
        ids = desk.snapshot().catalog.homes["id"]
        page = window.new_page()
        rounds = []
        with running_console(folder) as server:
            visit(page, f"{server.url}/home")
            for sampled_id in np.random.default_rng(1).choice(ids, options.rounds + 1, replace=False):
                times, home_id = time_home(page, sampled_id[:3])
                start = time.perf_counter()
                overview_of(desk, find_subject(desk, SYSTEM, home_id))
                rounds.append([*times, 1000 * (time.perf_counter() - start)])
            page.goto("about:blank")
    first, *later = rounds
    print(f"{len(ids):,} homes (target 1,000 ms), load {os.getloadavg()[0]:.1f}")
    print(f"  first after a start: answer {first[0]:.0f} ms, whole view {first[1]:.0f} ms")
    for label, times in zip(("answer", "whole view", "ranking"), zip(*later, strict=True), strict=True):
        print(f"  {label:<11} median {statistics.median(times):4.0f} ms, worst {max(times):4.0f}")
    print(f"  one day's snapshot: median {statistics.median(snapshot_seconds):.1f} s")


if __name__ == "__main__":
    main()

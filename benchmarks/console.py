"""How long the search page takes to start, and to show the result of a changed control, in Chromium.

    python -m benchmarks.console LARGE.csv SMALL.csv [--rounds 12]

Each file is imported as a market of a temporary Rankdesk. A change is timed inside the browser, from the
click to the first frame with the new list and markers. "Server" is the part of that between the browser's
request and the arrival of the results.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.scratch import scratch_home
from tests.support.browsing import settle
from tests.support.chromium import chromium
from tests.support.servers import RANKDESK, running_console

STARTS = 4
REST_MS = 400

# Runs in the page. The first large WebSocket message after a request is taken to hold the results.
STOPWATCH = """
const times = (window.times = {});
addEventListener("pointerup", (event) => (times.clicked = event.timeStamp), true);
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  times.requested ??= performance.now();
  this.listener ??= ({data}) => {
    if (data.byteLength > 15000) times.answered ??= performance.now();
  };
  this.addEventListener("message", this.listener);
  send.call(this, message);
};
window.watch = (results) => {
  times.requested = times.answered = undefined;
  window.shown = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The list did not change.")), 20000);
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => {
        resolve([performance.now() - times.clicked, times.answered - times.requested]);
      }));
    });
    observer.observe(results.querySelector(".list .rows"), {childList: true});
  });
};
"""


def pick_option(page: Page, label: str, number: int) -> None:
    page.get_by_role("combobox", name=label).click()
    page.wait_for_timeout(REST_MS)
    page.get_by_role("option").nth(number).click()


CONTROLS: dict[str, Callable[[Page, int], None]] = {
    "page": lambda page, _: page.get_by_role("button", name="Next page").click(),
    "strategy": lambda page, round_number: pick_option(page, "Strategy", (2, 1, 0)[round_number % 3]),
    "place": lambda page, round_number: pick_option(page, "Place", round_number % 6),
    "selected home": lambda page, round_number: (
        page.locator(".list .rows .row").nth(round_number % 6).click()
    ),
}


def time_control(page: Page, change: Callable[[Page, int], None], rounds: int) -> str:
    """Change a control `rounds` times, and describe the times until the list was redrawn."""
    times = []
    for round_number in range(rounds):
        page.locator(".results").evaluate("(results) => watch(results)")
        change(page, round_number)
        times.append(page.evaluate("shown"))
        settle(page)
        page.wait_for_timeout(REST_MS)
    total, server = zip(*times, strict=True)
    median = statistics.median
    return f"median {median(total):4.0f} ms (server {median(server):3.0f}), worst {max(total):4.0f}"


def time_start(page: Page, folder: Path) -> tuple[float, float]:
    """Return the seconds from starting the server to the list and markers, and to the areas and rings."""
    start = time.perf_counter()
    with running_console(folder) as server:
        page.goto(f"{server.url}/?market=Large", wait_until="commit")
        page.wait_for_selector(".marker")
        usable = time.perf_counter() - start
        page.wait_for_selector(".map[data-drawn*=borders]")
        drawn = time.perf_counter() - start
        page.goto("about:blank")
    return usable, drawn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("large", type=Path)
    parser.add_argument("small", type=Path)
    parser.add_argument("--rounds", type=int, default=12)
    options = parser.parse_args()
    with scratch_home() as folder, chromium() as window:
        for market, file in (("Large", options.large), ("Small", options.small)):
            command = [*RANKDESK, "import", "homes", str(file), "--market", market]
            subprocess.run(command, check=True, capture_output=True)
        page = window.new_page()
        page.add_init_script(STOPWATCH)

        starts = [time_start(page, folder) for _ in range(STARTS)][1:]
        usable, drawn = map(statistics.median, zip(*starts, strict=True))
        print(f"Warm start: usable in {usable:.1f} s (target 5), areas and rings drawn in {drawn:.1f} s")
        with running_console(folder) as server:
            for market in ("Large", "Small"):
                page.goto(f"{server.url}/?market={market}")
                page.wait_for_selector(".map[data-drawn*=borders]")
                total = int(page.locator(".results").get_attribute("data-total") or 0)
                print(f"{total:,} homes (target 300 ms), load {os.getloadavg()[0]:.1f}")
                for control, change in CONTROLS.items():
                    print(f"  {control:<14}{time_control(page, change, options.rounds)}", flush=True)


if __name__ == "__main__":
    main()

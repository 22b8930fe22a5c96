"""How long the strategy editor takes to show the result of a changed setting, in Chromium.

    python -m benchmarks.editor HOMES.csv [--rounds 8]

The file is imported into a temporary Rankdesk. A change is timed inside the browser, from the Enter key to
the first frame with the new results. Turning a page of the search, in the same run, is the baseline.
"""

import argparse
import os
import statistics
import subprocess
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.console import CONTROLS, REST_MS, STOPWATCH, time_control
from benchmarks.scratch import scratch_home
from tests.support.browsing import press, settle, visit
from tests.support.chromium import chromium
from tests.support.servers import RANKDESK, running_console

WATCH_RESULTS = """(results) => {
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), {capture: true, once: true});
  window.changed = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    });
    observer.observe(results, {childList: true, characterData: true, subtree: true});
  });
}"""
TABLE, LIST = ".st-key-side_by_side", ".results .list .rows"


def time_setting(page: Page, label: str, values: tuple[int, int], results: str, rounds: int) -> str:
    """Alternate a setting between two values, and describe the times until the selector `results` changed."""
    box, times = page.get_by_label(label, exact=True).first, []
    for round_number in range(rounds):
        box.fill(str(values[round_number % 2]))
        page.wait_for_timeout(REST_MS)
        page.locator(results).evaluate(WATCH_RESULTS)
        box.press("Enter")
        times.append(page.evaluate("changed"))
        settle(page)
    return f"median {statistics.median(times):4.0f} ms, worst {max(times):4.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()
    with scratch_home() as folder, chromium() as window:
        subprocess.run([*RANKDESK, "import", "homes", str(options.homes), "--market", "Large"], check=True)
        page = window.new_page()
        page.add_init_script(STOPWATCH)

        def report(control: str, label: str, values: tuple[int, int], results: str) -> None:
            print(f"  {control:<24}{time_setting(page, label, values, results, options.rounds)}", flush=True)

        with running_console(folder) as server:
            visit(page, f"{server.url}/strategy_editor?market=Large")
            print(f"Target 300 ms, load {os.getloadavg()[0]:.1f}")
            report("weight, beside live", "Weight of Closeness", (-10, 10), TABLE)
            press(page, "Closeness")
            report("weight, with its curve", "Weight", (-10, 10), TABLE)
            page.get_by_role("tab", name="Rings").click()
            page.wait_for_selector(".map[data-drawn*=borders]")
            report("take, on the map", "Homes taken each turn", (6, 3), LIST)
            page.goto(f"{server.url}/?market=Large")
            page.wait_for_selector(".map[data-drawn*=borders]")
            baseline = time_control(page, CONTROLS["page"], options.rounds)
            print(f"  {'search page, next page':<24}{baseline}", flush=True)


if __name__ == "__main__":
    main()

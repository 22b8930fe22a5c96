"""How long four strategies over 1,000 searches take to compare, and the Compare page to answer a click.

    python -m benchmarks.compare HOMES.csv [--rounds 5]

The file is imported into a temporary Rankdesk. Each round starts with empty caches, and ends with answers,
summary and figures. Generated searches repeat, and a repeat is ranked once, so the rounds are run
again on a log of searches that all differ. "Ranking alone" is the engine's part of that. Clicks are timed in
Chromium, from the click to the frame that shows the view. "One search" is shown as "How homes move".
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page
from sqlalchemy import text

from benchmarks.scratch import scratch_home
from rankdesk.analysis.comparison.answers import answers_of
from rankdesk.analysis.comparison.comparing import Comparison, compare
from rankdesk.analysis.comparison.summary import summary_of
from rankdesk.analysis.comparison.tables import figure_rows
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.engine import rank
from tests.support.browsing import settle, visit
from tests.support.chromium import chromium
from tests.support.servers import running_console

MARKET, STRATEGIES = "Large", ("onion", "reviews", "distance", "capacity")
VIEWS = {
    "Spread": ".st-key-compared_spread .stColumn .vega-embed .marks",
    "Gains and losses": ".movers",
    "One search": ".st-key-compared_search .vega-embed .marks",
    "Summary": ".figures",
}
FILL_LOG = """
    INSERT INTO searches (id, searched_at, market_id, source, latitude, longitude, options)
    SELECT id, now() - interval '2 days', market_id, 'search', latitude + random() / 1000, longitude,
        jsonb_build_object('guests', 1 + floor(random() * 6)::int, 'check_in', current_date + 20,
            'check_out', current_date + 23)
    FROM homes ORDER BY md5(id) LIMIT 1000
"""
STOPWATCH = """(selector) => {
  let clicked;
  addEventListener("pointerup", (event) => (clicked = event.timeStamp), {capture: true, once: true});
  window.shown = new Promise((resolve) => {
    const poll = () => document.querySelector(selector)
      ? setTimeout(() => resolve(performance.now() - clicked))
      : requestAnimationFrame(poll);
    poll();
  });
}"""


def compare_in_full(desk: Desk) -> Comparison:
    """Run a comparison and compute everything that the page shows of it."""
    comparison = compare(desk, SYSTEM, MARKET, STRATEGIES)
    summary_of(comparison, answers_of(comparison))
    figure_rows(comparison)
    return comparison


def rank_alone(comparison: Comparison) -> None:
    """Rank a comparison's searches with the engine only, as the baseline."""
    for version in comparison.versions:
        for search in comparison.sample.searches:
            rank(comparison.sample.catalog, version.strategy, search, search.market.page_size)


def seconds_for(work: Callable[..., object], subject: object) -> float:
    start = time.perf_counter()
    work(subject)
    return time.perf_counter() - start


def time_service(base_desk: Desk, label: str, rounds: int) -> None:
    """Time a comparison with cold caches, again with warm ones, and against ranking alone."""
    times = []
    for _ in range(rounds):
        desk = Desk(base_desk.engine, base_desk.settings)
        desk.snapshot()
        times.append(
            (
                seconds_for(compare_in_full, desk),
                seconds_for(compare_in_full, desk),
                seconds_for(rank_alone, compare_in_full(desk)),
            )
        )
    cold, cached, alone = map(statistics.median, zip(*times, strict=True))
    sample = compare_in_full(desk).sample
    print(
        f"  {label}, {len(sample.searches):,} different of {len(sample.query_set):,}: median {cold:.2f} s, "
        f"worst {max(times)[0]:.2f} s, {cold / alone:.2f} x ranking alone; once kept {1000 * cached:.0f} ms"
    )


def time_click(page: Page, view: str) -> float:
    """Return the milliseconds from clicking a view's tab to the frame that shows it."""
    page.wait_for_timeout(300)
    page.evaluate(STOPWATCH, VIEWS[view])
    page.get_by_role("radio", name=view).click()
    milliseconds: float = page.evaluate("shown")
    settle(page)
    return milliseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.environ["RANKDESK_JOBS"] = "false"
    with scratch_home() as folder, open_desk() as desk:
        import_homes(desk, SYSTEM, options.homes, MARKET)
        print(f"{len(desk.snapshot().catalog.homes):,} homes (target 2 s), load {os.getloadavg()[0]:.1f}")
        time_service(desk, "generated", options.rounds)
        with desk.engine.begin() as connection:
            connection.execute(text(FILL_LOG))
        time_service(desk, "logged", options.rounds)
        with running_console(folder) as server, chromium() as window:
            visit(page := window.new_page(), f"{server.url}/compare?as=moves")
            clicks = [[time_click(page, view) for view in VIEWS] for _ in range(options.rounds + 1)]
    for view, (first, *later) in zip(VIEWS, zip(*clicks, strict=True), strict=True):
        print(f"  click on {view:<17} median {statistics.median(later):4.0f} ms, the first {first:4.0f} ms")


if __name__ == "__main__":
    main()

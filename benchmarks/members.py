"""Whether personalising helps simulated members, on real homes and through the stored events.

    python -m benchmarks.members HOMES.csv

Each member has hidden preferences ("wishes") for a price, a size, a location, a home type and a tag, with
random weights, plus noise for each home ("whims"). Utility is linear in the gaps, unlike the product's bell
curves. They click homes on each first page of the onion strategy, favouring high utility and high positions.
A strategy's score is the mean utility percentile of its first ten homes that the member has not clicked.
Members with noise alone show what personalising costs when history says nothing.
"""

from dataclasses import replace

import numpy as np

from benchmarks.peers.timing import print_head, print_row
from benchmarks.served import homes_parser, scratch_site
from rankdesk.core.actors import SYSTEM
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.recording import record_events
from rankdesk.tracking.members import current_taste
from strategies.base.arrays import Floats
from strategies.base.geo import Point, miles_from, unit_vectors
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.index.catalog import Catalog
from strategies.index.homes import Blocks
from strategies.index.text import fold, label_index
from strategies.search_areas import Circle

STRATEGIES = ("onion", "personal", "recommended")
JUDGED_AFTER = (1, 3, 10)  # searches
CLICKS, TOP = 2, 10


def location_of(catalog: Catalog, row: int) -> Point:
    return Point(catalog.homes["latitude"][row], catalog.homes["longitude"][row])


def draw_utilities(random: np.random.Generator, catalog: Catalog, *, has_wishes: bool) -> Floats:
    """Draw one member's utility for every home."""
    homes = catalog.homes
    rows, ideal = np.arange(len(homes)), int(random.integers(len(homes)))

    def gap(name: str) -> Floats:
        values = np.log1p(homes[name])
        return np.nan_to_num(abs(values - values[ideal]), nan=0.5)

    tag = random.choice(homes["tags"][ideal] or [""])
    preferences = [
        -2 * gap("price"),
        -2 * gap("capacity"),
        -0.3 * miles_from(location_of(catalog, ideal), unit_vectors(homes["latitude"], homes["longitude"])),
        1.0 * (homes["home_type"][:] == homes["home_type"][ideal]),
        1.0 * label_index(homes, "tags").has(fold(tag), Blocks(homes, rows)),
    ]
    quality = 0.2 * np.log1p(np.nan_to_num(homes["reviews"]))
    return (
        has_wishes * random.exponential(size=len(preferences)) @ preferences
        + quality
        + random.normal(size=len(rows))
    )


def simulate_member(desk: Desk, number: int, *, has_wishes: bool) -> list[list[float]]:
    """Simulate a member. After each of `JUDGED_AFTER` searches, record each strategy's mean percentile."""
    random, member = np.random.default_rng(number), f"{has_wishes}-{number}"
    query = prepare_query(desk, parse_search(market="Nashville"))
    catalog, clicked, scores = query.snapshot.catalog, [], []
    utilities = draw_utilities(random, catalog, has_wishes=has_wishes)
    percentiles = 100 * utilities.argsort().argsort() / len(utilities)
    for searches in range(1, max(JUDGED_AFTER) + 1):
        search = replace(
            query.search, centre=location_of(catalog, random.integers(len(utilities))), area=Circle()
        )
        page = rank(catalog, BUILT_IN["onion"][1], search, search.market.page_size).rows
        click_scores = utilities[page] - np.log(np.arange(1, len(page) + 1)) + random.gumbel(size=len(page))
        clicked += (chosen := page[click_scores.argsort()[-CLICKS:]]).tolist()
        clicks = [
            Event(event_id=f"{member}-{searches}-{home_id}", type="click", home_id=home_id, member_id=member)
            for home_id in catalog.homes["id"][chosen]
        ]
        record_events(desk, SYSTEM, clicks)
        if searches in JUDGED_AFTER:
            search = replace(query.search, taste=current_taste(desk, member))
            orders = (
                rank(catalog, BUILT_IN[name][1], search, search.market.page_size).rows for name in STRATEGIES
            )
            scores.append([percentiles[rows[~np.isin(rows, clicked)][:TOP]].mean() for rows in orders])
    return scores


def main() -> None:
    parser = homes_parser(__doc__)
    parser.add_argument("--members", type=int, default=300)
    options = parser.parse_args()
    print_head(
        "Simulated members", "Clicks", STRATEGIES[0], *(f"{name} (gain, 95%)" for name in STRATEGIES[1:])
    )
    with scratch_site(options.homes), open_desk() as desk:
        for name, has_wishes in (("With wishes", True), ("With whims alone", False)):
            scores = np.array(
                [simulate_member(desk, n, has_wishes=has_wishes) for n in range(options.members)]
            )
            for searches, (baseline, *others) in zip(JUDGED_AFTER, scores.transpose(1, 2, 0), strict=True):
                cells = [
                    f"{treated.mean():.1f} ({(treated - baseline).mean():+.1f} ± {margin:.1f})"
                    for treated in others
                    for margin in [1.96 * (treated - baseline).std() / np.sqrt(len(treated))]
                ]
                print_row(name, searches * CLICKS, f"{baseline.mean():.1f}", *cells)


if __name__ == "__main__":
    main()

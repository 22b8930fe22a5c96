"""Whether personalising helps simulated members, on real homes and through the stored events.

    python -m benchmarks.members HOMES.csv

Each member has hidden wishes: a price, a size, a spot, a home type and a tag, which matter to them to random
degrees, and a whim for each home. Their utility is linear in the gaps, unlike the product's bells. They
click some homes of each first page by onion, the more the better and the higher those are. A strategy is then
judged by its first ten homes that the member has not clicked: their mean percentile by that member's utility.
Members with whims alone show what personalising costs when history says nothing.
"""

from dataclasses import replace

import numpy as np

from benchmarks.peers.timing import print_head, print_row
from benchmarks.served import options_of, stocked
from rankdesk.core.actors import SYSTEM
from rankdesk.search.searches import parse_search, prepare
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.recording import record_events
from rankdesk.tracking.members import present_taste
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


def spot_of(catalog: Catalog, row: int) -> Point:
    return Point(catalog.homes["latitude"][row], catalog.homes["longitude"][row])


def utility(random: np.random.Generator, catalog: Catalog, *, has_wishes: bool) -> Floats:
    homes = catalog.homes
    rows, ideal = np.arange(len(homes)), int(random.integers(len(homes)))

    def gap(name: str) -> Floats:
        values = np.log1p(homes[name])
        return np.nan_to_num(abs(values - values[ideal]), nan=0.5)

    tag = random.choice(homes["tags"][ideal] or [""])
    wishes = [
        -2 * gap("price"),
        -2 * gap("capacity"),
        -0.3 * miles_from(spot_of(catalog, ideal), unit_vectors(homes["latitude"], homes["longitude"])),
        1.0 * (homes["home_type"][:] == homes["home_type"][ideal]),
        1.0 * label_index(homes, "tags").has(fold(tag), Blocks(homes, rows)),
    ]
    quality = 0.2 * np.log1p(np.nan_to_num(homes["reviews"]))
    return (
        has_wishes * random.exponential(size=len(wishes)) @ wishes + quality + random.normal(size=len(rows))
    )


def one_member(desk: Desk, number: int, *, has_wishes: bool) -> list[list[float]]:
    """After each of `JUDGED_AFTER`, the mean percentile by each strategy."""
    random, member = np.random.default_rng(number), f"{has_wishes}-{number}"
    query = prepare(desk, parse_search(market="Nashville"))
    catalog, clicked, judged = query.snapshot.catalog, [], []
    worth = utility(random, catalog, has_wishes=has_wishes)
    percentiles = 100 * worth.argsort().argsort() / len(worth)
    for searches in range(1, max(JUDGED_AFTER) + 1):
        search = replace(query.search, centre=spot_of(catalog, random.integers(len(worth))), area=Circle())
        page = rank(catalog, BUILT_IN["onion"][1], search, search.market.page_size).rows
        pull = worth[page] - np.log(np.arange(1, len(page) + 1)) + random.gumbel(size=len(page))
        clicked += (chosen := page[pull.argsort()[-CLICKS:]]).tolist()
        clicks = [
            Event(event_id=f"{member}-{searches}-{one}", type="click", home_id=one, member_id=member)
            for one in catalog.homes["id"][chosen]
        ]
        record_events(desk, SYSTEM, clicks)
        if searches in JUDGED_AFTER:
            search = replace(query.search, taste=present_taste(desk, member))
            orders = (
                rank(catalog, BUILT_IN[name][1], search, search.market.page_size).rows for name in STRATEGIES
            )
            judged.append([percentiles[rows[~np.isin(rows, clicked)][:TOP]].mean() for rows in orders])
    return judged


def main() -> None:
    parser = options_of(__doc__)
    parser.add_argument("--members", type=int, default=300)
    options = parser.parse_args()
    print_head(
        "Simulated members", "Clicks", STRATEGIES[0], *(f"{name} (gain, 95%)" for name in STRATEGIES[1:])
    )
    with stocked(options.homes), open_desk() as desk:
        for name, has_wishes in (("With wishes", True), ("With whims alone", False)):
            judged = np.array([one_member(desk, n, has_wishes=has_wishes) for n in range(options.members)])
            for searches, (common, *others) in zip(JUDGED_AFTER, judged.transpose(1, 2, 0), strict=True):
                cells = [
                    f"{own.mean():.1f} ({(own - common).mean():+.1f} ± {margin:.1f})"
                    for own in others
                    for margin in [1.96 * (own - common).std() / np.sqrt(len(own))]
                ]
                print_row(name, searches * CLICKS, f"{common.mean():.1f}", *cells)


if __name__ == "__main__":
    main()

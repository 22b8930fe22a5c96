"""A suggestion against a plain search, in the process and over HTTP, and what a member's search adds.

    python -m benchmarks.suggest FILES FOLDER [--stocks 6k 1m]

The text is the first 1 to 25 letters of a home's name or, one time in four, of its area's. The plain search
is 15 miles and a party, by onion. In the process, both run from a checked request to the whole answer.
"""

import argparse
import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random
from time import process_time
from typing import Any
from urllib.parse import urlencode

from benchmarks.peers import stock
from benchmarks.peers.api import serving
from benchmarks.peers.questions import usual
from benchmarks.peers.timing import in_turns, judged, print_head, print_row
from rankdesk.api.serving.requests import PageRequest, SuggestRequest
from rankdesk.api.serving.searches import Page, guest_query
from rankdesk.api.serving.suggestions import suggested
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.recording import record_events
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of

MOST = 2
LONGEST_TEXT = 25
MEMBERS, CLICKS = 50, 40
PLAIN = "Plain search"

Asked = tuple[str, dict[str, Any]]


def requests(random: Random, catalog: Catalog) -> dict[str, Asked]:
    search, homes = usual(random, catalog, "onion"), catalog.homes
    row = random.choice(homes.rows_in_market(search.market.id))
    text = {"q": homes["name" if random.random() < 0.75 else "area"][row][: random.randint(1, LONGEST_TEXT)]}
    spot = {"lat": search.centre.latitude, "lon": search.centre.longitude}
    member = {"member_id": f"m{random.randrange(MEMBERS)}", "strategy": "personal"}
    return {
        PLAIN: ("search", spot | {"guests": search.guests}),
        "Text alone": ("suggest", text),
        "Text and market": ("suggest", text | {"market": search.market.name}),
        "Text and position": ("suggest", text | spot),
        "A member's search": ("search", spot | {"guests": search.guests} | member),
        "A member's text": ("suggest", text | member),
        "A member's front page": ("recommendations", {"member_id": member["member_id"]}),
        "More like a home": ("recommendations", {"home_id": homes["id"][row]}),
    }


def compare(title: str, answer: Callable[[Any], Any], asked: dict[str, list[Any]]) -> None:
    in_turns({name: (answer, own[::2]) for name, own in asked.items()}, Random(), 10)  # warms every market
    timings = in_turns({name: (answer, own[1::2]) for name, own in asked.items()}, Random(), 10)
    for name, timing in timings.items():
        ratio = timing.median / timings[PLAIN].median
        shown = judged(ratio, ratio <= MOST or not name.startswith("Text"))
        print_row(title, name, timing.median, timing.p99, shown)


def time_indexing(name: str, desk: Desk) -> None:
    """In milliseconds of the processor's time."""
    snapshot = desk.snapshot()
    market = snapshot.markets[0]
    new = {"id": "new", "name": "A new home", "market": market.id, **market.centre._asdict()}
    for when in ("The first", "After a new home"):
        for where, given in (("with a market", {"market": market.name}), ("text alone", {})):
            began = process_time()
            suggested(SuggestRequest(q="a", **given), snapshot, desk.settings, None)
            print_row(name, f"{when}, {where}", round(1000 * (process_time() - began)), "", "")
        snapshot = replace(snapshot, catalog=snapshot.catalog.changed(homes=columns_of([new])))


def measure(name: str, desk: Desk, count: int) -> None:
    random, snapshot = Random(), desk.snapshot()
    homes, markets = snapshot.catalog.homes, list(snapshot.catalog.markets)
    for member in range(MEMBERS):
        own = Random(member)
        liked = homes["id"].take(own.choices(homes.rows_in_market(own.choice(markets)), k=CLICKS))
        clicks = [
            Event(event_id=f"{member}-{n}", type="click", home_id=one, member_id=f"m{member}")
            for n, one in enumerate(liked)
        ]
        record_events(desk, SYSTEM, clicks)
    drawn = [requests(random, snapshot.catalog) for _ in range(2 * count)]
    asked = {kind: [one[kind] for one in drawn] for kind in drawn[0]}

    def here(request: PageRequest | SuggestRequest) -> Any:
        if isinstance(request, SuggestRequest):
            return suggested(request, snapshot, desk.settings, None)
        return Page.asked(request, guest_query(request, snapshot, desk.settings), None).answer(bytes(32))

    time_indexing(name, desk)
    models = {"search": PageRequest, "suggest": SuggestRequest}
    checked = {kind: [models[path](**given) for path, given in asked[kind]] for kind in list(asked)[:4]}
    compare(f"{name}, in the process", here, checked)
    paths = {
        kind: [f"/api/v1/{path}?{urlencode(given)}" for path, given in own] for kind, own in asked.items()
    }
    with serving(desk, 1) as api, closing(api.client()) as client:
        compare(f"{name}, HTTP", lambda path: client.ask("GET", path), paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, help="the folder of the Inside Airbnb files named in stock.py")
    parser.add_argument("folder", type=Path, help="where databases are kept between runs")
    parser.add_argument("--stocks", nargs="+", choices=stock.STOCKS, default=["6k", "22k", "1m"])
    parser.add_argument("--requests", type=int, default=1500, help="timed for each row")
    options = parser.parse_args()
    print_head("Homes", "Request", "Median ms", "p99 ms", "Of a plain search")
    for one in map(stock.STOCKS.__getitem__, options.stocks):
        stock.prepare(one, options.folder.resolve(), options.files)
        with stock.opened(one, options.folder.resolve()) as desk:
            measure(one.name, desk, options.requests)
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

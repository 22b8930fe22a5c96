"""Autocomplete latency against a plain search's, in process and over HTTP, and the cost of personalising.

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
from benchmarks.peers.queries import usual_query
from benchmarks.peers.timing import format_ratio, print_head, print_row, time_interleaved
from rankdesk.api.serving.requests import PageRequest, SuggestRequest
from rankdesk.api.serving.searches import Page, guest_query
from rankdesk.api.serving.suggestions import autocomplete
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.recording import record_events
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of

MAX_RATIO = 2
MAX_TEXT_LENGTH = 25
MEMBERS, CLICKS = 50, 40
PLAIN = "Plain search"

Request = tuple[str, dict[str, Any]]


def draw_requests(random: Random, catalog: Catalog) -> dict[str, Request]:
    """Draw one request of each kind, as a route and its parameters."""
    search, homes = usual_query(random, catalog, "onion"), catalog.homes
    row = random.choice(homes.rows_in_market(search.market.id))
    text = {
        "q": homes["name" if random.random() < 0.75 else "area"][row][: random.randint(1, MAX_TEXT_LENGTH)]
    }
    location = {"lat": search.centre.latitude, "lon": search.centre.longitude}
    member = {"member_id": f"m{random.randrange(MEMBERS)}", "strategy": "personal"}
    return {
        PLAIN: ("search", location | {"guests": search.guests}),
        "Text alone": ("suggest", text),
        "Text and market": ("suggest", text | {"market": search.market.name}),
        "Text and position": ("suggest", text | location),
        "A member's search": ("search", location | {"guests": search.guests} | member),
        "A member's text": ("suggest", text | member),
        "A member's front page": ("recommendations", {"member_id": member["member_id"]}),
        "More like a home": ("recommendations", {"home_id": homes["id"][row]}),
    }


def compare(title: str, answer: Callable[[Any], Any], cases_by_kind: dict[str, list[Any]]) -> None:
    """Time each kind of request, and print its ratio to the plain search. Half of them only warm up."""
    time_interleaved(
        {name: (answer, cases[::2]) for name, cases in cases_by_kind.items()}, Random(), 10
    )  # warms every market
    timings = time_interleaved(
        {name: (answer, cases[1::2]) for name, cases in cases_by_kind.items()}, Random(), 10
    )
    for name, timing in timings.items():
        ratio = timing.median / timings[PLAIN].median
        verdict = format_ratio(ratio, ratio <= MAX_RATIO or not name.startswith("Text"))
        print_row(title, name, timing.median, timing.p99, verdict)


def time_indexing(name: str, desk: Desk) -> None:
    """Time suggestions that must build their index: the first, and after a new home.

    Figures are CPU milliseconds.
    """
    snapshot = desk.snapshot()
    market = snapshot.markets[0]
    new = {"id": "new", "name": "A new home", "market": market.id, **market.centre._asdict()}
    for when in ("The first", "After a new home"):
        for where, parameters in (("with a market", {"market": market.name}), ("text alone", {})):
            began = process_time()
            autocomplete(SuggestRequest(q="a", **parameters), snapshot, desk.settings, None)
            print_row(name, f"{when}, {where}", round(1000 * (process_time() - began)), "", "")
        snapshot = replace(snapshot, catalog=snapshot.catalog.with_changes(homes=columns_of([new])))


def measure(name: str, desk: Desk, count: int) -> None:
    random, snapshot = Random(), desk.snapshot()
    homes, markets = snapshot.catalog.homes, list(snapshot.catalog.markets)
    for member in range(MEMBERS):
        member_random = Random(member)
        liked = homes["id"].take(
            member_random.choices(homes.rows_in_market(member_random.choice(markets)), k=CLICKS)
        )
        clicks = [
            Event(event_id=f"{member}-{n}", type="click", home_id=home_id, member_id=f"m{member}")
            for n, home_id in enumerate(liked)
        ]
        record_events(desk, SYSTEM, clicks)
    drawn = [draw_requests(random, snapshot.catalog) for _ in range(2 * count)]
    cases_by_kind = {kind: [draw[kind] for draw in drawn] for kind in drawn[0]}

    def answer_in_process(request: PageRequest | SuggestRequest) -> Any:
        if isinstance(request, SuggestRequest):
            return autocomplete(request, snapshot, desk.settings, None)
        return Page.from_request(request, guest_query(request, snapshot, desk.settings), None).answer(
            bytes(32)
        )

    time_indexing(name, desk)
    models = {"search": PageRequest, "suggest": SuggestRequest}
    validated = {
        kind: [models[path](**parameters) for path, parameters in cases_by_kind[kind]]
        for kind in list(cases_by_kind)[:4]
    }
    compare(f"{name}, in the process", answer_in_process, validated)
    paths = {
        kind: [f"/api/v1/{path}?{urlencode(parameters)}" for path, parameters in cases]
        for kind, cases in cases_by_kind.items()
    }
    with serving(desk, 1) as api, closing(api.client()) as client:
        compare(f"{name}, HTTP", lambda path: client.ask("GET", path), paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, help="the folder of the Inside Airbnb files named in stock.py")
    parser.add_argument("folder", type=Path, help="where databases are kept between runs")
    parser.add_argument("--stocks", nargs="+", choices=stock.DATASETS, default=["6k", "22k", "1m"])
    parser.add_argument("--requests", type=int, default=1500, help="timed for each row")
    options = parser.parse_args()
    print_head("Homes", "Request", "Median ms", "p99 ms", "Of a plain search")
    for dataset in map(stock.DATASETS.__getitem__, options.stocks):
        stock.prepare(dataset, options.folder.resolve(), options.files)
        with stock.open_dataset(dataset, options.folder.resolve()) as desk:
            measure(dataset.name, desk, options.requests)
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

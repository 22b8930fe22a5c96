"""What the peer comparisons share: their options, OpenSearch, and each dataset loaded into every peer."""

import argparse
import math
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.peers import opensearch, sql, stock
from benchmarks.peers.client import Client
from benchmarks.peers.queries import MIXES, STRATEGIES, PeerQuery, Searcher, rank_query
from benchmarks.peers.timing import Timing
from rankdesk.store.desk import Desk
from tests.services.opensearch_server import running_opensearch

# OpenSearch keeps 24 bits of a score and rounds coordinates. So homes that nearly tie can swap positions, and
# once in a while a home at the very edge of a ring is taken to be across it.
NEAR_TIE = 1e-4
MAX_EDGE_SHARE = 0.01


@dataclass(frozen=True)
class Bench:
    """One dataset, loaded into Rankdesk and OpenSearch. `file` has its homes as CSV, for DuckDB."""

    name: str
    desk: Desk
    file: Path
    opensearch_port: int
    random: Random

    def draw_queries(self, mix: str, strategy: str, count: int) -> list[PeerQuery]:
        catalog = self.desk.snapshot().catalog
        return [MIXES[mix](self.random, catalog, strategy) for _ in range(count)]

    @contextmanager
    def opensearch(self) -> Iterator[Searcher]:
        with closing(Client(self.opensearch_port)) as client:
            yield opensearch.searcher(client, self.name)

    def warm(self, answer: Searcher, mixes: list[str], count: int) -> None:
        """Warm a backend up with `count` queries of each strategy, none of which is used again."""
        for strategy in STRATEGIES:
            for mix in mixes:
                for query in self.draw_queries(mix, strategy, count // len(mixes)):
                    answer(query)

    def _is_near_tie(self, query: PeerQuery, ours: list[str], theirs: list[str]) -> bool:
        ranking = rank_query(self.desk.snapshot().catalog, query, None)
        assert ranking.scores is not None
        scores = dict(zip(ranking.home_ids, ranking.scores, strict=True))
        return len(ours) == len(set(theirs)) == len(theirs) and all(
            abs(scores[our_id] - scores.get(their_id, math.inf)) < NEAR_TIE
            for our_id, their_id in zip(ours, theirs, strict=True)
        )

    def differing_pages(self, queries: list[PeerQuery], ours: Timing, peers: dict[str, Timing]) -> str:
        """Describe how many of each peer's pages differ from ours. Exit if rounding cannot explain them."""
        if not any(ours.pages):
            raise SystemExit("No search found a home.")
        notes = []
        for name, peer in peers.items():
            differing = [
                case for case in zip(queries, ours.pages, peer.pages, strict=True) if case[1] != case[2]
            ]
            ties = sum(self._is_near_tie(*case) for case in differing) if name == "OpenSearch" else 0
            others = len(differing) - ties
            if others > (MAX_EDGE_SHARE * len(queries) if name == "OpenSearch" else 0):
                raise SystemExit(f"{name} gave another page for {others} of {len(queries)} searches.")
            counts = {"near ties": ties, "other": others}
            notes += [f"{name} {count} {why}" for why, count in counts.items() if count]
        return ", ".join(notes) or "none"


def peers_parser(description: str | None) -> argparse.ArgumentParser:
    """Return an argument parser with the options that the peer comparisons share."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, help="the folder of the Inside Airbnb files named in stock.py")
    parser.add_argument("folder", type=Path, help="where databases and indexes are kept between runs")
    parser.add_argument("opensearch", type=Path, help="a conda-forge environment with opensearch in it")
    parser.add_argument("--stocks", nargs="+", choices=stock.DATASETS, default=list(stock.DATASETS))
    parser.add_argument("--mixes", nargs="+", choices=MIXES, default=list(MIXES))
    parser.add_argument("--warm", type=int, default=1500, help="searches of each strategy to warm up on")
    parser.add_argument("--seed", type=int, help="new searches every run unless given")
    return parser


def on_each_dataset(options: argparse.Namespace, compare: Callable[[Bench], None]) -> None:
    """Start OpenSearch, load each chosen dataset into every peer, and call `compare` on it."""
    folder = options.folder.resolve()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    with running_opensearch(options.opensearch.resolve(), folder / "opensearch", "2g") as port:
        for dataset in map(stock.DATASETS.__getitem__, options.stocks):
            stock.prepare(dataset, folder, options.files)
            with stock.open_dataset(dataset, folder) as desk:
                file = folder / dataset.name / "homes.csv"
                sql.export(desk, file)
                with closing(Client(port)) as client:
                    opensearch.index(client, dataset.name, file)
                compare(Bench(dataset.name, desk, file, port, Random(options.seed)))
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")

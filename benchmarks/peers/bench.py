"""What the comparisons share: their options, OpenSearch, and each stock made ready for every peer."""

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
from benchmarks.peers.questions import MIXES, STRATEGIES, Answerer, Question, ranked
from benchmarks.peers.timing import Timing
from rankdesk.store.desk import Desk
from tests.services.opensearch_server import running_opensearch

# OpenSearch keeps 24 bits of a score and rounds coordinates. So homes that nearly tie can change places, and
# once in a while a home at the very edge of a ring is taken to be across it.
NEAR_TIE = 1e-4
MOST_AT_EDGES = 0.01


@dataclass(frozen=True)
class Bench:
    name: str
    desk: Desk
    file: Path
    opensearch_port: int
    random: Random

    def questions(self, mix: str, strategy: str, count: int) -> list[Question]:
        catalog = self.desk.snapshot().catalog
        return [MIXES[mix](self.random, catalog, strategy) for _ in range(count)]

    @contextmanager
    def opensearch(self) -> Iterator[Answerer]:
        with closing(Client(self.opensearch_port)) as client:
            yield opensearch.searcher(client, self.name)

    def warm(self, answer: Answerer, mixes: list[str], count: int) -> None:
        """Ask so many searches of each strategy, none of which is asked again."""
        for strategy in STRATEGIES:
            for mix in mixes:
                for question in self.questions(mix, strategy, count // len(mixes)):
                    answer(question)

    def _is_near_tie(self, asked: Question, ours: list[str], theirs: list[str]) -> bool:
        whole = ranked(self.desk.snapshot().catalog, asked, None)
        assert whole.scores is not None
        scores = dict(zip(whole.home_ids, whole.scores, strict=True))
        return len(ours) == len(set(theirs)) == len(theirs) and all(
            abs(scores[own] - scores.get(other, math.inf)) < NEAR_TIE
            for own, other in zip(ours, theirs, strict=True)
        )

    def other_pages(self, asked: list[Question], ours: Timing, peers: dict[str, Timing]) -> str:
        """How many of each peer's pages differ from ours. More than rounding explains stops the run."""
        if not any(ours.pages):
            raise SystemExit("No search found a home.")
        notes = []
        for name, peer in peers.items():
            differing = [one for one in zip(asked, ours.pages, peer.pages, strict=True) if one[1] != one[2]]
            ties = sum(self._is_near_tie(*one) for one in differing) if name == "OpenSearch" else 0
            others = len(differing) - ties
            if others > MOST_AT_EDGES * len(asked) * (name == "OpenSearch"):
                raise SystemExit(f"{name} gave another page for {others} of {len(asked)} searches.")
            counts = {"near ties": ties, "other": others}
            notes += [f"{name} {count} {why}" for why, count in counts.items() if count]
        return ", ".join(notes) or "none"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, help="the folder of the Inside Airbnb files named in stock.py")
    parser.add_argument("folder", type=Path, help="where databases and indexes are kept between runs")
    parser.add_argument("opensearch", type=Path, help="a conda-forge environment with opensearch in it")
    parser.add_argument("--stocks", nargs="+", choices=stock.STOCKS, default=list(stock.STOCKS))
    parser.add_argument("--mixes", nargs="+", choices=MIXES, default=list(MIXES))
    parser.add_argument("--warm", type=int, default=1500, help="searches of each strategy to warm up on")
    parser.add_argument("--seed", type=int, help="new searches every run unless given")
    return parser


def on_each_stock(options: argparse.Namespace, compare: Callable[[Bench], None]) -> None:
    folder = options.folder.resolve()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    with running_opensearch(options.opensearch.resolve(), folder / "opensearch", "2g") as port:
        for one in map(stock.STOCKS.__getitem__, options.stocks):
            stock.prepare(one, folder, options.files)
            with stock.opened(one, folder) as desk:
                file = folder / one.name / "homes.csv"
                sql.export(desk, file)
                with closing(Client(port)) as client:
                    opensearch.index(client, one.name, file)
                compare(Bench(one.name, desk, file, port, Random(options.seed)))
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")

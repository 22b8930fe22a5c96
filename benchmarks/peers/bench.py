"""What the comparisons share: their options, OpenSearch, and each stock made ready for every peer."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.peers import opensearch, sql, stock
from benchmarks.peers.client import Client
from benchmarks.peers.questions import MIXES, STRATEGIES, Answerer, Question
from benchmarks.peers.timing import Timing
from rankdesk.desk import Desk

# Its scores have 24 bits, so homes within a hundred-thousandth of a point can change places.
OPENSEARCH_MAY_DIFFER = 0.03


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
    with opensearch.running(options.opensearch.resolve(), folder / "opensearch") as port:
        for one in map(stock.STOCKS.__getitem__, options.stocks):
            stock.prepare(one, folder, options.files)
            with stock.opened(one, folder) as desk:
                file = folder / one.name / "homes.csv"
                sql.export(desk, file)
                with closing(Client(port)) as client:
                    opensearch.index(client, one.name, file)
                compare(Bench(one.name, desk, file, port, Random(options.seed)))
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


def other_pages(ours: Timing, peers: dict[str, Timing]) -> str:
    """How many of each peer's pages differ from ours. More than rounding explains stops the run."""
    differing = {name: ours.differences(peer) for name, peer in peers.items()}
    if not any(ours.pages):
        raise SystemExit("No search found a home.")
    for name, count in differing.items():
        if count > (OPENSEARCH_MAY_DIFFER * len(ours.pages) if name == "OpenSearch" else 0):
            raise SystemExit(f"{name} gave another page for {count} of {len(ours.pages)} searches.")
    return ", ".join(f"{name} {count}" for name, count in differing.items() if count) or "none"

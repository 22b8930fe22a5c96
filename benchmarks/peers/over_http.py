"""`rankdesk api`, checking its key and logging every search, against OpenSearch, through the same client.

    python -m benchmarks.peers.over_http FILES FOLDER OPENSEARCH

Milliseconds are of one connection, and searches a second of several at once. Client, servers and Postgres
share the machine. Each ratio is Rankdesk's figure over OpenSearch's.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import count

from sqlalchemy import text

from benchmarks.peers import api
from benchmarks.peers.bench import Bench, on_each_dataset, peers_parser
from benchmarks.peers.queries import STRATEGIES, PeerQuery, Searcher
from benchmarks.peers.timing import format_ratio, print_head, print_row, time_interleaved
from rankdesk.tracking.events.log import FLUSH_SECONDS

CONNECTIONS = 8
TURN = 250  # the first search of a turn wakes a server, and such searches must be too few to set the p99
ROUNDS = 2
MAX_RATIO, MIN_SPEED_UP = 0.5, 2

Connect = Callable[[], AbstractContextManager[Searcher]]


def seconds_for(connect: Connect, queries: Sequence[PeerQuery]) -> float:
    """Return the seconds that several connections take to run all the queries.

    Connections open while others are busy, so that they spread over a server's workers.
    """
    remaining = iter(queries)

    def drain(_: int) -> None:
        with connect() as answer:
            for query in remaining:
                answer(query)

    with ThreadPoolExecutor(CONNECTIONS) as threads:
        began = time.perf_counter()
        list(threads.map(drain, range(CONNECTIONS)))
        return time.perf_counter() - began


def throughputs(
    servers: Sequence[Connect], draw_queries: Callable[[], Sequence[PeerQuery]]
) -> Sequence[float]:
    """Return each server's searches a second, on the same queries."""
    seconds, total = [0.0] * len(servers), 0
    for _ in range(ROUNDS):
        queries = draw_queries()
        total += len(queries)
        for index, connect in enumerate(servers):
            seconds[index] += seconds_for(connect, queries)
            time.sleep(FLUSH_SECONDS)  # so that the last of the log is not written in the other's time
    return [total / server_seconds for server_seconds in seconds]


def count_logged(bench: Bench) -> int:
    with bench.desk.read() as session:
        return session.scalar(text("SELECT count(*) FROM searches"))


def compare(options: argparse.Namespace, bench: Bench) -> None:
    before, sent = count_logged(bench), count()
    with api.serving(bench.desk, options.workers) as server:

        @contextmanager
        def connect() -> Iterator[Searcher]:
            def counted(query: PeerQuery) -> list[str]:
                next(sent)
                return answer(query)

            with closing(server.client()) as client:
                answer = api.searcher(client)
                yield counted

        with bench.opensearch() as theirs:
            bench.warm(theirs, options.mixes, options.warm)
        seconds_for(
            connect, [query for name in STRATEGIES for query in bench.draw_queries("varied", name, 200)]
        )
        for mix in options.mixes:
            for strategy in STRATEGIES:
                draw_queries = partial(bench.draw_queries, mix, strategy, options.searches)
                queries = draw_queries()
                with connect() as ours, bench.opensearch() as theirs:
                    entrants = {"Rankdesk": (ours, queries), "OpenSearch": (theirs, queries)}
                    rankdesk, peer = time_interleaved(entrants, bench.random, TURN).values()
                our_rate, peer_rate = throughputs([connect, bench.opensearch], draw_queries)
                medians, tails, rate = (
                    rankdesk.median / peer.median,
                    rankdesk.p99 / peer.p99,
                    our_rate / peer_rate,
                )
                print_row(
                    bench.name,
                    mix,
                    strategy,
                    f"{rankdesk.median:.2f} / {peer.median:.2f} = "
                    f"{format_ratio(medians, medians <= MAX_RATIO)}",
                    f"{rankdesk.p99:.2f} / {peer.p99:.2f} = {format_ratio(tails, tails <= MAX_RATIO)}",
                    f"{our_rate:,.0f} / {peer_rate:,.0f} = {format_ratio(rate, rate >= MIN_SPEED_UP)}",
                    bench.differing_pages(queries, rankdesk, {"OpenSearch": peer}),
                )
    if (stored := count_logged(bench) - before) != (total := next(sent)):
        raise SystemExit(f"{total:,} searches were sent, but {stored:,} were logged.")


def main() -> None:
    parser = peers_parser(__doc__)
    parser.add_argument("--searches", type=int, default=1000, help="timed for each figure and round")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    print_head("Homes", "Searches", "Strategy", "Median", "p99", "Searches a second", "Other pages")
    on_each_dataset(options, partial(compare, options))


if __name__ == "__main__":
    main()

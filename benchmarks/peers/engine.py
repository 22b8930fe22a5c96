"""The engine call against Postgres, DuckDB and OpenSearch, and a dated search against an undated one.

    python -m benchmarks.peers.engine FILES FOLDER OPENSEARCH

Median milliseconds to the ids of the first page. The engine also counts all results; the peers need not.
"""

import argparse
from functools import partial

from benchmarks.peers import sql
from benchmarks.peers.bench import Bench, on_each_dataset, peers_parser
from benchmarks.peers.queries import STRATEGIES, engine_searcher, with_stay
from benchmarks.peers.timing import format_ratio, print_head, print_row, time_interleaved

MIN_LEAD, MAX_DATES_RATIO = 5, 1.5
PEERS = ("Postgres", "DuckDB", "OpenSearch")


def compare(options: argparse.Namespace, bench: Bench) -> None:
    ours, random = engine_searcher(bench.desk.snapshot().catalog), bench.random
    with (
        sql.postgres_searcher(bench.desk) as postgres,
        sql.duckdb_searcher(bench.file) as duck,
        bench.opensearch() as opensearch,
    ):
        bench.warm(opensearch, options.mixes, options.warm)
        for answer in (postgres, duck, ours):
            bench.warm(answer, options.mixes, 40)
        searchers = dict(zip(("Engine", *PEERS), (ours, postgres, duck, opensearch), strict=True))
        for mix in options.mixes:
            for strategy in STRATEGIES:
                queries = bench.draw_queries(mix, strategy, options.searches)
                entrants = {name: (answer, queries) for name, answer in searchers.items()}
                entrants["Dated"] = ours, [with_stay(random, query) for query in queries]
                peers = time_interleaved(entrants, random, options.turn)
                undated, dated = peers.pop("Engine"), peers.pop("Dated")
                lead = min(peer.median for peer in peers.values()) / undated.median
                dates_ratio = dated.median / undated.median
                print_row(
                    bench.name,
                    mix,
                    strategy,
                    *(peers[name].median for name in PEERS),
                    undated.median,
                    format_ratio(lead, lead >= MIN_LEAD),
                    format_ratio(dates_ratio, dates_ratio <= MAX_DATES_RATIO),
                    bench.differing_pages(queries, undated, peers),
                )


def main() -> None:
    parser = peers_parser(__doc__)
    parser.add_argument("--searches", type=int, default=200, help="timed for each row")
    parser.add_argument(
        "--turn", type=int, default=10, help="searches that one answers before the next's turn"
    )
    options = parser.parse_args()
    print_head("Homes", "Searches", "Strategy", *PEERS, "Engine", "Lead", "Dated / undated", "Other pages")
    on_each_dataset(options, partial(compare, options))


if __name__ == "__main__":
    main()

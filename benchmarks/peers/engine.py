"""The engine call against Postgres, DuckDB and OpenSearch, and a dated search against an undated one.

    python -m benchmarks.peers.engine FILES FOLDER OPENSEARCH

Median milliseconds to the ids of the first page. The engine also counts all results; the peers need not.
"""

import argparse
from functools import partial

from benchmarks.peers import sql
from benchmarks.peers.bench import Bench, on_each_stock, parser_for
from benchmarks.peers.questions import STRATEGIES, engine, with_stay
from benchmarks.peers.timing import in_turns, judged, print_head, print_row

MIN_LEAD, MAX_DATES_RATIO = 5, 1.5
PEERS = ("Postgres", "DuckDB", "OpenSearch")


def compare(options: argparse.Namespace, bench: Bench) -> None:
    ours, random = engine(bench.desk.snapshot().catalog), bench.random
    with sql.postgres(bench.desk) as postgres, sql.duck(bench.file) as duck, bench.opensearch() as opensearch:
        bench.warm(opensearch, options.mixes, options.warm)
        for answer in (postgres, duck, ours):
            bench.warm(answer, options.mixes, 40)
        searchers = dict(zip(("Engine", *PEERS), (ours, postgres, duck, opensearch), strict=True))
        for mix in options.mixes:
            for strategy in STRATEGIES:
                queries = bench.questions(mix, strategy, options.searches)
                entrants = {name: (answer, queries) for name, answer in searchers.items()}
                entrants["Dated"] = ours, [with_stay(random, query) for query in queries]
                peers = in_turns(entrants, random, options.turn)
                undated, dated = peers.pop("Engine"), peers.pop("Dated")
                lead = min(peer.median for peer in peers.values()) / undated.median
                dates_ratio = dated.median / undated.median
                print_row(
                    bench.name,
                    mix,
                    strategy,
                    *(peers[name].median for name in PEERS),
                    undated.median,
                    judged(lead, lead >= MIN_LEAD),
                    judged(dates_ratio, dates_ratio <= MAX_DATES_RATIO),
                    bench.other_pages(queries, undated, peers),
                )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--searches", type=int, default=200, help="timed for each row")
    parser.add_argument(
        "--turn", type=int, default=10, help="searches that one answers before the next's turn"
    )
    options = parser.parse_args()
    print_head("Homes", "Searches", "Strategy", *PEERS, "Engine", "Lead", "Dated / undated", "Other pages")
    on_each_stock(options, partial(compare, options))


if __name__ == "__main__":
    main()

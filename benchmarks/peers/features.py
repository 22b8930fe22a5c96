"""What keywords, the revenue strategy and page rules cost the engine, as a ratio to a plain search.

    python -m benchmarks.peers.features FILES FOLDER

A keyword is one or two words of a random home's name or tags. It may cost twice the same search without it.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.peers.queries import MIXES, PeerQuery, engine_searcher
from benchmarks.peers.stock import DATASETS, open_dataset, prepare
from benchmarks.peers.timing import format_ratio, print_head, print_row, time_interleaved
from strategies.index.catalog import Catalog
from strategies.index.text import tokenize

MAX_KEYWORD_RATIO = 2


def with_keyword(random: Random, catalog: Catalog, query: PeerQuery) -> PeerQuery:
    home = catalog.homes.record(int(random.choice(catalog.homes.rows_in_market(query.market.id))))
    terms = tokenize(" ".join([home["name"], *home["tags"]]))
    return replace(query, keyword=" ".join(random.choices(terms, k=random.randint(1, 2))))


def compare(name: str, catalog: Catalog, searches: int) -> None:
    random, answer = Random(1), engine_searcher(catalog)
    for mix, draw_query in MIXES.items():
        plain = [draw_query(random, catalog, "onion") for _ in range(searches)]
        typed = [with_keyword(random, catalog, query) for query in plain]
        queries_by_kind = {"onion": plain, "onion typed": typed}
        for strategy in ("revenue", "balanced"):
            queries_by_kind[strategy] = [replace(query, strategy=strategy) for query in plain]
        queries_by_kind["revenue typed"] = [replace(query, strategy="revenue") for query in typed]
        for queries in queries_by_kind.values():  # builds each city's indexes, but with other words
            for query in queries:
                answer(replace(query, keyword=query.keyword and "home"))
        timings = time_interleaved(
            {kind: (answer, queries) for kind, queries in queries_by_kind.items()}, random, 10
        )
        ms = {kind: timing.median for kind, timing in timings.items()}
        keyword_ratios = [ms[f"{kind} typed"] / ms[kind] for kind in ("onion", "revenue")]
        others = [f"{ms[kind] / ms['onion']:.2f}x" for kind in ("revenue", "balanced")]
        print_row(
            name,
            mix,
            ms["onion"],
            *(format_ratio(ratio, ratio <= MAX_KEYWORD_RATIO) for ratio in keyword_ratios),
            *others,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stocks", nargs="+", choices=DATASETS, default=list(DATASETS))
    parser.add_argument("--searches", type=int, default=400)
    options = parser.parse_args()
    print_head("Homes", "Searches", "Onion, ms", "Keyword", "Keyword with BM25", "Revenue", "Balanced")
    for name in options.stocks:
        prepare(DATASETS[name], options.folder, options.files)
        with open_dataset(DATASETS[name], options.folder) as desk:
            compare(name, desk.snapshot().catalog, options.searches)


if __name__ == "__main__":
    main()

"""What keywords, the revenue strategy and page rules cost the engine, as a ratio to a plain search.

    python -m benchmarks.peers.features FILES FOLDER

A keyword is one or two words of a random home's name or tags. It may cost twice the same search without it.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.peers.questions import MIXES, Question, engine
from benchmarks.peers.stock import STOCKS, opened, prepare
from benchmarks.peers.timing import in_turns, judged, print_head, print_row
from strategies.index.catalog import Catalog
from strategies.index.text import words

MAX_KEYWORD_RATIO = 2


def with_keyword(random: Random, catalog: Catalog, query: Question) -> Question:
    home = catalog.homes.record(int(random.choice(catalog.homes.rows_in_market(query.market.id))))
    terms = words(" ".join([home["name"], *home["tags"]]))
    return replace(query, keyword=" ".join(random.choices(terms, k=random.randint(1, 2))))


def compare(name: str, catalog: Catalog, searches: int) -> None:
    random, answer = Random(1), engine(catalog)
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
        timings = in_turns({kind: (answer, queries) for kind, queries in queries_by_kind.items()}, random, 10)
        ms = {kind: timing.median for kind, timing in timings.items()}
        keyword_ratios = [ms[f"{kind} typed"] / ms[kind] for kind in ("onion", "revenue")]
        others = [f"{ms[kind] / ms['onion']:.2f}x" for kind in ("revenue", "balanced")]
        print_row(
            name,
            mix,
            ms["onion"],
            *(judged(ratio, ratio <= MAX_KEYWORD_RATIO) for ratio in keyword_ratios),
            *others,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stocks", nargs="+", choices=STOCKS, default=list(STOCKS))
    parser.add_argument("--searches", type=int, default=400)
    options = parser.parse_args()
    print_head("Homes", "Searches", "Onion, ms", "Keyword", "Keyword with BM25", "Revenue", "Balanced")
    for name in options.stocks:
        prepare(STOCKS[name], options.folder, options.files)
        with opened(STOCKS[name], options.folder) as desk:
            compare(name, desk.snapshot().catalog, options.searches)


if __name__ == "__main__":
    main()

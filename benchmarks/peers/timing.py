"""Timing several search backends on the same queries, interleaved, so that all meet the same noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from time import perf_counter

import numpy as np

from benchmarks.peers.queries import PeerQuery, Searcher


@dataclass
class Timing:
    """One backend's latency and page of ids for each query, in order."""

    milliseconds: list[float] = field(default_factory=list)
    pages: list[list[str]] = field(default_factory=list)

    @property
    def median(self) -> float:
        return float(np.median(self.milliseconds))

    @property
    def p99(self) -> float:
        return float(np.percentile(self.milliseconds, 99))


def time_interleaved(
    entrants: Mapping[str, tuple[Searcher, Sequence[PeerQuery]]], random: Random, batch_size: int
) -> dict[str, Timing]:
    """Time each entrant on its queries. They alternate in shuffled order, `batch_size` queries at a time."""
    timings = {name: Timing() for name in entrants}
    for start in range(0, max(len(queries) for _, queries in entrants.values()), batch_size):
        for name in random.sample(list(entrants), len(entrants)):
            answer, queries = entrants[name]
            for query in queries[start : start + batch_size]:
                began = perf_counter()
                page = answer(query)
                timings[name].milliseconds.append(1000 * (perf_counter() - began))
                timings[name].pages.append(page)
    return timings


def format_ratio(ratio: float, is_met: bool) -> str:
    """Format a ratio, and mark it if its target was missed."""
    return f"{ratio:.2f}x" + ("" if is_met else " MISSED")


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def print_head(*names: str) -> None:
    """Print the header of a Markdown table."""
    print_row(*names)
    print("|---" * len(names) + "|")

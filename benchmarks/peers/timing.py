"""Timing several answerers on the same questions, in turns, so that all meet the same noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from time import perf_counter

import numpy as np

from benchmarks.peers.questions import Answerer, Question


@dataclass
class Timing:
    milliseconds: list[float] = field(default_factory=list)
    pages: list[list[str]] = field(default_factory=list)

    @property
    def median(self) -> float:
        return float(np.median(self.milliseconds))

    @property
    def p99(self) -> float:
        return float(np.percentile(self.milliseconds, 99))


def in_turns(
    entrants: Mapping[str, tuple[Answerer, Sequence[Question]]], random: Random, turn: int
) -> dict[str, Timing]:
    """Each answers `turn` of its questions before the next has its go, in an order that is shuffled."""
    timings = {name: Timing() for name in entrants}
    for start in range(0, max(len(questions) for _, questions in entrants.values()), turn):
        for name in random.sample(list(entrants), len(entrants)):
            answer, questions = entrants[name]
            for question in questions[start : start + turn]:
                began = perf_counter()
                page = answer(question)
                timings[name].milliseconds.append(1000 * (perf_counter() - began))
                timings[name].pages.append(page)
    return timings


def judged(ratio: float, is_met: bool) -> str:
    return f"{ratio:.2f}x" + ("" if is_met else " MISSED")


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def print_head(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")

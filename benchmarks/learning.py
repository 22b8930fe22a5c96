"""How well and how fast Rankdesk learns a simulated market from newest-first pages.

    python -m benchmarks.learning [published] [quality] [interactions] [speed] [--seeds 5]

Quality is NDCG@10 against true appeal on 3,000 fresh pages. `published` calls LightGBM directly. The
others import two files into a temporary Rankdesk, train as `rankdesk train` does, and rank the whole market.
"""

import argparse
import os
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import lightgbm
import numpy as np

from benchmarks.learning_world import PAGE, World
from benchmarks.scratch import scratch_home
from rankdesk.analysis.learning import fitting
from rankdesk.analysis.learning.reports import Plan
from rankdesk.analysis.learning.runs import run_in_process
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.engine import rank
from strategies.search import Search
from strategies.search_areas import Circle, WholeMarket

CANDIDATES = 600
# The published figures name no settings. With the position, the default of 31 leaves reaches only about 0.96.
SMALL_TREES = {"objective": "lambdarank", "num_leaves": 7, "verbose": -1, "num_threads": 1}


def published(_desk: Desk, _folder: Path, seeds: range) -> None:
    """Reproduce the published NDCG figures with LightGBM alone, without and with position as a feature."""
    scores_by_seed = []
    for seed in seeds:
        world = World("published", seed)
        homes = np.column_stack([world.qualities, world.ages])
        shown = np.column_stack([homes[world.pages.ravel()], np.tile(np.arange(1, PAGE + 1), world.searches)])
        served, seed_scores = np.column_stack([homes, np.ones(world.homes)]), [world.true_ndcg(-world.ages)]
        for columns in (5, 6):
            table = lightgbm.Dataset(shown[:, :columns], world.booked.ravel(), group=[PAGE] * world.searches)
            booster = lightgbm.train(SMALL_TREES, table, 150)
            seed_scores.append(world.true_ndcg(booster.predict(served[:, :columns], num_threads=1)))
        scores_by_seed.append(seed_scores)
    names = ("newest first (published 0.491)", "a naive model (0.832)", "with the position (0.985)")
    for name, scores in zip(names, np.transpose(scores_by_seed), strict=True):
        _print_scores(name, scores)


def quality(desk: Desk, folder: Path, seeds: range) -> None:
    """Print the NDCG of Rankdesk's own training, with the qualities as attributes and as standard fields."""
    for as_attributes, name in ((True, "as kept columns"), (False, "as usual fields")):
        scores = []
        for seed in seeds:
            (world := World(f"{name} {seed}", seed)).store(desk, folder, as_attributes=as_attributes)
            scores.append(_train_and_score(desk, world, world.name))
        _print_scores(f"Rankdesk, qualities {name} (target 0.993)", scores)


def interactions(desk: Desk, folder: Path, seeds: range) -> None:
    """Where qualities interact, compare the tree shape that training chooses with the plain one."""
    chosen, plain = [], []
    for seed in seeds:
        (world := World(f"interactions {seed}", seed, interacts=True)).store(desk, folder, as_attributes=True)
        chosen.append(_train_and_score(desk, world, world.name))
        with patch.object(fitting, "SHAPES", fitting.SHAPES[-1:]):
            plain.append(_train_and_score(desk, world, f"plain {seed}"))
    _print_scores("with interactions, the shape that was chosen", chosen)
    _print_scores("with interactions, the plain shape", plain)


def speed(desk: Desk, folder: Path, _seeds: range) -> None:
    """Time ranking with a model of each tree shape, since the log decides which is served."""
    (world := World("speed", 40, interacts=True)).store(desk, folder, as_attributes=False)
    for shape in fitting.SHAPES:
        with patch.object(fitting, "SHAPES", [shape]):
            _train_and_score(desk, world, shape.name)
        snapshot, whole = desk.snapshot(), _whole_market(desk, world)
        catalog, strategy = snapshot.catalog, snapshot.registry.find(shape.name).strategy
        radius = np.sort(rank(catalog, strategy, whole).miles)[CANDIDATES - 1]
        for search in (replace(whole, area=Circle(radius)), whole):
            times = []
            for _ in range(300):
                start = time.thread_time()
                total = rank(catalog, strategy, search, search.market.page_size).total
                times.append(1000 * (time.thread_time() - start))
            median, p99 = np.percentile(times, [50, 99])
            print(f"{shape.name}, {total:,} candidates: median {median:.2f} ms, p99 {p99:.2f} ms (target 5)")


def _whole_market(desk: Desk, world: World) -> Search:
    market = desk.snapshot().market(world.name)
    return Search(market, market.centre, WholeMarket(market.id), datetime.now(UTC))


def _train_and_score(desk: Desk, world: World, name: str) -> float:
    """Train and save a model as the strategy `name`, print a report, and return its ranking's NDCG@10."""
    search, start, cpu_start = _whole_market(desk, world), time.perf_counter(), time.process_time()
    report = run_in_process(desk, SYSTEM, search.market, Plan(save_as=name))
    seconds, cpu_seconds, snapshot = (
        time.perf_counter() - start,
        time.process_time() - cpu_start,
        desk.snapshot(),
    )
    ranking = rank(snapshot.catalog, snapshot.registry.find(name).strategy, search)
    ndcg = world.true_ndcg(-ranking.ranks_of(snapshot.catalog.homes.rows_of(world.ids)))
    print(
        f"  {name}: {ndcg:.4f}, {report.training.shape}, trained in {seconds:.1f} s (target 30; "
        f"{cpu_seconds:.1f} s of this process's CPU), "
        f"leaning on {', '.join(importance.feature for importance in report.feature_importance)}",
        flush=True,
    )
    return ndcg


def _print_scores(name: str, scores: list[float]) -> None:
    print(f"{name}: mean {np.mean(scores):.4f}, from {min(scores):.4f} to {max(scores):.4f}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (published, quality, interactions, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print(f"Simulated. Load {os.getloadavg()[0]:.1f}")
    for name in options.parts:
        with scratch_home() as folder, open_desk() as desk:
            parts[name](desk, folder, range(1, options.seeds + 1))


if __name__ == "__main__":
    main()

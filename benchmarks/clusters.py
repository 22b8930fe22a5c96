"""Time to cluster one city for all zooms, beside npm's supercluster on the same points in the same run.

    python -m benchmarks.clusters HOMES.csv [--homes 22000]

The file needs `latitude` and `longitude` columns; its homes are repeated and jittered up to the number
asked for. Needs Node and npm, which installs supercluster into a temporary folder.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from rankdesk.search.clusters import cluster
from rankdesk.store.catalog.memory import release_memory
from strategies.base.arrays import Floats

RADIUS, LAST_ZOOM = 50, 16
WARM_UPS, ROUNDS = 10, 40

# Builds one index for each line it reads, and answers with the milliseconds that took.
PEER_SCRIPT = f"""
import {{readFileSync}} from "node:fs";
import {{createInterface}} from "node:readline";
import Supercluster from "supercluster";

const features = JSON.parse(readFileSync("points.json")).map((coordinates) => (
  {{type: "Feature", properties: {{}}, geometry: {{type: "Point", coordinates}}}}
));
for await (const _ of createInterface({{input: process.stdin}})) {{
  const start = performance.now();
  new Supercluster({{radius: {RADIUS}, maxZoom: {LAST_ZOOM}}}).load(features);
  console.log(performance.now() - start);
}}
"""


def city_points(file: Path, size: int, jitter: float) -> tuple[Floats, Floats]:
    """Return `size` latitudes and longitudes: the file's homes, then copies jittered by `jitter` degrees."""
    real = pd.read_csv(file, usecols=["latitude", "longitude"])[["latitude", "longitude"]].to_numpy()
    points = real[np.arange(size) % len(real)]
    points[len(real) :] += np.random.default_rng(0).normal(0, jitter, points[len(real) :].shape)
    return points[:, 0].copy(), points[:, 1].copy()


def time_both(folder: Path, latitudes: Floats, longitudes: Floats) -> tuple[float, float]:
    """Return the median milliseconds of Rankdesk and of supercluster, timed alternately."""
    (folder / "points.json").write_text(json.dumps(np.column_stack([longitudes, latitudes]).tolist()))
    (folder / "peer.mjs").write_text(PEER_SCRIPT)
    ours, theirs = [], []
    pipe = subprocess.PIPE
    with subprocess.Popen(["node", "peer.mjs"], cwd=folder, stdin=pipe, stdout=pipe, text=True) as peer:
        assert peer.stdin and peer.stdout
        for _ in range(WARM_UPS + ROUNDS):
            print(file=peer.stdin, flush=True)
            theirs.append(float(peer.stdout.readline()))
            start = time.perf_counter()
            cluster(latitudes, longitudes, RADIUS, LAST_ZOOM)
            ours.append((time.perf_counter() - start) * 1000)
    return statistics.median(ours[WARM_UPS:]), statistics.median(theirs[WARM_UPS:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--homes", type=int, default=22_000)
    options = parser.parse_args()
    release_memory()  # which sets the allocator, as in every process that has loaded homes
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["npm", "install", "--silent", "--prefix", name, "supercluster"], check=True)
        version = json.loads((folder / "node_modules/supercluster/package.json").read_text())["version"]
        print(f"{options.homes:,} homes, supercluster {version}, load {os.getloadavg()[0]:.1f}")
        for jitter in (0.0005, 0.002, 0.01):
            ours, theirs = time_both(folder, *city_points(options.file, options.homes, jitter))
            print(
                f"jitter {jitter}°: Rankdesk {ours:.1f} ms, supercluster {theirs:.1f} ms, "
                f"ratio {ours / theirs:.2f} (target 0.50)"
            )


if __name__ == "__main__":
    main()

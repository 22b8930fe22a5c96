"""Time and peak memory of `rankdesk import`, from start to exit, on generated files in a new database.

    python -m benchmarks.imports [--homes 1000000] [--tags 8] [--calendar-rows 10000000]
        [--traffic-homes 100000]

Homes have 20 columns, and traffic has 30 days in the layout of Google Analytics. Each of the two is imported
a second time, unchanged. Memory is the command's own; Postgres runs beside it. Needs Linux or macOS.
"""

import argparse
from multiprocessing import get_context
from pathlib import Path

from benchmarks.commands import measure_command
from benchmarks.scratch import scratch_home
from rankdesk.store.startup import open_desk

NIGHTS = 365
TRAFFIC_DAYS = 30
FIRST_ID = 10**17


def write_files(folder: Path, size: int, tags: int, calendar_rows: int, traffic_homes: int) -> None:
    """Write generated `homes.csv`, `calendar.csv` and `traffic.csv` in `folder`."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    ids = FIRST_ID + random.permutation(size) * 7919
    amenities = np.array([f'"Amenity no {number}"' for number in range(500)], object)
    days = pd.date_range("2026-01-01", periods=NIGHTS).strftime("%Y-%m-%d").to_numpy()
    homes = pd.DataFrame(
        {
            "id": ids,
            "name": [f"Bright café loft, number {number}" for number in range(size)],
            "neighbourhood": random.integers(78701, 78760, size),
            "latitude": random.normal(30.27, 0.1, size).round(6),
            "longitude": random.normal(-97.74, 0.1, size).round(6),
            "accommodates": random.integers(1, 17, size),
            "bedrooms": random.integers(0, 7, size),
            "price": [f"${price:,.2f}" for price in random.lognormal(5.2, 0.8, size).round()],
            "review_scores_rating": random.uniform(3.5, 5, size).round(2),
            "number_of_reviews": random.integers(0, 600, size),
            "room_type": random.choice(["Entire home/apt", "Private room"], size),
            "amenities": [
                f"[{', '.join(home_tags)}]" for home_tags in random.choice(amenities, (size, tags))
            ],
            "host_id": random.integers(1, size // 3 + 2, size),
            "minimum_nights": random.integers(1, 31, size),
            "first_review": random.choice(days, size),
            "picture_url": [f"https://photos.example/{home}.jpg" for home in ids],
            "estimated_revenue_l365d": random.integers(0, 90_000, size),
            "last_review": random.choice(days, size),
            "availability_365": random.integers(0, 366, size),
            "instant_bookable": random.choice(["t", "f"], size),
        }
    )
    homes.to_csv(folder / "homes.csv", index=False)
    calendar_ids = ids[: calendar_rows // NIGHTS]
    calendar = {
        "listing_id": calendar_ids.repeat(NIGHTS),
        "date": np.tile(days, len(calendar_ids)),
        "available": random.choice(["t", "f"], len(calendar_ids) * NIGHTS),
        "minimum_nights": random.integers(1, 5, len(calendar_ids)).repeat(NIGHTS),
    }
    pd.DataFrame(calendar).to_csv(folder / "calendar.csv", index=False)
    traffic_ids = ids[:traffic_homes]
    rows = len(traffic_ids) * TRAFFIC_DAYS
    past = pd.date_range(end=pd.Timestamp.now() - pd.Timedelta(days=1), periods=TRAFFIC_DAYS)
    traffic = {
        "Date": past.strftime("%Y%m%d").to_numpy().repeat(len(traffic_ids)),
        "Item ID": np.tile(traffic_ids, TRAFFIC_DAYS),
        "Items viewed": random.poisson(random.lognormal(2, 1, rows)),
        "Item revenue": (random.lognormal(6, 0.8, rows) * (random.random(rows) < 0.05)).round(2),
    }
    pd.DataFrame(traffic).sort_values("Items viewed", ascending=False).to_csv(
        folder / "traffic.csv", index=False
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=1_000_000)
    parser.add_argument("--tags", type=int, default=8, help="tags for each home")
    parser.add_argument("--calendar-rows", type=int, default=10_000_000)
    parser.add_argument("--traffic-homes", type=int, default=100_000)
    options = parser.parse_args()
    with scratch_home() as folder:
        # In a process of its own, because a child's peak memory starts from its parent's.
        writer = get_context("spawn").Process(
            target=write_files,
            args=(folder, options.homes, options.tags, options.calendar_rows, options.traffic_homes),
        )
        writer.start()
        writer.join()
        with open_desk():
            calendar = ["calendar"] if options.calendar_rows >= NIGHTS else []
            traffic = ["traffic", "traffic"] if options.traffic_homes else []
            for kind in ["homes", "homes", *calendar, *traffic]:
                file = folder / f"{kind}.csv"
                measure_command(file, "import", kind, file, "--market", "Austin")


if __name__ == "__main__":
    main()

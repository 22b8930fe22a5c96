import csv
from pathlib import Path

import pytest

from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.merchandising.publishing.versions import copy_strategy
from tests.strategies.builders import spot

CENTRES = {"Nashville": (36.16, -86.78), "Basel": (47.55, 7.59)}


@pytest.fixture
def markets(desk, actor, tmp_path):
    """Nashville, in miles, and Basel, in kilometres. Home n is n / 10 miles out; outer homes sleep more."""
    path = tmp_path / "homes.csv"
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(
            ["id", "market", "name", "latitude", "longitude", "capacity", "five_star_reviews", "price"]
        )
        for market, centre in CENTRES.items():
            for n in range(1, 81):
                place, price = spot(n / 10, 90 * n, centre), 100 + n if market == "Nashville" else None
                rows.writerow([f"{market}-{n}", market, f"Home no. {n}", *place, 1 + n // 10, 9, price])
    import_homes(desk, actor, path)


@pytest.fixture
def summer(desk, actor):
    """Version 1 of a strategy of one's own."""
    return copy_strategy(desk, actor, "priority", "Summer")


@pytest.fixture
def example():
    """A file that every later release must still open, with the same meaning. Never edit it."""
    return Path(__file__).with_name("format-1.json")

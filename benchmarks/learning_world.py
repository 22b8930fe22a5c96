"""A made-up market whose homes' true appeal is known, and a log of newest-first pages in it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from rankdesk.analysis.learning.log import QueryGroups
from rankdesk.analysis.learning.ndcg import ndcg, ranks_by
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.store.desk import Desk

QUALITIES = ("gap", "praise", "pictures", "slowness")
EFFECTS = (-1, 0.8, 0.3, -0.5)
PAGE = 20


@dataclass
class World:
    """A simulated market and its search log. Bookings follow true appeal, with a position bias of 1/position.

    `pages` has the home numbers of each logged search, and `held_out` those of the unlogged pages on which an
    order is evaluated. With `interacts`, appeal also depends on products of qualities.
    """

    name: str
    seed: int
    homes: int = 5_000
    searches: int = 30_000
    days: int = 60
    interacts: bool = False

    def __post_init__(self) -> None:
        self.random = random = np.random.default_rng(self.seed)
        self.qualities, self.ages = random.normal(size=(self.homes, 4)), random.uniform(0, 365, self.homes)
        gap, praise, pictures, slowness = self.qualities.T
        interaction = 0.8 * gap * praise - 0.6 * pictures * slowness
        self.appeal = 1 / (1 + np.exp(2 - self.qualities @ EFFECTS - self.interacts * interaction))
        self.pages, self.held_out = self._pages(self.searches), self._pages(3_000)
        self.booked = random.random(self.pages.shape) < self.appeal[self.pages] / np.arange(1, PAGE + 1)
        self.ids = np.array([f"{self.name}-{number}" for number in range(self.homes)])

    def _pages(self, number: int) -> np.ndarray:
        pages = np.array([self.random.choice(self.homes, PAGE, replace=False) for _ in range(number)])
        return np.take_along_axis(pages, self.ages[pages].argsort(axis=1), axis=1)

    def true_ndcg(self, scores: np.ndarray) -> float:
        """Return the NDCG@10, against true appeal, of ordering the held-out pages by one score per home."""
        shown, lists = self.held_out.ravel(), QueryGroups.from_sizes(np.full(len(self.held_out), PAGE))
        return float(ndcg(self.appeal[shown], ranks_by(-scores[shown], lists), lists).mean())

    def store(self, desk: Desk, folder: Path, *, as_attributes: bool) -> None:
        """Import the homes and the log as a user would.

        The qualities become custom attributes with `as_attributes`, and standard fields otherwise. Location,
        size, rating and a serial number are noise features.
        """
        random, start = self.random, datetime.now(UTC) - timedelta(self.days + 1)
        gap, praise, pictures, slowness = self.qualities.T
        homes = {
            "id": self.ids,
            "latitude": random.normal(36, 0.04, self.homes),
            "longitude": random.normal(self.seed - 90, 0.05, self.homes),
            "capacity": random.integers(1, 9, self.homes),
            "rating": random.uniform(3.5, 5, self.homes).round(2),
            "listed_on": [start.date() - timedelta(int(age)) for age in self.ages],
            "serial": random.permutation(self.homes),
        }
        attributes = dict(zip(QUALITIES, self.qualities.T.round(4), strict=True)) if as_attributes else {}
        fields = {
            "price": (150 * np.exp(0.3 * gap)).round(2),
            "reviews": (40 * np.exp(0.7 * praise)).round().astype(int),
            "photo_count": (25 + 6 * pictures).clip(0).round().astype(int),
            "reply_hours": (3 * np.exp(slowness)).round(2),
        }
        pd.DataFrame(homes | (attributes or fields)).to_csv(folder / "homes.csv", index=False)
        import_homes(desk, SYSTEM, folder / "homes.csv", self.name, Options(keep=("serial", *attributes)))
        seconds = np.sort(random.uniform(0, self.days * 86_400, self.searches)) + start.timestamp()
        events = {
            "search_id": np.repeat([f"{self.name}-s{number}" for number in range(self.searches)], PAGE),
            "searched_at": seconds.astype(int).repeat(PAGE),
            "home_id": self.ids[self.pages.ravel()],
            "position": np.tile(np.arange(1, PAGE + 1), self.searches),
            "clicked": self.booked.ravel().astype(int),
            "booked": self.booked.ravel().astype(int),
        }
        pd.DataFrame(events).to_csv(folder / "events.csv", index=False)
        import_events(desk, SYSTEM, folder / "events.csv", self.name)

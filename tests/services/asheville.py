"""A small made-up Asheville, in the files that the manual's examples name."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from tests.inventory.reposts.photos import photo_folder
from tests.support.manual import blocks

IDS = np.array(["155305", "17", "42", "99", "1041", "1042", *map(str, range(2000, 2074))])
AREAS = ("28801", "Downtown", "River Arts")
SEARCHES, SHOWN = 600, 8


def write_files(folder):
    random, now = np.random.default_rng(1), datetime.now(UTC)
    homes = _homes(random)
    nights = pd.MultiIndex.from_product([IDS, pd.date_range("2025-09-22", periods=200)], names=["id", "date"])
    days = pd.MultiIndex.from_product([IDS, pd.date_range(end=now.date(), periods=8)], names=["id", "date"])
    views = random.integers(1, 90, len(days))
    tables = {
        "listings.csv.gz": homes,
        "calendar.csv.gz": nights.to_frame().assign(available=random.random(len(nights)) < 0.8),
        "items-by-day.csv": days.to_frame().assign(views=views, revenue=views % 7 * 100),
        "impressions.csv": _impressions(random, homes, now),
        "hashes.csv": pd.DataFrame({"id": ["1041", "1042"], "photo_hash": "c3a5f00f1e2d4b69"}),
        "hotels.csv": pd.DataFrame({"osm_id": ["n1"], "POINT_X": -77.9, "POINT_Y": 34.2}),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    pd.DataFrame({"id": IDS[:3], "priority": 70}).to_excel(folder / "priorities.xlsx", index=False)
    corners = [[-82.57, 35.58], [-82.53, 35.58], [-82.55, 35.62], [-82.57, 35.58]]
    outline = {"type": "Polygon", "coordinates": [corners]}
    area = {"type": "Feature", "properties": {"name": AREAS[0]}, "geometry": outline}
    (folder / "neighbourhoods.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [area]})
    )
    (folder / "rooms.csv").write_text(blocks("docs/guides/rooms.md", "csv")[0], "utf-8")
    photo_folder(folder / "photos", "17")


def _homes(random):
    size = len(IDS)
    homes = {
        "id": IDS,
        "name": [f"River Arts loft {home}" for home in IDS],
        "area": random.choice(AREAS, size),
        "latitude": random.normal(35.595, 0.02, size),
        "longitude": random.normal(-82.551, 0.02, size),
        "capacity": [6, *random.integers(2, 9, size - 1)],
        "price": random.integers(80, 400, size),
        "rating": random.uniform(4, 5, size).round(2),
        "reviews": random.integers(0, 200, size),
        "owner_id": random.integers(1, 30, size),
        "address": ["1 Oak St" if home in ("1041", "1042") else f"{home} Elm St" for home in IDS],
    }
    return pd.DataFrame(homes)


def _impressions(random, homes, now):
    shown = np.concatenate([random.choice(len(homes), SHOWN, replace=False) for _ in range(SEARCHES)])
    search = np.arange(SEARCHES).repeat(SHOWN)
    booked = random.random(len(shown)) < homes["reviews"].to_numpy()[shown] / 1500
    return pd.DataFrame(
        {
            "search_id": [f"s{number}" for number in search],
            "visitor_id": [f"v{number}" for number in search],
            "member_id": np.where(search < 5, "m1", ""),
            "searched_at": [now - timedelta(hours=int(number) + 24) for number in search],
            "home_id": IDS[shown],
            "position": np.tile(np.arange(1, SHOWN + 1), SEARCHES),
            "clicked": booked | (random.random(len(shown)) < 0.2),
            "booked": booked,
            "revenue": np.where(booked, "500", ""),
            "experiment": "spring-test",
            "arm": np.where(search % 10, "old", "new"),
        }
    )

"""Generated history for real homes, as the files that each importer takes."""

import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

NIGHTS, DAYS, PHOTOS, SHOWN = 90, 30, 5, 20
SEARCHES_PER_COPY, MEMBERS = 10_000, 500
TWINS = ("twin-a", "twin-b")


def write_history_files(folder: Path, exported: pd.DataFrame, copies: int) -> None:
    """Write the files, with `copies` copies of each exported home, up to 300 m apart.

    The number of searches grows in proportion.
    """
    random, today = np.random.default_rng(), pd.Timestamp(datetime.now(UTC).date())
    homes = _with_copies(random, exported, copies)
    ids = homes["id"].to_numpy()
    nights = _by_day(ids, pd.date_range(today, periods=NIGHTS))
    days = _by_day(ids, pd.date_range(end=today - pd.Timedelta(days=1), periods=DAYS))
    views = random.integers(1, 90, len(days))
    hashes = random.integers(2**63, size=(len(ids), PHOTOS))
    hashes[-1] = hashes[-2]
    tables = {
        "homes": homes,
        "calendar": nights.assign(available=random.random(len(nights)) < 0.7),
        "traffic": days.assign(views=views, revenue=(views % 13 == 0) * 400),
        "events": _impressions(random, homes, SEARCHES_PER_COPY * copies),
        "photos": pd.DataFrame(
            {"id": ids.repeat(PHOTOS), "photo_hash": [f"{photo_hash:016x}" for photo_hash in hashes.flat]}
        ),
        "priorities": pd.DataFrame({"id": ids[::10], "priority": random.integers(20, 90, len(ids[::10]))}),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "areas.geojson").write_text(json.dumps(_outlines(homes)))


def _with_copies(random: np.random.Generator, homes: pd.DataFrame, times: int) -> pd.DataFrame:
    """Return the homes with their jittered copies, and two twins at one address for the repost commands."""
    copies = [homes.assign(id=homes["id"] + f"-{copy}") for copy in range(1, times)]
    for copy in copies:
        copy[["latitude", "longitude"]] += random.uniform(-0.002, 0.002, (len(copy), 2))
    twins = homes.iloc[[0, 0]].assign(id=TWINS, address="1 Oak St")
    return pd.concat([homes, *copies, twins], ignore_index=True)


def _by_day(ids: np.ndarray, days: pd.DatetimeIndex) -> pd.DataFrame:
    return pd.DataFrame({"id": ids.repeat(len(days)), "date": np.tile(days.strftime("%Y-%m-%d"), len(ids))})


def _impressions(random: np.random.Generator, homes: pd.DataFrame, searches: int) -> pd.DataFrame:
    """Generate a search log.

    Guests search at the first result's location, prefer many reviews and low prices, and have a position
    bias.
    """
    search, offset = np.arange(searches).repeat(SHOWN), np.tile(np.arange(SHOWN), searches)
    shown = homes.iloc[(random.integers(len(homes), size=searches)[search] + offset) % len(homes)]
    appeal = (shown["reviews"].rank(pct=True) + 1 - shown["price"].rank(pct=True)).fillna(1).to_numpy()
    draws = random.random(len(shown)) * np.sqrt(1 + offset) / appeal**2
    ages = pd.to_timedelta(random.uniform(1, DAYS, searches), "D")
    columns = {
        "search_id": np.char.add("s", search.astype(str)),
        "visitor_id": np.char.add("v", (search // 2).astype(str)),
        "member_id": np.where(search < 10 * MEMBERS, np.char.add("m", (search // 10).astype(str)), ""),
        "searched_at": (pd.Timestamp.now(UTC) - ages).strftime("%Y-%m-%dT%H:%M:%SZ")[search],
        "search_lat": shown["latitude"].to_numpy()[search * SHOWN],
        "search_lon": shown["longitude"].to_numpy()[search * SHOWN],
        "home_id": shown["id"].to_numpy(),
        "position": offset + 1,
        "clicked": draws < 0.15,
        "booked": draws < 0.015,
        "revenue": np.where(draws < 0.015, "500", ""),
        "experiment": "past",
        "arm": np.where(search // 2 % 2, "old", "new"),
    }
    return pd.DataFrame(columns)


def _outlines(homes: pd.DataFrame) -> dict[str, object]:
    features = [
        {
            "type": "Feature",
            "properties": {"name": str(area)},
            "geometry": shapely.multipoints(area_homes[["longitude", "latitude"]])
            .convex_hull.buffer(0.001)
            .__geo_interface__,
        }
        for area, area_homes in homes.groupby("area")
    ]
    return {"type": "FeatureCollection", "features": features}

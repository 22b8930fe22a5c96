"""The benchmark datasets: real homes, jittered and repeated, each set in a Rankdesk of its own.

A home has the location, size, price and reviews of a home of one city. Its name, photo, first tags and year
of calendar, with the minimum stays, are those of an Asheville home. One in twenty has a priority.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import select

from models import CalendarRow
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.settings import Settings
from rankdesk.inventory.calendars import store_calendars
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.index.calendar import PackedCalendar
from strategies.index.nights import NIGHTS_PER_WORD

TAGS = 10
# Calendars are shifted into the future, since a stay in the past finds nothing. A shift by whole weeks and
# whole bitmap words keeps the weekdays and the packed bits as they are.
DAYS_SHIFTED = 40 * 7 * NIGHTS_PER_WORD
NASHVILLE, AUSTIN = "nashville-2021-02.csv.gz", "austin-2023-09-summary.csv.gz"
ASHEVILLE, CALENDAR = "asheville-2025-09.csv.gz", "asheville-2025-09-calendar.csv.gz"


@dataclass(frozen=True)
class Dataset:
    """A dataset of `homes` homes in `cities` markets, repeated from an Inside Airbnb `file`."""

    name: str
    file: str
    homes: int
    cities: int = 1


DATASETS = {
    dataset.name: dataset
    for dataset in (
        Dataset("6k", NASHVILLE, 6137),
        Dataset("22k", NASHVILLE, 22_000),
        Dataset("1m", NASHVILLE, 1_000_000, cities=163),
        Dataset("austin", AUSTIN, 14_861),
    )
}

# Cities stand on a sheared grid, so that no two share a latitude or a longitude.
REPEAT_HOMES = """
SELECT setseed(0.5);
CREATE TEMPORARY TABLE sources ON COMMIT DROP AS
    SELECT homes.*, markets.name AS source,
        row_number() OVER (PARTITION BY market_id ORDER BY homes.id) - 1 AS n
    FROM homes JOIN markets ON markets.id = market_id;
CREATE TEMPORARY TABLE cities ON COMMIT DROP AS
    SELECT n, 'City ' || n AS name, ((n + 6) % 13 - 6) * 1.7 + n / 13 * 0.13 AS north,
        n / 13 * -3.0 + n % 13 * 0.23 AS east
    FROM generate_series(0, {cities} - 1) AS n;
INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit, cluster_radius,
        cluster_last_zoom)
    SELECT cities.name, latitude + north, longitude + east, time_zone, currency, distance_unit,
        cluster_radius, cluster_last_zoom
    FROM cities, markets WHERE markets.name = 'Places' ORDER BY n;
CREATE TEMPORARY TABLE copies ON COMMIT DROP AS
    SELECT n, (1e18 + floor(random() * 8e11)::numeric * 1e7 + n)::text AS id, n * {cities} / {homes} AS city,
        n % (SELECT count(*) FROM sources WHERE source = 'Places') AS place,
        n % (SELECT count(*) FROM sources WHERE source = 'Looks') AS look
    FROM generate_series(0::bigint, {homes} - 1) AS n;
INSERT INTO homes (id, market_id, revision, name, area, latitude, longitude, capacity, bedrooms, price,
        rating, reviews, home_type, tags, owner_id, min_nights, listed_on, photo_url, revenue)
    SELECT copies.id, markets.id, {revision}, look.name || ' #' || copies.n % 997, place.area,
        place.latitude + north + (random() - 0.5) / 500, place.longitude + east + (random() - 0.5) / 500,
        coalesce(place.capacity, look.capacity), look.bedrooms, place.price,
        coalesce(place.rating, look.rating), place.reviews, place.home_type, look.tags[:{tags}],
        place.owner_id || city, look.min_nights, look.listed_on, look.photo_url || '?' || copies.n,
        look.revenue
    FROM copies JOIN cities ON cities.n = city JOIN markets USING (name)
        JOIN sources AS place ON (place.source, place.n) = ('Places', copies.place)
        JOIN sources AS look ON (look.source, look.n) = ('Looks', copies.look)
    ORDER BY copies.id;
INSERT INTO calendars (home_id, revision, first_night, last_night, blocked, min_nights)
    SELECT copies.id, {revision}, first_night, last_night, blocked, calendars.min_nights
    FROM copies JOIN sources AS look ON (look.source, look.n) = ('Looks', copies.look)
        JOIN calendars ON home_id = look.id
    ORDER BY copies.n;
INSERT INTO priorities (home_id, score, reason, set_in, added_in)
    SELECT id, floor(random() * 101), 'Benchmark', {revision}, {revision} FROM copies WHERE n % 20 = 0;
DELETE FROM markets WHERE name IN ('Places', 'Looks');
"""


def home_of(dataset: Dataset, folder: Path) -> Path:
    return folder / dataset.name / "rankdesk"


@contextmanager
def open_dataset(dataset: Dataset, folder: Path) -> Iterator[Desk]:
    """Open the database of a dataset in `folder`."""
    with open_desk(Settings(home=home_of(dataset, folder), database_url=None)) as desk:
        yield desk


def shift_calendar(calendar: PackedCalendar) -> PackedCalendar:
    """Move a calendar into the future, with only what every peer applies: blocked nights and minimums."""
    first, last, blocked, minimums = calendar[:4]
    pairs = np.frombuffer(minimums, "<u2").reshape(-1, 2) + np.array([DAYS_SHIFTED, 0], "<u2")
    return PackedCalendar(first + DAYS_SHIFTED, last and last + DAYS_SHIFTED, blocked, pairs.tobytes())


def prepare(dataset: Dataset, folder: Path, files: Path) -> None:
    """Build a dataset's database, unless the folder has it already."""
    from rankdesk.ingest.kinds.calendar.importer import import_calendar
    from rankdesk.ingest.kinds.homes.importer import import_homes

    done = folder / dataset.name / f"prepared for {DAYS_SHIFTED} days ahead"
    if done.exists():
        return
    if done.parent.exists():
        shutil.rmtree(done.parent)
    with open_dataset(dataset, folder) as desk:
        import_homes(desk, SYSTEM, files / dataset.file, "Places")
        import_homes(desk, SYSTEM, files / ASHEVILLE, "Looks")
        import_calendar(desk, SYSTEM, files / CALENDAR, "Looks")
        with desk.write(SYSTEM, "import", "Repeated the homes") as write:
            write.change.removes_homes = True
            calendars = load_calendars(write.session, write.session.scalars(select(CalendarRow.home_id)))
            store_calendars(
                write, {home_id: shift_calendar(calendar) for home_id, calendar in calendars.items()}
            )
            script = REPEAT_HOMES.format(
                cities=dataset.cities, homes=dataset.homes, tags=TAGS, revision=write.revision
            )
            driver_connection(write.session).execute(script.encode())
        with desk.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    done.touch()

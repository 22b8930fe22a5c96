"""The engine agrees with the reference on real homes, as an import stores them."""

from datetime import UTC, date, datetime

import pandas as pd
import pytest

from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from tests.strategies.agreement import assert_agree

NOW = datetime(2025, 9, 25, 12, tzinfo=UTC)
MARCH_STAY = {"check_in": date(2026, 3, 6), "check_out": date(2026, 3, 9)}
# Its last night is the last one in the file.
LATE_STAY = {"check_in": date(2026, 9, 19), "check_out": date(2026, 9, 22)}


def stored(desk):
    catalog = desk.snapshot().catalog
    (market,) = catalog.markets.values()
    homes = [catalog.homes.record(row) | {"market": market.name} for row in range(len(catalog.homes))]
    settings = {"centre": tuple(market.centre), "time_zone": market.time_zone, "currency": market.currency}
    return catalog, homes, {market.name: settings}


def read_nights(homes, path, is_wanted):
    """Give the reference the wanted nights from the calendar file itself."""
    nights, by_id = pd.read_csv(path, dtype={"listing_id": str}), {home["id"]: home for home in homes}
    for row in nights[is_wanted(nights.date)].sort_values("date").itertuples():
        home, night = by_id[row.listing_id], date.fromisoformat(row.date)
        home["last_night"] = night
        home.setdefault("minimums", {})[night] = row.minimum_nights
        home.setdefault("maximums", {})[night] = row.maximum_nights
        if isinstance(row.price, str):
            home.setdefault("prices", {})[night] = float(row.price.strip("$").replace(",", ""))
        if row.available == "f":
            home.setdefault("blocked", set()).add(night)


def check(catalog, homes, markets, searches):
    for search in searches:
        assert assert_agree(catalog, homes, markets, {"now": NOW} | search) > 0, search


@pytest.mark.slow
@pytest.mark.parametrize("name", ["nashville-2021-02", "jersey-city-2019-04", "austin-2023-09-summary"])
def test_a_real_market(desk, actor, real_file, name):
    import_homes(desk, actor, real_file(f"markets/{name}.csv.gz"), "Real")
    catalog, homes, markets = stored(desk)
    off_centre = homes[len(homes) // 3]
    searches = [
        {"market": "Real"},
        {"centre": (off_centre["latitude"], off_centre["longitude"]), "max_price": 150},
    ]
    if any(home["cleaning_fee"] for home in homes):
        searches.append({"market": "Real", "guests": 4, "max_price": 150} | MARCH_STAY)
    check(catalog, homes, markets, searches)


@pytest.mark.slow
def test_asheville_with_its_calendar(desk, actor, real_file):
    path = real_file("markets/asheville-2025-09-calendar.csv.gz")
    import_homes(desk, actor, real_file("markets/asheville-2025-09.csv.gz"), "Asheville")
    import_calendar(desk, actor, path, "Asheville")
    catalog, homes, markets = stored(desk)

    read_nights(homes, path, lambda days: days.between("2026-03-03", "2026-03-12") | (days >= "2026-09-18"))

    downtown = {"centre": (35.5951, -82.5515)}
    searches = [
        {"market": "Asheville"},
        downtown | MARCH_STAY | {"guests": 6},
        downtown | MARCH_STAY | {"flex_days": 3, "max_price": 150},
        downtown | LATE_STAY,
        downtown | {"radius": 6, "tags": ("wifi",), "keyword": "hot tub", "bedrooms": 2},
    ]
    check(catalog, homes, markets, searches)
    a_night_too_long = downtown | LATE_STAY | {"check_out": date(2026, 9, 23), "now": NOW}
    assert assert_agree(catalog, homes, markets, a_night_too_long) == 0


@pytest.mark.slow
def test_asheville_with_its_nightly_prices(desk, actor, real_file):
    path = real_file("markets/asheville-2021-10-part-calendar.csv.gz")
    import_homes(desk, actor, real_file("markets/asheville-2021-10-part.csv.gz"), "Asheville")
    import_calendar(desk, actor, path, "Asheville")
    catalog, homes, markets = stored(desk)
    read_nights(homes, path, lambda days: days.between("2021-12-20", "2022-02-10"))
    then = {"market": "Asheville", "now": datetime(2021, 11, 1, 12, tzinfo=UTC)}
    new_year = then | {"check_in": date(2021, 12, 30), "check_out": date(2022, 1, 2), "max_price": 200}
    month = then | {"check_in": date(2022, 1, 3), "check_out": date(2022, 2, 4)}
    check(catalog, homes, markets, [new_year, new_year | {"flex_days": 7}, month])

"""Public exports, checked against a plain reading of the same files."""

import csv
import gzip
import json
import re
from collections import defaultdict

import pytest

from tests.ingest.files import stored_homes
from tests.support.stock import order_of


def plain_rows(path, encoding="utf-8-sig", **dialect):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding=encoding, newline="") as file:
        return list(csv.DictReader(file, **dialect))


def number(text, divisor=1):
    return pytest.approx(float(text.strip("$ ").replace(",", "")) / divisor) if text else None


def fields(desk, *names):
    return {id: tuple(home[name] for name in names) for id, home in stored_homes(desk).items()}


@pytest.fixture
def run(command):
    return lambda kind, path, *options: command(
        "import", kind, path, "--market", "Here", "--format", "json", *options
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "homes", "stars", "area"),
    [
        ("nashville-2021-02", 6137, 20, "neighborhood"),
        ("jersey-city-2019-04", 2651, 20, "neighbourhood_cleansed"),
        ("austin-2023-09-summary", 14861, 1, "neighbourhood"),
    ],
)
def test_a_market_imports_with_only_its_name(desk, run, real_file, name, homes, stars, area):
    path = real_file(f"markets/{name}.csv.gz")
    assert run("homes", path).json["added"] == homes
    stored = fields(desk, "latitude", "longitude", "price", "rating", "area")
    for row in (rows := plain_rows(path)):
        rating = row.get("review_scores_rating")
        assert stored[row["id"]] == (
            *(number(row[name]) for name in ("latitude", "longitude", "price")),
            number(rating, stars) if rating and float(rating) else None,
            row[area],
        )
    terms = {"extra_guest_fee": "extra_people", "max_nights": "maximum_nights"}
    terms |= {name: name for name in ("cleaning_fee", "guests_included", "bathrooms")}
    stored = fields(desk, *terms, "weekly_discount", "monthly_discount", "url")
    for row in rows:
        given = (number(row.get(header)) for header in terms.values())
        assert stored[row["id"]] == (*given, None, None, row.get("listing_url"))


@pytest.mark.slow
def test_asheville_is_updated_outlined_and_searched_by_its_calendar(desk, run, real_file):
    june, september = (real_file(f"markets/asheville-2025-{month}.csv.gz") for month in ("06", "09"))
    old, new = ({row["id"]: row for row in plain_rows(path)} for path in (june, september))
    assert run("homes", june).json["added"] == len(old) == 2876
    report = run("homes", september, "--deactivate-missing").json
    assert (report["added"], report["deactivated"]) == (len(new.keys() - old), len(old.keys() - new))
    stored = fields(desk, "price", "revenue", "address", "confirmed_on")
    tags = {id: set(own or ()) for id, (own,) in fields(desk, "tags").items()}
    for id, row in new.items():
        assert stored[id] == (number(row["price"]), number(row["estimated_revenue_l365d"]), None, None)
        assert tags[id] == {re.sub(r"\s", " ", tag).strip() for tag in json.loads(row["amenities"])}
    assert run("areas", real_file("markets/asheville-areas.geojson")).json["added"] == 8

    calendar = real_file("markets/asheville-2025-09-calendar.csv.gz")
    assert run("calendar", calendar).json["rows"] == 1_040_980
    nights = defaultdict(list)
    with gzip.open(calendar, "rt") as file:
        stay = (line for line in file if ",2026-03-1" in line and line.partition(",")[2][9] in "234")
        for row in csv.DictReader(stay, next(csv.reader([next(file)]))):
            nights[row["listing_id"]].append(row)
    bookable = {
        id
        for id, own in nights.items()
        if all(night["available"] == "t" for night in own)
        and int(own[0]["minimum_nights"]) <= 3
        and int(new[id]["accommodates"]) >= 6
    }
    search = {"guests": 6, "check_in": "2026-03-12", "check_out": "2026-03-15", "as_of": "2025-09-22"}
    assert bookable and set(order_of(desk, market="Here", **search)) == bookable


@pytest.mark.slow
def test_semicolons_and_one_column_of_coordinates(desk, run, real_file):
    path = real_file("as-saved/madrid-semicolons.csv")
    assert run("homes", path).json["added"] == 300
    assert fields(desk, "latitude", "longitude", "price", "area") == {
        row["Room ID"]: (
            *map(float, row["Coordinates"].split(",")),
            float(row["Room Price"]),
            row["Neighbourhood"],
        )
        for row in plain_rows(path, delimiter=";")
    }
    assert desk.snapshot().market("Here").currency == "EUR"


def test_decimal_commas_under_headers_that_need_mapping(desk, run, real_file):
    path = real_file("as-saved/argentina-decimal-commas.csv")
    refused = run("homes", path).err
    assert "--column FIELD=HEADER" in refused and "POINT_X" in refused
    mapping = ("--column=id=osm_id", "--column=latitude=POINT_Y", "--column=longitude=POINT_X")
    assert run("homes", path, *mapping).json["added"] == 300
    assert fields(desk, "latitude", "longitude") == {
        row["osm_id"]: tuple(float(row[name].replace(",", ".")) for name in ("POINT_Y", "POINT_X"))
        for row in plain_rows(path, delimiter=";")
    }


def test_ids_damaged_by_excel(desk, run, real_file):
    path = real_file("as-saved/asheville-ids-damaged-by-excel.csv")
    refused = run("homes", path).err
    assert "150 of 300 rows" in refused and "E+17” was rounded by a spreadsheet" in refused
    assert stored_homes(desk) == {}
    assert run("homes", path, "--skip-bad-rows").json["skipped"] == 150
    assert stored_homes(desk).keys() == {row["id"] for row in plain_rows(path) if row["id"].isdigit()}


def test_other_headers(desk, run, real_file):
    path = real_file("as-saved/new-york-other-headers.csv")
    assert run("homes", path).json["added"] == 49
    assert fields(desk, "name", "longitude", "price") == {
        row["id"]: (row["NAME"].strip() or None, float(row["long"]), number(row["price"]))
        for row in plain_rows(path)
    }


def test_a_legacy_encoding(desk, run, real_file):
    path = real_file("as-saved/restaurants-legacy-encoding.csv")
    assert run("homes", path).json["added"] == 300
    assert fields(desk, "name", "latitude") == {
        row["Restaurant ID"]: (row["Restaurant Name"].strip(), float(row["Latitude"]))
        for row in plain_rows(path, "latin-1")
    }


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-coordinates", "a home without a place cannot be ranked"),
        ("traffic-ga4-layout", "those of traffic"),
    ],
)
def test_a_file_without_coordinates_says_why_it_cannot_be_ranked(desk, run, real_file, name, cause):
    assert cause in run("homes", real_file(f"as-saved/{name}.csv")).err
    assert stored_homes(desk) == {}

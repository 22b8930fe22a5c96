"""Files of homes as other programs write them: wrapped rows, rounded ids, currencies and other formats."""

import gzip
import json
import zipfile
from datetime import date

import numpy as np
import pytest

from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.reader import read_table
from tests.ingest.files import stored_homes, write_rows, write_workbook
from tests.ingest.parsing.test_reader import read, refusal

LINES = ["id,name,lat,lon", '1,"Calm, bright flat by the lake",47.31,8.51', "2,Plain room,47.32,8.52"]


def point(east, north, **properties):
    geometry = {"type": "Point", "coordinates": [east, north]}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def save_features(path, features):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.parametrize("wrapped", [{1}, {1, 2}, {0, 1, 2}])
def test_rows_saved_whole_in_one_cell_are_read(file, tmp_path, wrapped):
    expected = read(file(*LINES))
    quoted = [
        '"{}"'.format(line.replace('"', '""')) if at in wrapped else line for at, line in enumerate(LINES)
    ]
    assert read(file(*quoted)) == expected
    assert read(write_workbook(tmp_path / "homes.xlsx", Homes=[[line] for line in LINES])) == expected


@pytest.mark.parametrize(
    "line",
    [
        '"3,A calm flat by the lake,47.3"',
        "#3,Loft,47.3",
        "#3,Loft, by the lake,47.3,8.5",
        "# 3,Loft,47.3,8.5",
        ",A calm flat by the lake,,",
    ],
)
def test_a_damaged_row_is_bad_and_no_comment(file, line):
    assert "Row 4" in refusal(file(*LINES, line))


@pytest.mark.parametrize(
    "line", ["# page 2", "# Made on May 2, 2026", "Prices are per night", '"Source: our own books, 2026"']
)
def test_a_remark_is_still_left_out(file, line):
    assert len(read(file(*LINES, line))) == 2


@pytest.mark.parametrize(
    "rounded",
    [7.12e17, "7.12E+17", "7E+17", "7,1235E+17", "7.12E17", "712000000000000000", "712,345,678,901,235,000"],
)
def test_an_id_is_recovered_however_it_was_rounded(tmp_path, rounded):
    whole = "712345678901234567"
    rows = [
        ("id", "Page on the site", "host_id", "host_url"),
        (rounded, f"https://example.org/rooms/{whole}?guests=2", rounded, f"https://example.org/u/{whole}"),
    ]
    (home,) = read(write_workbook(tmp_path / "homes.xlsx", Homes=rows))
    assert (home["id"], home["owner_id"]) == (whole, whole)


def test_another_listing_s_link_recovers_nothing(file):
    assert "rounded" in refusal(file("id,url", "7.12E+17,https://example.org/rooms/912345678901234567"))


def test_scrapers_headers_are_known(file):
    header = "room_id,overall_satisfaction,max_accomodation,listing_added,neighbourhood_full"
    assert read(file(header, '8,4.5,4,25-12-2018,"North, Hills"')) == [
        {"id": "8", "area": "North, Hills", "capacity": 4, "rating": 4.5, "listed_on": date(2018, 12, 25)}
    ]
    (home,) = read(file("id,neighbourhood,listing_neighbourhood", '8,"Ottawa, Canada",Glebe'))
    assert home["area"] == "Glebe"


@pytest.mark.parametrize(
    ("lines", "currency"),
    [
        (["id,price", "1,40"], None),
        (["id,Price (EUR)", "1,40"], "EUR"),
        (["id,Nightly rate [€/night]", "1,40"], "€"),
        (["id,price_pln", "1,40"], "PLN"),
        (["id,Price in CHF", "1,40"], "CHF"),
        (["id,Price (zł)", "1,40"], "PLN"),
        (["id,price", "1,40 zł", "2,PLN 50"], "PLN"),
        (["id,price,currency", "1,40,eur", "2,50,", "3,,USD"], "EUR"),
        (["id,price,currency", "1,40,Euro"], "EUR"),
        (["id,price,currency", "1,$40,EUR"], "EUR"),
        (["id,price,currency", "1,40 kr,DKK"], "DKK"),
    ],
)
def test_the_currency_is_known_from_cells_column_or_header(file, lines, currency):
    table = read_table(file(*lines), HOMES)
    table.settle()
    assert (table.value("price", 0), table.currency("price")) == (40, currency)


@pytest.mark.parametrize(
    "lines",
    [
        ["id,price,currency", "1,40,EUR", "2,200,PLN", "3,50,EUR"],
        ["id,price,currency", "1,40,EUR", "2,£30,EUR"],
        ["id,Price (EUR)", "1,40", "2,200 zł"],
        ["id,Price (EUR),currency", "1,40,EUR", "2,200,PLN"],
    ],
)
def test_amounts_in_mixed_currencies_are_not_read_as_one(file, lines):
    message = refusal(file(*lines))
    assert "Row 3" in message and "another currency" in message and "Row 2" not in message


def test_each_market_of_a_file_has_its_own_currency(file):
    lines = ("id,market,price,currency", "1,Berlin,40,EUR", "2,Kraków,200,PLN", "3,Berlin,50,EUR")
    table = read_table(file(*lines), HOMES)
    table.settle()
    assert table.currency("price", np.array([False, True, False])) == "PLN"
    assert table.currency("price") == "EUR and PLN"


def test_homes_are_read_from_geojson_points(desk, actor, tmp_path):
    features = [
        point(-86.781, 36.161, id=0, name="Café", price=1.125, amenities=["Wifi", "A, b"], lat=1),
        point(-86.782, 36.162, id=712345678901234567, active=False) | {"id": 2},
        point(0, 0, id="nowhere") | {"geometry": None},
    ]
    path = save_features(tmp_path / "homes.geojson", features)
    report = import_homes(desk, actor, path, "Nashville", Options(skip_bad_rows=True))
    homes = stored_homes(desk)
    shown = ("name", "latitude", "longitude", "price", "tags")
    assert [homes["0"][name] for name in shown] == ["Café", 36.161, -86.781, 1.125, ["Wifi", "A, b"]]
    assert homes.keys() == {"0", "712345678901234567"} and not homes["712345678901234567"]["active"]
    assert str(report.problems[0].examples[0]).startswith("Feature 3, property “latitude”")
    assert "nowhere" in (tmp_path / "homes-bad-rows.csv").read_text("utf-8-sig")


def test_a_feature_s_own_id_serves_where_no_property_is_one(tmp_path):
    path = save_features(tmp_path / "homes.json", [point(-86.7, 36.1, name="Loft") | {"id": "node/7"}])
    assert read(path)[0]["id"] == "node/7"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b'[{"id": 1, "name": "A"}]', "it is JSON"),
        (b'{"id": 1}\n{"id": 2}\n', "it is JSON"),
        ('{\n "homes": []}'.encode("utf-16"), "it is JSON"),
        (gzip.compress(b'{"homes": []}', mtime=0), "it is JSON"),
        (b'<?xml version="1.0"?>\n<homes><home id="1"/></homes>', "it is XML"),
        (b'<!DOCTYPE html>\n<html><table class="a">', "it is an HTML page"),
        (b"<table><tr><td>id</td></tr></table>", "it is an HTML page"),
        (b"%PDF-1.7\n1 0 obj", "it is a PDF document"),
        (b"PAR1\x15\x04", "it is a Parquet file"),
        (b"SQLite format 3\x00", "it is an SQLite database"),
        (b"BEGIN:VCALENDAR\nEND:VCALENDAR\n", "Import it as a calendar"),
        (b'{"type": "Feature", "geometry": {"type": "Polygon", "coordinates": []}}', "outlines as areas"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(tmp_path, content, name):
    (path := tmp_path / "homes.csv").write_bytes(content)
    assert name in refusal(path)


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        (["Index/Document.iwa", "preview.jpg"], "a Numbers document"),
        (["[Content_Types].xml", "word/document.xml"], "a Word document"),
    ],
)
def test_a_zipped_format_that_is_not_read_is_named(tmp_path, parts, name):
    with zipfile.ZipFile(path := tmp_path / "homes", "w") as archive:
        for part in parts:
            archive.writestr(part, "x")
    assert name in refusal(path)


@pytest.mark.parametrize("header", [("[id]", "[name]"), ("<id>", "<name>"), ("{id}", "{name}")])
def test_a_table_is_not_taken_for_markup(tmp_path, header):
    assert read(write_rows(tmp_path / "homes.csv", [header, (1, "Loft")])) == [{"id": "1", "name": "Loft"}]

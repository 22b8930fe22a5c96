import json

import pytest
import shapely
from sqlalchemy import select

from models import AreaRow
from tests.ingest.files import SAMPLES


def outlines(desk):
    with desk.read() as session:
        rows = session.scalars(select(AreaRow).where(AreaRow.outline.is_not(None)))
        return {row.code: shapely.from_wkb(row.outline).bounds for row in rows}


@pytest.fixture
def document():
    return json.loads((SAMPLES / "areas.geojson").read_text("utf-8"))


def test_outlines_are_stored_by_name(stocked, command):
    done = command("import", "areas", SAMPLES / "areas.geojson")
    assert "2 added" in done.out and "no outline for these areas" in done.err
    assert outlines(stocked) == {
        "Montford": (-82.57, 35.6, -82.55, 35.62),
        "Café quarter": (-82.56, 35.58, -82.54, 35.6),
    }
    assert "2 unchanged" in command("import", "areas", SAMPLES / "areas.geojson").out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, y: [y, x], "latitude before longitude"),
        (lambda x, y: [x * 1e5, y * 1e5], "WGS 84"),
        (lambda x, y: [10**400, y], "no outline that can be read"),
        (lambda x, y: [x + 90, y], "far from Asheville"),
    ],
)
def test_a_misplaced_outline_stops_the_import_or_is_skipped(stocked, command, file, document, change, cause):
    rings = document["features"][1]["geometry"]["coordinates"]
    rings[0] = [change(*corner) for corner in rings[0]]
    path = file(json.dumps(document))
    refused = command("import", "areas", path).err
    assert "Feature 2" in refused and cause in refused
    assert outlines(stocked) == {}
    command("import", "areas", path, "--skip-bad-rows")
    assert list(outlines(stocked)) == ["Montford"]
    assert (
        json.loads(path.with_name("file1-bad-rows.geojson").read_text())["features"]
        == document["features"][1:]
    )


def test_an_unusual_name_property_is_asked_for(stocked, command, file, document):
    for number, feature in enumerate(document["features"]):
        feature["properties"] = {"WARD": f"Ward {number}", "FID": number}
    path = file(json.dumps(document))
    assert "They have: WARD, FID" in command("import", "areas", path).err
    command("import", "areas", path, "--column", "name=ward")
    assert sorted(outlines(stocked)) == ["Ward 0", "Ward 1"]

import codecs
import csv
import io

import pytest
from sqlalchemy import delete

from models import MarketRow
from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import AccessError
from rankdesk.ingest.exports import export_homes, homes_workbook
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from strategies.base.fields import FIELDS
from tests.ingest.files import stored_homes, write_rows

AWKWARD = [
    ("id", "name", "latitude", "longitude", "reply_hours", "tags", "Floor", "Door code"),
    (
        "-1",
        '=HYPERLINK("x")',
        "36.161",
        "-86.781",
        "1.125",
        r'["A, b", "+C", "55\" TV", "a\\b", "NULL"]',
        "2",
        "007",
    ),
    ("#2", "Two\nlines", "36.162", "-86.782", "0.5", "@home", "", "12"),
]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_an_export_imports_into_an_empty_database_as_it_was(stocked, actor, command, tmp_path, form):
    path = write_rows(tmp_path / "homes", AWKWARD)
    import_homes(stocked, actor, path, "Nashville", Options(keep=("Floor", "Door code")))
    before = stored_homes(stocked)
    assert before["-1"]["attributes"] == {"Floor": 2, "Door code": "007"}
    assert before["-1"]["tags"] == ["A, b", "+C", '55" TV', "a\\b", "NULL"]
    assert before["#2"]["attributes"] == {"Door code": "12"}
    path.write_bytes(
        command("export", "homes").out.encode() if form == "csv" else homes_workbook(stocked, actor)
    )
    assert import_homes(stocked, actor, path).counts["unchanged"] == 8
    with stocked.engine.begin() as connection:
        connection.execute(delete(MarketRow))
    report = import_homes(stocked, actor, path)
    assert (report.counts["added"], sorted(report.markets)) == (8, ["Asheville", "Nashville"])
    assert stored_homes(stocked) == before


def test_an_export_that_cannot_be_written_gives_back_its_connection(stocked, actor):
    (out := io.StringIO()).close()
    before = stocked.engine.pool.checkedout()
    with pytest.raises(ValueError, match="closed file") as still_held:
        export_homes(stocked, actor, out)
    assert stocked.engine.pool.checkedout() == before, still_held


def test_an_export_has_every_field_and_no_formula(stocked, actor, command, tmp_path):
    import_homes(stocked, actor, write_rows(tmp_path / "homes.csv", AWKWARD), "Nashville")
    exported = command("export", "homes", "--market", "Nashville").out.encode()
    assert exported.startswith(codecs.BOM_UTF8 + b"id,"), "by which Excel knows the encoding"
    assert command("export", "homes", "--market", "Nowhere").out == ""
    rows = list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))
    assert rows[0].keys() == {*FIELDS, "market", "rpv_1d", "rpv_7d", "rpv_30d"}
    assert {row["id"]: row["name"] for row in rows} == {"'-1": """'=HYPERLINK("x")""", "#2": "Two\nlines"}
    with pytest.raises(AccessError):
        export_homes(stocked, Actor("Olive", Role.OWNER), io.StringIO())

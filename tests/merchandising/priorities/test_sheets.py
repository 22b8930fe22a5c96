import zipfile
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from rankdesk.core.errors import ConflictError
from rankdesk.ingest.options import Options
from rankdesk.merchandising.history import list_changes, recent_imports, undo
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.sheet_import import import_priorities
from rankdesk.merchandising.priorities.timeline import priorities_of
from strategies.index.priorities import Priority
from tests.ingest.files import write_workbook
from tests.strategies.builders import home
from tests.support.stock import add_homes, detail

LONG = "1234567890123456789"
IDS = (LONG, "007", "c")


@pytest.fixture(autouse=True)
def _homes(desk):
    add_homes(desk, [home(LONG, 1, name="=1+1"), home("007", 2, name="@SUM(A1)"), home("c", 3)])


@pytest.fixture
def exported(command, tmp_path):
    path = tmp_path / "priorities.xlsx"
    assert command("export", "priorities", path, "--market", "Nashville").code == 0
    return path


def rows_of(path):
    header, *rows = (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def edit_workbook(path, cells):
    """Save a workbook again as Excel would, with new values by home id and header."""
    rows = [row | cells.get(row["Home id"], {}) for row in rows_of(path)]
    return write_workbook(path, Sheet1=[list(rows[0]), *(row.values() for row in rows)])


def scores(desk):
    return [detail(desk, one, "priority") for one in IDS]


def test_ids_and_formulas_are_text_cells(exported):
    assert [(row["Home id"], row["Name"]) for row in rows_of(exported)] == [
        (LONG, "=1+1"),
        ("007", "@SUM(A1)"),
        ("c", ""),
    ]
    assert b"<f>" not in zipfile.ZipFile(exported).read("xl/worksheets/sheet1.xml")


def test_history_lists_a_sheet_among_the_imports(desk, actor, tmp_path):
    save_priorities(desk, actor, [Edit("007", Priority(60))], "By hand")
    (path := tmp_path / "fair.csv").write_text("id,priority\nc,80\n")
    import_priorities(desk, actor, path)
    reasons = [change.reason for change in list_changes(desk, actor, actions=["import"])]
    assert "From fair.csv" in reasons and "By hand" not in reasons


def test_an_export_never_replaces_a_file(exported, command):
    assert "File exists" in command("export", "priorities", exported, "--market", "Nashville").err


def test_an_edited_export_is_previewed_imported_once_and_undone(desk, actor, command, exported):
    edit_workbook(
        exported,
        {LONG: {"Priority": 80, "Reason": "=Sofa"}, "007": {"Priority": 90, "Live until": date(2090, 2, 1)}},
    )
    preview = command("import", "priorities", exported, "--dry-run", "--format", "json").json
    assert (preview["changed"], preview["unchanged"], scores(desk)) == (2, 1, [50, 50, 50])
    assert command("import", "priorities", exported, "--reason", "Monday").code == 0
    assert command("import", "priorities", exported, "--format", "json").json["changed"] == 0
    found = [one for home_id in IDS for one in priorities_of(desk, actor, home_id, date(2027, 1, 1))]
    assert [(one.priority, one.reason) for one in found] == [
        (Priority(80), "=Sofa"),
        (Priority(90, None, date(2090, 2, 1)), "Monday"),
    ]
    undo(desk, actor, list_changes(desk, actor)[0].id)
    assert scores(desk) == [50, 50, 50]


def test_an_old_export_neither_reverts_nor_overwrites_later_changes(desk, actor, command, exported):
    save_priorities(desk, actor, [Edit("007", Priority(20)), Edit("c", Priority(30))], "Meanwhile")
    edit_workbook(exported, {LONG: {"Priority": 80}, "c": {"Priority": 90}})
    refused = command("import", "priorities", exported)
    assert "Row 4" in refused.err and "tester set home c to 30" in refused.err
    assert scores(desk) == [50, 20, 30]
    command("import", "priorities", exported, "--skip-bad-rows", "--bad-rows", exported.with_name("bad.csv"))
    assert scores(desk) == [80, 20, 30]


def test_an_import_overwrites_nothing_that_its_preview_did_not_show(desk, actor, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,priority\n007,80\nc,50\n")
    seen = desk.snapshot().revision
    save_priorities(desk, actor, [Edit("c", Priority(30))], "Meanwhile")
    with pytest.raises(ConflictError, match="tester set home c to 30"):
        import_priorities(desk, actor, path, options=Options(skip_bad_rows=True), seen=seen)
    assert scores(desk) == [50, 50, 30]


def test_a_sheet_imports_again_after_its_boosts_have_ended(desk, actor, command, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,priority,until\nc,70,2026-03-09\n")
    import_priorities(desk, actor, path, as_of=date(2026, 3, 1))
    assert command("import", "priorities", path, "--format", "json").json["unchanged"] == 1


def test_a_plain_table_needs_only_ids_and_priorities(desk, command, tmp_path):
    (path := tmp_path / "list.csv").write_text(f"Listing ID;PRIORITY\n{LONG};70,0\n007;\nc;0\nc;0\n")
    assert command("import", "priorities", path).code == 0
    assert scores(desk) == [70, 50, 0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c,101,,", "101"),
        ("c,7.5,,", "7.5"),
        ("c,high,,", "high"),
        ("nobody,70,,", "not the id of a stored home"),
        ("1.23457E+18,70,,", "Excel"),
        ("007,61,,", "two priorities"),
        ("c,70,2026-03-09,2026-03-01", "before the first day"),
        ("c,70,,2026-03-01", "has passed"),
        ("c,,2026-03-01,", "is missing"),
        ("c,70,01/02/2026,", "--date-order"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(desk, command, tmp_path, row, cause):
    (path := tmp_path / "list.csv").write_text(f"id,priority,from,until\n007,60,,\n{row}\n")
    refused = command("import", "priorities", path)
    assert refused.code == 1
    assert "Row 3" in refused.err and cause in refused.err
    assert scores(desk) == [50, 50, 50]


def test_the_end_of_a_boost_is_never_left_out(desk, actor, command, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,priority,Boost ends\nc,70,2090-03-31\n")
    assert "“Boost ends” would be left out" in command("import", "priorities", path).err
    path.write_text("id,priority,Expiry date,Built\nc,70,2090-03-31,2001-01-01\n")
    assert command("import", "priorities", path).code == 0
    (only,) = priorities_of(desk, actor, "c", date(2027, 1, 1))
    assert only.priority == Priority(70, None, date(2090, 3, 31))
    save_priorities(desk, actor, [Edit("007", Priority(20))], "By hand")
    (recent,) = recent_imports(desk, actor)
    assert recent.details["file"] == "list.csv"
    assert "did nothing to home 007" in command("undo", recent.id, "--home", "007").err

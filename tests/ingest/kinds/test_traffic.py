from pathlib import Path

import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.kinds.traffic.importer import import_traffic
from rankdesk.ingest.options import Options
from tests.ingest.files import SAMPLES, everything, stored_traffic

HEADER = "date,home_id,views,revenue"


def test_an_analytics_export_is_stored_and_counts_once(desk, actor, file, command, real_file):
    import_homes(desk, actor, file("id,lat,lon", "108061,35.6,-82.5", "155305,35.5,-82.6"), "Asheville")
    path = real_file("as-saved/traffic-ga4-layout.csv")
    first, second = (command("import", "traffic", path) for _ in range(2))
    assert first.out == "Imported the traffic of 2 homes in Asheville: 4 added.\n"
    assert "1,170 views and revenue of 5,400.5" in first.err
    assert "4 unchanged" in second.out
    assert stored_traffic(desk) == {
        ("108061", "09-30"): (120, 900),
        ("155305", "09-30"): (40, 0),
        ("108061", "09-26"): (210, 1500.5),
        ("155305", "09-05"): (800, 3000),
    }


def test_a_later_file_replaces_only_its_own_homes_days_and_a_preview_nothing(stocked, actor, file):
    import_traffic(stocked, actor, SAMPLES / "traffic.csv")
    before, traffic = everything(stocked), stored_traffic(stocked)
    assert traffic["31", "04-02"] == (18, -120.25)
    path = file(HEADER, "2026-03-14,007,99,", "2026-03-14,A-12,7,0", "2026-03-15,007,,80")

    preview = import_traffic(stocked, actor, path, None, Options(dry_run=True))
    assert preview.counts == {"added": 1, "changed": 1, "unchanged": 1}
    assert [(row["Views before"], row["Views"]) for row in preview.listings[1].rows] == [(96, 99)]
    assert everything(stocked) == before
    import_traffic(stocked, actor, path)
    assert stored_traffic(stocked) == traffic | {("007", "03-14"): (99, 0), ("007", "03-15"): (0, 80)}


def test_rows_about_other_things_are_left_out_whatever_they_hold(stocked, actor, file):
    import_homes(stocked, actor, file("id,lat,lon", "far,30.3,-97.7"), "Austin")
    others = (",,60,9,Gesamtergebnis", "20260314,,5,", "20260314,(not set),x,", "(other),(other),9,0")
    path = file(HEADER, *others, "20260314,gift card,30,4", "20260314,far,2,0", "20260314,31,3,5")
    report = import_traffic(stocked, actor, path, "Asheville")
    assert stored_traffic(stocked) == {("31", "03-14"): (3, 5)}
    assert report.skipped == 0
    assert "3 ids with 41 views, such as “gift card”, “(other)” and “far”" in report.warnings[0]
    assert import_traffic(stocked, actor, path).markets == ["Asheville", "Austin"]


@pytest.mark.parametrize(
    ("further", "rows", "add_up", "stored"),
    [
        (",Device", ["5,10,mobile", "5,10,desktop", "5,10,mobile", "1,-4,(not set)"], False, (11, 16)),
        ("", ["5,10", "5,10"], False, (5, 10)),
        ("", ["5,10", "5,10", "2,0"], True, (12, 20)),
        ("", ["5,10", "6,10"], False, None),
        (",Device", ["5,10,mobile", "6,10,mobile"], False, None),
        (",Hour", ["5,10,08", "5,10,09"], False, None),
        (",Refunds", ["5,10,n/a", "6,10,USD 4"], False, None),
    ],
)
def test_rows_of_one_home_and_day_are_parts_repeats_or_in_doubt(
    stocked, actor, file, further, rows, add_up, stored
):
    path = file(HEADER + further, *(f"2026-03-14,31,{row}" for row in rows))
    if stored:
        import_traffic(stocked, actor, path, add_up=add_up)
        assert stored_traffic(stocked) == {("31", "03-14"): stored}
    else:
        with pytest.raises(RankdeskError, match=r"(?s)Row 2.*Row 3.*--add-up"):
            import_traffic(stocked, actor, path)


def test_a_day_with_a_skipped_part_is_skipped_whole(stocked, actor, file):
    rows = ("2026-03-14,31,5,0,mobile", "2026-03-14,31,many,0,desktop", "2026-03-15,31,2,0,mobile")
    path = file(f"{HEADER},device", *rows)
    report = import_traffic(stocked, actor, path, None, Options(skip_bad_rows=True))
    assert stored_traffic(stocked) == {("31", "03-15"): (2, 0)}
    skipped = Path(report.bad_rows_file)
    skipped.write_text(skipped.read_text("utf-8").replace(",many,", ",4,"), "utf-8")
    import_traffic(stocked, actor, skipped)
    assert stored_traffic(stocked)["31", "03-14"] == (9, 0)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["Item ID,Items viewed,Item revenue", "31,5,0"], "add the dimension “Date”"),
        (["date,home_id,views", "2026-03-14,31,5"], "no column with the revenue"),
        ([HEADER, "2026-03-14,SKU-1,5,0"], "the likes of “SKU-1”"),
        ([HEADER, "2026-03-14,(not set),5,0"], "no rows to import"),
        ([HEADER, "2026-03-14,31,5,0", "2026-03-14,1.23457E+18,5,0"], "rounded by a spreadsheet"),
        ([HEADER, "2026-03-14,31,5,0", "2026-03-14"], "does not have the header's 4 cells"),
        ([HEADER, "2126-03-14,31,5,0"], "is in the future"),
        ([HEADER, "2026-03-14,31,-5,0"], "is below 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_trusted_is_refused(stocked, actor, file, lines, cause):
    with pytest.raises(RankdeskError, match=cause):
        import_traffic(stocked, actor, file(*lines))
    assert stored_traffic(stocked) == {}

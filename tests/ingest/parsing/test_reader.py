"""What the reader makes of a file, with no database."""

import gzip
from datetime import date

import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.options import DateOrder, DecimalMark, Options, RatingScale
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.reader import read_table
from tests.ingest.files import LONG_ID, SAMPLES, sample_rows, write_rows, write_workbook


def read(path, form=HOMES, **options):
    table = read_table(path, form, Options(**options))
    table.settle()
    return list(table.records())


def refusal(path, form=HOMES, **options):
    with pytest.raises(RankdeskError) as refused:
        read(path, form, **options)
    return str(refused.value)


@pytest.fixture
def column(tmp_path):
    """A function that saves one column beside ids."""
    return lambda header, cells: write_rows(tmp_path / "one.csv", [("id", header), *enumerate(cells, 1)])


@pytest.mark.parametrize(
    ("field", "cells", "options", "values"),
    [
        ("price", ["1,250", "99.50"], {}, [1250, 99.5]),
        ("price", ["1.250", "99,50"], {}, [1250, 99.5]),
        ("price", ["1.250", "99"], {"decimal": DecimalMark.comma}, [1250, 99]),
        ("price", ["₹1,25,000", "₹900 per night", "n/a"], {}, [125000, 900, None]),
        ("price", ["$1,250", "$99"], {}, [1250, 99]),
        ("listed_on", ["14.03.2026", "3/25/2026"], {}, [date(2026, 3, 14), date(2026, 3, 25)]),
        ("listed_on", ["14. 3. 2026.", "2026. 03. 04."], {}, [date(2026, 3, 14), date(2026, 3, 4)]),
        ("listed_on", ["20260304.0", "20,260,304"], {}, [date(2026, 3, 4)] * 2),
        ("reviews", ["1,125", "3"], {}, [1125, 3]),
        ("bedrooms", ["Studio", "2 bedrooms", "3.0"], {}, [0, 2, 3]),
        ("rating", ["96", "0", "80"], {}, [4.8, None, 4]),
        ("rating", ["4.8", "No Reviews", "★ New", "Not rated yet", "Neu"], {}, [4.8, *[None] * 4]),
        ("reviews", ["12 reviews", "No reviews"], {}, [12, 0]),
        ("rating", ["9.6", "4", "8"], {}, [4.8, 2, 4]),
        ("rating", ["4", "5"], {"rating_scale": RatingScale.ten}, [2, 2.5]),
        ("listed_on", ["01/02/2026", "13/02/2026"], {}, [date(2026, 2, 1), date(2026, 2, 13)]),
        ("listed_on", ["01/02/2026"], {"date_order": DateOrder.month_first}, [date(2026, 1, 2)]),
        ("listed_on", ["3 de marzo de 2026", "1st Sept 25"], {}, [date(2026, 3, 3), date(2025, 9, 1)]),
        (
            "tags",
            ['["A, b", "C"]', '{TV,"Hot tub"}', "A|B"],
            {},
            [["A, b", "C"], ["TV", "Hot tub"], ["A", "B"]],
        ),
        (
            "tags",
            [r'["A", " A", "", "Caf\u00e9"]', "[]", r'["55\" TV"]', "", '["B"]'],
            {},
            [["A", "Café"], None, ['55" TV'], None, ["B"]],
        ),
        ("name", ["NA", "null", "#1 loft", "Total"], {}, ["NA", "null", "#1 loft", "Total"]),
        ("owner_id", ["007", '="0042"', "77.0"], {}, ["007", "0042", "77"]),
        ("longitude", ["82°33′W", "82.55 E"], {}, [-82.55, 82.55]),
    ],
)
def test_cells_are_read_by_their_column(column, field, cells, options, values):
    assert [record[field] for record in read(column(field, cells), **options)] == values


@pytest.mark.parametrize(
    ("field", "cells", "cause"),
    [
        ("price", ["99", "1.250"], "--decimal"),
        ("price", ["99", "ask"], "is not a number"),
        ("price", ["99", "(20)"], "is below 0"),
        ("price", ["$99", "€80", "$70"], "another currency"),
        ("price", ["USD 99", "CAD 80", "$70", "US$ 60"], "another currency"),
        ("price", ["99", "New"], "is not a number"),
        ("capacity", ["4", "2.5"], "is not a whole number"),
        ("capacity", ["4", "#REF!"], "is not a number"),
        ("rating", ["4.8", "48", "4.5"], "ratings out of 5"),
        ("rating", ["96", "4.5", "80"], "ratings out of 100"),
        ("listed_on", ["2026-01-05", "01/02/2026"], "--date-order"),
        ("listed_on", ["14.03.2026", "3/4/2026"], "--date-order"),
        ("listed_on", ["2026-01-05", "2026-02-30"], "is not a date"),
        ("active", ["yes", "perhaps"], "neither yes nor no"),
        ("owner_id", ["77", "6.4855E+17"], "rounded by a spreadsheet"),
    ],
)
def test_a_doubtful_cell_is_refused_by_row_column_value_and_cause(column, field, cells, cause):
    message = refusal(column(field, cells))
    assert f"Row 3, column “{field}”: “{cells[1]}”" in message
    assert cause in message


def test_rounded_ids_are_recovered_from_a_listing_url(file):
    path = file(
        "id,listing_url",
        f"1.23457E+18,https://example.org/rooms/{LONG_ID}?adults=2",
        "648550123456789000,https://example.org/rooms/648550123456789321",
    )
    assert [record["id"] for record in read(path)] == [LONG_ID, "648550123456789321"]


def test_a_long_id_in_a_number_cell_is_never_taken_as_it_is(tmp_path):
    path = write_workbook(tmp_path / "homes.xlsx", Homes=[["id", "price"], [float(LONG_ID), 90]])
    assert "rounded by a spreadsheet" in refusal(path)


def test_two_likely_sheets_need_a_choice(tmp_path):
    rows = sample_rows("homes.csv")
    path = write_workbook(tmp_path / "homes.xlsx", May=rows[:3], June=rows)
    assert "“May” and “June”" in refusal(path).replace("“June” and “May”", "“May” and “June”")
    assert len(read(path, sheet="june")) == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"id,price\n", "no rows below it"),
        (b"id,name,price\n1,A,90\n2,B, by the river,80\n", "does not have the header's 3 cells"),
        (b"id,name,price\n1,A,90\n2,B", "does not have the header's 3 cells"),
        (b'id,name\n1,"A\n2,B\n3,C\n', "never closed"),
        (b"id,price,Price\n1,90,80\n", "could each be the price"),
        (b"name,price\nA,90\n", "--column FIELD=HEADER"),
        (gzip.compress((SAMPLES / "homes.csv").read_bytes(), mtime=0)[:-30], "cut short"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "homes.csv").write_bytes(content)
    assert cause in refusal(path)


def test_a_home_is_neither_a_comment_by_its_name_nor_refused_for_being_listed(file):
    path = file("Name,ID,# of Bedrooms,Listed", "# 2 Beach House,B,3,FALSE")
    assert read(path) == [{"id": "B", "name": "# 2 Beach House", "bedrooms": 3, "active": False}]


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("FILE_BYTES", 100, "MB, which is the most"),
        ("UNPACKED_BYTES", 500, "once unpacked"),
        ("COLUMNS", 16, "16 columns"),
    ],
)
@pytest.mark.parametrize("packing", ["gzip", "workbook"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value, words, packing):
    path = write_workbook(tmp_path / "homes", Homes=sample_rows("homes.csv"))
    if packing == "gzip":
        path.write_bytes(gzip.compress((SAMPLES / "homes.csv").read_bytes()))
    monkeypatch.setattr(limits, limit, value)
    assert words in refusal(path)


def test_too_many_rows_are_refused_before_any_is_read(tmp_path):
    (path := tmp_path / "homes.gz").write_bytes(gzip.compress(b"id\n" + b"1\n" * (limits.HOME_ROWS + 200), 1))
    steps = []
    assert "more than 5,000,000 rows" in refusal(path, progress=lambda doing, share: steps.append(doing))
    assert steps == ["Opening the file"]


def test_a_stray_cell_in_a_sheet_s_far_corner_is_refused(tmp_path):
    rows = [*sample_rows("homes.csv"), *[[]] * 10_000, [None] * 16_000 + ["x"]]
    assert "cells in a sheet" in refusal(write_workbook(tmp_path / "homes.xlsx", Homes=rows))

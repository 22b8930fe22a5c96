"""Fees, discounts, bathrooms, maximum stays and links in files of homes."""

import pytest
from sqlalchemy import update

from models import MappingRow
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.reader import read_table
from rankdesk.ingest.updates.homes import HomeUpdate, update_homes
from rankdesk.inventory.homes import edit_home
from tests.ingest.files import LONG_ID, stored_homes, write_rows, write_workbook


def rows_of(columns):
    size = len(next(iter(columns.values())))
    columns = {"id": "abcdefgh"[:size], "lat": [36.16] * size, "lon": [-86.78] * size} | columns
    return [list(columns), *zip(*columns.values(), strict=True)]


@pytest.fixture
def load(desk, actor, tmp_path):
    """A function that imports homes a, b, c and so on from cells by header."""

    def run(columns, /, **options):
        path = write_rows(tmp_path / "homes.csv", rows_of(columns))
        return import_homes(desk, actor, path, "Nashville", Options(**options))

    return run


def stored(desk, name):
    return [home[name] for _, home in sorted(stored_homes(desk).items())]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["10%", "12,5 %", "15% off", 20, 1, 0, ""], [10, 12.5, 15, 20, 1, 0, None]),
        (["-10%", "-5%"], [10, 5]),
        ([0.1, 0.07, 0.5, 0, "20%"], [10, 7, 50, 0, 20]),
        ([0.2, 0.3, 0.6], [20, 30, 60]),
        ([0.9, 0.45, 1, 0], [None, None, None, 0]),
        ([1, 1], [None, None]),
        ([10, 0.1], [10, None]),
    ],
)
def test_a_discount_is_a_percentage_or_a_fraction_and_a_multiplier_is_not_guessed(tmp_path, cells, expected):
    path = write_workbook(tmp_path / "homes.xlsx", Homes=rows_of({"Weekly discount (%)": cells}))
    table = read_table(path, HOMES)
    assert [home["weekly_discount"] for home in table.records()] == expected
    assert ("weekly price factor" in str(table.warnings)) == (expected.count(None) > cells.count(""))


def test_other_columns_stand_in_for_empty_cells_unless_the_field_is_mapped(desk, load):
    columns = {
        "price": ["$1,100.00", "", ""],
        "price_quote_price_per_night": [90, 123.45, ""],
        "weekly_price": ["$600", "$700", ""],
        "bathrooms": [2, "", ""],
        "bathrooms_text": ["3 baths", "1.5 shared baths", "Shared half-bath"],
        "maximum_nights": [2147483647, 0, "No limit"],
        "weeklyDiscount": [0.9, 1, 0],
    }
    report = load(columns, columns={"weekly_price_factor": "weeklyDiscount"})
    assert (report.warnings, report.unused_columns) == ([], ["weekly_price"])
    assert [stored(desk, name) for name in ("price", "bathrooms", "max_nights", "weekly_discount")] == [
        [1100, 123.45, None],
        [2, 1.5, 0.5],
        [2147483647, None, None],
        [10, 0, None],
    ]
    load(columns, columns={"price": "weekly_price"})
    assert stored(desk, "price") == [600, 700, None]


def test_a_column_that_only_has_the_name_of_a_fee_stops_no_import_and_clears_nothing(desk, load):
    load({"cleaning_fee": [50, 60, 70], "url": ["www.example.com/a", "http://example.com/b", "n/a"]})
    odd = {"cleaning_fee": ["Yes", "$65 per stay", "Included"], "url": ["javascript:go()", "b.html", ""]}
    assert load(odd).warnings == [
        "Row 2, column “cleaning_fee”: “Yes” is not a number. "
        "This cell is not read, and any stored value stays.",
        "Row 2, column “url”: “javascript:go()” is not an http or https address. This cell and 1 more like "
        "it are not read, and any stored value stays.",
    ]
    assert stored(desk, "cleaning_fee") == [50, 65, 0]
    assert stored(desk, "url") == ["https://www.example.com/a", "http://example.com/b", None]
    assert "none of them is read" in load({"Cleaning fee": [1, 2], "cleaning_fee": [3, 4]}).warnings[0]
    with pytest.raises(RankdeskError, match="“Yes” is not a number"):
        load(odd, columns={"cleaning_fee": "cleaning_fee"})

    load({"cleaning_fee": [-1, 80, 90]}, keep=("cleaning_fee",))
    assert stored(desk, "cleaning_fee") == [50, 80, 90]
    assert stored(desk, "attributes") == [{"cleaning_fee": fee} for fee in (-1, 80, 90)]


def test_a_rounded_id_comes_back_from_any_link_and_only_a_listings_link_is_stored(desk, load):
    link = f"https://example.com/rooms/{LONG_ID}"
    columns = {"id": ["1.23457E+18"], "Back office": [link]}
    load(columns)
    assert stored_homes(desk)[LONG_ID]["url"] is None
    load(columns, columns={"area": ""})
    with desk.unaudited_transaction() as session:
        former = MappingRow.choices.concat({"columns": {"listing_url": "backoffice"}})
        session.execute(update(MappingRow).values(choices=former))
    load(columns)
    assert (stored(desk, "id"), stored(desk, "url")) == ([LONG_ID], [link])


def test_a_fee_in_another_currency_stops_the_import(load):
    with pytest.raises(RankdeskError, match="amounts in “Cleaning fee” are marked €, but those of Nashville"):
        load({"price": ["$100"], "Cleaning fee": ["€40"]})
    report = load({"price": [100], "cleaning_fee": [40], "currency": ["EUR"]}, dry_run=True)
    assert len(report.concerns) == 1


def test_terms_that_cannot_be_meant_are_pointed_out_however_they_arrive(desk, actor, load):
    [warning] = load({"min_nights": [30, 2], "extra_people": [0, 10]}).warnings
    assert "never charged in 1 home (b)" in warning
    [warning] = load({"max_nights": [28, 28]}).warnings
    assert "below the minimum in 1 home (a)" in warning
    updates = [HomeUpdate(id="a", max_nights=30), HomeUpdate(id="b", min_nights=29)]
    assert update_homes(desk, actor, updates).max_below_min == ["b"]
    for changes, cause in [
        ({"max_nights": 7}, "7 nights is below the minimum of 30"),
        ({"weekly_discount": 0.1}, "10 for 10% off"),
        ({"url": "javascript:go()"}, "starts with https://"),
    ]:
        with pytest.raises(RankdeskError, match=cause):
            edit_home(desk, actor, "a", changes)
    assert stored(desk, "max_nights") == [30, 28]

"""Whatever a file holds, it is read or refused with a cause, and what is read is what was written."""

from contextlib import suppress
from datetime import date

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.events.columns import EVENTS
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.parsing.reader import read_table
from tests.ingest.files import SAMPLES, write_rows

PARTS = [*"0123456789.,-+/: '\"()[]{};|\\$€%°′NWTe\n\0", "2026", "1e999", "٣", "²", "pm", "March", "9" * 400]
CELLS = st.lists(st.sampled_from(PARTS), max_size=7).map("".join)
LOCALES = st.sampled_from(["en_US", "en_GB", "en_IN", "de_DE", "de_CH", "fr_FR", "pt_BR", "hu_HU", "ko_KR"])
HEADERS = [
    (HOMES, ("id", "coordinates", "price", "rating", "capacity", "listed_on", "tags", "active", "attr.view")),
    (EVENTS, ("search_id", "searched_at", "home_id", "position")),
]
quickly = settings(max_examples=30, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("any") / "file.csv"


def accounted_for(table):
    return len(list(table.records())) + len({fault.row for fault in table.faults()})


def good_values(path, field, cells):
    table = read_table(write_rows(path, [("id", field), *enumerate(cells)]), HOMES)
    return {int(record["id"]): record[field] for record in table.records()}


@settings(quickly, max_examples=8)
@given(st.lists(CELLS, min_size=20, max_size=30))
@example(["[" + "-" * 100_000 + "1]", "1" + " " * 100_000 + "2"])
def test_each_row_is_read_or_has_a_fault(path, cells):
    for form, header in HEADERS:
        rows = [(number, *[cell] * (len(header) - 1)) for number, cell in enumerate(cells)]
        assert accounted_for(read_table(write_rows(path, [header, *rows]), form)) == len(cells)


@quickly
@given(st.integers(0, 600), st.integers(0, 40), st.binary(max_size=3) | CELLS.map(str.encode))
def test_damage_to_a_file_s_bytes_gives_a_refusal_or_a_table(path, place, lost, gained):
    whole = (SAMPLES / "homes.csv").read_bytes()
    path.write_bytes(whole[:place] + gained + whole[place + lost :])
    with suppress(RankdeskError):
        table = read_table(path, HOMES)
        assert accounted_for(table) == len(table)


@quickly
@given(
    LOCALES, st.sampled_from([None, "USD", "EUR"]), st.lists(st.integers(0, 10**9), min_size=1, max_size=3)
)
def test_an_amount_in_any_country_s_spelling_is_never_misread(path, locale, currency, cents):
    amounts = [number / 100 for number in cents]
    cells = [
        format_currency(amount, currency, locale=locale)
        if currency
        else format_decimal(amount, locale=locale)
        for amount in amounts
    ]
    assert good_values(path, "price", cells).items() <= dict(enumerate(amounts)).items()


@quickly
@given(
    LOCALES,
    st.sampled_from(["short", "medium", "long"]),
    st.lists(st.dates(date(2000, 1, 1), date(2060, 1, 1)), min_size=1, max_size=3),
)
def test_a_date_in_any_country_s_spelling_is_never_misread(path, locale, length, days):
    cells = [format_date(day, length, locale) for day in days]
    assert good_values(path, "listed_on", cells).items() <= dict(enumerate(days)).items()

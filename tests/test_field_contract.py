"""What every home field gets from its declaration. A new field is covered as soon as it is in `FIELDS`."""

import csv
import io
from collections import Counter
from datetime import date

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import inspect

from rankdesk.core.edits import as_json
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.exports import export_homes
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.headers import header_key, match_headers, usual_headers
from rankdesk.inventory.homes import edit_home
from rankdesk.merchandising.history import undo
from rankdesk.search.opensearch.documents import MAPPING, NUMBERS, TEXTS, build_documents, label_term
from rankdesk.store.desk import Desk
from rankdesk.store.home_history import homes_as_of
from strategies.base.arrays import day_number
from strategies.base.fields import FIELDS, HomeField
from strategies.candidates import Candidates
from strategies.signals.field import FieldSignal
from strategies.signals.visibility import PUBLIC_VALUES
from tests.api.callers import Caller, fault
from tests.ingest.files import stored_homes, write_rows
from tests.support.browsing import settle, visit
from tests.support.servers import running_api
from tests.support.stock import add_homes, query_of

DETAILS = [field for name, field in FIELDS.items() if name != "id"]
POSITION = {"latitude": 36.16, "longitude": -86.78}
READ_BY_PAGE_RULES = ("owner_id", "building")


def each(fields):
    return pytest.mark.parametrize("field", fields, ids=lambda field: field.name)


def samples(field):
    """Two valid values of a field: the one that home `a` starts with, and another."""
    if field.name in POSITION:
        return POSITION[field.name], round(POSITION[field.name] + 0.01, 2)
    if field.choices:
        return field.choices[:2]
    if field.parser == "link":
        return "https://example.com/first", "https://example.com/second"
    if field.name == "max_nights":  # above both minimums
        return 14, 28
    if field.python_type in (int, float):
        step = 1 if field.kind == "whole" else min(1.25, (field.highest - field.lowest) / 4)
        return field.python_type(field.lowest + step), field.python_type(field.lowest + 2 * step)
    return {
        "text": (f"First {field.name}", f"Second {field.name}"),
        "date": (date(2024, 3, 14), date(2025, 4, 15)),
        "flag": (field.default, not field.default),
        "tags": (["Pool"], ["Sauna", "Wi-Fi"]),
    }[field.kind]


FIRST, SECOND = ({field.name: samples(field)[side] for field in DETAILS} for side in (0, 1))


def value_of(desk, field, home_id="a"):
    """A home's value, on which the table and the catalog must agree."""
    snapshot = desk.snapshot()
    in_catalog = snapshot.catalog.homes.record(snapshot.row_of(home_id))[field.name]
    stored = stored_homes(desk)[home_id][field.name]
    assert stored == ((list(in_catalog) or None) if field.kind == "tags" else in_catalog)
    return stored


@pytest.fixture
def home(desk):
    add_homes(desk, [{"id": "a", **FIRST}])


@pytest.fixture
def import_cell(desk, actor, home, tmp_path):
    """A function that imports one value for a home, under the field's name unless given a header."""

    def run(field, value, header=None, home_id="a"):
        row = {"id": home_id, **POSITION, field.name: ", ".join(value) if isinstance(value, list) else value}
        headers = [header if header and name == field.name else name for name in row]
        path = write_rows(tmp_path / "homes.csv", [headers, row.values()])
        return import_homes(desk, actor, path, "Nashville", Options(confirm=lambda _: True))

    return run


@pytest.fixture(scope="module")
def _server(_shared_desk, tmp_path_factory):
    url = _shared_desk.settings.database_url.get_secret_value()
    with running_api(tmp_path_factory.mktemp("api"), RANKDESK_DATABASE_URL=url) as server:
        yield server


@pytest.fixture
def api(desk, home, _server):
    with _server.without_tracebacks(), Caller(_server, desk) as caller:
        yield caller.caught_up()


def test_a_field_is_for_staff_only_unless_it_says_otherwise():
    assert HomeField("door_code", "Door code", "text").visibility == "staff"


def test_the_migrations_give_the_table_each_fields_column(desk):
    columns = {column["name"]: column for column in inspect(desk.engine).get_columns("homes")}
    assert not FIELDS.keys() - columns.keys(), "these fields need a migration"
    for name, field in FIELDS.items():
        assert columns[name]["nullable"] == field.is_nullable, name
        assert columns[name]["default"] == (str(field.default).lower() if field.kind == "flag" else None), (
            name
        )


def test_no_header_means_two_columns():
    keys = Counter(
        key for one in HOMES.columns for key in set(map(header_key, (*usual_headers(one), one.label)))
    )
    assert [key for key, uses in keys.items() if uses > 1] == []


@each(DETAILS)
def test_each_of_its_headers_is_recognised(field):
    for header in filter(None, [field.name, field.label, *field.headers.split(", ")]):
        assert match_headers([header], HOMES) == {field.name: [0]}


@pytest.mark.slow
@each(DETAILS)
def test_an_import_changes_it_and_can_be_undone(desk, actor, import_cell, field):
    first, second = samples(field)
    report = import_cell(field, second)
    assert (report.changed_fields, value_of(desk, field)) == ({field.name: 1}, second)
    assert not field.is_link or second not in str(report.listings)
    undo(desk, actor, report.change)
    assert value_of(desk, field) == first
    assert import_cell(field, second, field.headers.split(", ")[-1] or field.label).unused_columns == []
    assert value_of(desk, field) == second


@pytest.mark.slow
@each(DETAILS)
def test_a_file_and_the_api_store_the_same_and_agree_on_what_is_a_change(desk, api, import_cell, field):
    first, second = samples(field)

    def send(home_id, value):
        update = {"id": home_id, "market": "Nashville", **POSITION, field.name: as_json(value)}
        return api.submit("homes", homes=[update])

    assert (send("a", second)["changed"], value_of(desk, field)) == (1, second)
    assert import_cell(field, second).counts["unchanged"] == 1
    assert import_cell(field, first).counts["changed"] == 1
    assert send("a", first)["change"] is None

    assert send("sent", second)["added"] == import_cell(field, second, home_id="filed").counts["added"] == 1
    assert value_of(desk, field, "sent") == value_of(desk, field, "filed") == second
    if field.is_nullable:
        send("sent", None)
        import_cell(field, "", home_id="filed")
        assert value_of(desk, field, "sent") is value_of(desk, field, "filed") is None


@pytest.mark.slow
@each([field for field in DETAILS if field.python_type in (int, float)])
def test_its_limits_hold_for_a_file_the_api_and_an_edit(desk, actor, api, import_cell, field):
    for value in map(field.python_type, (field.lowest - 1, field.highest * 1000)):
        answer = api.post("homes", json={"homes": [{"id": "a", field.name: value}]})
        assert fault(answer) == (422, f"homes.0.{field.name}")
        with pytest.raises(RankdeskError):
            import_cell(field, value)
        with pytest.raises(RankdeskError):
            edit_home(desk, actor, "a", {field.name: value})
    assert value_of(desk, field) == FIRST[field.name]


def test_an_export_has_every_field_and_imports_to_the_same_home(desk, actor, home, tmp_path):
    export_homes(desk, actor, out := io.StringIO())
    [row] = csv.DictReader(io.StringIO(out.getvalue().removeprefix("\ufeff")))
    assert [name for name in FIELDS if not row.get(name)] == []
    assert edit_home(desk, actor, "a", SECOND) == list(SECOND)
    (path := tmp_path / "export.csv").write_text(out.getvalue(), "utf-8")
    import_homes(desk, actor, path)
    assert stored_homes(desk) == {"a": {"id": "a", **FIRST, "attributes": None}}


@pytest.mark.slow
@each(DETAILS)
def test_an_edit_of_it_is_kept_in_the_history_and_can_be_undone(desk, actor, home, field):
    (first, second), before = samples(field), desk.snapshot().revision
    assert edit_home(desk, actor, "a", {field.name: second}) == [field.name]
    assert value_of(desk, field) == value_of(Desk(desk.engine, desk.settings), field) == second
    with desk.read() as session:
        assert homes_as_of(session, ["a"], before)["a"].fields[field.name] == first
    undo(desk, actor, desk.snapshot().revision)
    assert value_of(desk, field) == first


@pytest.mark.slow
def test_the_api_describes_every_field_and_answers_with_the_public_ones_only(api):
    schemas = api.get(api.base_url.join("/api/openapi.json")).json()["components"]["schemas"]
    assert FIELDS.keys() <= schemas["HomeUpdate"]["properties"].keys()
    for field in DETAILS:
        answer, is_public = api.ask(fields=field.name), field.visibility == "public"
        assert (field.name in schemas["Result"]["properties"]) == is_public, field.name
        assert answer.status_code == (200 if is_public else 422), field.name
        if is_public:
            assert answer.json()["results"][0][field.name] == as_json(FIRST[field.name])


def test_owners_are_told_of_no_field_that_is_for_staff():
    for_staff = {name for name, field in FIELDS.items() if field.visibility == "staff"}
    assert FIELDS.keys() - PUBLIC_VALUES == for_staff


@pytest.mark.slow
def test_the_edit_form_has_a_box_for_every_field(page, console, home):
    visit(page, f"{console.url}/?market=Nashville&home=a")
    page.locator(".st-key-edit_home button:visible").click()
    settle(page)
    for field in DETAILS:
        expect(page.get_by_role("dialog").locator("label").filter(has_text=field.label).first).to_be_visible()


@pytest.mark.slow
@each(DETAILS)
def test_opensearch_gets_what_a_search_needs_of_it_and_no_private_text(desk, home, field):
    [(_, document)] = build_documents(desk.snapshot().catalog, np.array([0]))
    name, value = field.name, FIRST[field.name]
    if field.visibility == "public":
        assert name in (*NUMBERS, *TEXTS), "hits from OpenSearch cannot give it"
    if field.is_numeric or field.kind == "flag":
        assert name in MAPPING["properties"]
        assert document[name] == (day_number(value) if field.kind == "date" else value)
    elif field.kind == "tags" or field.choices or field.is_category:
        assert label_term(name, value[0] if field.kind == "tags" else value) in document["labels"]
    else:
        assert (value in str(document)) == (field.visibility == "public" or name in READ_BY_PAGE_RULES)


@each([field for field in DETAILS if field.is_numeric and field.name not in POSITION])
def test_a_field_signal_scores_by_it(desk, home, field):
    query, value = query_of(desk), FIRST[field.name]
    homes = Candidates(query.snapshot.catalog, query.search, np.array([0]))
    points = FieldSignal(field=field.name, weight=2).points(homes)
    assert points.tolist() == [2 * (day_number(value) if field.kind == "date" else value)]

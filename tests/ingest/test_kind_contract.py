"""What holds for every registered kind of import, in the registry, the command and the page."""

import inspect
import json
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest
from streamlit.testing.v1 import AppTest
from typer.main import get_command

from rankdesk.cli.imports import commands
from rankdesk.console.importing.confirming import HOME_CHOICES
from rankdesk.console.importing.controls import CONTROLS, REMEDY_BOXES
from rankdesk.console.session import Visitor, serving_desk
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import Options
from rankdesk.ingest.registry import IMPORT_KINDS
from rankdesk.ingest.report import REMEDIES
from tests.ingest.files import SAMPLES, everything

PAGE = Path(__file__).parents[2] / "pages" / "imports.py"
# A file of each kind that fits the sample homes.
SAMPLE_FILES = {
    "homes": "id,price,lat,lon\nnew,2,35.6,-82.5\n",
    "calendar": (SAMPLES / "nights.csv").read_text("utf-8"),
    "areas": (SAMPLES / "areas.geojson").read_text("utf-8"),
    "photos": "id,hash\n007,00000000000000ff\n",
    "priorities": "id,priority,reason\n007,80,New roof\n",
    "traffic": (SAMPLES / "traffic.csv").read_text("utf-8"),
    "events": "search_id,searched_at,home_id,position,clicked\ns1,2026-03-14 09:30:00,007,1,true\n",
}


@pytest.fixture(params=IMPORT_KINDS)
def kind(request):
    return IMPORT_KINDS[request.param]


@pytest.fixture
def sample(kind, file):
    return file(*SAMPLE_FILES[kind.name].splitlines())


def test_it_runs_by_name_with_no_front(kind, sample, stocked, actor):
    before = everything(stocked)
    preview = kind.run(stocked, actor, sample, "Asheville", Options(dry_run=True))
    assert everything(stocked) == before
    report = kind.run(stocked, actor, sample, "Asheville")
    assert everything(stocked) != before
    assert (report.kind, report.counts) == (kind.name, preview.counts)


def test_its_importers_take_its_arguments(kind):
    for importer in filter(None, [kind.importer, kind.folder_importer]):
        parameters = inspect.signature(resolve_name(importer)).parameters
        assert {argument.name for argument in kind.arguments} <= parameters.keys()


def test_the_command_runs_it(kind, sample, stocked, command):
    result = command("import", kind.name, sample, "--market", "Asheville", "--format", "json")
    report = json.loads(result.out)
    assert report["kind"] == kind.name and report["change"]
    assert "edits" not in report


def test_the_command_offers_its_arguments_and_options(kind):
    offered = {option.name for option in get_command(commands).commands[kind.name].params}
    assert {argument.name for argument in kind.arguments} | set(kind.extra_options) <= offered


@pytest.mark.slow
def test_the_page_offers_it(kind, stocked, actor, monkeypatch):
    monkeypatch.setattr("rankdesk.console.session.current_visitor", lambda: Visitor(actor))
    monkeypatch.setenv("RANKDESK_DATABASE_URL", stocked.settings.database_url.get_secret_value())
    page = AppTest.from_file(PAGE, default_timeout=60)
    page.query_params["kind"] = kind.name
    with serving_desk():
        page.run()
    assert not page.exception
    assert kind.label in page.button_group[0].options
    assert page.markdown[0].value.startswith(kind.page_help)


def test_the_page_has_a_control_for_each_of_its_arguments(kind):
    drawn = CONTROLS[kind.name].arguments if kind.name in CONTROLS else ()
    assert {argument.name for argument in kind.arguments} <= {*drawn, *REMEDY_BOXES, *HOME_CHOICES}


def test_what_the_page_offers_as_a_remedy_the_command_advises():
    assert REMEDY_BOXES.keys() <= REMEDIES.keys()


@pytest.mark.parametrize(
    ("written_as", "read_as", "message"),
    [
        ("traffic", "homes", "those of traffic, and it is being imported as homes"),
        ("calendar", "priorities", "those of a calendar, and it is being imported as priorities"),
        ("events", "photos", "those of past searches, and it is being imported as photo hashes"),
    ],
)
def test_a_file_of_another_kind_is_named_as_such(written_as, read_as, message, stocked, actor, file):
    with pytest.raises(RankdeskError, match=message):
        IMPORT_KINDS[read_as].run(stocked, actor, file(*SAMPLE_FILES[written_as].splitlines()), "Asheville")


def test_commands_start_without_any_importer_or_format():
    code = "import sys, rankdesk.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    names = [name for kind in IMPORT_KINDS.values() for name in (kind.importer, kind.format) if name]
    assert "rankdesk.ingest.registry" in loaded
    assert {name.partition(":")[0] for name in names}.isdisjoint(loaded)

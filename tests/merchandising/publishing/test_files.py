import json
import math

import pytest

from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.publishing.files import export_text, import_strategy, plan_import, read_file
from rankdesk.merchandising.publishing.versions import save_version
from strategies.builtin import BUILT_IN
from tests.merchandising.publishing.changes import with_capacity_weight
from tests.strategies.builders import home, ranked


def imported(desk, actor, content, name=None):
    return import_strategy(desk, actor, plan_import(desk.snapshot().registry, read_file(content, name)))


def test_a_format_1_file_keeps_its_meaning(example):
    strategy = read_file(example.read_bytes()).settings
    ranking = ranked([home("a", 3, priority=80, capacity=5, reviews=490, price=220)], strategy, guests=2)
    assert ranking.scores[0] == pytest.approx(40 + 20 + 12 * 0.625 + 8 * math.log10(50) + 6 * 0.4)
    assert (strategy.onion.edges(ranking.search), strategy.onion.takes) == ([0.9375, 15], [2, 6, 4])


def test_what_is_exported_imports_as_the_same_strategy(desk, actor, example):
    originals = [imported(desk, actor, example.read_bytes()), *map(desk.snapshot().registry.find, BUILT_IN)]
    for original in originals:
        copy = imported(desk, actor, export_text(original).encode(), f"{original.name} again")
        assert (copy.strategy, copy.description) == (original.strategy, original.description)
    assert json.loads(export_text(originals[0]))["format"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_as_windows_saves_it_reads_the_same(example, encoding):
    saved = example.read_text("utf-8").replace("\n", "\r\n").encode(encoding)
    assert read_file(saved) == read_file(example.read_bytes())


def test_a_file_with_a_known_name_becomes_its_next_version_once(desk, actor, summer, example):
    assert [imported(desk, actor, example.read_bytes(), "SUMMER").reference for _ in range(2)] == [
        "Summer@2"
    ] * 2
    assert desk.snapshot().registry.find("Summer@1").strategy == summer.strategy


def test_an_import_does_not_bury_a_version_saved_since_its_preview(desk, actor, summer, example):
    plan = plan_import(desk.snapshot().registry, read_file(example.read_bytes(), "Summer"))
    save_version(desk, actor, summer, with_capacity_weight(summer, 40))
    with pytest.raises(ConflictError):
        import_strategy(desk, actor, plan)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "in format 2"),
        ('"format": 1,', "", 'no "format"'),
        ('"weight": 0.5', '"weight": NaN', "signal 1, weight: should be a finite number"),
        ('"weight": 0.5', '"weight": 0.5, "weight": 5', '"weight" twice'),
        ('"weight": 0.5', '"wieght": 0.5', "signal 1, wieght: is not a known key"),
        ('"weight": 0.5', '"weight": 0,5', "line 8, column"),
        ('"kind": "priority"', '"kind": "luck"', "luck"),
        ('"edge_miles": 8.0', '"edge_miles": 0.1', "ring 2, edge_miles: should be further out"),
        ('"field": "reviews"', '"field": "attributes.\\u0000"', "database refused"),
        ('"field": "reviews"', '"field": "attributes.\\ud800"', "database refused"),
        ("Every kind", "\\ud800", "description"),
        ("Été à la plage", "onion", "built in"),
        ("Été à la plage", "a@1", "“@”"),
    ],
)
def test_a_bad_file_names_its_fault_and_saves_nothing(desk, actor, example, old, new, cause):
    revision = desk.snapshot().revision
    with pytest.raises(RankdeskError, match=cause):
        imported(desk, actor, example.read_text("utf-8").replace(old, new).encode())
    assert desk.snapshot().revision == revision


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"[1]", "not an exported strategy"),
        (b"id,name\n1,a\n", "not JSON"),
        ('{"name": "Été"}'.encode("cp1252"), "UTF-8"),
        (b"[" * 100_000, "too deeply"),
        pytest.param(b" " * 10_000_001, "over 10 MB", id="too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused(content, cause):
    with pytest.raises(RankdeskError, match=cause):
        read_file(content)

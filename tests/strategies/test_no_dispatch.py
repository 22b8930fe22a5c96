"""Code outside the signals and page rules asks them, and does not branch on which one it has."""

import ast
from pathlib import Path

import pytest

from strategies.rules import RULE_KINDS
from strategies.signals import SIGNAL_KINDS

ROOT = Path(__file__).parents[2]
CLASS_OF_KIND = {kind: part.__name__ for kind, part in (SIGNAL_KINDS | RULE_KINDS).items()}
CLASSES = {*CLASS_OF_KIND.values(), "BaseDecay"}
# The code that is about one signal or rule, and may therefore look for it in a strategy.
ALLOWED = {
    "PrioritySignal": ("rankdesk/merchandising/priorities/", "rankdesk/analysis/rank_reports/placement.py"),
    "LearnedSignal": ("rankdesk/analysis/learning/", "rankdesk/store/catalog/learned.py"),
    "ExplorationRule": ("rankdesk/analysis/learning/", "rankdesk/admin/demo/", "strategies/engine.py"),
    "RepostsRule": ("rankdesk/console/health/reposts.py",),
    # These build their own strategies, of signals that they choose.
    "CapacitySignal": ("rankdesk/admin/demo/",),
    "ClosenessSignal": ("rankdesk/analysis/forecast/frontier.py",),
}


def is_kind(node):
    """Whether a node is `something.kind` or `something["kind"]`."""
    return ast.unparse(node).endswith((".kind", "['kind']"))


def dispatched_on(source):
    """Return the classes that some code uses other than to build one, or whose `kind` it tests for."""
    nodes = list(ast.walk(ast.parse(source)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    found, compared = set(), []
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and node not in called:
            found.add(node.id if isinstance(node, ast.Name) else node.attr)
        elif isinstance(node, ast.Compare) and any(map(is_kind, [node.left, *node.comparators])):
            compared += ast.walk(node)
        elif isinstance(node, ast.Match) and is_kind(node.subject):
            compared += (part for case in node.cases for part in ast.walk(case.pattern))
    found |= {CLASS_OF_KIND.get(node.value) for node in compared if isinstance(node, ast.Constant)}
    return found & CLASSES


@pytest.fixture(scope="module")
def uses():
    paths = (path for top in ("rankdesk", "strategies", "pages") for path in (ROOT / top).rglob("*.py"))
    names = (path.relative_to(ROOT).as_posix() for path in paths)
    return [
        (part, name)
        for name in names
        if not name.startswith(("strategies/signals/", "strategies/rules/"))
        for part in dispatched_on((ROOT / name).read_text("utf-8"))
    ]


@pytest.mark.slow
def test_only_code_about_one_signal_or_rule_looks_for_it(uses):
    unexpected = [(part, path) for part, path in uses if not path.startswith(ALLOWED.get(part, ()))]
    assert not unexpected, "Add a member to BaseSignal or BaseRule instead: see docs/developing/signals.md"


def test_every_allowance_is_still_needed(uses):
    for part, prefixes in ALLOWED.items():
        for prefix in prefixes:
            assert any(used == part and path.startswith(prefix) for used, path in uses), (part, prefix)


@pytest.mark.parametrize(
    "source",
    [
        "isinstance(rule, int | StaleRule)",
        "type(rule) is stale.StaleRule",
        "COLUMNS = {StaleRule: ()}",
        "rule.kind == 'stale'",
        "values['kind'] in ('stale', 'other')",
        "match rule:\n case StaleRule(): pass",
        "match rule.kind:\n case 'stale': pass",
    ],
)
def test_each_way_of_branching_is_noticed(source):
    assert dispatched_on(source) == {"StaleRule"}


def test_building_one_is_not_branching():
    assert not dispatched_on("from stale import StaleRule\nrules = [StaleRule(days=3)]; name == 'stale'")

"""What every page rule owes the engine. A new rule is covered as soon as it is in `AnyRule`."""

from random import Random

import pytest

from strategies.engine import rank
from strategies.explain import explain
from strategies.rules import RULE_KINDS
from strategies.rules.base import Dropping
from strategies.strategy import Strategy
from tests.strategies.builders import catalog_of, search_of
from tests.strategies.generated import World

WORLD = World(Random(1), "inland", 150)


@pytest.fixture(params=RULE_KINDS)
def rule(request):
    return RULE_KINDS[request.param]()


@pytest.fixture(scope="module")
def catalog():
    return catalog_of(WORLD.homes, WORLD.markets)


def ruled(catalog, *rules, depth=None, **search):
    return rank(catalog, Strategy(sort="price", rules=rules), search_of(catalog, **search), depth)


def test_it_drops_homes_with_a_reason_or_only_moves_them(catalog, rule):
    before, after = ruled(catalog).rows.tolist(), ruled(catalog, rule)
    kept = after.rows.tolist()
    assert after.total == len(kept)
    if isinstance(rule, Dropping):
        assert kept == [row for row in before if row in kept]
        for row in set(before) - set(kept):
            (cause,) = explain(after, row).excluded_by
            assert cause.reason and "nan" not in cause.reason.split()
    else:
        assert sorted(kept) == sorted(before)


def test_a_first_page_is_the_start_of_the_whole_order(catalog, rule):
    whole = ruled(catalog, rule).home_ids
    for depth in (1, 9, 50):
        assert ruled(catalog, rule, depth=depth).home_ids == whole[:depth]


def test_it_copes_with_no_results(catalog, rule):
    assert ruled(catalog, rule, guests=999).total == 0


def test_it_survives_storage(rule):
    strategy = Strategy(sort="price", rules=[rule])
    assert Strategy.model_validate_json(strategy.model_dump_json()) == strategy


def test_it_has_words_for_forms_and_owners(rule):
    kind = type(rule)
    assert kind.__doc__ and rule.label and rule.summary.endswith(".")
    assert all(field.title for name, field in kind.model_fields.items() if name != "kind")


def test_rules_that_drop_are_listed_first():
    drops = [issubclass(kind, Dropping) for kind in RULE_KINDS.values()]
    assert drops == sorted(drops, reverse=True)

"""What every page rule owes the rest. A new rule is covered as soon as it is in `AnyRule`."""

from datetime import timedelta
from random import Random

import numpy as np
import pytest

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.health import check_health
from rankdesk.search.opensearch.documents import FILTERED
from strategies.base.arrays import day_number
from strategies.engine import find_candidates, rank
from strategies.explain import explain
from strategies.rules import RULE_KINDS
from strategies.rules.base import Dropping
from strategies.strategy import Strategy
from tests.strategies.builders import NOW, catalog_of, search_of
from tests.strategies.generated import CHOICES, World
from tests.strategies.reports import method_of, refusal_of, snapshot_of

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


def test_how_ranking_works_gives_its_summary(catalog, rule):
    steps = dict(method_of(catalog, Strategy(sort="price", rules=[rule])).steps)
    assert steps["Rules for the page"] == rule.summary


def test_it_declares_every_field_it_reads(rule):
    def order(homes):
        catalog = catalog_of(homes, WORLD.markets)
        # Priorities are not among the fields that are blanked, so only the rule can change this order.
        strategy = Strategy(signals=[{"kind": "priority"}], rules=[rule])
        return rank(catalog, strategy, search_of(catalog, now=NOW + timedelta(days=30))).home_ids

    unread = {*CHOICES, "tags"} - {*rule.reads, "active"}
    assert order([home | dict.fromkeys(unread) for home in WORLD.homes]) == order(WORLD.homes)


def test_it_says_whether_opensearch_can_run_it(rule):
    assert "opensearch_needs" in vars(type(rule)), "Write its `opensearch_needs`, which may be None."
    refusal = refusal_of(Strategy(sort="price", rules=[rule]))
    if rule.opensearch_needs is None:
        assert refusal == f"OpenSearch cannot run the page rule “{rule.label}” of trial."
    else:
        assert refusal is None


def test_what_it_tells_opensearch_is_true(catalog, rule):
    needs, homes = (
        rule.opensearch_needs,
        find_candidates(catalog, search_of(catalog, now=NOW + timedelta(days=30))),
    )
    if needs and needs.max_age:
        field, days = needs.max_age
        assert field in rule.reads and field in FILTERED
        is_old = homes.values(field) < day_number(homes.search.today) - days
        np.testing.assert_array_equal(rule.drops(homes), is_old)
    if needs and needs.duplicates_by:
        assert needs.duplicates_by in rule.reads and needs.duplicates_by in FILTERED
        groups, dropped = catalog.homes[needs.duplicates_by].take(homes.rows), rule.drops(homes)
        assert np.isin(groups[dropped], groups[~dropped]).all()
    if needs and needs.extremes_of:
        assert needs.extremes_of in rule.reads


def test_data_health_reports_it_if_it_has_a_check(catalog, rule):
    strategy, later = Strategy(sort="price", rules=[rule]), NOW + timedelta(days=30)
    health = check_health(snapshot_of(catalog, strategy), SYSTEM, catalog.markets[1], later)
    check = isinstance(rule, Dropping) and rule.health_check(find_candidates(catalog, search_of(catalog)))
    titles = [finding.title for finding in health.findings if finding.check == rule.kind]
    assert titles == ([check.title] if check else [])

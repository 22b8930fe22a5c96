"""What holds for every market, search and strategy."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.explain import explain, why_empty
from strategies.rings import Onion, Ring
from strategies.rules.exploration import ExplorationRule
from strategies.rules.price_variety import PriceVarietyRule
from strategies.rules.reposts import RepostsRule
from strategies.rules.stale import StaleRule
from strategies.rules.variety import VarietyRule
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import MODIFIERS, Condition, FieldSignal
from strategies.signals.priority import PrioritySignal
from strategies.sorts import SORTS
from strategies.strategy import Strategy
from tests.strategies import reference
from tests.strategies.builders import catalog_of, markets_of, search_of, with_homes
from tests.strategies.generated import PLACES, World

often = settings(max_examples=60, deadline=None)

worlds = st.builds(World, st.integers().map(Random), st.sampled_from(list(PLACES)), st.integers(0, 70))
weights = st.floats(-200, 200)
values = st.sampled_from(["price", "rating", "reviews", "good_reviews", "bedrooms", "listed_on"])
fading = {
    "weight": weights,
    "shape": st.sampled_from(["gauss", "exp", "linear"]),
    "scale": st.floats(0.1, 99),
}
other_signals = st.one_of(
    st.builds(CapacitySignal, weight=weights),
    st.builds(ClosenessSignal, **fading),
    st.builds(DecaySignal, field=values, origin=st.floats(0, 100), **fading),
    st.builds(
        FieldSignal,
        field=values,
        weight=weights,
        modifier=st.sampled_from(list(MODIFIERS)),
        cap=st.none() | st.floats(0, 100),
        when=st.none() | st.builds(Condition, field=values, or_unknown=st.booleans()),
    ),
)
onions = st.none() | st.builds(
    Onion,
    rings=st.dictionaries(st.sampled_from([0.25, 1, 5, 10, 15]), st.integers(1, 6), min_size=1).map(
        lambda takes: [Ring(edge_miles=edge, take=take) for edge, take in sorted(takes.items())]
    ),
    outer_take=st.integers(1, 6),
    scale_with_area=st.booleans(),
)
scored = st.builds(
    lambda weight, others, onion: Strategy(signals=[PrioritySignal(weight=weight), *others], onion=onion),
    st.floats(0.001, 10),
    st.lists(other_signals, max_size=4),
    onions,
)
rules = st.lists(
    st.sampled_from([StaleRule(), RepostsRule()])
    | st.builds(
        VarietyRule,
        building_top=st.integers(1, 12),
        per_owner=st.integers(1, 3),
        owner_top=st.integers(1, 12),
    )
    | st.builds(PriceVarietyRule, top=st.integers(2, 4))
    | st.just(ExplorationRule(percent=100)),
    unique_by=type,
)
ruled = st.builds(lambda strategy, rules: Strategy(**dict(strategy) | {"rules": rules}), scored, rules)
built_in = st.sampled_from([strategy for _, strategy in BUILT_IN.values()])
strategies = built_in | scored | ruled | st.builds(Strategy, sort=st.sampled_from(list(SORTS)), onion=onions)


def run(world, strategy, search, depth=None, catalog=None):
    catalog = catalog or catalog_of(world.homes, world.markets)
    return rank(catalog, strategy, search_of(catalog, seed="any", **search), depth)


@pytest.mark.slow
@often
@given(worlds, strategies)
def test_each_home_that_passes_the_filters_appears_once(world, strategy):
    search = world.search()
    passing = [home["id"] for home in reference.results(world.homes, world.markets, search)]
    ranking = run(world, strategy, search)
    dropped = [
        ranking.catalog.homes["id"][row] for drop in ranking.drops for row in drop.homes.rows[drop.dropped]
    ]
    assert sorted(ranking.home_ids + dropped) == sorted(passing)


@pytest.mark.slow
@often
@given(worlds, strategies, st.integers(1, 25))
def test_the_pages_joined_equal_the_full_order(world, strategy, page_size):
    search = world.search()
    whole = run(world, strategy, search)
    joined = []
    for start in range(0, whole.total + 1, page_size):
        so_far = run(world, strategy, search, start + page_size, whole.catalog)
        assert so_far.total == whole.total
        joined += so_far.home_ids[start:]
    assert joined == whole.home_ids


@pytest.mark.slow
@often
@given(worlds, strategies)
def test_the_order_of_stored_rows_changes_nothing(world, strategy):
    search = world.search()
    before = run(world, strategy, search).home_ids
    world.random.shuffle(world.homes)
    assert run(world, strategy, search).home_ids == before


@often
@given(worlds, scored | ruled | st.just(BUILT_IN["revenue"][1]))
def test_an_explanation_adds_up_to_the_score_that_ranked_the_home(world, strategy):
    ranking = run(world, strategy, world.search())
    for place in range(0, ranking.total, 7):
        explanation = explain(ranking, ranking.rows[place])
        assert (explanation.rank, explanation.score) == (place + 1, ranking.scores[place])
        points = [part.points for part in explanation.parts]
        assert sum(points) == pytest.approx(explanation.score, abs=1e-12 * sum(map(abs, points)))


@pytest.mark.slow
@often
@given(worlds, scored, st.sets(st.integers(0, 100), min_size=2, max_size=5))
def test_raising_a_priority_never_lowers_the_rank(world, strategy, priorities):
    search = world.search()
    ranking = run(world, strategy, search)
    chosen = ranking.home_ids[ranking.total // 2 :][:1]
    for home in (home for home in world.homes if home["id"] in chosen):
        catalogs = [
            with_homes(ranking.catalog, [home | {"priority": priority, "dated": []}])
            for priority in sorted(priorities)
        ]
        ranks = [run(world, strategy, search, catalog=one).home_ids.index(home["id"]) for one in catalogs]
        assert ranks == sorted(ranks, reverse=True)


@pytest.mark.slow
@often
@given(worlds, scored)
def test_a_score_never_depends_on_the_other_candidates(world, strategy):
    search = world.search()
    everyone = run(world, strategy, search)
    scores = dict(zip(everyone.home_ids, everyone.scores, strict=True))
    fewer = run(world, strategy, search, catalog=catalog_of(world.homes[::3], world.markets))
    np.testing.assert_allclose(fewer.scores, [scores[home_id] for home_id in fewer.home_ids], rtol=1e-12)


@often
@given(worlds)
def test_every_missing_home_and_empty_search_has_a_reason(world):
    ranking = run(world, BUILT_IN["balanced"][1], world.search())
    for row in range(0, len(world.homes), 4):
        explanation = explain(ranking, row)
        assert (explanation.rank is None) == bool(explanation.excluded_by)
    assert (why_empty(ranking) is None) == (ranking.total > 0)


@often
@given(worlds, strategies, st.lists(st.sampled_from(["edit", "move", "add", "currency"]), max_size=4))
def test_a_changed_catalog_equals_a_fresh_one_and_leaves_the_old_alone(world, strategy, steps):
    searches = [world.search() for _ in range(3)]

    def answers(catalog):
        rankings = [run(world, strategy, search, catalog=catalog) for search in searches]
        return [
            (one.home_ids, None if one.scores is None else one.scores.round(6).tolist()) for one in rankings
        ]

    homes = {home["id"]: home for home in world.homes}
    catalog = catalog_of(world.homes, world.markets)
    for number, step in enumerate(steps):
        old, old_answers = catalog, answers(catalog)  # which also fills its caches
        if step == "currency":
            world.markets["Next door"]["currency"] = world.random.choice(["USD", "CHF", "XPF"])
            catalog = old.with_changes(markets=markets_of(world.markets))
        else:
            ids = [f"new-{number}-{n}" for n in range(5)] if step == "add" else list(homes)[number::3]
            news = [world.home(home_id) for home_id in ids]
            for home in news if step == "edit" else ():
                home |= {name: homes[home["id"]][name] for name in ("latitude", "longitude")}
            homes |= {home["id"]: home for home in news}
            catalog = with_homes(old, news)
        assert answers(catalog) == answers(catalog_of(list(homes.values()), world.markets))
        assert answers(replace(old)) == old_answers

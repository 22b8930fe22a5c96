"""Each page rule on a few homes, nearest first."""

from collections import Counter
from datetime import date, timedelta

import pytest
from pydantic import ValidationError

from strategies.engine import rank
from strategies.explain import explain, why_empty
from strategies.strategy import Strategy
from tests.strategies.builders import NOW, catalog_of, home, search_of

TODAY = NOW.date()


def street(size, fields=lambda number: {}):
    return [home(str(number), 0.01 * number, **fields(number)) for number in range(1, size + 1)]


def ruled(homes, *kinds, depth=None, **search):
    catalog = catalog_of(homes)
    strategy = Strategy(sort="distance", rules=[{"kind": kind} for kind in kinds])
    return rank(catalog, strategy, search_of(catalog, **search), depth)


def numbers(ranking):
    return list(map(int, ranking.home_ids))


def why(ranking, number):
    return explain(ranking, ranking.catalog.homes.rows_of([str(number)])[0])


def test_a_home_is_stale_after_21_days_and_never_if_it_was_never_confirmed():
    confirmed = {1: TODAY - timedelta(22), 2: TODAY - timedelta(21)}
    ranking = ruled(street(3, lambda n: {"confirmed_on": confirmed.get(n)}), "stale")
    assert (numbers(ranking), ranking.total) == ([2, 3], 2)
    (cause,) = why(ranking, 1).excluded_by
    assert cause.filter == "stale" and "8 February 2026" in cause.reason


def test_a_search_that_a_rule_empties_says_so():
    ranking = ruled(
        street(3, lambda _: {"confirmed_on": date(2020, 1, 1)}), "stale", "variety", "price_variety"
    )
    assert why_empty(ranking).filter == "stale" and "none of the 3 homes" in why_empty(ranking).reason


def test_the_oldest_copy_that_is_not_stale_stays():
    homes = street(4, lambda n: {"repost_group": 7, "listed_on": date(2025 - n, 1, 1) if n > 1 else None})
    homes[3]["confirmed_on"] = date(2020, 1, 1)
    assert numbers(ruled(homes, "reposts")) == [4]
    ranking = ruled(homes, "reposts", "stale")
    assert numbers(ranking) == [3]
    assert "the id 3" in why(ranking, 1).excluded_by[0].reason


def test_a_buildings_third_home_moves_down_to_eleventh_and_is_told_why():
    ranking = ruled(street(14, lambda n: {"building": "Tower" if n <= 4 else None}), "variety")
    assert numbers(ranking) == [1, 2, *range(5, 13), 3, 4, 13, 14]
    (shift,) = why(ranking, 3).shifts
    assert str(shift).startswith("Variety moved it down from rank 3 to 11.")
    assert not why(ranking, 13).shifts


def test_another_owner_is_fetched_from_any_depth():
    homes = street(900, lambda n: {"owner_id": "big" if n < 899 else None})
    assert numbers(ruled(homes, "variety", depth=9)) == [1, 2, 3, 4, 5, 899, 900, 6, 7]


def test_buildings_still_vary_where_one_owner_has_every_home():
    homes = street(30, lambda n: {"owner_id": "only", "building": "Tower" if n <= 20 else None})
    assert numbers(ruled(homes, "variety"))[:11] == [1, 2, *range(21, 29), 3]


def test_another_price_band_takes_tenth_place_without_breaking_variety():
    def fields(n):
        return {
            "price": 100 if n < 700 else None if n == 700 else 900,
            "building": "T" if n in (1, 2, 701) else None,
        }

    homes = street(702, fields)
    assert numbers(ruled(homes, "price_variety", depth=11))[8:] == [9, 701, 10]
    assert numbers(ruled(homes, "price_variety", "variety", depth=11))[8:] == [9, 702, 10]
    assert numbers(ruled(homes, "price_variety", depth=11, max_price=100))[8:] == [9, 10, 11]


def test_one_search_in_fifty_has_places_3_to_8_shuffled_evenly():
    preview = ruled(street(12), "exploration")
    assert numbers(preview) == list(range(1, 13)) and not preview.is_shuffled
    (rule,) = preview.strategy.rules
    seeds = [seed for seed in map(str, range(30_000)) if rule.shuffles(seed, 12)]
    assert 520 < len(seeds) < 680
    third = Counter()
    for seed in [*seeds, "not picked"]:
        ranking = rank(preview.catalog, preview.strategy, search_of(preview.catalog, seed=seed))
        order = numbers(ranking)
        assert ranking.is_shuffled == (seed != "not picked")
        assert order[:2] + sorted(order[2:8]) + order[8:] == list(range(1, 13))
        third[order[2]] += 1
    assert len(third) == 6 and min(third.values()) > 65


@pytest.mark.parametrize(
    "rules", [[{"kind": "stale"}] * 2, [{"kind": "exploration", "first": 8}], [{"kind": "x"}]]
)
def test_bad_rules_are_refused(rules):
    with pytest.raises(ValidationError):
        Strategy(sort="price", rules=rules)

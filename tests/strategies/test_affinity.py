import math

import numpy as np
import pytest

from strategies.base.taste import Taste, taste_led_by
from strategies.builtin import BUILT_IN
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.explain import explain
from strategies.features.affinity import affinity, taste_similarities
from tests.strategies.builders import MARKETS, catalog_of, home, search_of

pytestmark = pytest.mark.filterwarnings("error")

CABIN = {"price": 100, "capacity": 2, "home_type": "Cabin", "tags": ["Wifi", "Hot tub"]}
HOMES = [
    home("booked", 1, **CABIN),
    home("twin", 1, **CABIN),
    home("dearer", 1, **CABIN | {"price": 130}),
    home("away", 2.5, **CABIN),
    home("villa", 9, price=900, capacity=12, home_type="Villa", tags=["Wifi"]),
    home("bare", 1),
    home("abroad", 1, **CABIN, market="Paris"),
]
CATALOG = catalog_of(HOMES, MARKETS | {"Paris": {"centre": (48.9, 2.3), "currency": "EUR"}})
TASTE = Taste(("booked", "not stored"), (8.0, 1.0))


def seen(home_id, taste=TASTE):
    return Candidates(CATALOG, search_of(CATALOG, taste=taste), CATALOG.homes.rows_of([home_id]))


def facets(home_id, taste=TASTE):
    return {name: values[0] for name, values in taste_similarities(seen(home_id, taste)).items()}


def test_known_answers():
    same = {"price": 1, "size": 1, "place": 1, "type": 1, "tags": 1, "own": 0}
    assert facets("twin") == pytest.approx(same)
    assert facets("booked") == pytest.approx(same | {"own": 0.8})
    assert facets("dearer") == pytest.approx(same | {"price": math.exp(-0.5)})
    assert facets("away") == pytest.approx(same | {"place": math.exp(-0.5)})
    assert affinity(seen("twin"))[0] == pytest.approx(0.9 * 8 / (8 + 2))
    assert affinity(seen("twin", Taste(("booked",), (1.0,))))[0] == pytest.approx(0.9 / 3)


def test_what_is_unknown_or_in_another_currency_or_market_says_nothing():
    def unknown(*given):
        return {name for name, value in facets(*given).items() if np.isnan(value)}

    assert unknown("bare") == {"price", "size"}
    assert unknown("twin", Taste(("abroad",), (1.0,))) == {"price", "place"}
    assert unknown("twin", Taste(("bare",), (1.0,))) == {"price", "size", "type", "tags"}
    for taste in (None, Taste(("not stored",), (5.0,))):
        assert len(unknown("twin", taste)) == 6
        assert affinity(seen("twin", taste))[0] == 0


def test_personal_is_onion_for_a_stranger_and_is_explained_for_a_member():
    def order(name, taste):
        return rank(CATALOG, BUILT_IN[name][1], search_of(CATALOG, taste=taste))

    assert order("personal", None).home_ids == order("onion", None).home_ids == order("onion", TASTE).home_ids
    ranking = order("personal", TASTE)
    assert ranking.home_ids[:2] == ["booked", "twin"]
    why = explain(ranking, int(ranking.rows[1]))
    assert sum(part.points for part in why.parts) == pytest.approx(ranking.scores[1])
    assert why.parts[-1].evidence == "similar price, size, place, type and tags"


def test_one_home_leads_whatever_the_history():
    assert taste_led_by("a", None) == Taste(("a",), (10,))
    assert taste_led_by("a", Taste(("b", "a", "c"), (10, 9, 10))) == Taste(("a", "b", "c"), (10, 2.5, 2.5))

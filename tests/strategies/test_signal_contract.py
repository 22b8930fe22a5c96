"""What every signal owes the engine. A new signal is covered as soon as it is in `AnySignal`."""

from datetime import timedelta
from random import Random

import numpy as np
import pytest
from pydantic import ValidationError

from strategies.base.fields import FIELDS
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.signals import SIGNAL_TYPES
from strategies.strategy import Strategy
from strategies.values import columns_behind, is_value
from tests.strategies.builders import NOW, catalog_of, home, search_of
from tests.strategies.generated import CHOICES, World

pytestmark = pytest.mark.filterwarnings("error")

WORLD = World(Random(1), "inland", 60)
SIGNALS = [kind() for kind in SIGNAL_TYPES] + [
    kind(field=field)
    for kind in SIGNAL_TYPES
    if "field" in kind.model_fields
    for field in ("price", "stars", "confirmed_on", "attributes.margin")
]


@pytest.fixture(params=SIGNALS, ids=lambda signal: f"{signal.kind}-{signal.name}")
def signal(request):
    return request.param


def everyone(homes=WORLD.homes, **search):
    catalog = catalog_of(homes, WORLD.markets)
    return Candidates(catalog, search_of(catalog, **search), np.arange(len(homes)))


def test_it_gives_finite_points_and_evidence_for_each_home(signal):
    homes = everyone()
    points = signal.points(homes)
    assert points.shape == (len(homes),) and np.isfinite(points).all()
    for place in range(len(homes)):
        alone = homes.take(np.array([place]))
        assert signal.points(alone)[0] == pytest.approx(points[place], rel=1e-12)
        assert "nan" not in signal.evidence(alone)


def test_it_copes_with_no_homes(signal):
    assert signal.points(everyone([])).shape == (0,)


def test_it_leaves_what_it_reads_untouched(signal):
    homes = everyone()
    miles, points = homes.miles.copy(), signal.points(homes).copy()
    signal.points(homes).fill(-1)
    np.testing.assert_array_equal(homes.miles, miles)
    np.testing.assert_array_equal(signal.points(homes), points)


def test_a_missing_value_adds_nothing(signal):
    bare = everyone([home("a", market="Here")])
    assert (signal.points(bare)[0] == 0) == (bool(signal.reads) or signal.kind == "learned")


def test_it_declares_every_field_it_reads(signal):
    declared = {column for name in signal.reads for column in columns_behind(name)}
    blanked = [one | dict.fromkeys({*CHOICES, "tags"} - declared) for one in WORLD.homes]
    np.testing.assert_array_equal(signal.points(everyone(blanked)), signal.points(everyone()))


def test_the_engine_may_keep_its_points_only_if_no_search_changes_them(signal):
    catalog, strategy = everyone().catalog, Strategy(signals=[signal])
    for search in ({}, {"centre": (36.2, -86.7), "guests": 1, "now": NOW - timedelta(days=46)}):
        ranking = rank(catalog, strategy, search_of(catalog, **search))
        fresh = signal.points(Candidates(catalog, ranking.search, np.sort(ranking.rows)))
        np.testing.assert_array_equal(ranking.scores[ranking.rows.argsort()], fresh)


def test_its_points_scale_with_its_weight(signal):
    homes, opposite = everyone(), signal.model_copy(update={"weight": -2 * signal.weight})
    np.testing.assert_allclose(opposite.points(homes), -2 * signal.points(homes), atol=1e-300)


def test_absurd_values_still_give_a_finite_order(signal):
    homes = [
        home(str(size), market="Here", price=1e12, attributes={"margin": size}) for size in (1e307, -1e307, 1)
    ]
    catalog = catalog_of(homes, WORLD.markets)
    assert np.isfinite(rank(catalog, Strategy(signals=[signal] * 30), search_of(catalog)).scores).all()


def test_it_survives_storage(signal):
    strategy = Strategy(signals=[signal])
    stored = Strategy.model_validate_json(strategy.model_dump_json())
    assert (stored, hash(stored)) == (strategy, hash(strategy))


@pytest.mark.parametrize("wrong", [{"weight": float("nan")}, {"weight": 1e9}, {"wieght": 1}])
def test_it_refuses_bad_settings(signal, wrong):
    with pytest.raises(ValidationError):
        type(signal)(**wrong)


def test_it_has_words_for_forms_and_explanations(signal):
    kind = type(signal)
    assert kind.model_config["title"] and kind.__doc__ and signal.label
    assert all(field.title for name, field in kind.model_fields.items() if name != "kind")
    assert all(is_value(name) or name in FIELDS for name in signal.reads)

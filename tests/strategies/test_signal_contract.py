"""What every signal owes the rest. A new signal is covered as soon as it is in `AnySignal`."""

import re
from dataclasses import replace
from datetime import timedelta
from random import Random

import numpy as np
import pytest
from pydantic import ValidationError

from rankdesk.search.opensearch.queries import MarketStatistics, ring_bodies
from rankdesk.search.opensearch.scripts import INPUTS
from strategies.base.fields import FIELDS
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.signals import SIGNAL_TYPES
from strategies.signals.base import BaseSignal
from strategies.signals.priority import PrioritySignal
from strategies.signals.visibility import PUBLIC_VALUES
from strategies.strategy import Strategy
from strategies.values import columns_behind, is_value
from tests.strategies.builders import NOW, catalog_of, home, search_of
from tests.strategies.generated import CHOICES, World
from tests.strategies.reports import method_of, reasons_of, refusal_of

pytestmark = pytest.mark.filterwarnings("error")

WORLD = World(Random(1), "inland", 60)
SIGNALS = [kind() for kind in SIGNAL_TYPES] + [
    kind(field=field)
    for kind in SIGNAL_TYPES
    if "field" in kind.model_fields
    for field in ("price", "stars", "confirmed_on", "attributes.margin")
]
SIGNALS += [kind(cap=4) for kind in SIGNAL_TYPES if "cap" in kind.model_fields]
# Owners are told of priority as staff placement, which has no description or share among the factors.
EARNED = [signal for signal in SIGNALS if not isinstance(signal, PrioritySignal)]


@pytest.fixture(params=SIGNALS, ids=lambda signal: f"{signal.kind}-{signal.name}")
def signal(request):
    return request.param


@pytest.fixture(params=EARNED, ids=lambda signal: f"{signal.kind}-{signal.name}")
def earned(request):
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


@pytest.mark.parametrize("member", ["owner_description", "max_spread"])
def test_it_does_not_leave_what_owners_are_told_to_the_defaults(earned, member):
    assert getattr(type(earned), member) is not getattr(BaseSignal, member), f"Write its `{member}`."


def test_how_ranking_works_describes_it_and_its_direction(earned):
    catalog = everyone().catalog
    method = method_of(catalog, Strategy(signals=[earned]))
    (factor,) = method.factors
    description = earned.owner_description(catalog.markets[1])
    assert factor.name == earned.owner_topic and factor.meaning.startswith(description)
    assert description[0].isupper() and description.endswith(".")
    assert method.summary.endswith(f" for {earned.owner_phrase}.")
    opposite = earned.model_copy(update={"weight": -earned.weight})
    assert opposite.owner_description(catalog.markets[1]) != description


def test_no_two_homes_are_further_apart_than_its_max_spread(signal):
    limit = np.inf if signal.max_spread is None else signal.max_spread
    assert np.ptp(signal.points(everyone())) <= limit + 1e-9


def test_it_gives_every_home_evidence_for_a_reason(signal):
    homes = everyone()
    for index in range(len(homes)):
        evidence = signal.owner_evidence(homes.take(np.array([index])))
        assert evidence and "nan" not in evidence.split()


def test_staff_get_a_reason_for_it_and_owners_no_private_figure(signal):
    homes, strategy = everyone(), Strategy(signals=[signal])
    for_staff, for_owner = (reasons_of(homes.catalog, strategy, for_staff=flag) for flag in (True, False))
    if signal.reason_breakdown(homes.take(np.array([0])), for_staff=False):
        assert for_owner
    else:
        assert signal.owner_topic in [reason.topic for reason in for_staff]
        is_compared = any("imilar homes nearby" in reason.text for reason in for_owner)
        assert is_compared == signal.is_public
    assert not signal.is_public or PUBLIC_VALUES.issuperset(signal.reads)


def test_its_curve_is_finite_and_follows_its_weight(signal):
    catalog = everyone().catalog
    doubled = signal.model_copy(update={"weight": 2 * signal.weight})
    curve, steeper = (variant.sample_curve(catalog, catalog.markets[1]) for variant in (signal, doubled))
    assert curve or not hasattr(signal, "curve"), "Write its `sample_curve`, so that the editor draws it."
    if curve:
        assert curve.title and (np.diff(curve.values) > 0).all() and np.isfinite(curve.points).all()
        np.testing.assert_allclose(steeper.points, 2 * curve.points)


def test_it_says_whether_opensearch_can_run_it(signal):
    assert "painless" in vars(type(signal)), "Write its `painless`, which may return None."
    refusal = refusal_of(Strategy(signals=[signal]))
    if signal.painless(INPUTS) is None:
        assert refusal == f"OpenSearch cannot run the signal “{signal.label}” of trial."
    else:
        assert refusal is None


@pytest.mark.parametrize(
    "signal", [signal for signal in SIGNALS if signal.painless(INPUTS)], ids=lambda signal: signal.name
)
def test_its_script_uses_its_weight_and_the_values_that_it_reads(signal):
    used = set()
    script = signal.painless(replace(INPUTS, value=lambda name: used.add(name) or INPUTS.value(name)))
    assert used == set(signal.reads)
    assert script != signal.model_copy(update={"weight": 2 * signal.weight}).painless(INPUTS)
    homes = everyone()
    (body,) = ring_bodies(Strategy(signals=[signal]), homes.search, [], MarketStatistics({}), homes.catalog)
    sent = body["sort"][0]["_script"]["script"]
    assert script in sent["source"] and set(re.findall(r"params\.(\w+)", script)) <= sent["params"].keys()

"""A signal or page rule with only the required members works everywhere, and OpenSearch refuses it."""

from random import Random
from typing import Literal

import numpy as np
import pytest
from pydantic import ConfigDict

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.health import check_health
from strategies.engine import rank
from strategies.rules.base import Dropping, Moving, OpenSearchNeeds
from strategies.rules.stale import StaleRule
from strategies.signals.base import BaseSignal, Weight, shown_value
from strategies.signals.capacity import CapacitySignal
from tests.strategies.builders import NOW, catalog_of, search_of
from tests.strategies.generated import World
from tests.strategies.reports import method_of, reasons_of, refusal_of, snapshot_of, unchecked_strategy

WORLD = World(Random(1), "inland", 150)


class RoomySignal(BaseSignal):
    """Points for room."""

    model_config = ConfigDict(title="Roomy")
    kind: Literal["roomy"] = "roomy"
    weight: Weight = 5
    value: str = "bedrooms"

    @property
    def name(self):
        return "roomy"

    @property
    def label(self):
        return "Roomy"

    @property
    def reads(self):
        return (self.value,)

    def points(self, homes):
        return self.weight * np.nan_to_num(homes.values(self.value))

    def evidence(self, home):
        return f"has {shown_value(home, self.value)}"


class DearRule(Dropping):
    model_config = ConfigDict(title="Dear homes")
    kind: Literal["dear"] = "dear"

    @property
    def summary(self):
        return "Dear homes are hidden."

    def drops(self, homes):
        return homes.values("price") > 500

    def reason(self, homes, place):
        return "Too dear"


class SwapRule(Moving):
    model_config = ConfigDict(title="Swap")
    kind: Literal["swap"] = "swap"

    @property
    def summary(self):
        return "The first two change places."

    @property
    def depth(self):
        return 2

    def moved(self, head):
        return np.concatenate([head.indexes[1::-1], head.indexes[2:]])


@pytest.fixture(scope="module")
def catalog():
    return catalog_of(WORLD.homes, WORLD.markets)


@pytest.mark.parametrize(
    ("weight", "meaning"), [(5, "Points for room."), (-5, "Points for room. Here they are taken away.")]
)
def test_owners_are_told_a_signals_docstring(catalog, weight, meaning):
    method = method_of(catalog, unchecked_strategy(signals=(RoomySignal(weight=weight),)))
    assert method.summary == "Homes that fit a search earn points for roomy."
    assert [(factor.name, factor.percent, factor.meaning) for factor in method.factors] == [
        ("Roomy", 100, meaning)
    ]


@pytest.mark.parametrize(("value", "is_public"), [("bedrooms", True), ("attributes.margin", False)])
def test_owners_get_a_signals_evidence_only_if_guests_can_see_what_it_reads(catalog, value, is_public):
    strategy = unchecked_strategy(signals=(RoomySignal(value=value),))
    for_owner, for_staff = (
        any(reason.text.startswith("Has ") for reason in reasons_of(catalog, strategy, for_staff=flag))
        for flag in (False, True)
    )
    assert (for_owner, for_staff) == (is_public, True)


def test_a_signal_has_no_curve(catalog):
    assert RoomySignal().sample_curve(catalog, catalog.markets[1]) is None


def test_rules_run_and_are_described(catalog):
    strategy = unchecked_strategy(rules=(DearRule(), SwapRule()))
    plain, ruled = (rank(catalog, order, search_of(catalog)) for order in (unchecked_strategy(), strategy))
    assert ruled.total < plain.total and ruled.home_ids[:2] == plain.home_ids[1::-1]
    steps = dict(method_of(catalog, strategy).steps)
    assert steps["Rules for the page"] == "Dear homes are hidden. The first two change places."
    health = check_health(snapshot_of(catalog, strategy), SYSTEM, catalog.markets[1], NOW)
    assert "dear" not in [finding.check for finding in health.findings]


def test_opensearch_refuses_each_by_name():
    strategy = unchecked_strategy(signals=(RoomySignal(),), rules=(DearRule(), SwapRule()))
    assert refusal_of(strategy) == (
        "OpenSearch cannot run the signal “Roomy”, the page rule “Dear homes” and the page rule “Swap” "
        "of trial."
    )


def test_a_subclass_does_not_inherit_its_parents_opensearch_form():
    class DoubleCapacity(CapacitySignal):
        def points(self, homes):
            return 2 * super().points(homes)

    class FreshOnly(StaleRule):
        def drops(self, homes):
            return super().drops(homes) | np.isnan(homes.values("confirmed_on"))

    assert refusal_of(unchecked_strategy(signals=(DoubleCapacity(),), rules=(FreshOnly(),))) == (
        "OpenSearch cannot run the signal “Capacity” and the page rule “Stale listings” of trial."
    )


def test_opensearch_refuses_a_rule_that_reads_what_hits_do_not_hold():
    class TaggedRule(DearRule):
        @property
        def reads(self):
            return ("tags",)

        @property
        def opensearch_needs(self):
            return OpenSearchNeeds()

    assert "the page rule “Dear homes”" in refusal_of(unchecked_strategy(rules=(TaggedRule(),)))

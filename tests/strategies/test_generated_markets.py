from random import Random

import pytest

from tests.strategies.agreement import assert_agree
from tests.strategies.builders import catalog_of
from tests.strategies.generated import PLACES, World


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("place", PLACES)
def test_the_engine_agrees_with_the_reference(place, seed):
    world = World(Random(f"{place} {seed}"), place, 180)
    catalog = catalog_of(world.homes, world.markets)
    totals = [assert_agree(catalog, world.homes, world.markets, world.search()) for _ in range(20)]
    assert max(totals) > 60, "the searches must find enough homes to go round the rings"

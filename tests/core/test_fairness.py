import numpy as np
from pytest import approx

from rankdesk.console.widgets.colours import strategy_colours
from rankdesk.core.fairness import gini, lorenz_curve, owner_numbers, position_bias, top_share
from tests.strategies.builders import catalog_of, home


def test_concentration_of_four_holders():
    amounts = np.array([6.0, 0, 1, 3])
    assert lorenz_curve(amounts)[1] == approx([0, 0, 0.1, 0.4, 1])
    assert gini(amounts) == approx(0.5)  # the gaps between all 16 pairs add up to 40, over 2 x 16 x 2.5
    assert top_share(amounts, 0.25) == approx(0.6)
    assert top_share(amounts, 0.375) == approx(0.75)
    assert gini(np.ones(7)) == approx(0)
    assert np.isnan([gini(np.zeros(3)), top_share(np.zeros(3))]).all()


def test_attention_fades_with_rank():
    assert position_bias(4, 1) == approx([1, 1 / 2, 1 / 3, 1 / 4])


def test_a_home_with_no_owner_is_its_own():
    homes = catalog_of([home("a", owner_id="x"), home("b"), home("c", owner_id="x"), home("d")]).homes
    assert owner_numbers(homes, homes.rows_of(list("abcd"))).tolist() == [0, 1, 0, 2]


def test_a_strategy_keeps_its_colour_and_shares_it_with_none_in_view():
    assert strategy_colours(["reviews", "onion"]) == strategy_colours(["onion", "reviews"])[::-1]
    assert len(set(strategy_colours(["mine", "mine", "onion", "onion", "a", "b", "c", "reviews"]))) == 8

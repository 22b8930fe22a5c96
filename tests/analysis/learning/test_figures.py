import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from rankdesk.analysis.learning.conditional_logit import fit_conditional_logit, significant_groups
from rankdesk.analysis.learning.log import QueryGroups
from rankdesk.analysis.learning.ndcg import ndcg, ranks_by


def test_ndcg_is_scikit_learns():
    random = np.random.default_rng(1)
    lists = QueryGroups.from_sizes(random.integers(2, 30, 40))
    gains, scores = random.exponential(size=(2, lists.starts[-1]))
    gains[random.random(len(gains)) < 0.6] = 0
    gains[lists.starts[:-1]] = 1
    each = zip(*(np.split(one, lists.starts[1:-1]) for one in (gains, scores)), strict=True)
    theirs = [ndcg_score([own], [order], k=10) for own, order in each]
    assert ndcg(gains, ranks_by(-scores, lists), lists) == pytest.approx(theirs)


def test_a_home_that_the_order_leaves_out_gains_nothing():
    assert ndcg(np.array([1.0, 0]), np.array([0, 1]), QueryGroups.from_sizes(np.array([2]))) == [0]


def test_choices_give_back_their_slopes_and_keep_one_of_two_columns_that_say_the_same():
    random = np.random.default_rng(2)
    table = random.normal(size=(3000, 5, 4))
    table[..., 3] = table[..., 0] + 0.01 * table[..., 3]
    utility = table[..., 0] - 0.5 * table[..., 1] + random.gumbel(size=(3000, 5))
    chosen = utility == utility.max(axis=1, keepdims=True)
    found = fit_conditional_logit(
        [table.reshape(-1, 4)], chosen.ravel() * 1.0, QueryGroups.from_sizes(np.full(3000, 5))
    )
    assert [found.coefficients[[0, 3]].sum(), *found.coefficients[1:3]] == pytest.approx(
        [1, -0.5, 0], abs=0.08
    )
    assert significant_groups(found, [[0], [1], [2], [3]], 3) in ([0, 1], [1, 3])

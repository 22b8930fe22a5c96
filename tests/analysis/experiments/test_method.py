import numpy as np
import pytest

from rankdesk.analysis.experiments.contrasts import sequential_contrast
from rankdesk.analysis.experiments.durations import assumed_traffic, planned_duration
from rankdesk.analysis.experiments.measures import MEASURES
from rankdesk.analysis.experiments.tallies import Tally
from rankdesk.analysis.experiments.verdicts import judge_arms, sample_ratio_p_value
from rankdesk.store.catalog.experiments import Arm, Experiment
from tests.analysis.experiments.simulated import daily_tallies, first_call, ordinary_test_is_fooled

CONVERSION = MEASURES["conversion"]


def tally(visitors, bookers):
    return Tally(visitors, {"converted": bookers, "converted*converted": bookers})


@pytest.mark.slow
def test_daily_looks_at_2000_tests_of_no_difference_seldom_find_a_winner():
    fooled = naive = 0
    for days in daily_tallies(np.random.default_rng(1), 2000, 2000, (1, 1), 0.03):
        fooled += first_call(days, (1, 1)) is not None
        naive += ordinary_test_is_fooled(days)
    assert 0 < fooled <= 100
    assert 0.24 < naive / 2000 < 0.32


@pytest.mark.parametrize(("weights", "measure"), [((9, 1), "revenue_per_visitor"), ((1,) * 4, "conversion")])
def test_nor_do_a_small_arm_with_long_tailed_revenue_or_several_arms(weights, measure):
    runs = daily_tallies(np.random.default_rng(2), 200, 2000, weights, 0.03)
    assert sum(first_call(days, weights, measure, 0.2) is not None for days in runs) <= 10


@pytest.mark.parametrize("weights", [(1, 1), (9, 1)])
def test_a_true_gain_of_15_percent_is_found_in_the_time_that_was_promised(weights):
    arms = tuple(Arm("", name, weight) for name, weight in zip("AB", weights, strict=True))
    wait = planned_duration(Experiment("", 1, arms, "conversion", 15), assumed_traffic(5000, 3))
    runs = daily_tallies(np.random.default_rng(3), 300, 5000, weights, (0.03, 0.0345), wait.days)
    calls = [first_call(days, weights, change=0.15) for days in runs]
    assert 0.8 <= calls.count("better") / 300 < 0.95
    assert "worse" not in calls


def test_an_interval_leaves_out_zero_exactly_when_p_is_below_five_percent():
    found = [sequential_contrast(tally(9000, 450), tally(1000, n), CONVERSION, 0.1, 2) for n in range(0, 130)]
    assert [one.is_significant for one in found] == [one.p < 0.05 for one in found]
    assert all(one.low <= one.change <= one.high for one in found)
    assert found[0].high < 0 < found[-1].low
    assert sequential_contrast(tally(9000, 450), tally(1000, 70), CONVERSION, 0.1, 1).low > found[70].low


@pytest.mark.parametrize(
    ("bookers", "outcome", "winner"),
    [
        ((0, 0), "too_early", None),
        ((1, 19), "too_early", None),
        ((0, 500), "better", 1),
        ((500, 0), "worse", 0),
        ((500, 520), "too_early", None),
        ((5000, 5010), "level", None),
        ((10_000, 10_000), "too_early", None),
        ((1000, 1400, 1600), "better", 2),
        ((1000, 500, 1020), "too_early", None),
        ((1000, 500, 600), "worse", 0),
    ],
)
def test_verdicts(bookers, outcome, winner):
    verdict = judge_arms([tally(10_000, one) for one in bookers], [1] * len(bookers), CONVERSION, 0.1)
    assert (verdict.outcome, verdict.winner) == (outcome, winner)


def test_the_split_counts_empty_arms_and_is_exact_for_few_visitors():
    assert sample_ratio_p_value([5000, 5000, 0], [45, 45, 10]) < 1e-100
    assert sample_ratio_p_value([9000, 1000], [9, 1]) == pytest.approx(1)
    assert sample_ratio_p_value([0, 1], [99, 1]) == pytest.approx(0.01)
    assert sample_ratio_p_value([0, 0], [1, 1]) == 1
    assert sample_ratio_p_value([50, 50, 1], [1, 1, 0]) == 0

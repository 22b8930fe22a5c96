import pytest
from pytest import approx

from rankdesk.analysis.forecast.frontier import judge_aim, pareto_frontier, pick_finalists
from rankdesk.analysis.forecast.verdicts import judge_outcomes, paired_difference
from tests.analysis.forecast.stored_runs import outcome, result_of

BASE = outcome("base", [100, 200, 300])


def test_a_small_steady_lead_is_clear_though_the_runs_differ_far_more():
    better = outcome("better", [109, 210, 311])
    gain = paired_difference(better, BASE, "revenue")
    assert (gain.low, gain.high) == approx((7.516, 12.484), abs=0.001)  # 10 ± 4.303 x 1 / √3
    earning = judge_outcomes([BASE, better]).earning
    assert (earning.headline, earning.sureness) == ("“better” earns the most", "Clear: ahead in 3 of 3 runs.")
    assert earning.detail == "“better” earns 5.0% more than “base”, most likely between 3.8% and 6.2% more."


def test_a_larger_unsteady_lead_is_too_close_to_tell():
    earning = judge_outcomes(
        [BASE, outcome("poor", [40, 190, 240]), outcome("lucky", [90, 260, 310])]
    ).earning
    assert earning.headline == "Too close to tell: “lucky” and “base”"
    assert not earning.is_clear


def test_the_top_earner_need_not_get_most_owners_a_booking_and_neither_is_called_fairest():
    found = judge_outcomes([BASE, outcome("fair", [50, 149, 251], owners_booked=[0.3, 0.31, 0.32])])
    assert [one.leaders[0].label for one in (found.earning, found.owners)] == ["base", "fair"]
    assert found.owners.headline == "“fair” gets the most owners a booking"
    assert not any("fairer" in one.question or "fairest" in one.headline for one in found.findings)
    assert found.owners.detail == "31% of owners get a booking with “fair”, against 10% with “base”."
    assert found.new_homes.sureness == "Level in all 3 runs."


def test_no_bookings_are_no_verdict():
    empty = outcome("empty", [0, 0, 0], [None] * 3)
    assert {one.headline for one in judge_outcomes([BASE, empty]).findings} == {"Not enough bookings to tell"}


def test_the_frontier_and_its_picks():
    points = [
        (140, 0.1, 0.1),
        (130, 0.2, 0.1),
        (125, 0.3, 0.1),
        (110, 0.25, 0.9),
        (100, 0.4, 0.1),
        (60, 0.9, 1),
    ]
    tries = [outcome(f"Try {n}", *([one] for one in point)) for n, point in enumerate(points, 1)]
    tried = [outcome("reviews", [100], [0.1]), *tries]
    assert [one.label for one in pareto_frontier(tried, "new_share")] == [
        "Try 1",
        "Try 2",
        "Try 3",
        "Try 5",
        "Try 6",
    ]
    assert [one.label for one in pick_finalists(tried)] == ["Try 2", "Try 5", "Try 4", "Try 3"]


@pytest.mark.parametrize(
    ("revenue", "new_share", "state"),
    [
        ([109, 210, 311], [0.24, 0.25, 0.26], "reached"),
        ([90, 260, 310], [0.24, 0.25, 0.26], "unsure"),
        ([109, 210, 311], [0.18, 0.19, 0.2], "missed"),
        ([89, 190, 291], [0.24, 0.25, 0.26], "missed"),
    ],
)
def test_the_aim_is_judged_on_the_confirming_runs_alone(revenue, new_share, state):
    flattering = [outcome("base", [100]), outcome("Try 1", [999], [0.9])]
    assert judge_aim(result_of([BASE, outcome("Try 1", revenue, new_share)], flattering)).state == state


def test_the_range_shown_is_the_one_that_the_aim_is_judged_by():
    shares = [0.24, 0.25, 0.26]
    rivals = [outcome(f"Try {number}", [50, 100, 150], shares) for number in (2, 3, 4)]
    pick = outcome("Try 1", [107, 210, 313], shares)
    alone, among = (judge_aim(result_of([BASE, pick, *others], [BASE, pick])) for others in ([], rivals))
    assert (alone.state, among.state) == ("reached", "unsure")
    assert "most likely +1% to +9%" in alone.detail
    assert "most likely -3% to +13%" in among.detail

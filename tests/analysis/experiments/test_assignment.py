from collections import Counter
from dataclasses import replace

from scipy.stats import chisquare

from rankdesk.store.catalog.experiments import Arm, Experiment

ARMS = (Arm("", "A", 5), Arm("", "B", 3), Arm("", "C", 2))
EXPERIMENT = Experiment("", 1, ARMS, "conversion", 10, 50, "pepper")


def arms_of(experiment, visitors):
    return "".join(arm.name if (arm := experiment.arm_of(str(one))) else "-" for one in visitors)


def test_the_hash_is_frozen():
    """Worked out with sha256sum. A change here would move visitors in every running experiment."""
    assert arms_of(EXPERIMENT, [*range(1, 21), "Zoë", "访客"]) == "-A--BAAB--CAC-BA-B-AAA"


def test_a_ramp_moves_nobody_and_keeps_the_ratio():
    visitors = range(10_000)
    small, large = (arms_of(replace(EXPERIMENT, enrolment=share), visitors) for share in (10, 100))
    assert all(before in ("-", after) for before, after in zip(small, large, strict=True))
    assert chisquare([small.count(arm) for arm in "ABC-"], [500, 300, 200, 9000]).pvalue > 0.01
    assert chisquare([large.count(arm) for arm in "ABC"], [5000, 3000, 2000]).pvalue > 0.01

    other = arms_of(replace(EXPERIMENT, enrolment=100, salt="salt"), visitors)
    assert 2300 < Counter(zip(large, other, strict=True))["A", "A"] < 2700

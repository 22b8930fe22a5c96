"""Whole experiments drawn as daily sums, and put before the product's verdict every day."""

import numpy as np

from rankdesk.analysis.experiments.measures import MEASURES
from rankdesk.analysis.experiments.tallies import Tally
from rankdesk.analysis.experiments.verdicts import judge_arms

DAYS = 28


def daily_tallies(random, runs, visitors_a_day, weights, rates, days=DAYS):
    """For each run and day, each arm's tally so far. Bookings' revenue has a long tail."""
    visitors = random.multinomial(visitors_a_day, np.divide(weights, sum(weights)), (runs, days))
    bookers = random.binomial(visitors, rates)
    cells, amounts = (
        np.repeat(np.arange(bookers.size), bookers.ravel()),
        random.lognormal(6, 1, bookers.sum()),
    )
    money = [np.bincount(cells, amounts**power, bookers.size).reshape(bookers.shape) for power in (1, 2)]
    names = ("converted", "converted*converted", "revenue", "revenue*revenue")
    for run in np.stack([visitors, bookers, bookers, *money], -1).cumsum(1):
        yield [
            [Tally(int(size), dict(zip(names, sums, strict=True))) for size, *sums in arms]
            for arms in run.tolist()
        ]


def first_call(days, weights, measure="conversion", change=0.1):
    """The first verdict of better or worse, if there ever is one."""
    outcomes = (judge_arms(arms, weights, MEASURES[measure], change).outcome for arms in days)
    return next((one for one in outcomes if one in ("better", "worse")), None)


def ordinary_test_is_fooled(days):
    for control, arm in days:
        rate = (control.total("converted") + arm.total("converted")) / (control.visitors + arm.visitors)
        gap = control.total("converted") / control.visitors - arm.total("converted") / arm.visitors
        if gap**2 > 1.96**2 * rate * (1 - rate) * (1 / control.visitors + 1 / arm.visitors):
            return True
    return False

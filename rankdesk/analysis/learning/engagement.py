"""What guests had done with each home by the start of a day. Training and serving both count it here."""

from collections.abc import Iterator
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from rankdesk.analysis.learning.log import Lists, Log
from rankdesk.analysis.learning.position_bias import BAND_STARTS, band_of
from strategies.base.arrays import Floats, Ints
from strategies.index.homes import Homes
from strategies.index.learned.model import NO_ENGAGEMENT, Engagement

DAYS = 90


def engagement_before(log: Log, homes: Homes, day: date) -> Engagement:
    """Over the 90 days up to the last search before `day`, and only what was known when that day began.

    `homes` are those that the log was read with.
    """
    midnight = datetime.combine(day, time(), ZoneInfo(log.market.time_zone)).timestamp()
    if not (stop := int(log.seconds.searchsorted(midnight))):
        return NO_ENGAGEMENT
    start = int(log.seconds.searchsorted(log.seconds[stop - 1] - DAYS * 86_400))
    by_band, counts = np.zeros((3, len(BAND_STARTS))), np.zeros((4, len(homes)))
    is_shown = np.zeros(len(homes), bool)
    for places, bands, weights in _chunks(log, start, stop):
        rows = log.rows[places]
        is_shown[rows] = True
        np.add.at(by_band[2], bands, weights)
        for kind, times in enumerate((log.clicked_at, log.booked_at)):
            done = np.flatnonzero(times[places] < midnight)
            np.add.at(by_band[kind], bands[done], weights[done])
            np.add.at(counts[kind], rows[done], weights[done])
    rates = by_band[:2] / by_band[2].clip(1)
    for places, bands, weights in _chunks(log, start, stop):
        for usual, rate in zip(counts[2:], rates, strict=True):
            np.add.at(usual, log.rows[places], rate.take(bands) * weights)
    shown = np.flatnonzero(is_shown)
    return Engagement(homes["id"].take(shown), counts.T[shown])


def _chunks(log: Log, start: int, stop: int) -> Iterator[tuple[slice, Ints, Floats]]:
    """The places of a run of searches, some at a time, with each one's band of positions and its weight."""
    for numbers, places, lists in Lists(log.lists.starts[start : stop + 1]).chunks():
        yield places, band_of(log.positions[places]), lists.spread(log.weights[start:stop][numbers])

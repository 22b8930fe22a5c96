"""Point-in-time engagement features: each home's clicks and bookings by the start of a day.

Training and serving both count them here, so that they cannot drift apart.
"""

from collections.abc import Iterator
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from rankdesk.analysis.learning.log import QueryGroups, SearchLog
from rankdesk.analysis.learning.position_bias import BAND_STARTS, band_of
from strategies.base.arrays import Floats, Ints
from strategies.index.homes import Homes
from strategies.index.learned.model import NO_ENGAGEMENT, Engagement

WINDOW_DAYS = 90


def engagement_before(log: SearchLog, homes: Homes, day: date) -> Engagement:
    """Count each home's clicks and bookings, and those expected from the positions it was shown in.

    The window is the 90 days up to the last search before `day`, and only events known when that day began
    count. `homes` are those that the log was read with.
    """
    midnight = datetime.combine(day, time(), ZoneInfo(log.market.time_zone)).timestamp()
    if not (stop := int(log.seconds.searchsorted(midnight))):
        return NO_ENGAGEMENT
    start = int(log.seconds.searchsorted(log.seconds[stop - 1] - WINDOW_DAYS * 86_400))
    by_band, counts = np.zeros((3, len(BAND_STARTS))), np.zeros((4, len(homes)))
    is_shown = np.zeros(len(homes), bool)
    for impressions, bands, weights in _chunks(log, start, stop):
        rows = log.rows[impressions]
        is_shown[rows] = True
        np.add.at(by_band[2], bands, weights)
        for kind, times in enumerate((log.clicked_at, log.booked_at)):
            happened = np.flatnonzero(times[impressions] < midnight)
            np.add.at(by_band[kind], bands[happened], weights[happened])
            np.add.at(counts[kind], rows[happened], weights[happened])
    rates = by_band[:2] / by_band[2].clip(1)
    for impressions, bands, weights in _chunks(log, start, stop):
        for expected, rate in zip(counts[2:], rates, strict=True):
            np.add.at(expected, log.rows[impressions], rate.take(bands) * weights)
    shown = np.flatnonzero(is_shown)
    return Engagement(homes["id"].take(shown), counts.T[shown])


def _chunks(log: SearchLog, start: int, stop: int) -> Iterator[tuple[slice, Ints, Floats]]:
    """Yield the impressions of a range of searches in chunks, with each one's position band and weight."""
    for numbers, impressions, lists in QueryGroups(log.lists.starts[start : stop + 1]).chunks():
        yield (
            impressions,
            band_of(log.positions[impressions]),
            lists.broadcast(log.weights[start:stop][numbers]),
        )

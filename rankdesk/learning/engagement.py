"""What guests had done with each home by the start of a day. Training and serving both count it here."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from rankdesk.learning.attention import band_of
from rankdesk.learning.log import Log
from strategies.homes import Homes
from strategies.learned.model import NO_ENGAGEMENT, Engagement

DAYS = 90


def engagement_before(log: Log, homes: Homes, day: date) -> Engagement:
    """Over the 90 days up to the last search before `day`, and only what was known when that day began.

    `homes` are those that the log was read with.
    """
    midnight = datetime.combine(day, time(), ZoneInfo(log.market.time_zone)).timestamp()
    if not (stop := int(log.seconds.searchsorted(midnight))):
        return NO_ENGAGEMENT
    start = int(log.seconds.searchsorted(log.seconds[stop - 1] - DAYS * 86_400))
    places = slice(log.lists.starts[start], log.lists.starts[stop])
    rows, bands = log.rows[places], band_of(log.positions[places])
    weights = log.weights[start:stop].repeat(log.lists.sizes[start:stop])
    showings, shown = np.bincount(bands, weights).clip(1), np.flatnonzero(np.bincount(rows))
    deeds = [weights * (times[places] < midnight) for times in (log.clicked_at, log.booked_at)]
    usual = [(np.bincount(bands, done) / showings).take(bands) * weights for done in deeds]
    counts = np.column_stack([np.bincount(rows, column).take(shown) for column in (*deeds, *usual)])
    return Engagement(homes["id"].take(shown), counts.astype(float))

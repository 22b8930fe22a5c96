"""A signal's points over the range where they change, for drawing."""

from dataclasses import dataclass

import numpy as np

from rankdesk.merchandising.publishing.gaps import known_values
from strategies.base.arrays import Floats
from strategies.base.markets import Market
from strategies.index.catalog import Catalog
from strategies.signals.base import BaseSignal
from strategies.signals.decay import DecaySignal, Fading
from strategies.signals.field import FieldSignal
from strategies.values import is_date, is_money

SAMPLES = 121
SCALES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Curve:
    title: str
    values: Floats
    points: Floats


def curve_of(signal: BaseSignal, catalog: Catalog, market: Market) -> Curve | None:
    """None for a signal that has no curve."""
    title = f"{signal.label} ({market.currency})" if any(map(is_money, signal.reads[:1])) else signal.label
    if isinstance(signal, FieldSignal):
        known, _ = known_values(catalog, market, signal.field)
        lowest, highest = np.percentile(known, [1, 99]) if len(known) else (0, 10)
        highest = max(highest, lowest + 1) if signal.cap is None else signal.cap * 1.25
        values = np.linspace(min(lowest, highest, 0), max(highest, 1e-9), SAMPLES)
        return Curve(title, values, signal.curve(values))
    if not isinstance(signal, Fading):
        return None
    reach = signal.offset + SCALES_SHOWN * signal.scale
    if not isinstance(signal, DecaySignal):
        miles = np.linspace(0, reach, SAMPLES)
        title = f"Distance from the centre ({market.distance_unit})"
        return Curve(title, miles * market.units_per_mile, signal.curve(miles))
    origin = signal.origin
    if is_date(signal.field):
        title, origin = f"{signal.label}, days ago", -origin
    values = np.linspace(origin - reach if origin < 0 else max(origin - reach, 0), origin + reach, SAMPLES)
    return Curve(title, values, signal.curve(np.abs(values - origin)))

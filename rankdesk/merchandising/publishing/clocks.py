"""Interpret and format the times at which strategies go live, in the markets' time zones."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import long_date

FIRST_YEAR, LAST_YEAR = 2000, 2099


def time_zones_of(snapshot: Snapshot, market: Market | None) -> list[str]:
    """Return the time zone of a market or, for the default, those of all markets. With no markets, UTC."""
    return sorted({candidate.time_zone for candidate in ([market] if market else snapshot.markets)}) or [
        "UTC"
    ]


def format_market_time(moment: datetime, snapshot: Snapshot, market: Market | None = None) -> str:
    """Format a time on the market's clock, such as "8 March 2026, 09:00 CDT"; in UTC if the zones differ."""
    zones = time_zones_of(snapshot, market)
    local = moment.astimezone(ZoneInfo(zones[0]) if len(zones) == 1 else UTC)
    return f"{long_date(local.date())}, {local:%H:%M %Z}"


def to_utc(time: datetime, zones: list[str]) -> datetime:
    """Convert a time to UTC, reading one without an offset as local to the only zone in `zones`.

    A local time is refused if there are several zones, or if daylight saving skips or repeats it.
    """
    if not FIRST_YEAR <= time.year <= LAST_YEAR:
        raise RankdeskError(
            f"The time must be between the years {FIRST_YEAR} and {LAST_YEAR}, not in {time.year}."
        )
    if time.tzinfo:
        return time.astimezone(UTC)
    if len(zones) > 1:
        raise RankdeskError(
            f"The markets are in different time zones ({', '.join(zones)}), so give the time with its "
            f"offset, such as {time:%Y-%m-%dT%H:%M}+00:00."
        )
    zone = ZoneInfo(zones[0])
    first, second = (time.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first != second:
        cause = (
            "happens twice, as the clocks go back"
            if first < second
            else "is skipped as the clocks go forward"
        )
        raise RankdeskError(
            f"In {zone}, {time:%H:%M} on {long_date(time.date())} {cause}. Choose another time."
        )
    return first

"""What a job is, and when it is due."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy.orm import Session

from rankdesk.core.settings import Settings
from rankdesk.store.desk import Desk
from strategies.base.markets import Market


@dataclass(frozen=True)
class Work:
    """What a job works with. What it writes through `session` commits together with its success."""

    desk: Desk
    session: Session
    market: Market
    day: date
    now: datetime
    is_scheduled: bool = False


@dataclass(frozen=True)
class Job:
    """`work` says in a sentence what it did. `at` is its time in each market, if not the usual one."""

    name: str
    description: str
    work: Callable[[Work], str]
    at: time | None = None
    title: str | None = None  # where the name is no word

    def due_at(self, settings: Settings, market: Market, day: date) -> datetime:
        """A time that the clocks skip comes as much later as they jump. One that they repeat comes once."""
        return datetime.combine(day, self.at or settings.jobs_at, ZoneInfo(market.time_zone)).astimezone(UTC)

    def last_due(self, settings: Settings, market: Market, now: datetime) -> date:
        """The latest day whose run should have started."""
        today = market.today(now)
        return today if self.due_at(settings, market, today) <= now else today - timedelta(1)

    def next_due(self, settings: Settings, market: Market, now: datetime) -> datetime:
        return self.due_at(settings, market, self.last_due(settings, market, now) + timedelta(1))

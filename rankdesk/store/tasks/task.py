"""The declarations of background work: `Task`, and `Job`, which is a task with a schedule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy.orm import Session

from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.store.desk import Desk
from strategies.base.markets import Market

# A callback that gets the share of the work that is done, from 0 to 1.
ReportProgress = Callable[[float], None]


class RunCancelledError(Exception):
    """The run was cancelled, or deleted with its market.

    Tasks must not catch this. Their writes are rolled back.
    """


@dataclass(frozen=True)
class Work:
    """The context passed to a task's function. Writes through `session` commit with the run's success.

    `day` is the market's day that the run is for. `progress` raises `RunCancelledError` after a cancel.
    """

    desk: Desk
    session: Session
    run_id: int
    market: Market
    argument: str
    day: date
    now: datetime
    is_scheduled: bool
    progress: ReportProgress


@dataclass(frozen=True)
class Task:
    """A kind of work. `name` is stored with its runs, and `work` may return a sentence on what it did."""

    name: str
    work: Callable[[Work], str | None]


class Slot(NamedTuple):
    """One turn in a job's schedule: the market's day, and for a frequent job the second of that day."""

    day: date
    second: int = 0


@dataclass(frozen=True)
class Job(Task):
    """A task that workers run in each market: daily or, as a frequent job, at intervals of `every`.

    `arguments` lists what it runs for in a market, such as its feeds' names. Each has runs of its own.
    """

    description: str
    title: str | None = None  # for the Jobs page, if the name would not read well
    every: timedelta | None = None
    arguments: Callable[[Session, Market], Iterable[str]] = lambda session, market: [""]

    def due_at(self, settings: Settings, market: Market, slot: Slot) -> datetime:
        """Return when a slot starts, in UTC.

        A time that daylight saving skips is delayed by the length of the gap, and a repeated time counts
        once.
        """
        first = time() if self.every else settings.jobs_at
        start = datetime.combine(slot.day, first, ZoneInfo(market.time_zone)).astimezone(UTC)
        return start + timedelta(seconds=slot.second)

    def last_due(self, settings: Settings, market: Market, now: datetime) -> Slot:
        """Return the latest slot that has started."""
        today = market.today(now)
        elapsed = now - self.due_at(settings, market, Slot(today))
        if self.every:
            return Slot(today, int((elapsed - elapsed % self.every).total_seconds()))
        return Slot(today if elapsed >= timedelta(0) else today - timedelta(1))

    def next_due(self, settings: Settings, market: Market, now: datetime) -> datetime:
        """Return when the next slot starts. A frequent job's intervals restart at the market's midnight."""
        last = self.last_due(settings, market, now)
        next_day = self.due_at(settings, market, Slot(last.day + timedelta(1)))
        return min(self.due_at(settings, market, last) + self.every, next_day) if self.every else next_day


T = TypeVar("T", bound=Task)


def find_task(tasks: Sequence[T], name: str) -> T:
    for task in tasks:
        if task.name == name:
            return task
    raise RankdeskError(f"There is no job “{name}”. There are: {', '.join(task.name for task in tasks)}.")

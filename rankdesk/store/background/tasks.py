"""Long work that someone asked for. Its progress and its end are kept in a row, so any page can follow it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import func, update
from sqlalchemy.orm import Session

from models.tasks import TaskRow
from rankdesk.core.errors import RankdeskError
from rankdesk.store.background.children import start_child, when_orphaned
from rankdesk.store.desk import Desk

RUNNING, FINISHED, CANCELLED, FAILED = "running", "finished", "cancelled", "failed"
REPORT_SECONDS = 0.5
HEARTBEAT_SECONDS = 10
SILENCE = timedelta(minutes=2)  # a task that has had no heartbeat for this long has lost its process
LOST = "Its process stopped before it was done."

Watcher = Callable[[float], None]

log = logging.getLogger(__name__)


class NoLongerWantedError(Exception):
    """The task was cancelled, or its market removed."""


@dataclass(frozen=True)
class Task:
    """One kind of task. `command`, with a row's id after it, must call `carry_out_as_child`.

    `work` reports its progress from 0 to 1, and gives the columns to store with its success.
    """

    table: type[TaskRow]
    command: tuple[str, ...]
    work: Callable[[Desk, int, Watcher], dict[str, Any]]

    def start_child(self, desk: Desk, task_id: int) -> None:
        def keep() -> None:
            try:
                with start_child(desk.settings, *self.command, str(task_id)) as child:
                    child.wait()
            finally:
                with suppress(RankdeskError):
                    self._report(desk, task_id, state=FAILED, failure=LOST)

        threading.Thread(target=keep, name=f"{self.command[0]} {task_id}", daemon=True).start()

    def carry_out_as_child(self, desk: Desk, task_id: int) -> None:
        orphaned = threading.Event()

        def watch(_: float) -> None:
            if orphaned.is_set():
                raise RankdeskError("Rankdesk was stopped before it was done.")

        when_orphaned(orphaned.set)
        self.carry_out(desk, task_id, watch)

    def carry_out(self, desk: Desk, task_id: int, watch: Watcher | None = None) -> None:
        """Run it to its end, and store that end, whatever it is."""
        reported = 0.0

        def progress(share: float) -> None:
            nonlocal reported
            if time.monotonic() - reported >= REPORT_SECONDS:
                reported = time.monotonic()
                if not self._report(desk, task_id, progress=share):
                    raise NoLongerWantedError
                if watch:
                    watch(share)

        try:
            with self._heartbeat(desk, task_id):
                columns = self.work(desk, task_id, progress)
            self._report(desk, task_id, state=FINISHED, progress=1, **columns)
        except NoLongerWantedError:
            return
        except RankdeskError as error:
            self._report(desk, task_id, state=FAILED, failure=str(error))
        except Exception:
            log.exception("Number %s of the %s failed.", task_id, self.table.__tablename__)
            self._report(
                desk, task_id, state=FAILED, failure="Something went wrong. The log has the details."
            )
        except BaseException:
            self._report(desk, task_id, state=CANCELLED, failure="It was interrupted.")
            raise

    def cancel(self, session: Session, task_id: int, who: str) -> bool:
        """Whether it was still running. Its process stops at its next report."""
        return self._update(session, task_id, state=CANCELLED, failure=f"{who} cancelled it.")

    @contextmanager
    def _heartbeat(self, desk: Desk, task_id: int) -> Iterator[None]:
        """Show from another thread that the task is alive, since one query of its work can take minutes."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS):
                try:
                    self._report(desk, task_id)
                except Exception as error:
                    log.warning("The heartbeat of number %s will be tried again. %s", task_id, error)

        threading.Thread(target=beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _report(self, desk: Desk, task_id: int, **values: Any) -> bool:
        with desk.unrecorded() as session:
            return self._update(session, task_id, heard_at=func.clock_timestamp(), **values)

    def _update(self, session: Session, task_id: int, **values: Any) -> bool:
        """Whether it was still running. One that has ended stays as it is."""
        running = update(self.table).filter_by(id=task_id, state=RUNNING).returning(self.table.id)
        return session.scalar(running.values(**values)) is not None


def standing_of(row: TaskRow, now: datetime) -> tuple[str, str | None]:
    """Its state, and why it stopped early if it did. `now` is by the database's clock."""
    is_lost = row.state == RUNNING and now - row.heard_at > SILENCE
    return (FAILED, LOST) if is_lost else (row.state, row.failure)

"""A worker's two steps on the registered jobs, for tests that take them one at a time."""

from functools import partial

from rankdesk.admin.jobs.registry import JOBS
from rankdesk.store.tasks import queued, scheduler

queue_due_runs = partial(scheduler.queue_due_runs, jobs=JOBS)
carry_out = partial(queued.run_queued, tasks=JOBS)

"""The registry of all tasks, in which a worker or a child process finds a run's task by name."""

from rankdesk.admin.jobs import retention, rpv, snapshots, training
from rankdesk.analysis.forecast.task import FORECASTING
from rankdesk.analysis.learning.task import LEARNING
from rankdesk.store.tasks.task import Job, Task

JOBS: list[Job] = [
    rpv.JOB,  # first, since ranks can depend on it
    snapshots.JOB,
    training.JOB,
    retention.JOB,
]
# These have no schedule: somebody starts one, as an attached run.
ON_REQUEST: list[Task] = [
    FORECASTING,
    LEARNING,
]

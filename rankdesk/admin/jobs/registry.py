"""Every job, by name."""

from rankdesk.admin.jobs import retention, rpv, snapshots, training
from rankdesk.admin.jobs.job import Job
from rankdesk.core.errors import RankdeskError

JOBS: list[Job] = [
    rpv.JOB,  # first, since ranks can rest on it
    snapshots.JOB,
    training.JOB,
    retention.JOB,
]


def job_named(name: str) -> Job:
    for job in JOBS:
        if job.name == name:
            return job
    raise RankdeskError(f"There is no job “{name}”. There are: {', '.join(job.name for job in JOBS)}.")

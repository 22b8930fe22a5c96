"""The daily job that counts engagement and trains a draft model."""

from rankdesk.store.tasks.task import Job, Work


def _work(work: Work) -> str:
    """Learn from the log as it is now, whatever day the run is for."""
    from rankdesk.analysis.learning.nightly import learn_overnight

    return learn_overnight(work.desk, work.session, work.market, work.now)


JOB = Job(
    "train",
    _work,
    "Counts each home's recent clicks and bookings, and trains a model as a draft. It never publishes.",
    title="Learning",
)

from rankdesk.admin.jobs.job import Job, Work


def _work(work: Work) -> str:
    """It goes by the present, whatever day the run is for."""
    from rankdesk.analysis.learning.nightly import learn_overnight

    return learn_overnight(work.desk, work.session, work.market, work.now)


JOB = Job(
    "train",
    "Counts each home's recent clicks and bookings, and trains a model as a draft. It never publishes.",
    _work,
    title="Learning",
)

"""The daily job that records every home's rank."""

from rankdesk.analysis.rank_reports.snapshots import drop_old_snapshots, take_snapshot
from rankdesk.store.tasks.task import Job, Work
from strategies.base.phrases import count_noun


def _work(work: Work) -> str:
    homes = take_snapshot(work.desk, work.session, work.desk.snapshot(), work.market, work.day, work.now)
    drop_old_snapshots(work.session, work.market, work.now)
    if homes is None:
        return "Kept the snapshot that was taken on that day."
    return f"Recorded the ranks of {count_noun(homes, 'home')}."


JOB = Job("snapshots", _work, "Records where every home ranks in typical searches, for its rank over time.")

"""The daily job that deletes what is past its retention period."""

from datetime import timedelta

from rankdesk.ingest.undo import delete_undo_records, undo_period
from rankdesk.inventory.calendars import delete_applied_changes
from rankdesk.store.home_history import revision_at
from rankdesk.store.tasks.task import Job, Work
from rankdesk.tracking.events.retention import purge_log
from rankdesk.tracking.revenue.retention import purge_traffic
from strategies.base.phrases import count_noun, join_with_and


def _work(work: Work) -> str:
    """Delete expired rows.

    The cutoff counts back from now, not from the run's day, so that a run for a future day deletes nothing
    early.
    """
    days = work.desk.settings.retention_days
    cutoff = work.now - timedelta(days)
    searches, events = purge_log(work.session, work.market.id, cutoff)
    delete_undo_records(work.session, revision_at(work.session, work.now - undo_period(work.desk.settings)))
    delete_applied_changes(work.session, revision_at(work.session, work.now - timedelta(1)))
    deleted = [count_noun(searches, "search", "searches"), count_noun(events, "event")]
    if traffic := purge_traffic(work.session, work.market, work.market.today(cutoff)):
        deleted.append(count_noun(traffic, "row of traffic", "rows of traffic"))
    return f"Deleted {join_with_and(deleted)} older than {count_noun(days, 'day')}."


JOB = Job("retention", _work, "Deletes old searches, events and traffic, apart from those of experiments.")

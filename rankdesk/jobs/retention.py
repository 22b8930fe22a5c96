from datetime import timedelta

from rankdesk.events.retention import purge
from rankdesk.jobs.job import Job, Work
from strategies.phrases import count


def _work(work: Work) -> str:
    """It goes by the present, so that a run for a coming day deletes nothing early."""
    days = work.desk.settings.retention_days
    searches, events = purge(work.session, work.market.id, work.now - timedelta(days))
    deleted = f"{count(searches, 'search', 'searches')} and {count(events, 'event')}"
    return f"Deleted {deleted} older than {count(days, 'day')}."


JOB = Job("retention", "Deletes old searches and events, apart from those of experiments.", _work)

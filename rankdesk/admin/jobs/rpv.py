"""The daily job that refreshes revenue per view."""

from rankdesk.core.errors import RankdeskError
from rankdesk.store.tasks.task import Job, Slot, Work
from rankdesk.tracking.revenue import refreshing
from rankdesk.tracking.revenue.status import describe_expiry


def _work(work: Work) -> str:
    settings, market = work.desk.settings, work.market
    last_refresh = refreshing.refreshed_at(work.session, market)
    # A late scheduled run must not overwrite a refresh requested meanwhile, such as one as of another day.
    if work.is_scheduled and last_refresh and last_refresh >= JOB.due_at(settings, market, Slot(work.day)):
        return "Kept the scores that were worked out since this run fell due."
    try:
        return refreshing.refresh(work.session, settings, market, work.day, work.now)
    except RankdeskError as error:
        raise RankdeskError(f"{error} {describe_expiry(market, last_refresh, work.now)}") from None


JOB = Job(
    refreshing.JOB,
    _work,
    "Works out each home's revenue per view over 1, 7 and 30 days.",
    title="Revenue per view",
)

from datetime import UTC, datetime, timedelta

from sqlalchemy import delete

from models import HomeRow
from rankdesk.analysis.rank_reports.overview import history_of
from rankdesk.analysis.rank_reports.snapshots import take_snapshot
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.analysis.rank_reports.survey import survey_home
from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.publishing.publications import publish, roll_back
from tests.analysis.rank_reports.street import OWNER, SECRET, SUPPORT, add_street, set_priority, today
from tests.strategies.builders import home
from tests.support.stock import add_homes


def record(desk, days_ago, *, afterwards=False):
    snapshot, now = desk.snapshot(), datetime.now(UTC)
    [market], then = snapshot.markets, now - timedelta(days_ago)
    with desk.unaudited_transaction() as session:
        return take_snapshot(desk, session, snapshot, market, market.today(then), now if afterwards else then)


def history(desk, actor=SUPPORT, home_id="mine"):
    subject = find_subject(desk, actor, home_id)
    return history_of(desk, subject, survey_home(desk, subject).figures)


def test_history_shows_each_day_and_keeps_priorities_from_the_owner(desk):
    add_street(desk)
    record(desk, 3)
    set_priority(desk, "mine", 90)
    record(desk, 1, afterwards=True)
    publish(desk, SYSTEM, "price")
    roll_back(desk, SYSTEM)
    days = [((today() - one.day).days, one.figures.median, one.is_simulated) for one in history(desk).days]
    assert days == [(3, 61, False), (1, 1, True), (0, 1, False)]
    assert [mark.text for mark in history(desk).marks] == [
        "price went live in place of onion",
        "onion went live in place of price",
        f"Priority 90 (“{SECRET}”)",
    ]
    assert {mark.text for mark in history(desk, OWNER).marks} == {"How homes are ranked changed"}


def test_a_day_that_was_recorded_is_never_rewritten_afterwards(desk):
    add_street(desk)
    assert record(desk, 2) == 70
    set_priority(desk, "mine", 90)
    assert record(desk, 2, afterwards=True) is None
    assert history(desk).days[0].figures.median == 61


def test_a_new_home_never_inherits_the_past_of_a_removed_one(desk):
    add_homes(desk, [home("a"), home("b", 2)])
    record(desk, 2)
    with desk.write(SYSTEM, "import", "Removed the homes") as write:
        write.session.execute(delete(HomeRow))
        write.change.removes_homes = True
    add_homes(desk, [home("c")])
    record(desk, 1)
    assert [(today() - one.day).days for one in history(desk, home_id="c").days] == [1, 0]

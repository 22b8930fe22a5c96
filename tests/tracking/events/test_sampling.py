from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from rankdesk.analysis.rank_reports.overview import overview_of
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.console.rank_reports.text import describe_typical_searches
from rankdesk.core.errors import RankdeskError
from rankdesk.inventory.homes import edit_home
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.log import SearchLog
from rankdesk.tracking.events.sampling import sample_searches
from rankdesk.tracking.members import erase_member
from tests.support.stock import query_of
from tests.tracking.events.guests import rows


@pytest.mark.parametrize(("ahead", "moved"), [(30, 30), (0, 0), (-1, 13)])
def test_a_logged_stay_is_moved_only_once_it_has_begun(town, ahead, moved):
    now, snapshot = datetime.now(UTC), town.snapshot()
    market = snapshot.market("Nashville")
    day = market.today(now) + timedelta(ahead)
    query = query_of(town, lat=36.17, lon=-86.78, check_in=day, check_out=day + timedelta(2))
    with SearchLog(town) as log:
        then = replace(query, search=replace(query.search, now=now - timedelta(10)))
        log.add("one", then, [], total=0, latency_ms=1, visitor_id="v")
    [search] = sample_searches(town, snapshot, market, now, 200)
    assert (search.stay.check_in, search.stay.nights) == (market.today(now) + timedelta(moved), 2)


def test_real_searches_become_typical_once_enough_visitors_have_searched(town, actor):
    def standing():
        desk = Desk(town.engine, town.settings)  # as another process, which has kept no sample
        return overview_of(desk, find_subject(desk, actor, "e"))

    def log_many(name, visitors, days_ago=10, source="search", **options):
        query = query_of(town, lat=36.17, lon=-86.78, check_in=day, check_out=day + timedelta(2), **options)
        query = replace(query, search=replace(query.search, now=now - timedelta(days_ago)))
        with SearchLog(town) as log:
            for number, visitor in enumerate(visitors):
                log.add(
                    f"{name}{number}", query, [], total=0, latency_ms=1, visitor_id=visitor, source=source
                )

    now = datetime.now(UTC)
    day = now.date() - timedelta(7)
    edit_home(town, actor, "e", {"area": "North"})
    log_many("guest", map(str, range(150)), guests=3)
    log_many("picky", [None] * 49, keyword="secret")
    log_many("again", ["1"] * 300, guests=3)
    log_many("old", [None], days_ago=31)
    log_many("today", [None], days_ago=0)
    log_many("rerank", [None], source="rerank")
    log_many("made up", [None])
    rows(town, "UPDATE searches SET source = 'simulated' WHERE id = 'made up0'")
    before = standing()
    words = describe_typical_searches(before.survey, before.subject.market)
    assert "200 generated searches" in words
    assert "so far 199 have" in words

    log_many("last", [None], max_price=50)
    after = standing()
    assert "200 real searches" in describe_typical_searches(after.survey, after.subject.market)
    assert {search.stay.check_in for search in after.survey.query_set.searches} == {day + timedelta(14)}
    assert after.survey.figures.found == 150
    assert after.survey.missed_by_cause == [
        ("it does not match the guest's keyword", 49),
        ("its price is outside the guest's range", 1),
    ]
    assert len(after.survey.places) == 1

    def sample():
        return sample_searches(town, town.snapshot(), after.subject.market, now, 200)

    rows(town, "UPDATE searches SET member_id = 'm' WHERE id = 'last0'")
    assert len(sample()) == 200
    erase_member(town, actor, "m")
    assert len(sample()) == 199
    with pytest.raises(RankdeskError, match="is not valid text"):
        erase_member(town, actor, "\udcff")

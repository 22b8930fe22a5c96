from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest

from models import PublicationRow
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.publishing.live_status import live_status_of
from rankdesk.merchandising.publishing.publications import cancel_publication, publish, roll_back
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy, save_version
from tests.merchandising.publishing.changes import ANA, guests_get, with_capacity_weight

pytestmark = pytest.mark.usefixtures("markets")
time = datetime.fromisoformat


def both(desk):
    return guests_get(desk, "Nashville"), guests_get(desk, "Basel")


def plans(desk):
    return desk.snapshot().registry.scheduled(datetime.now(UTC))


def test_a_draft_never_reaches_guests(desk, actor, summer):
    assert guests_get(desk) == "onion@1"
    publish(desk, actor, "Summer")
    save_version(desk, actor, summer, with_capacity_weight(summer, 40))
    assert guests_get(desk) == "Summer@1"
    publish(desk, actor, "Summer")
    assert guests_get(desk) == "Summer@2"


def test_a_market_keeps_its_own_strategy_until_it_is_handed_back(desk, actor):
    publish(desk, actor, "price", "basel")
    assert both(desk) == ("onion@1", "price@1")
    publish(desk, actor, "newest")
    assert both(desk) == ("newest@1", "price@1")
    publish(desk, actor, None, "Basel")
    assert both(desk) == ("newest@1", "newest@1")
    roll_back(desk, actor, "Basel")
    assert both(desk) == ("newest@1", "price@1")


def test_publishing_what_is_live_writes_nothing(desk, actor):
    revision = desk.snapshot().revision
    assert publish(desk, actor, "onion").startswith("Nothing to do")
    assert publish(desk, actor, None, "Basel").startswith("Nothing to do")
    assert desk.snapshot().revision == revision


def test_an_empty_market_name_is_not_the_default(desk, actor):
    with pytest.raises(RankdeskError, match="no market"):
        publish(desk, actor, "price", "")


@pytest.mark.parametrize(
    ("market", "end"), [(None, "no default came before onion"), ("Nashville", "follows the default")]
)
def test_each_rollback_goes_one_further_back(desk, actor, market, end):
    publish(desk, actor, "price", market)
    publish(desk, actor, "newest", market)
    for expected in ("price@1", "onion@1"):
        roll_back(desk, actor, market, reason="Bookings fell")
        assert guests_get(desk) == expected
    with pytest.raises(RankdeskError, match=end):
        roll_back(desk, actor, market)
    assert [one.withdrawal.reason for one in desk.snapshot().registry.publications[1:]] == [
        "Bookings fell"
    ] * 2


def seen_in(desk, market=None):
    snapshot = desk.snapshot()
    return live_status_of(snapshot, market and snapshot.market(market), datetime.now(UTC))


def test_a_rollback_from_a_stale_page_is_refused(desk, actor):
    publish(desk, actor, "price")
    seen = seen_in(desk)
    publish(desk, actor, "newest")
    with pytest.raises(ConflictError, match="guests now get newest"):
        roll_back(desk, actor, seen=seen)
    assert guests_get(desk) == "newest@1"


def test_a_rollback_goes_only_to_the_version_that_it_named(desk, actor):
    publish(desk, actor, "price", "Basel")
    seen = seen_in(desk, "Basel")
    publish(desk, ANA, "newest")
    with pytest.raises(ConflictError, match="would now get newest, not onion"):
        roll_back(desk, actor, "Basel", seen=seen)
    assert guests_get(desk, "Basel") == "price@1"


def test_a_rollback_sent_twice_goes_back_once(desk, actor):
    publish(desk, actor, "price")
    publish(desk, actor, "newest")
    seen = seen_in(desk)
    said = {roll_back(desk, actor, seen=seen) for _ in range(2)}
    assert (said, guests_get(desk)) == ({"Rolled back from newest to price as the default."}, "price@1")


@pytest.mark.parametrize(
    ("theirs", "mine", "cause"),
    [
        (("newest", None), ("reviews", None), "Ana has since published newest as the default"),
        (("newest", "Basel"), ("reviews", "Basel"), "Ana has since published newest in Basel"),
        (("newest", "Basel"), (None, "Basel"), "Ana has since published newest in Basel"),
        (("newest", None), (None, "Basel"), "Ana has since published newest as the default"),
        (("newest", None), ("reviews", "Nashville"), "Ana has since published newest as the default"),
        ((None, "Basel"), ("reviews", None), "Ana has since published the default strategy in Basel"),
        (("newest", "Nashville"), ("reviews", None), "Ana has since published newest in Nashville"),
        (("newest", None), ("reviews", "Basel"), None),
        (("newest", "Basel"), ("reviews", None), None),
        (("newest", "Nashville"), ("reviews", "Basel"), None),
    ],
)
@pytest.mark.parametrize("at", [None, time("2090-01-01 00:00Z")])
def test_a_publication_is_refused_if_a_colleague_has_since_published_for_its_guests(
    desk, actor, theirs, mine, cause, at
):
    publish(desk, actor, "price", "Basel")
    seen = desk.snapshot().revision
    publish(desk, ANA, *theirs)
    before = desk.snapshot().revision
    with pytest.raises(ConflictError, match=cause) if cause else nullcontext():
        publish(desk, actor, *mine, at=at, seen=seen)
    assert (desk.snapshot().revision == before) == bool(cause)


def test_a_colleagues_schedule_cancellation_or_rollback_stops_a_publication_too(desk, actor):
    publish(desk, actor, "price")
    for theirs, cause in [
        (
            lambda: publish(desk, ANA, "newest", at=time("2090-01-01 00:00Z")),
            "scheduled newest as the default",
        ),
        (
            lambda: cancel_publication(desk, ANA, plans(desk)[0].id),
            "cancelled newest as the default from 1 January 2090",
        ),
        (lambda: roll_back(desk, ANA), "rolled back price as the default"),
    ]:
        seen = desk.snapshot().revision
        theirs()
        with pytest.raises(ConflictError, match=f"Ana has since {cause}"):
            publish(desk, actor, "reviews", seen=seen)


def test_a_new_strategy_of_a_deleted_ones_name_is_not_published_in_its_place(desk, actor, summer):
    seen = desk.snapshot().revision
    delete_strategy(desk, ANA, "Summer")
    copy_strategy(desk, ANA, "price", "Summer")
    with pytest.raises(ConflictError, match="Ana has since saved other settings"):
        publish(desk, actor, summer.reference, seen=seen)


@pytest.mark.parametrize("at", [None, time("2090-01-01")])
def test_a_publication_sent_twice_is_made_once_and_confirmed_twice(desk, actor, at):
    seen = desk.snapshot().revision
    first, second = (publish(desk, actor, "price", "Basel", at=at, seen=seen) for _ in range(2))
    assert (first, len(desk.snapshot().registry.publications)) == (second, 2)


@pytest.mark.parametrize(
    ("market", "at", "moment"),
    [
        ("Nashville", "2090-01-15 09:00", "2090-01-15 15:00Z"),
        ("Nashville", "2090-07-15 09:00", "2090-07-15 14:00Z"),
        ("Basel", "2090-07-15 09:00", "2090-07-15 07:00Z"),
        ("Nashville", "2090-11-05 01:30-06:00", "2090-11-05 07:30Z"),
    ],
)
def test_a_set_time_is_on_the_markets_clocks_and_needs_no_job(desk, actor, market, at, moment):
    publish(desk, actor, "price", market, at=time(at))
    snapshot = desk.snapshot()
    around = (time(moment) - timedelta(seconds=1), time(moment))
    assert [snapshot.registry.live(snapshot.market(market).id, now).name for now in around] == [
        "onion",
        "price",
    ]
    assert guests_get(desk, market) == "onion@1"
    assert guests_get(desk, market, as_of="2091-01-01") == "price@1"


@pytest.mark.parametrize(
    ("market", "at", "cause"),
    [
        ("Nashville", "2090-03-12 02:30", "skipped as the clocks go forward"),
        ("Nashville", "2090-11-05 01:30", "happens twice"),
        ("Nashville", "2020-01-01 09:00", "has passed"),
        ("Nashville", "9999-12-31 23:00", "between the years"),
        (None, "2090-01-01 09:00", "different time zones"),
    ],
)
def test_a_time_that_is_not_one_coming_moment_is_refused(desk, actor, market, at, cause):
    with pytest.raises(RankdeskError, match=cause):
        publish(desk, actor, "price", market, at=time(at))
    assert not plans(desk)


def test_a_schedule_can_be_cancelled_once_and_holds_its_moment_until_then(desk, actor):
    at = time("2090-01-01 09:00")
    publish(desk, actor, "price", "Basel", at=at)
    with pytest.raises(
        ConflictError, match="already scheduled price in Basel from 1 January 2090, 09:00 CET"
    ):
        publish(desk, actor, "newest", "Basel", at=at)
    (plan,) = plans(desk)
    assert cancel_publication(desk, actor, plan.id) == cancel_publication(desk, actor, plan.id)
    assert guests_get(desk, "Basel", as_of="2091-01-01") == "onion@1"
    assert cancel_publication(desk, ANA, plan.id).startswith("tester has already cancelled price in Basel")
    publish(desk, actor, "newest", "Basel", at=at)


def test_a_rollback_leaves_what_is_scheduled(desk, actor):
    publish(desk, actor, "newest", "Basel", at=time("2090-01-01"))
    publish(desk, actor, "price", "Basel")
    roll_back(desk, actor, "Basel")
    assert (guests_get(desk, "Basel"), len(plans(desk))) == ("onion@1", 1)


def test_a_schedule_that_has_come_due_is_rolled_back_not_cancelled(desk, actor):
    publish(desk, actor, "price")
    publish(desk, actor, "price", at=time("2090-01-01 00:00Z"))
    (plan,) = plans(desk)
    with desk.write(actor, "publish", "Time passes") as write:
        write.session.get(PublicationRow, plan.id).live_from = datetime.now(UTC)
    with pytest.raises(ConflictError, match="rolled back"):
        cancel_publication(desk, actor, plan.id)
    assert roll_back(desk, actor) == "Rolled back from price to onion as the default."
    assert guests_get(desk) == "onion@1"

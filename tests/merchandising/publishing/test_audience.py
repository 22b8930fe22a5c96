from datetime import UTC, datetime

import pytest

from rankdesk.analysis.experiments.managing import create_experiment
from rankdesk.analysis.experiments.plans import build_plan
from rankdesk.merchandising.publishing.audience import audience_of
from rankdesk.merchandising.publishing.publications import publish

pytestmark = pytest.mark.usefixtures("markets")
NEW_YEAR, JUNE = (datetime(2090, month, 1, 12, tzinfo=UTC) for month in (1, 6))


def said(desk, name="newest", market=None, **more):
    snapshot = desk.snapshot()
    version, place = name and snapshot.registry.find(name), market and snapshot.market(market)
    return audience_of(snapshot, version, place, datetime.now(UTC), **more).sentences


@pytest.mark.slow
def test_the_default_reaches_only_the_markets_that_follow_it(desk, actor):
    assert said(desk) == ["Guests in Basel and Nashville get it from now on."]
    publish(desk, actor, "price", "Basel")
    assert said(desk) == ["Guests in Nashville get it from now on.", "Basel keeps its own strategy."]
    publish(desk, actor, "price", "Nashville")
    assert said(desk) == [
        "No guest gets it until a market follows the default.",
        "Basel and Nashville keep their own strategies.",
    ]


def test_a_schedule_ends_a_publication_only_where_it_replaces_it(desk, actor):
    publish(desk, actor, "price", "Basel", at=NEW_YEAR)
    publish(desk, actor, "newest", at=NEW_YEAR)
    publish(desk, actor, "reviews", at=JUNE)
    assert said(desk) == [
        "Guests in Basel get it from now until 1 January 2090, 13:00 CET, "
        "when price is scheduled to take over.",
        "Guests in Nashville get it from now until 1 June 2090, 07:00 CDT, "
        "when reviews is scheduled to take over.",
    ]
    assert said(desk, market="Nashville") == ["Guests in Nashville get it from now on."]
    assert said(desk, market="Basel", at=JUNE) == ["Guests in Basel get it from 1 June 2090, 14:00 CEST on."]


def test_a_market_that_is_to_be_handed_back_gets_the_default_from_then(desk, actor):
    publish(desk, actor, "price", "Basel")
    publish(desk, actor, None, "Basel", at=NEW_YEAR)
    assert said(desk)[0] == "Guests in Basel get it from 1 January 2090, 13:00 CET on."
    assert "until 1 January 2090, 13:00 CET, when onion is scheduled" in said(desk, market="Basel")[0]


def test_following_the_default_lasts_until_the_markets_own_schedule(desk, actor):
    publish(desk, actor, "price", "Basel")
    publish(desk, actor, "newest", at=NEW_YEAR)
    publish(desk, actor, "reviews", "Basel", at=JUNE)
    assert "until 1 June 2090, 14:00 CEST, when reviews" in said(desk, None, "Basel")[0]


@pytest.mark.parametrize(
    ("enrolment", "words"),
    [
        (40, "except that the 40% of visitors in the experiment Cheap get their arms"),
        (100, "Every visitor in Basel gets an arm of the experiment Cheap"),
    ],
)
def test_a_running_experiment_keeps_its_visitors(desk, actor, enrolment, words):
    arms = [{"strategy": "onion"}, {"strategy": "price"}]
    create_experiment(
        desk, actor, build_plan(name="Cheap", market="Basel", arms=arms, enrolment=enrolment), start=True
    )
    basel, nashville = said(desk)
    assert words in basel
    assert nashville == "Guests in Nashville get it from now on."
    assert said(desk, market="Basel", ending="Cheap") == ["Guests in Basel get it from now on."]

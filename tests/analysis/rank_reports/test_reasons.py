"""What an owner is told under the strategies that use more than a guest can see."""

from dataclasses import replace
from datetime import timedelta

from rankdesk.analysis.rank_reports.method import describe_method
from rankdesk.analysis.rank_reports.overview import overview_of
from rankdesk.analysis.rank_reports.prospects import build_prospect
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.analysis.rank_reports.survey import survey_home
from rankdesk.console.rank_reports import text
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.health import check_health
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import create_strategy
from strategies.index.homes import columns_of
from strategies.signals.learned import LearnedSignal
from strategies.strategy import Strategy
from tests.analysis.learning.test_signal import model
from tests.analysis.rank_reports.street import OWNER, SUPPORT, add_street, today
from tests.strategies.builders import home
from tests.support.stock import add_homes


def mine(desk, strategy, actor=OWNER):
    publish(desk, SYSTEM, strategy)
    return find_subject(desk, actor, "mine")


def reasons(standing):
    return {one.topic: one for one in standing.nearby.reasons}


def test_low_revenue_is_named_as_the_cause_with_nobodys_figure(desk):
    add_street(desk, reviews=2)
    subject = mine(desk, "revenue")
    told = reasons(overview_of(desk, subject))
    assert (told["Revenue"].effect, told["Revenue"].text) == (
        "holds back",
        "Nearly all homes in Nashville do better here.",
    )
    assert told["Rating"].effect == "neutral"  # by the market's mean, though its neighbours use their own
    assert "Revenue per view" not in told
    shares = {one.name: one.percent for one in describe_method(subject.snapshot, subject.market).factors}
    assert (shares["Rating"], shares["Revenue per view"]) == (0, 0)


def test_members_taste_has_its_share_and_is_not_held_against_a_home(desk):
    add_street(desk)
    subject = mine(desk, "personal")
    assert "not signed in" in reasons(overview_of(desk, subject))["Member's taste"].text
    taste = describe_method(subject.snapshot, subject.market).factors[0]
    assert (taste.name, taste.percent) == ("Member's taste", 54)  # 60 of 110 points


def test_a_page_rule_is_the_cause_though_filters_remove_the_home_more_often(desk):
    add_street(desk, capacity=1, confirmed_on=today() - timedelta(30))
    subject = mine(desk, "balanced")
    found = overview_of(desk, subject)
    assert dict(found.survey.missed_by_cause)["it is not listed as large enough for the party"] > 100
    assert text.usual_answer(found.survey).headline == (
        "This home is hidden from guests, because its availability has not been confirmed lately."
    )
    health = check_health(subject.snapshot, SUPPORT, subject.market, subject.now)
    [stale] = [one for one in health.findings if one.check == "stale"]
    assert [one.home_id for one in stale.examples] == ["mine"]


def test_a_rule_that_moved_a_home_down_is_the_first_reason(desk):
    add_street(desk)
    publish(desk, SYSTEM, "balanced")
    first = overview_of(desk, find_subject(desk, SUPPORT, "h65")).nearby.reasons[0]
    assert (first.topic, first.effect) == ("Variety", "holds back")
    assert first.text.startswith("This rule moved it down from rank 6 to 7.")  # bob has had his five


def test_a_room_not_yet_listed_is_compared_with_its_neighbours_and_has_no_price_to_blame(desk):
    add_homes(desk, [home(f"h{n}", area="Riverside", capacity=2, price=900, min_nights=90) for n in range(8)])
    edit_market(desk, SYSTEM, "Nashville", {"lets_by": "month"})
    found = survey_home(desk, build_prospect(desk, SUPPORT, "Nashville", "Riverside", {"capacity": 2}))
    assert len(found.similar) == 8
    assert "it has no price, and the guest set a limit" in dict(found.missed_by_cause)


def test_a_repost_is_told_what_overruling_would_do(desk):
    add_street(desk)
    subject = mine(desk, "balanced")
    copies = columns_of([{"id": one, "repost_group": 1} for one in ("mine", "h70")])
    snapshot = replace(subject.snapshot, catalog=subject.catalog.with_changes(homes=copies))
    best = overview_of(desk, replace(subject, snapshot=snapshot)).levers[0]
    assert "overrule" in best.change
    assert (best.found_before, best.found_after) == (0, 200)


def test_a_model_is_explained_by_what_guests_can_see_and_its_inputs_are_levers(desk):
    add_street(desk, price=120)
    learned = Strategy(signals=[LearnedSignal(model=model().key)])
    create_strategy(desk, SYSTEM, "learned", learned, models=[model()])
    found = overview_of(desk, mine(desk, "learned"))
    price = reasons(found)["Price against similar homes nearby"]
    assert (price.effect, price.text) == (
        "holds back",
        "20% above. That puts it behind a typical result (level).",
    )
    assert "A price of $108 instead of $120" in [one.change for one in found.levers if one.improves_rank]

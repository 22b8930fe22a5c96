"""The cause that a home's page names is the true one, and what it says would help does."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from rankdesk.analysis.rank_reports.causes import main_causes
from rankdesk.analysis.rank_reports.method import describe_method
from rankdesk.analysis.rank_reports.overview import overview_of
from rankdesk.analysis.rank_reports.search_check import check_search, levers_for_search
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.console.rank_reports import text
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import create_strategy
from rankdesk.search.searches import parse_search
from strategies.base.phrases import long_date
from strategies.index.homes import columns_of
from strategies.index.priorities import Priority
from strategies.signals.field import FieldSignal
from strategies.strategy import Strategy
from tests.analysis.rank_reports.street import OWNER, SECRET, SUPPORT, add_street, set_priority, today
from tests.strategies.builders import home
from tests.support.stock import add_homes

BLOCKED = "it is booked or blocked on the dates searched"
TOO_SHORT = "the stay is shorter than its minimum"


def day(ahead):
    return today() + timedelta(ahead)


def standing(desk, actor=OWNER):
    return overview_of(desk, find_subject(desk, actor, "mine"))


def headline(desk):
    return text.usual_answer(standing(desk).survey).headline


def one_search(desk, **options):
    """The home's rank, and the changes that would help with the rank that each promises."""
    subject = find_subject(desk, OWNER, "mine")
    seen = check_search(desk, subject, parse_search(place="Riverside", **options))
    return seen.explanation.rank, {
        one.change: one.rank_after for one in levers_for_search(subject, seen) if one.helps
    }


def change_nights(desk, first, stop, **change):
    update_availability(
        desk, SYSTEM, [NightsUpdate(home_id="mine", check_in=first, check_out=stop, **change)]
    )


def test_the_main_cause_is_the_one_whose_removal_brings_the_home_back_most_often():
    def causes(*failures):
        return main_causes(frozenset(own.split()) for own in failures)

    assert causes("", "guests dates", "guests dates", "price", "guests", "price") == ["price"]
    assert causes("min_nights", "dates") == ["dates"]
    assert causes("guests min_nights dates", "min_nights dates") == ["dates", "min_nights"]
    assert causes("") == []


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"min_nights": 3}, BLOCKED),
        ({"min_nights": 7, "capacity": 2}, BLOCKED),
        ({"min_nights": 30, "capacity": 2}, f"{BLOCKED} and {TOO_SHORT}"),
    ],
)
def test_a_home_blocked_all_year_is_told_so_first(desk, details, cause):
    add_street(desk, blocked=[day(ahead) for ahead in range(365)], **details)
    assert headline(desk) == f"Most searches miss this home, mainly because {cause}."


def test_a_page_rule_is_named_beside_the_filters_that_also_remove_the_home(desk):
    add_street(desk, blocked=[day(ahead) for ahead in range(365)], confirmed_on=day(-30))
    publish(desk, SYSTEM, "balanced")
    assert headline(desk).endswith(f"{BLOCKED} and its availability has not been confirmed lately.")
    stay = {"check_in": day(5), "check_out": day(6)}
    change = f"Freeing the night of {long_date(day(5))} and confirming its availability today"
    assert list(one_search(desk, **stay)[1]) == [change]


def test_an_ended_calendar_is_the_headline_though_typical_searches_have_no_dates(desk):
    add_homes(desk, [home(name, owner_id="olive", last_night=day(-9)) for name in ("mine", "next")])
    found = standing(desk)
    answer, ended = text.usual_answer(found.survey), long_date(day(-9))
    assert answer.headline == f"No search with dates shows this home, because its calendar ended on {ended}."
    assert answer.details[0] == "It shows only in searches without dates, usually at rank 1, on page 1."
    assert found.levers[0].change == f"Opening its calendar up to {long_date(day(55))}"
    change_nights(desk, today(), day(56), available=True)
    assert headline(desk).startswith("Guests usually find")


@pytest.mark.parametrize(
    ("details", "search", "change", "edit"),
    [
        ({"price": None}, {"max_price": 80}, "Setting a price of $80", {"price": 80}),
        ({"price": None}, {"max_price": 500}, "Setting a price of $100", {"price": 100}),
        ({"price": 300}, {"max_price": 149.5}, "A price of $149.50 instead of $300", {"price": 149.5}),
        ({"price": 60}, {"min_price": 90}, "A price of $90 instead of $60", {"price": 90}),
        ({"capacity": 1}, {"guests": 4}, "Sleeping 4 instead of 1", {"capacity": 4}),
        ({"capacity": None}, {"guests": 3}, "Listing it as sleeping 3", {"capacity": 3}),
        ({"bedrooms": 1}, {"bedrooms": 2}, "Having 2 bedrooms instead of 1", {"bedrooms": 2}),
        ({"gender": "men"}, {"gender": "open-to-women"}, "Making it open to everyone", {"gender": "any"}),
        ({}, {"home_type": "Loft"}, "Listing it as “Loft” (if it is one)", {"home_type": "Loft"}),
        (
            {"name": "Red barn", "tags": ["Pool"]},
            {"keyword": "red cottage", "tags": ["pool", "sauna"]},
            "Tagging it “sauna” (if that is true of it) and having “cottage” in its name",
            {"name": "Red barn cottage", "tags": ["Pool", "sauna"]},
        ),
        (
            {"active": False, "capacity": 2, "price": 120},
            {"guests": 3, "max_price": 100},
            "Activating it again, sleeping 3 instead of 2 and a price of $100 instead of $120",
            {"active": True, "capacity": 3, "price": 100},
        ),
    ],
)
def test_the_smallest_change_that_passes_a_searchs_filters_gives_the_rank_promised(
    desk, details, search, change, edit
):
    add_street(desk, **details)
    rank, offered = one_search(desk, **search)
    assert (rank, list(offered)) == (None, [change])
    edit_home(desk, SYSTEM, "mine", edit)
    assert one_search(desk, **search)[0] == offered[change]


def test_freeing_nights_and_a_shorter_minimum_are_offered_together_where_neither_is_enough(desk):
    add_street(desk, blocked=[day(ahead) for ahead in range(21, 40)], minimums={day(20): 5})
    stay = {"check_in": day(20), "check_out": day(23)}
    nights = f"the 2 booked or blocked nights from {long_date(day(21))} to {long_date(day(22))}"
    assert one_search(desk, **stay) == (None, {f"Freeing {nights} and taking stays of 3 nights": 61})
    change_nights(desk, day(21), day(23), available=True)
    assert one_search(desk, **stay) == (None, {"Taking stays of 3 nights": 61})
    change_nights(desk, day(20), day(21), min_nights=3)
    assert one_search(desk, **stay)[0] == 61


def test_no_change_is_offered_for_a_search_that_none_would_open(desk):
    add_street(desk, capacity=2)
    assert one_search(desk, guests=4, check_in=day(-3), check_out=day(-1)) == (None, {})


def test_over_typical_searches_two_changes_together_open_as_many_as_promised(desk):
    add_street(desk, blocked=[day(ahead) for ahead in range(365)], min_nights=30, capacity=2)
    best = standing(desk).levers[0]
    assert best.change.startswith("Freeing the") and best.change.endswith("and taking stays of 2 nights")
    change_nights(desk, today(), day(70), available=True)
    edit_home(desk, SYSTEM, "mine", {"min_nights": 2})
    assert standing(desk).survey.figures.found == best.found_after > 4 * best.found_before


def add_small_home_among_large_ones(desk):
    large = [home(f"n{number}", area="Riverside", capacity=12) for number in range(60)]
    add_homes(desk, [*large, home("mine", area="Riverside", capacity=4, owner_id="olive")])


def holding_back(found):
    return [(one.topic, one.text) for one in found.nearby.reasons if one.effect == "holds back"]


def test_beds_that_the_usual_party_does_not_need_are_not_blamed(desk):
    add_small_home_among_large_ones(desk)
    found = standing(desk)
    assert (found.nearby.ranking.search.guests, holding_back(found)) == (2, [])


@pytest.mark.parametrize("dates", [(), (None, None, day(0), day(90))], ids=["standing", "for some stays"])
def test_an_owner_is_told_of_a_staff_decision_that_is_the_main_cause_and_no_more(desk, dates):
    add_small_home_among_large_ones(desk)
    set_priority(desk, "mine", 23, *dates)
    found = standing(desk)
    lowered = "Our staff have placed this home lower, which holds it back most."
    assert holding_back(found) == [("Placement by our staff", lowered)]
    answer = text.usual_answer(found.survey)
    assert answer.details[0] == "The main cause of that rank is that our staff have placed this home lower."
    told = repr((answer, found.nearby.reasons, found.levers))
    assert "23" not in told and SECRET not in told
    assert "A priority of 50 instead of 23 (staff only)" in [
        one.change for one in standing(desk, SUPPORT).levers
    ]


def test_raised_neighbours_are_the_cause_only_where_they_cost_the_most_places(desk):
    def raise_homes(*numbers):
        save_priorities(desk, SYSTEM, [Edit(f"h{number}", Priority(90)) for number in numbers], SECRET)

    add_street(desk)
    raise_homes(*range(1, 9))
    assert holding_back(standing(desk))[0][0] == "Good reviews"
    edit_home(desk, SYSTEM, "mine", {"reviews": 69, "five_star_reviews": 69})
    assert "placed other homes higher" in holding_back(standing(desk))[0][1]


def test_a_slight_adjustment_is_not_called_the_main_cause(desk):
    add_street(desk)
    set_priority(desk, "mine", 49)
    found = standing(desk)
    assert (found.survey.decision, holding_back(found)[0][0]) == (None, "Good reviews")


def test_a_private_figure_that_holds_a_home_back_most_is_named_without_its_value(desk):
    add_street(desk)
    create_strategy(desk, SYSTEM, "margin", Strategy(signals=[FieldSignal(field="attributes.margin")]))
    publish(desk, SYSTEM, "margin")
    subject = find_subject(desk, OWNER, "mine")
    margins = columns_of([{"id": f"h{number}", "attributes": {"margin": 77}} for number in range(11, 71)])
    snapshot = replace(subject.snapshot, catalog=subject.catalog.with_changes(homes=margins))
    [(_, text)] = holding_back(overview_of(desk, replace(subject, snapshot=snapshot)))
    assert text == "This holds it back most. The figures are private, so they are not compared here."


def test_how_ranking_works_counts_the_homes_that_are_adjusted_today(desk):
    def placement():
        return describe_method(desk.snapshot(), desk.snapshot().markets[0]).placement

    add_street(desk)
    assert placement() == "Today none of the 70 active homes in Nashville is adjusted up or down."
    set_priority(desk, "h1", 80)
    set_priority(desk, "h1", 90, None, day(3))
    set_priority(desk, "h2", 20, None, None, day(30), day(40))
    set_priority(desk, "h3", 90, day(5))
    set_priority(desk, "h4", 50)
    assert placement() == "Today 2 of the 70 active homes in Nashville are adjusted up or down."


def test_page_one_is_the_markets_own(desk):
    add_street(desk)
    edit_market(desk, SYSTEM, "Nashville", {"page_size": 12})
    found = standing(desk)
    assert (headline(desk), found.nearby.page) == ("Guests usually find this home at rank 61, on page 6.", 6)
    assert "Homes on page one do better here (65 five-star reviews)" in holding_back(found)[0][1]
    assert (
        "A page holds 12 homes"
        in dict(describe_method(desk.snapshot(), found.subject.market).steps)["In what order"]
    )
    edit_market(desk, SYSTEM, "Nashville", {"page_size": 61})
    assert standing(desk).survey.figures.on_page_one == 200


def march(number):
    return date(2090, 3, number)


def nights_from(first, stop, value):
    return {march(number): value for number in range(first, stop)}


@pytest.mark.parametrize(
    ("details", "search", "change"),
    [
        ({"max_nights": 2}, {}, "Taking stays of up to 4 nights"),
        ({"maximums": nights_from(10, 11, 3)}, {}, "Taking stays of up to 4 nights"),
        ({"no_arrival": {march(10)}}, {}, "Taking arrivals on {10}"),
        ({"no_departure": {march(14)}}, {}, "Allowing departures on {14}"),
        ({"blocked": [march(12)]}, {"flex_days": 1}, "Freeing the night of {12}"),
        # (4 x 97 + 90) / 4 is 119.50, and a dollar more a night is over the limit.
        ({"cleaning_fee": 90}, {"max_price": 120}, "A price of $97 instead of $100"),
        # (300 + 300 + 100 + 100) x 0.65 + 80 is exactly 4 x 150.
        (
            {"prices": nights_from(10, 12, 300), "cleaning_fee": 80},
            {"max_price": 150},
            "Nightly prices 35% lower",
        ),
        (
            {"prices": nights_from(11, 15, 200), "no_arrival": {march(9), march(10)}, "price": None},
            {"max_price": 150, "flex_days": 1},
            "Nightly prices 25% lower",
        ),
        ({"prices": nights_from(10, 12, 110), "price": None}, {"max_price": 100}, "Setting a price of $90"),
    ],
)
def test_a_stay_rule_or_price_that_removes_a_home_has_a_remedy(desk, details, search, change):
    add_homes(desk, [home("mine", owner_id="olive", area="Riverside", price=100) | details])
    subject = find_subject(desk, OWNER, "mine")
    stay = {"check_in": march(10), "check_out": march(14)}
    seen = check_search(desk, subject, parse_search(place="Riverside", **stay, **search))
    assert seen.explanation.rank is None
    levers = {one.change: one.rank_after for one in levers_for_search(subject, seen)}
    assert levers == {change.format(None, *(long_date(march(number)) for number in range(1, 16))): 1}

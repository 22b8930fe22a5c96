"""Small markets worked out on paper. Guests look at place k with chance 1/k, and book half they see."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from pytest import approx

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.fitting import Fit
from rankdesk.analysis.forecast.guests import ChoiceModel, Guest, GuestPopulation
from rankdesk.analysis.forecast.norms import MarketNorms
from rankdesk.analysis.forecast.plans import Contender, Plan
from rankdesk.analysis.forecast.scenario import Day, Scenario
from rankdesk.analysis.forecast.simulation import Simulation
from rankdesk.analysis.forecast.study import run_study
from rankdesk.core.errors import RankdeskError
from rankdesk.tracking.query_sets import QuerySet
from strategies.base.arrays import day_number
from strategies.builtin import BUILT_IN
from tests.strategies.builders import MARKETS, NOW, catalog_of, home, search_of

TODAY = NOW.date()
PULLS = ("review_pull", "rating_pull", "over_budget_pull", "distance_pull", "charm")
PLAIN = dict.fromkeys(PULLS, 1) | {
    "attention_fade": 1,
    "booking_chance": 0.5,
    "review_chance": 1,
    "joining": 0,
}
NEAR = home("near", 1, price=100, owner_id="x", reviews=1, rating=5)
FAR = home("far", 2, price=200, owner_id="y", reviews=0)
FIRST, SECOND, NEITHER = 0.1, 0.55, 0.9  # luck below 0.5 books first place, and below 0.625 second


def contender(name, **more):
    return Contender(**{"name": name, "label": name, "strategy": BUILT_IN[name][1], "version_id": 1} | more)


def stage_of(homes, months=1, markets=MARKETS, **assumed):
    catalog = catalog_of(homes, markets)
    return Scenario(catalog, catalog.markets[1], NOW, Assumptions(**PLAIN | assumed), months)


def simulate(homes, *days, strategy="distance", markets=MARKETS, flex_days=0, **assumed):
    """A day is a list of guests, each their luck and the first of their two nights, in days from now."""
    world, scripted = stage_of(homes, markets=markets, **assumed).draw_world((1,), 30), []
    for number, lucks in enumerate(days):
        now, guests = NOW + timedelta(number), []
        for luck, ahead in lucks:
            dates = {"check_in": TODAY + timedelta(ahead), "check_out": TODAY + timedelta(ahead + 2)}
            search = search_of(world.catalog, now=now, **dates)
            search = replace(search, stay=replace(search.stay, flex_days=flex_days))
            guests.append(Guest(search, search.stay, "Centre", 1000, luck))
        scripted.append(
            Day(day_number(now.date()), now, guests, np.zeros((len(guests), 2)), np.zeros(0, int))
        )
    simulation = Simulation(replace(world, days=scripted), contender(strategy))
    return simulation.run().total, simulation.catalog


def town(size=80, **fields):
    usual = {"capacity": 4, "rating": 4.8, "area": "Centre"}
    return [
        home(
            f"h{n}",
            0.1 * n,
            50 * n,
            **usual | {"price": 90 + n, "reviews": n, "owner_id": f"o{n // 2}"} | fields,
        )
        for n in range(size)
    ]


def studied(homes, *contenders, **options):
    catalog = catalog_of(homes)
    plan = Plan(contenders=contenders, **{"months": 1, "searches": 30, "runs": 3} | options)
    return run_study(catalog, catalog.markets[1], NOW, plan, Fit("Not fitted."))


def test_one_guest_and_two_homes():
    figures, _ = simulate([NEAR, FAR], [(NEITHER, 5)])
    assert figures.conversion == approx(0.5 + 0.5 * 0.25)
    assert figures.revenue == approx(0.5 * 200 + 0.125 * 400)
    assert figures.new_share == approx(0.125 / 0.625)
    assert figures.owners_booked == approx(0.625 / 2)
    assert figures.gini == approx(0.3)  # shares of 0.8 and 0.2
    assert figures.top_share == approx(0.8 * 0.02)  # 1% of two homes is a fiftieth of the busier one
    dearest_first, _ = simulate([NEAR, FAR], [(NEITHER, 5)], strategy="price-high")
    assert dearest_first.revenue == approx(0.5 * 400 + 0.125 * 200)


def test_a_booking_takes_its_nights_off_the_market():
    alone = 150
    next_day, _ = simulate([NEAR, FAR], [(FIRST, 5)], [(NEITHER, 6)])
    assert next_day.revenue == approx(alone + 0.5 * 400)
    same_day, _ = simulate([NEAR, FAR], [(FIRST, 5), (NEITHER, 6)])
    assert same_day.revenue == approx(alone + 0.25 * 400)
    other_nights, _ = simulate([NEAR, FAR], [(FIRST, 5), (NEITHER, 7)])
    assert other_nights.revenue == approx(2 * alone)
    assert other_nights.owners_booked == approx((0.625 + 0.125) / 2)  # the first owner counts once


def test_a_stay_earns_a_review_at_its_end_which_lifts_the_home_in_rank():
    homes = [NEAR, FAR | {"reviews": 1, "rating": 5}]  # level on reviews, so the nearer is first
    days = [(SECOND, 0)], [(NEITHER, 9)], [(NEITHER, 9)]
    figures, after = simulate(homes, *days, strategy="reviews")
    assert after.homes["reviews"][after.homes.rows_of(["near", "far"])].tolist() == [1, 2]
    assert figures.revenue == approx(150 + 150 + 225)


def test_calendars_hold_until_their_end_and_are_open_after_it():
    known = {"blocked": [TODAY + timedelta(5)], "minimums": {TODAY + timedelta(7): 3}}
    homes = [NEAR | known | {"last_night": TODAY + timedelta(9)}, FAR]
    assert [simulate(homes, [(NEITHER, ahead)])[0].revenue for ahead in (5, 7, 20)] == approx([200, 200, 150])


def test_a_neighbouring_market_takes_no_bookings():
    markets = MARKETS | {"Next door": MARKETS["Nashville"]}
    stranger = home("stranger", 0.5, price=999) | {"market": "Next door"}
    assert simulate([NEAR, FAR, stranger], [(NEITHER, 5)], markets=markets)[0].revenue == approx(150)


def day(ahead):
    return TODAY + timedelta(ahead)


@pytest.mark.parametrize(
    "rule",
    [{"max_nights": 1}, {"maximums": {day(5): 1}}, {"no_arrival": [day(5)]}, {"no_departure": [day(7)]}],
)
def test_guests_book_only_what_the_rules_allow_also_after_other_bookings(rule):
    figures, _ = simulate([NEAR | rule, FAR], [(FIRST, 5)])
    assert figures.revenue == 0.5 * 400
    if "max_nights" not in rule:
        figures, _ = simulate([NEAR | rule, FAR], [(FIRST, 20)], [(NEITHER, 5)])
        assert figures.revenue == 0.5 * 200 + 0.125 * 400 + 0.5 * 400


def test_revenue_is_the_stays_total_and_guests_weigh_it_against_their_budget():
    markets = {"Nashville": MARKETS["Nashville"] | {"service_fee": 25}}
    dear = NEAR | {"prices": {day(5): 3000}, "cleaning_fee": 100, "revenue": 0}  # 4,000, or twice the budget
    figures, catalog = simulate([dear], [(FIRST, 5)], [(NEITHER, 9)], markets=markets, over_budget_pull=0.5)
    assert figures.revenue == 0.25 * 4000 + 0.5 * 375
    assert catalog.homes["revenue"].tolist() == [4000]


def test_flexible_guests_book_the_nights_that_a_home_offers_at_their_price():
    moved = NEAR | {"no_arrival": [day(4), day(5)], "prices": {day(7): 500}}
    figures, catalog = simulate([moved], [(FIRST, 5), (FIRST, 7)], [(NEITHER, 20)], flex_days=1)
    assert figures.revenue == 0.5 * 600 + 0.5 * 200
    assert catalog.calendar.blocked_nights(0, 0, 10**5) == [day_number(day(6)), day_number(day(7))]
    search = search_of(catalog, check_in=day(5), check_out=day(7))
    logged = QuerySet((replace(search, stay=replace(search.stay, flex_days=3)),), ("Centre",))
    crowd = GuestPopulation(catalog, catalog.markets[1], NOW, logged)
    assert crowd.draw_guests(np.random.default_rng(1), [NOW])[0].search.stay.flex_days == 3


def test_budgets_and_joining_homes_follow_the_rates_even_where_homes_have_no_other_price():
    def world(**fields):
        stage = stage_of([home(f"h{n}", **fields) for n in range(8)], joining=0.25)
        drawn = stage.draw_world((1,), 30)
        return stage.notes, drawn, np.array([guest.budget for one in drawn.days for guest in one.guests])

    notes, rated, budgets = world(prices={day(ahead): 100 if ahead else 1000 for ahead in range(50)})
    assert set((budgets / world(price=100)[2]).round(2).tolist()) >= {1, 1.18}  # then the mean of the rates
    assert "The mean of its nightly rates stands in for the price of 8 homes with none." in notes
    tonight = day_number(TODAY)
    assert rated.catalog.calendar.term_table("price", np.arange(10), tonight, tonight + 1).min() == 1000


def test_each_pull_multiplies_the_chance_and_priority_plays_no_part():
    usual = {"price": 100, "reviews": 9, "rating": 4.5}
    changes = [{}, {"reviews": 99}, {"rating": 5}, {"price": 400}, {}, {"price": 20}, {"priority": 100}]
    catalog = catalog_of([home(f"h{n}", **usual | change) for n, change in enumerate(changes)])
    pulls = dict(zip(PULLS, (2, 3, 0.5, 0.1, 1), strict=True))
    assumed = Assumptions(attention_fade=0, booking_chance=0.1, **pulls)
    taste = ChoiceModel(catalog, MarketNorms(catalog, catalog.markets[1]), assumed, np.random.default_rng(1))
    rows, miles = catalog.homes.rows_of([f"h{n}" for n in range(7)]), np.array([0, 0, 0, 0, 5, 0, 0])
    urges = taste.booking_hazards(
        catalog, np.array([100]), rows[None], miles[None], catalog.homes["price"][rows][None]
    )
    assert urges[0] == approx([0.1, 0.2, 0.3, 0.025, 0.01, 0.1, 0.1])


def test_the_events_of_many_guests_match_the_chances_that_a_forecast_adds_up():
    catalog, random = catalog_of([NEAR, FAR]), np.random.default_rng(1)
    crowd = GuestPopulation(catalog, catalog.markets[1], NOW)
    taste, booked = ChoiceModel(catalog, crowd.norms, Assumptions(**PLAIN), random), []
    for guest in crowd.draw_guests(random, [NOW] * 1500):
        deeds = list(taste.simulate_events(random, catalog, guest, ["near", "far"]))
        for booking in (one for one in deeds if one.type == "booking"):
            assert [one.home_id for one in deeds if one.type == "click"][-1] == booking.home_id
            booked.append((booking.home_id, booking.revenue / guest.stay.nights))
    assert [booked.count(one) / 1500 for one in (("near", 100), ("far", 200))] == approx(
        [0.5, 0.125], abs=0.03
    )


def test_new_homes_join_on_their_day_with_no_track_record():
    world = stage_of(town(10, reviews=5), months=2, joining=0.25).draw_world((1,), 30)
    assert (len(world.catalog.homes), world.catalog.homes["active"].sum()) == (15, 10)
    for day in world.days:
        for row in day.joining:
            joiner = world.catalog.homes.record(row)
            assert (day_number(joiner["listed_on"]), joiner["reviews"], joiner["rating"]) == (
                day.number,
                0,
                None,
            )
    simulation = Simulation(world, contender("newest"))
    assert simulation.run().months[-1].new_share > 0.5
    assert simulation.catalog.homes["active"].all()


def test_strategies_meet_the_same_guests_and_each_run_has_others():
    first, twin = studied(town(), contender("priority"), contender("priority", label="Twin")).outcomes
    assert first.runs == twin.runs
    assert len(set(first.totals("revenue"))) == 3
    assert studied(town(), contender("priority")).outcomes[0] == first
    assert studied(town(), contender("priority"), seed=2).outcomes[0] != first


def test_weekly_suggestions_bring_a_new_home_onto_page_one():
    world = stage_of([*town(60, reviews=50), home("new", 7, price=90, capacity=4)]).draw_world((1,), 30)
    alone, helped = (
        Simulation(world, contender("priority", accepts_suggestions=accepts)).run().total
        for accepts in (False, True)
    )
    assert alone.new_share == 0 < helped.new_share


def test_a_search_is_confirmed_on_other_guests():
    result = studied(town(20), contender("reviews"), kind="frontier", tries=4)
    assert len({one.contender.strategy for one in result.tried}) == 5
    for confirmed in result.outcomes:
        (first,) = (one for one in result.tried if one.contender == confirmed.contender)
        assert first.mean("revenue") not in confirmed.totals("revenue")


def test_what_a_market_lacks_is_handled_and_said():
    homes = town(6, capacity=None, rating=None, last_night=TODAY - timedelta(9), min_nights=30)
    homes[0]["price"] = None
    result = studied(homes, contender("reviews", accepts_suggestions=True), contender("capacity"))
    assert all(one.mean("revenue") > 0 for one in result.outcomes)
    for words in (
        *("6 homes whose calendar has run out", "no party size", "give no stars", "1 home with none"),
        *("at least 30 nights", "capacity ranks by “Sleeps”", "no suggestions"),
    ):
        assert words in " ".join(result.notes)
    with pytest.raises(RankdeskError, match="No home in Nashville has a price"):
        stage_of(town(2, price=None))

from datetime import timedelta
from statistics import median_low

import pytest

from rankdesk.analysis.rank_reports.lookup import find_homes
from rankdesk.analysis.rank_reports.method import describe_method
from rankdesk.analysis.rank_reports.overview import history_of, overview_of
from rankdesk.analysis.rank_reports.prospects import build_prospect
from rankdesk.analysis.rank_reports.requests import open_requests
from rankdesk.analysis.rank_reports.search_check import check_search, levers_for_search
from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.console.rank_reports import text
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.inventory.homes import edit_home
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import create_strategy
from rankdesk.search.searches import parse_search
from strategies.engine import rank
from strategies.signals.field import FieldSignal
from strategies.strategy import Strategy
from tests.analysis.rank_reports.street import OWNER, SUPPORT, add_street, set_priority, today
from tests.strategies.builders import home
from tests.support.stock import add_homes


def standing(desk, actor=SUPPORT, home_id="mine"):
    return overview_of(desk, find_subject(desk, actor, home_id))


def test_the_usual_rank_is_said_with_what_misses_the_home(desk):
    add_street(desk)
    found = standing(desk)
    assert text.usual_answer(found.survey).headline == "Guests usually find this home at rank 61, on page 2."
    assert (found.survey.figures.found, found.survey.figures.on_page_one) == (200, 0)
    assert "place 61 of 70" in found.nearby.reasons[-1].text


@pytest.mark.parametrize(
    ("details", "headline", "lever"),
    [
        ({"active": False}, "No search shows this home, because it is deactivated.", "Activating it again"),
        (
            {"min_nights": 30},
            "mainly because the stay is shorter than its minimum.",
            "Taking stays of 2 nights",
        ),
        (
            {"capacity": 1},
            "mainly because it is not listed as large enough for the party.",
            "Sleeping 2 instead of 1",
        ),
        (
            {"last_night": today()},
            "its calendar does not reach the dates searched.",
            "Opening its calendar up to",
        ),
    ],
)
def test_a_home_that_is_mostly_missing_is_told_why_and_what_to_do(desk, details, headline, lever):
    add_street(desk, **details)
    found = standing(desk, OWNER)
    assert text.usual_answer(found.survey).headline.endswith(headline)
    assert found.levers[0].change.startswith(lever)
    assert found.levers[0].found_after > found.survey.figures.found


def test_what_would_help_comes_true_when_it_is_done(desk):
    add_street(desk)
    [lever] = [one for one in standing(desk, OWNER).levers if one.change == "Ten more five-star reviews"]
    assert text.describe_lever_outcome(lever, 200) == "rank 61 to 52"  # level with h20, whose id sorts first
    edit_home(desk, SYSTEM, "mine", {"reviews": 20, "five_star_reviews": 20})
    assert standing(desk).survey.figures.median == 52


def test_one_search_names_every_filter_that_removed_the_home(desk):
    night = today() + timedelta(20)
    add_street(desk, blocked=[night], capacity=2)
    subject = find_subject(desk, OWNER, "mine")
    search = parse_search(place="Riverside", guests=4, check_in=night, check_out=night + timedelta(2))
    assert text.search_answer(check_search(desk, subject, search)).details == [
        f"Booked or blocked on {night.day} {night:%B %Y}.",
        "Sleeps 2; the search was for 4.",
    ]
    [best, *_] = levers_for_search(
        subject, check_search(desk, subject, parse_search(place="Riverside", guests=4))
    )
    assert (best.change, text.describe_lever_outcome(best, 1)) == (
        "Sleeping 4 instead of 2",
        "shown at rank 61",
    )


def test_on_the_demo_the_figures_are_those_of_the_engine_and_history_is_labelled(desk, actor, demo):
    [request] = open_requests(desk, actor)
    found = standing(desk, actor, request.home_id)
    subject, figures = found.subject, found.survey.figures
    orders = [
        rank(subject.catalog, subject.live.strategy, one).home_ids for one in found.survey.query_set.searches
    ]
    ranks = [order.index(subject.id) + 1 for order in orders if subject.id in order]
    assert 0 < len(ranks) < len(orders) == 200
    assert (figures.median, figures.best, figures.worst) == (median_low(ranks), min(ranks), max(ranks))
    assert sum(map(bool, found.survey.failures)) == 200 - len(ranks)
    assert sum(place.figures.found for place in found.survey.places) == len(ranks)
    history = history_of(desk, subject, figures)
    assert [day.is_simulated for day in history.days] == [True] * 7 + [False]
    assert "simulated" in text.describe_history(history, subject.market)


def test_an_owner_is_told_nothing_that_rests_on_a_priority_or_on_revenue(desk):
    add_street(desk)
    set_priority(desk, "mine", 37)
    live = desk.snapshot().registry.find("priority").strategy
    create_strategy(
        desk, SYSTEM, "money", Strategy(signals=(*live.signals, FieldSignal(field="revenue", weight=1e-5)))
    )
    publish(desk, SYSTEM, "money")

    def told(actor):
        found = standing(desk, actor)
        return repr(
            (found.nearby.reasons, found.nearby.explanation, found.levers)
        ), found.nearby.ranking.scores

    for secret in ("37 of 100", "987,654", "points", "priority of 47"):
        assert secret in told(SUPPORT)[0]
        assert secret not in told(OWNER)[0]
    assert told(OWNER)[1] is None


def test_an_owner_reaches_only_their_own_homes_and_only_what_guests_get(desk):
    add_street(desk)
    catalog = desk.snapshot().catalog
    assert catalog.homes["id"][find_homes(catalog, OWNER).rows].tolist() == ["mine"]
    assert find_homes(catalog, OWNER, "cottage").total == 0
    for home_id in ("h1", "no such home"):
        with pytest.raises(AccessError, match="None of your homes"):
            find_subject(desk, OWNER, home_id)
    for option in (
        {"strategy": "price"},
        {"as_of": today()},
        {"attributes": ["margin=high"]},
        {"member_id": "m"},
    ):
        with pytest.raises(AccessError):
            check_search(desk, find_subject(desk, OWNER, "mine"), parse_search(place="Riverside", **option))
    with pytest.raises(AccessError):
        build_prospect(desk, OWNER, "Nashville", "Riverside", {})


def test_a_home_is_found_by_part_of_its_name_its_id_or_its_owner(desk):
    add_homes(desk, [home("12", name="Zed"), home("120", name="Café du Lac"), home("7", owner_id="O-12")])
    catalog = desk.snapshot().catalog

    def found(text):
        return catalog.homes["id"][find_homes(catalog, SUPPORT, text).rows].tolist()

    assert found("12") == ["12", "120", "7"]
    assert found("LAC cafe") == ["120"]
    assert found("o-12") == ["7"]
    assert found("%") == []


@pytest.mark.parametrize(
    ("typed", "home_id"),
    [
        ("eagle\u2019s nest", "a-1"),
        ('bear\'s "den"', "b"),
        ("a\u2060-\u20601\u200b", "a-1"),
        ("\ufeffden - west", "b"),
    ],
)
def test_a_home_is_found_whatever_marks_a_phone_or_a_paste_puts_in(desk, typed, home_id):
    add_homes(desk, [home("a-1", name="Eagle's Nest"), home("b", name="Bear\u2019s “Den” – West")])
    catalog = desk.snapshot().catalog
    assert catalog.homes["id"][find_homes(catalog, SUPPORT, typed).rows].tolist() == [home_id]


def test_a_home_not_yet_listed_ranks_as_it_will_once_listed(desk):
    add_street(desk)
    spot = home("z")
    details = {"capacity": 4, "reviews": 40, "rating": 5}
    before = desk.snapshot().revision
    imagined = build_prospect(desk, SUPPORT, "Nashville", f"{spot['latitude']}, {spot['longitude']}", details)
    figures = overview_of(desk, imagined).survey.figures
    assert desk.snapshot().revision == before
    add_homes(desk, [spot | details | {"area": "Riverside"}])
    assert figures == standing(desk, home_id="z").survey.figures
    assert figures.median == 32


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("Atlantis", "not an area"),
        ("48.8, 2.3", "from the nearest home"),
        ("95, 0", "latitude"),
        ("nan, 0", "latitude"),
    ],
)
def test_a_wrong_place_for_a_home_not_yet_listed_is_named(desk, where, cause):
    add_street(desk)
    with pytest.raises(RankdeskError, match=cause):
        build_prospect(desk, SUPPORT, "Nashville", where, {})


def test_how_ranking_works_follows_the_live_strategy(desk):
    add_homes(desk, [home("a")])

    def method():
        return describe_method(desk.snapshot(), desk.snapshot().markets[0])

    # Out of 50 points: 25, 15 and 10.
    shares = {factor.name: factor.percent for factor in method().factors}
    assert shares == {"Capacity": 50, "Good reviews": 30, "Closeness": 20}
    assert "3 homes within 0.25 mi" in dict(method().steps)["Near and far take turns"]
    publish(desk, SYSTEM, "personal")
    assert {factor.name: factor.percent for factor in method().factors}["Member's taste"] in (54, 55)
    publish(desk, SYSTEM, "price")
    assert (method().factors, method().summary.rpartition(": ")[2]) == ([], "cheapest first.")
    assert "no effect" in dict(method().steps)["Staff can adjust placement"]


def test_a_market_without_ratings_is_neither_called_unreviewed_nor_promised_a_leap(desk):
    add_homes(desk, [home(f"h{number}", reviews=40) for number in range(8)])
    found = standing(desk, home_id="h7")
    [reviews] = [reason.text for reason in found.nearby.reasons if reason.topic == "Good reviews"]
    assert reviews.startswith("Rating unknown")
    assert [lever.change for lever in found.levers] == ["A priority of 60 instead of 50 (staff only)"]

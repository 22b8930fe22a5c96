"""Stays in the past, nights that no calendar covers, and markets that require calendars."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.scenario import Scenario
from rankdesk.analysis.rank_reports.prospects import build_prospect
from rankdesk.analysis.rank_reports.search_check import check_search, levers_for_search
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database import schema
from rankdesk.core.database.connection import connect
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.inventory.health import check_health, homes_without_calendar
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import list_changes, undo
from rankdesk.merchandising.priorities.needs import homes_in_need
from rankdesk.search.searches import parse_search
from rankdesk.store.startup import open_desk
from rankdesk.tracking.query_sets import generate_query_set
from strategies.base.arrays import day_number
from strategies.base.stays import Stay
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.explain import exclusions, why_empty
from tests.strategies.builders import MARKETS, NOW, catalog_of, home, ranked, search_of
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

TODAY = NOW.date()
STRICT = {"Nashville": MARKETS["Nashville"] | {"needs_calendar": True}}
LATER = {"check_in": date(2090, 3, 6), "check_out": date(2090, 3, 9)}
PRIORITY = BUILT_IN["priority"][1]


def day(ahead):
    return TODAY + timedelta(ahead)


def stay(ahead, nights=2):
    return {"check_in": day(ahead), "check_out": day(ahead + nights)}


def test_a_stay_is_past_from_midnight_on_the_markets_clock():
    midnight = datetime(2026, 3, 3, 6, tzinfo=UTC)
    assert ranked([home("a")], now=midnight - timedelta(seconds=1), **stay(0)).home_ids == ["a"]
    assert why_empty(ranked([home("a")], now=midnight, **stay(0))).filter == "past"
    assert why_empty(ranked([home("a")], centre=(0, 0), **stay(-1))).filter == "past", "whatever is there"


def test_a_room_can_be_moved_into_today_but_not_yesterday():
    catalog = catalog_of([home("undated"), home("dated", 2, blocked={day(40)})])
    today, yesterday = (replace(search_of(catalog), stay=Stay.moving_in(day(ahead))) for ahead in (0, -1))
    assert rank(catalog, PRIORITY, today).home_ids == ["undated", "dated"]
    assert why_empty(rank(catalog, PRIORITY, yesterday)).reason.startswith("The move-in date, 1 March 2026")


def test_only_a_calendar_with_a_last_night_has_a_first():
    homes = [home("nightly", first_night=day(5), last_night=day(6)), home("list", 2, blocked={day(20)})]
    assert ranked(homes, **stay(5)).home_ids == ["nightly", "list"]
    assert ranked(homes, **stay(4)).home_ids == ranked(homes, **stay(6)).home_ids == ["list"]


@pytest.mark.parametrize("ahead", [3, 4, 5])
def test_an_empty_calendar_covers_no_stay(ahead):
    catalog = catalog_of([home("a", first_night=day(5), last_night=day(4))])
    failed = exclusions(catalog, PRIORITY, search_of(catalog, **stay(ahead)), 0)
    assert [one.reason for one in failed] == ["Its calendar covers no nights"]


def test_the_need_of_a_calendar_is_that_of_the_homes_own_market_and_of_searches_with_dates():
    markets = STRICT | {"Lax": MARKETS["Nashville"]}
    homes = [home("bare"), home("listed", 2, blocked=set()), home("lax", 3, market="Lax")]
    assert ranked(homes, markets=markets, **stay(1)).home_ids == ["listed", "lax"]
    assert ranked(homes, markets=markets).total == 3
    assert why_empty(ranked(homes[:1], markets=markets, **stay(1))).filter == "no_calendar"


def test_typical_searches_ask_only_for_nights_that_calendars_cover():
    def typical(one):
        catalog = catalog_of([one | {"capacity": 20}], STRICT)
        found = generate_query_set(catalog, catalog.markets[1], NOW)
        assert all(rank(catalog, PRIORITY, search).total for search in found.searches)
        return found

    assert any(search.stay for search in typical(home("a", first_night=day(25), last_night=day(99))).searches)
    assert "start later" in typical(home("a", first_night=day(90), last_night=day(99))).notes[0]
    assert "have no calendar" in typical(home("a")).notes[0]


def test_no_boost_is_suggested_for_a_home_that_cannot_be_booked():
    homes = [home("bare"), home("open", blocked=set()), home("empty", first_night=day(5), last_night=day(4))]
    catalog = catalog_of([one | {"listed_on": TODAY} for one in homes], STRICT)
    needs = homes_in_need(catalog, catalog.markets[1], NOW)
    assert [catalog.homes["id"][need.row] for need in needs] == ["open"]


def test_a_forecast_books_no_night_before_a_calendar_and_none_without_one():
    def stage_of(*homes):
        catalog = catalog_of([one | {"price": 100} for one in homes], STRICT)
        return Scenario(catalog, catalog.markets[1], NOW, Assumptions(), 1)

    stage = stage_of(home("bare"), home("late", first_night=day(10), last_night=day(20)))
    slots = stage.catalog.homes["slot"][stage.catalog.homes.rows_of(["bare", "late"])]
    nights = day_number(TODAY) + np.array([9, 10, 30])
    free = [stage.catalog.calendar.is_free(slots, night, night + 1).tolist() for night in nights.tolist()]
    assert free == [[False, False], [False, True], [False, True]]
    assert stage.notes[0] == "Nothing can be booked in 1 home with no calendar."
    with pytest.raises(RankdeskError, match="the market requires one"):
        stage_of(home("bare"))
    with pytest.raises(RankdeskError, match="after this forecast ends"):
        stage_of(home("bare"), home("late", first_night=day(200), last_night=day(300)))


@pytest.fixture
def strict(desk):
    late = home("late", first_night=date(2090, 3, 7), last_night=date(2090, 4, 1), min_nights=5)
    add_homes(desk, [home("bare"), home("shut", active=False), home("open", blocked=set()), late])
    edit_market(desk, SYSTEM, "Nashville", {"needs_calendar": True})
    return desk


def test_data_health_names_the_homes_concerned(strict):
    snapshot = strict.snapshot()
    findings = check_health(snapshot, SYSTEM, snapshot.markets[0], NOW).findings
    found = {one.check: (one.level, [example.home_id for example in one.examples]) for one in findings}
    assert found["no_calendar"] == ("problem", ["bare"])
    assert found["calendar_not_started"] == ("notice", ["late"])
    add_homes(strict, [home("lax")], "Memphis")
    with strict.read() as session:
        assert homes_without_calendar(session, ["open", "bare", "shut", "lax", "unknown"]) == ["bare"]


@pytest.mark.parametrize(
    ("home_id", "check_out", "helpful"),
    [
        ("bare", date(2090, 3, 9), ["Giving it a calendar with its nights free"]),
        ("late", date(2090, 3, 12), ["Opening its calendar from 6 March 2090"]),
        ("late", date(2090, 3, 9), ["Opening its calendar from 6 March 2090 and taking stays of 3 nights"]),
    ],
)
def test_what_would_help_changes_no_more_of_a_calendar_than_it_must(strict, home_id, check_out, helpful):
    snapshot = strict.snapshot()
    subject = Subject(snapshot, snapshot.row_of(home_id), is_staff_view=True)
    seen = check_search(strict, subject, parse_search(market="Nashville", **LATER | {"check_out": check_out}))
    assert [lever.change for lever in levers_for_search(subject, seen) if lever.helps] == helpful


def test_a_home_not_yet_listed_is_not_hidden_for_lack_of_a_calendar(strict):
    subject = build_prospect(strict, SYSTEM, "Nashville", "36.16, -86.78", {})
    assert check_search(strict, subject, parse_search(market="Nashville", **LATER)).explanation.rank


def test_an_upgrade_requires_calendars_where_four_fifths_of_active_homes_have_nightly_ones(new_database):
    settings = Settings(database_url=new_database())
    with connect(settings) as engine, engine.begin() as connection:
        schema.upgrade(connection, "0020")
        connection.exec_driver_sql(
            """
            INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit,
                cluster_radius, cluster_last_zoom)
                SELECT name, 36, -86, 'UTC', 'USD', 'mi', 50, 16
                FROM unnest('{Four,Three,None}'::text[]) AS name;
            INSERT INTO homes (id, market_id, revision, latitude, longitude, active)
                SELECT name || n, id, 1, 36, -86, n <= 5 FROM markets, generate_series(1, 6) AS n
                WHERE name <> 'None';
            INSERT INTO calendars (home_id, revision, first_night, last_night, blocked, minimums)
                SELECT id, 1, '2026-01-01', CASE WHEN id <> 'Three4' THEN date '2026-12-31' END, '', ''
                FROM homes WHERE right(id, 1) <> '5';
            """
        )
    with open_desk(settings) as desk:
        query = "SELECT needs_calendar FROM markets ORDER BY id"
        assert rows(desk, query) == [(True,), (None,), (None,)]
        (change,) = list_changes(desk, SYSTEM, actions=["market"])
        undo(desk, SYSTEM, change.id)
        assert rows(desk, query) == [(False,), (None,), (None,)]

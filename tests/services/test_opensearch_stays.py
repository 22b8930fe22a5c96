"""Stay prices, stay rules, flexible dates and alternatives on a real OpenSearch, held to the engine's."""

import json
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest

from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.inventory.markets import edit_market
from rankdesk.search.opensearch import hits
from rankdesk.search.opensearch.alternatives import alternatives_to
from rankdesk.search.opensearch.cluster import Cluster
from rankdesk.search.opensearch.exclusions import first_failed_filters
from rankdesk.search.opensearch.queries import clauses_of
from rankdesk.search.opensearch.sync import sync_index
from strategies.base.arrays import day_number, day_of
from strategies.candidates import Candidates
from strategies.engine import rank
from strategies.filters import filters_of
from strategies.rules.price_variety import PriceVarietyRule
from strategies.strategy import Strategy
from tests.api.callers import Caller, ids
from tests.services.indexed import add_world, assert_same
from tests.services.test_opensearch import (  # noqa: F401
    STAY,
    STRATEGIES,
    DearRule,
    cluster,
    desk,
    port,
    searchable,
    town,
)
from tests.strategies.builders import home, search_of
from tests.strategies.generated import PLACES, World
from tests.support.servers import running_api
from tests.support.stock import add_homes

# ruff: noqa: F811

BY_PRICE = [
    STRATEGIES[name] for name in ("price", "price-high", "every curve", "cheap but varied", "balanced")
]
# The first night of a word of the calendar's bitmaps, so that stays around it span two.
EDGE = day_of(day_number(STAY["check_in"]) // 64 * 64)


def night(after):
    return EDGE + timedelta(after)


def stay(after, nights=3, **more):
    return {"check_in": night(after), "check_out": night(after + nights), **more}


def test_generated_stays_are_priced_moved_and_explained_as_in_the_engine(desk):
    worlds = {place: World(Random(f"stays {place}"), place, 120) for place in PLACES}
    for place, world in worlds.items():
        add_world(desk, world, place)
    edit_market(desk, SYSTEM, "north-pole Next door", {"lets_by": "month"})
    sync_index(desk)
    catalog, totals, causes = desk.snapshot().catalog, [], Counter()
    with searchable(desk) as index:
        for place, world in worlds.items():
            random, home_ids = world.random, [one["id"] for one in world.homes]
            for _ in range(25):
                while "check_in" not in (asked := world.search()):
                    pass
                if "market" in asked:
                    asked["market"] = f"{place} {asked['market']}"
                search = search_of(catalog, **asked)
                for strategy in random.sample(BY_PRICE, 2):
                    totals.append(assert_same(index, catalog, strategy, search, random.choice([None, 3])))

                homes, expected = Candidates(catalog, search, catalog.homes.rows_of(home_ids)), {}
                for filter_ in reversed(filters_of(search)[1:]):
                    failing = catalog.homes["id"].take(homes.rows[~filter_.keeps(homes)])
                    expected |= dict.fromkeys(failing.tolist(), filter_.name)
                clauses = clauses_of(search, index.markets, {"match_all": {}})
                assert first_failed_filters(index, search, clauses, home_ids) == expected, search
                causes.update(expected.values())
    assert sum(total > 10 for total in totals) > 40 and sum(total < 5 for total in totals) > 40
    for name in ("price", "flexible_dates", "max_nights", "closed_to_arrival", "closed_to_departure"):
        assert causes[name] > 20, causes


@pytest.mark.parametrize(
    ("terms", "asked", "total"),
    [
        ({"max_nights": 1, "maximums": {night(0): 2}}, stay(0), 0),
        ({"max_nights": 1, "maximums": {night(0): 3}}, stay(0), 1),
        ({"max_nights": 9, "maximums": {night(1): 1}}, stay(0), 1),
        ({"no_arrival": {night(-1), night(0)}}, stay(0), 0),
        ({"no_departure": {night(3)}}, stay(0), 0),
        ({"no_arrival": {night(3)}, "no_departure": {night(0)}}, stay(0), 1),
        ({"blocked": {night(after) for after in range(-9, 9)}}, stay(0, flex_days=3), 0),
        ({"min_nights": 30, "blocked": (), "minimums": {night(-2): 1, night(2): 1}}, stay(0, flex_days=3), 1),
        # Three nights at 199.99 are within a limit of 199.99, and half a cent rounds up.
        ({"price": 199.99}, stay(0, min_price=199.99, max_price=199.99), 1),
        ({"price": 0, "cleaning_fee": 40}, stay(0, max_price=100), 0),
        ({"price": 0, "prices": {night(0): 50}}, stay(0, 2, max_price=100), 0),
        ({"prices": {night(0): 100.005}}, stay(0, 1, max_price=100.009), 0),
        ({"prices": {night(-1): 10, night(0): 20}}, stay(-1, 2, max_price=15), 1),
        ({"prices": {night(-1): 10, night(0): 20}}, stay(-1, 3, min_price=0), 0),
        ({"price": 50, "prices": {night(-1): 10, night(64): 20}}, stay(-2, 70, max_price=49), 1),
        ({"price": 1e12, "prices": {night(0): 1e12}}, stay(0, 2, min_price=1e12), 1),
    ],
)
def test_one_homes_terms_decide_as_in_the_engine(desk, terms, asked, total):
    add_homes(desk, [home("only", **terms)])
    sync_index(desk)
    catalog = desk.snapshot().catalog
    with searchable(desk) as index:
        assert assert_same(index, catalog, STRATEGIES["price"], search_of(catalog, **asked)) == total


def test_price_variety_finds_the_one_home_that_is_dear_on_those_dates(desk):
    homes = [home(f"h{n}", 1 + n / 10, price=100 + n, prices={night(0): 50}) for n in range(80)]
    add_homes(desk, [*homes, home("dear", 12, price=140, prices={night(0): 900})])
    sync_index(desk)
    catalog, strategy = desk.snapshot().catalog, Strategy(sort="distance", rules=(PriceVarietyRule(top=3),))
    search = search_of(catalog, **stay(0, 1))
    assert rank(catalog, strategy, search, 3).home_ids == ["h0", "h1", "dear"]
    with searchable(desk) as index:
        assert_same(index, catalog, strategy, search, 3)


def test_alternatives_take_few_round_trips_and_never_cost_a_search_its_answer(desk, monkeypatch):
    booked = {night(after) for after in range(-20, 13)}
    add_homes(desk, [one | {"blocked": booked} for one in town(80)])
    sync_index(desk)
    catalog, trips, send = desk.snapshot().catalog, [], Cluster.search
    search = search_of(catalog, **stay(0, guests=2, max_price=390))
    fussy = Strategy(sort="price").model_copy(update={"rules": (DearRule(most=380),)})
    with searchable(desk) as index:
        assert assert_same(index, catalog, fussy, search) == 0
        monkeypatch.setattr(Cluster, "search", lambda *arguments: trips.append(1) or send(*arguments))
        found = alternatives_to(index, rank(catalog, STRATEGIES["balanced"], search))
        assert [(other.stay.check_in, other.total) for other in found.dates] == [
            (night(13), 60),
            (night(14), 60),
        ]
        assert len(trips) == 3
        monkeypatch.setattr(hits, "MAX_HITS", 50)
        assert alternatives_to(index, rank(catalog, fussy, search)).dates == []


def test_the_api_prices_stays_as_it_does_from_memory_and_compiles_scripts_once(desk, cluster, tmp_path):
    fees = {"cleaning_fee": 80, "guests_included": 2, "extra_guest_fee": 15, "weekly_discount": 10}
    add_homes(desk, [one | fees if n % 2 else one for n, one in enumerate(town())])
    changes = [
        *({"home_id": f"h{n}", "prices": [500 - 9 * n, None, 99.99 + n]} | stay(0) for n in range(5, 30)),
        {"home_id": "h1", "max_nights": 2} | stay(0, 1),
        {"home_id": "h2", "closed_to_arrival": True} | stay(0, 1),
        {"home_id": "h3", "closed_to_departure": True} | stay(3, 1),
        {"home_id": "h4", "available": False} | stay(-1, 2),
    ]

    def as_text(options):
        return {name: str(value) if isinstance(value, date) else value for name, value in options.items()}

    def compilations():
        (node,) = cluster.ask("GET", "/_nodes/stats/script")["nodes"].values()
        return node["script"]["compilations"]

    sync_index(desk)
    with (
        running_api(tmp_path) as plain,
        running_api(tmp_path, RANKDESK_SEARCH_BACKEND="opensearch") as server,
        Caller(plain, desk) as memory,
        Caller(server, desk, memory.token) as api,
    ):

        def pages(caller, options):
            answers = [caller.caught_up().search(**options)]
            while cursor := answers[-1]["next_cursor"]:
                answers.append(caller.search(**options, cursor=cursor))
            return [answer | {"search_id": None, "next_cursor": None} for answer in answers]

        def same(**options):
            options = as_text(options) | {"sort": "price", "page_size": 12, "cluster_zoom": 11}
            answers = pages(api, options)
            assert answers == pages(memory, options)
            return {result["home_id"]: result for answer in answers for result in answer["results"]}

        api.caught_up().submit("availability", nights=list(map(as_text, changes)))
        assert sync_index(desk).written == 29
        # Nights at 455, its own 395 and 104.99, one extra guest at 15 a night, and cleaning at 80.
        assert same(**stay(0, guests=3, max_price=400))["h5"]["total_price"] == 1079.99
        moved = same(**stay(0, flex_days=2, max_price=500))
        assert [moved[f"h{n}"]["check_in"] for n in (0, 1, 4)] == [str(night(after)) for after in (0, -1, 1)]

        compiled = compilations()
        edit_market(desk, SYSTEM, "Nashville", {"service_fee": 10})
        assert sync_index(desk).written == 0
        assert same(**stay(0, guests=3, max_price=450))["h5"]["total_price"] == 1187.99
        assert len(same(**stay(1, 8, flex_days=7, min_price=20))) == 30
        assert compilations() == compiled

        assert not same(**stay(0, max_price=10))
        sent = as_text(stay(0, max_price=441)) | {
            "market": "Nashville",
            "home_ids": [f"h{n}" for n in range(6)],
        }
        first, second = (caller.submit("rerank", **sent) | {"search_id": None} for caller in (memory, api))
        assert first == second
        assert ids(second) == ["h0", "h5"]
        assert "Traceback" not in server.log()


def test_the_printed_query_gives_each_homes_price_and_dates(desk, cluster, command):
    moved = home("moved", price=100, cleaning_fee=30, blocked={night(0)}, prices={night(2): 160})
    add_homes(desk, [home("plain", price=140), moved, home("unpriced")])
    sync_index(desk)
    dates = "--check-in", night(0), "--check-out", night(3), "--flex-days", 2
    printed = command(
        "opensearch", "query", "--market", "Nashville", *dates, "--strategy", "price", "--msearch"
    )
    (answer,) = cluster.ask("POST", "/_msearch", *map(json.loads, printed.out.splitlines()))["responses"]
    assert [(hit["sort"][-1], hit["fields"]) for hit in answer["hits"]["hits"]] == [
        (home_id, {"price": [price], "check_in": [day_number(night(after))]})
        for home_id, price, after in (("moved", 130, 1), ("plain", 140, 0), ("unpriced", -1, 0))
    ]


def test_asheville_with_nightly_prices_ranks_as_in_the_engine(desk, real_file):
    import_homes(desk, SYSTEM, real_file("markets/asheville-2021-10-part.csv.gz"), "Asheville")
    import_calendar(desk, SYSTEM, real_file("markets/asheville-2021-10-part-calendar.csv.gz"), "Asheville")
    edit_market(desk, SYSTEM, "Asheville", {"service_fee": 14.2})
    sync_index(desk)
    catalog, random, totals = desk.snapshot().catalog, Random(0), []
    assert catalog.calendar.prices.blocks
    now = datetime(2021, 10, 20, 12, tzinfo=UTC)
    with searchable(desk) as index:
        for _ in range(40):
            check_in = date(2021, 10, 20) + timedelta(random.randrange(365))
            asked = {
                "check_in": check_in,
                "check_out": check_in + timedelta(random.choice([1, 2, 3, 7, 32])),
                "flex_days": random.choice([0, 0, 3, 7]),
                "guests": random.choice([2, 4, 12]),
                "max_price": random.choice([None, 90, 200]),
            }
            search = search_of(catalog, market="Asheville", now=now, **asked)
            totals += [assert_same(index, catalog, strategy, search) for strategy in BY_PRICE]
    assert max(totals) > 200 and 0 in totals

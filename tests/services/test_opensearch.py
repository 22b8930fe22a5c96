"""The index, the compiled queries and the API against a real OpenSearch.

RANKDESK_TEST_OPENSEARCH names the folder that conda-forge's package is installed in.
"""

import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import ClassVar, get_args
from uuid import uuid4

import numpy as np
import pytest
from pydantic import ConfigDict, SecretStr

from benchmarks.peers.client import Client
from rankdesk.api.serving.requests import PUBLIC_FIELDS
from rankdesk.api.serving.reranking import ListedHomes
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.locks import Lock, acquire
from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.market_deletion import delete_market, remove_demo_markets
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.ingest.updates.homes import HomeUpdate, update_homes
from rankdesk.inventory.markets import edit_market, rename_areas
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import create_strategy
from rankdesk.search.opensearch import exclusions, hits
from rankdesk.search.opensearch.backend import Backend
from rankdesk.search.opensearch.cluster import BULK_RETRIES
from rankdesk.search.opensearch.queries import clauses_of
from rankdesk.search.opensearch.scripts import unsupported_signals
from rankdesk.search.opensearch.servable import needs_of
from rankdesk.search.opensearch.sync import sync_index
from rankdesk.store.desk import Desk
from strategies.base.stays import Stay
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.explain import why_empty
from strategies.filters import FILTER_OF_OPTION, OPTIONS
from strategies.filters.labels import GENDER_FILTERS
from strategies.index.priorities import Priority
from strategies.rings import Onion, Ring
from strategies.rules import RULE_KINDS
from strategies.rules.base import Dropping, OpenSearchNeeds
from strategies.rules.exploration import ExplorationRule
from strategies.rules.price_variety import PriceVarietyRule
from strategies.rules.stale import StaleRule
from strategies.rules.variety import VarietyRule
from strategies.signals import SIGNAL_TYPES
from strategies.signals.capacity import CapacitySignal
from strategies.signals.decay import ClosenessSignal, DecaySignal
from strategies.signals.field import Condition, FieldSignal, Modifier
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy
from tests.api.callers import Caller, ids, until
from tests.services.indexed import ODD, add_traffic, add_world, assert_same
from tests.services.opensearch_server import running_opensearch
from tests.strategies.builders import NOW, home, search_of
from tests.strategies.generated import PLACES, World
from tests.support.filters import add_varied_homes, example, passing, search_with, values_to_try
from tests.support.servers import RANKDESK, running_api
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

STRATEGIES = {name: one for name, (_, one) in BUILT_IN.items() if not one.is_personal}
STRATEGIES["every curve"] = Strategy(
    signals=(
        *(
            FieldSignal(field=field, modifier=modifier, factor=0.5, weight=weight)
            for modifier in get_args(Modifier)
            for field, weight in (("bedrooms", 3), (f"attributes.{ODD}", -2))
            if modifier != "square" or field == "bedrooms"
        ),
        FieldSignal(field="price", cap=120, weight=-0.3, when=Condition(field="rating", value=4.5)),
        FieldSignal(field="stars", when=Condition(field="price", test="below", value=100, or_unknown=True)),
        FieldSignal(field="attributes.that no home has"),
        DecaySignal(field="listed_on", shape="exp", scale=60, offset=10, origin=-3),
        DecaySignal(field="price", shape="linear", origin=100, scale=40, decay=0.2),
        DecaySignal(field="rating", origin=5, scale=0.5),
        ClosenessSignal(shape="linear", offset=1, weight=-20),
        CapacitySignal(per_guest=None, cap=5),
        PrioritySignal(weight=-0.5),
    ),
    onion=Onion(rings=(Ring(edge_miles=1, take=2), Ring(edge_miles=3, take=7)), scale_with_area=True),
)
STRATEGIES["every rule"] = STRATEGIES["balanced"].model_copy(
    update={"rules": (*STRATEGIES["balanced"].rules, ExplorationRule(percent=50))}
)
STRATEGIES["cheap but varied"] = Strategy(
    sort="price", rules=(StaleRule(days=1), VarietyRule(per_owner=1, owner_top=8), PriceVarietyRule(top=3))
)
STAY = {"check_in": date(2090, 3, 1), "check_out": date(2090, 3, 3)}


@pytest.fixture(scope="module")
def port():
    install = os.environ.get("RANKDESK_TEST_OPENSEARCH")
    assert install, "Set RANKDESK_TEST_OPENSEARCH, as .ci/run does."
    # Not pytest's folder, which is closed to the account that OpenSearch runs under.
    with tempfile.TemporaryDirectory() as folder, running_opensearch(Path(install), Path(folder)) as port:
        yield port


@pytest.fixture
def cluster(port):
    with closing(Client(port)) as client:
        yield client


@pytest.fixture
def desk(desk, port, monkeypatch):
    """With an index name of its own, which commands and servers get too."""
    url, name = f"http://127.0.0.1:{port}", f"homes-{uuid4().hex}"
    monkeypatch.setenv("RANKDESK_OPENSEARCH_URL", url)
    monkeypatch.setenv("RANKDESK_OPENSEARCH_INDEX", name)
    monkeypatch.setenv("RANKDESK_DATABASE_URL", desk.settings.database_url.get_secret_value())
    own = {"opensearch_url": SecretStr(url), "opensearch_index": name}
    return Desk(desk.engine, desk.settings.model_copy(update=own))


@contextmanager
def searchable(desk):
    with Backend.polling(desk) as backend:
        yield backend.snapshot.index()


def indexes(cluster, desk):
    return set(cluster.ask("GET", f"/{desk.settings.opensearch_index}*/_alias"))


def visible(cluster, desk):
    path = f"/{desk.settings.opensearch_index}/_count"
    return cluster.ask("POST", path, {"query": {"exists": {"field": "id"}}})["count"]


def town(size=30):
    return [
        home(
            f"h{n}", 0.1 + n * 13 / size, 37 * n, capacity=2 + n % 7, price=400 - n % 40, area=f"Área {n % 3}"
        )
        | {"name": f"Loft {n}", "rating": 4 + n % 10 / 10, "reviews": n % 9, "owner_id": f"o{n % 4}"}
        | {"photo_url": f"/{n}.jpg", "home_type": "Flat", "bedrooms": n % 3, "gender": "any"}
        for n in range(size)
    ]


def test_generated_homes_rank_as_in_the_engine(desk):
    worlds = {place: World(Random(place), place, 150) for place in PLACES}
    for place, world in worlds.items():
        add_world(desk, world, place)
    edit_market(desk, SYSTEM, "null-island Next door", {"lets_by": "month"})
    desk.settings = desk.settings.model_copy(update={"opensearch_shards": 2})
    sync_index(desk)
    catalog, totals = desk.snapshot().catalog, []
    with searchable(desk) as index:
        for place, world in worlds.items():
            random = world.random
            for number in range(16):
                asked = world.search()
                if "market" in asked:
                    asked["market"] = f"{place} {asked['market']}"
                more = [
                    {"attributes": ((ODD, random.choice(["LARGE", "12.5", "none"])),)},
                    {"gender": random.choice(list(GENDER_FILTERS))},
                    {"stay": Stay.moving_in(world.day)},
                    {"keyword": random.choice(["pool", "Pool table pool", "pool nowhere"])},
                    *[{}] * 5,
                ]
                asked |= random.choice(more)
                search = search_of(catalog, **asked, seed=str(number))
                search = replace(search, stay=asked.get("stay", search.stay))
                for name in random.sample(list(STRATEGIES), 4):
                    depth = random.choice([None, 3, 20])
                    totals.append(assert_same(index, catalog, STRATEGIES[name], search, depth))
    assert sum(total > 20 for total in totals) > 80
    assert totals.count(0) > 10


@pytest.mark.parametrize("name", OPTIONS)
def test_each_filter_finds_and_explains_as_in_the_engine(desk, name):
    add_varied_homes(desk)
    sync_index(desk)
    catalog, ids = desk.snapshot().catalog, sorted(passing({}))
    failing = sorted(set(ids) - passing({name: example(name)}))
    with searchable(desk) as index:
        for value in values_to_try(name):
            assert_same(index, catalog, STRATEGIES["price"], search_with({name: value}, catalog))
        search = search_with({name: example(name)}, catalog)
        causes = exclusions.first_failed_filters(index, search, clauses_of(search, index.markets), ids)
        assert causes == dict.fromkeys(failing, FILTER_OF_OPTION[name].name)
        # Among only the homes that fail it, the filter leaves the search empty.
        among = clauses_of(search, index.markets, {"terms": {"id": failing}})
        listed = replace(search, area=ListedHomes(np.sort(catalog.homes.rows_of(failing)), None))
        expected = why_empty(rank(catalog, STRATEGIES["price"], listed))
        assert exclusions.why_empty(index, STRATEGIES["price"], search, among) == expected


def test_asheville_ranks_as_in_the_engine(desk, real_file, monkeypatch):
    import_homes(desk, SYSTEM, real_file("markets/asheville-2025-09.csv.gz"), "Asheville")
    import_calendar(desk, SYSTEM, real_file("markets/asheville-2025-09-calendar.csv.gz"), "Asheville")
    now = datetime(2025, 9, 25, 12, tzinfo=UTC)
    add_traffic(desk, "Asheville", Random(0), now)
    sync_index(desk)
    catalog = desk.snapshot().catalog
    for name in ("price", "rating", "bedrooms", "revenue", "listed_on", "rpv_7d"):
        assert 0 < sum(value != value for value in catalog.homes[name]) < len(catalog.homes), name
    downtown = {"centre": (35.5951, -82.5515)}
    searches = [
        {"market": "Asheville"},
        downtown | {"check_in": date(2026, 3, 6), "check_out": date(2026, 3, 9), "guests": 4},
        downtown | {"radius": 6, "tags": ("wifi",), "keyword": "HOT tub", "bedrooms": 2, "max_price": 400},
        downtown | {"keyword": "mountain view"},
    ]
    with searchable(desk) as index:
        for asked in searches:
            search = search_of(catalog, now=now, seed="1", **asked)
            for strategy in STRATEGIES.values():
                assert assert_same(index, catalog, strategy, search, 100) > 20
            assert_same(index, catalog, STRATEGIES["revenue"], search)  # every home's score
            assert_same(index, catalog, STRATEGIES["onion"], search)
        too_late = search_of(catalog, check_in=date(2026, 9, 19), check_out=date(2026, 9, 23), **downtown)
        assert assert_same(index, catalog, STRATEGIES["onion"], too_late) == 0
        monkeypatch.setattr(hits, "MAX_HITS", 2000)
        with pytest.raises(RankdeskError, match="needs over 2,000 homes"):
            assert_same(index, catalog, STRATEGIES["onion"], search_of(catalog, market="Asheville"))


def test_homes_on_an_edge_are_inside_and_the_last_filter_is_named(desk):
    corners = [(36.0, -87.0), (36.0, -86.5), (36.5, -86.5), (36.25, -86.75), (36.5, -87.0)]
    spots = [*corners, (36.25, -86.5), (36.375, -86.625), (36.375, -86.75), (36.25, -86.5 + 1e-9)]
    homes = [home(f"c{n}") | {"latitude": lat, "longitude": lon} for n, (lat, lon) in enumerate(spots)]
    homes += [home("on", 5, tags=["Pool"]), home("past", 5 + 1e-7, tags=["Sauna"]), home("é" * 300, 3)]
    add_homes(desk, [one | {"min_nights": 3 + len(one["id"])} for one in homes])
    sync_index(desk)
    catalog = desk.snapshot().catalog
    with searchable(desk) as index:
        for asked, total in (
            ({"polygon": corners}, 10),
            ({"box": (36.0, -87.0, 36.5, -86.5)}, 11),
            ({"radius": 5}, 2),
            ({"radius": 5, "tags": ("pool", "sauna")}, 0),
            ({"tags": ("pool", "sauna")}, 0),
            (STAY, 0),
            ({"centre": (0, 0)}, 0),
        ):
            assert assert_same(index, catalog, STRATEGIES["onion"], search_of(catalog, **asked)) == total, (
                asked
            )


def test_a_stay_needs_a_calendar_that_covers_it_and_a_market_can_be_deleted(desk, cluster):
    start, end = STAY["check_in"], STAY["check_out"]
    late = home("late", 1, first_night=start + timedelta(1), last_night=end, tags=["Late"])
    empty = home("empty", 2, first_night=start, last_night=start - timedelta(1), tags=["Empty"])
    add_homes(desk, [late, empty, home("bare", 9), home("open", 12, blocked={end})])
    sync_index(desk)
    for needs_calendar, totals in ((False, [2, 1, 0, 0, 0]), (True, [1, 0, 0, 0, 0])):
        edit_market(desk, SYSTEM, "Nashville", {"needs_calendar": needs_calendar})
        assert sync_index(desk).written == 0
        catalog, too_late = desk.snapshot().catalog, datetime.combine(end, datetime.min.time(), UTC)
        searches = [{}, {"radius": 10}, {"radius": 1.5}, {"radius": 3}, {"now": too_late + timedelta(1)}]
        with searchable(desk) as index:
            onion = STRATEGIES["onion"]
            found = [assert_same(index, catalog, onion, search_of(catalog, **STAY | one)) for one in searches]
        assert found == totals

    delete_market(desk, SYSTEM, desk.snapshot().markets[0].id)
    assert sync_index(desk).homes == visible(cluster, desk) == 0
    add_homes(desk, [home("bare")])
    assert sync_index(desk).homes == visible(cluster, desk) == 1


def test_a_booking_that_is_queued_behind_an_import_reaches_the_index(desk):
    add_homes(desk, [home("a"), home("b")])
    sync_index(desk)
    with desk.unaudited_transaction() as importing:
        acquire(importing, Lock.CALENDARS)
        update_availability(desk, SYSTEM, [NightsUpdate(home_id="a", available=False, **STAY)])
    assert sync_index(desk).written == 1


def test_a_sync_writes_only_what_changed(desk, cluster):
    add_homes(desk, town())
    add_homes(desk, [home("demo", 2)], "Demo")
    assert (sync_index(desk).written, sync_index(desk).written) == (31, 0)
    (first,) = indexes(cluster, desk)

    def synced():
        written, catalog = sync_index(desk).written, desk.snapshot().catalog
        with searchable(desk) as index:
            for name in ("revenue", "onion", "price"):
                assert_same(
                    index, catalog, STRATEGIES[name], search_of(catalog, now=datetime.now(UTC), **STAY)
                )
        return written

    added = {"id": "new", "market": "Nashville", "latitude": 36.17, "longitude": -86.77}
    update_homes(desk, SYSTEM, [HomeUpdate(id="h1", rating=1, price=None), HomeUpdate(**added)])
    assert synced() == 2
    update_availability(desk, SYSTEM, [NightsUpdate(home_id="h2", available=False, **STAY)])
    save_priorities(desk, SYSTEM, [Edit("h9", Priority(100, stay_from=date(2090, 3, 2)))], "A fair")
    assert synced() == 2
    add_traffic(desk, "Nashville", Random(0), datetime.now(UTC))
    assert synced() == 31
    edit_market(desk, SYSTEM, "Demo", {"currency": "EUR"})
    assert synced() == 1
    assert indexes(cluster, desk) == {first}

    rows(desk, "UPDATE markets SET is_demo = (name = 'Demo')")
    with desk.write(SYSTEM, "import") as write:
        remove_demo_markets(write)
    assert synced() == visible(cluster, desk) == 31
    assert first not in indexes(cluster, desk)


def test_no_half_built_index_is_ever_seen(desk, cluster, monkeypatch):
    add_homes(desk, town(10))
    sync_index(desk)
    add_homes(desk, town(6000)[10:])

    def cut_short(_, share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync_index(desk, progress=cut_short)
    assert visible(cluster, desk) == 10

    live = indexes(cluster, desk)
    with subprocess.Popen([*RANKDESK, "opensearch", "sync", "--rebuild"]) as killed:
        until(lambda: indexes(cluster, desk) > live, 60)
        killed.kill()
    assert (visible(cluster, desk), len(indexes(cluster, desk))) == (10, 2)

    with ThreadPoolExecutor() as threads:
        both, seen = [threads.submit(sync_index, desk, rebuild=True) for _ in range(2)], set()
        with Backend.polling(desk) as backend:
            while not all(one.done() for one in both):
                everyone = {"query": {"exists": {"field": "id"}}, "size": 0}
                seen.add(backend.snapshot.index().cluster.search([everyone])[0]["hits"]["total"]["value"])
                time.sleep(0.02)
    assert [one.result().homes for one in both] == [6000, 6000]
    assert seen == {10, 6000}
    assert len(indexes(cluster, desk)) == 1


def test_an_index_that_is_not_its_own_is_left_alone(desk, cluster, command, new_database, monkeypatch):
    name = desk.settings.opensearch_index
    add_homes(desk, town())
    cluster.ask("PUT", f"/{name}")
    assert f"taken by the index {name}," in command("opensearch", "sync").err
    cluster.ask("DELETE", f"/{name}")
    cluster.ask("PUT", f"/{name}-theirs", {"aliases": {name: {}}})
    assert f"taken by the index {name}-theirs," in command("opensearch", "sync", "--take-over").err
    cluster.ask("DELETE", f"/{name}-theirs/_alias/{name}")

    own = sync_index(desk).index
    cluster.ask("PUT", f"/{name}-copy", cluster.ask("GET", f"/{own}/_mapping")[own])
    own = sync_index(desk, rebuild=True).index
    assert indexes(cluster, desk) == {own, f"{name}-theirs", f"{name}-copy"}
    assert command("opensearch", "status")[:2] == (0, "ok: The index is current.\n")

    monkeypatch.setenv("RANKDESK_DATABASE_URL", new_database())
    assert f"{own}, which another Rankdesk database made" in command("opensearch", "sync", "--rebuild").err
    code, said, _ = command("opensearch", "status")
    assert (code, said.partition(":")[0]) == (1, "missing")
    assert "with 0 homes" in command("opensearch", "sync", "--take-over").err
    assert indexes(cluster, desk) & {own, f"{name}-theirs", f"{name}-copy"} == {
        f"{name}-theirs",
        f"{name}-copy",
    }


def test_the_printed_query_gives_the_same_homes(desk, cluster, command):
    add_homes(desk, town())
    sync_index(desk)
    search = "--market", "Nashville", "--keyword", "loft", "--guests", 3, "--strategy", "revenue"
    lines = map(json.loads, command("opensearch", "query", *search, "--msearch").out.splitlines())
    (answer,) = cluster.ask("POST", "/_msearch", *lines)["responses"]
    results = command("rank", *search, "--format", "json").json["results"]
    assert len(results) == 25
    assert [hit["sort"] for hit in answer["hits"]["hits"]] == [
        [pytest.approx(one["score"]), pytest.approx(one["distance_miles"]), one["home_id"]] for one in results
    ]


def test_the_api_answers_as_it_does_from_memory(desk, cluster, tmp_path):
    add_homes(desk, [*town(), home("closed", active=False), home("stale", confirmed_on=date(2020, 1, 1))])
    create_strategy(desk, SYSTEM, "curious", Strategy(sort="price", rules=(ExplorationRule(percent=100),)))
    for reference in ("curious", "personal", "balanced"):
        publish(desk, SYSTEM, reference)
    on_opensearch = {"RANKDESK_SEARCH_BACKEND": "opensearch", "RANKDESK_OPENSEARCH_STALE_SECONDS": "2"}
    with (
        running_api(tmp_path) as plain,
        running_api(tmp_path, **on_opensearch) as server,
        Caller(plain, desk) as memory,
        Caller(server, desk, memory.token) as api,
    ):
        assert api.health()["opensearch"] == "missing"
        rename_areas(desk, SYSTEM, "Nashville", {"Área 0": "Midtown"})
        sync_index(desk)
        memory.caught_up(), api.caught_up()

        def same(ask):
            first, second = (ask(one) | {"search_id": None, "next_cursor": None} for one in (memory, api))
            assert first == second
            return first

        for options in (
            {"fields": ",".join(PUBLIC_FIELDS), "cluster_zoom": 11},
            {"market": None, "place": "area 1, nashville", "radius_miles": 9, "sort": "price"},
            {"market": None, "place": "area 0, nashville", "radius_miles": 9},  # its former name
            {"page": 3, "page_size": 7, "strategy": "onion"},
        ):
            assert same(lambda one, options=options: one.search(**options))["results"]
        assert same(lambda one: one.search(guests=50))["empty_because"]["filter"] == "guests"
        sent = {"home_ids": ["h29", "h0", "closed", "nobody", "stale", "h7"], "market": "Nashville"}
        assert len(same(lambda one: one.submit("rerank", **sent))["left_out"]) == 3
        assert same(lambda one: one.submit("rerank", radius_miles=5, max_price=399, **sent))["total"] == 1
        assert same(lambda one: one.get("suggest", params={"q": "lo"}).json())["homes"]
        assert same(lambda one: one.get("recommendations", params={"home_id": "h3"}).json())["results"]

        pages = [api.search(strategy="curious", page_size=5)]
        while pages[-1]["next_cursor"]:
            pages.append(api.search(strategy="curious", page_size=5, cursor=pages[-1]["next_cursor"]))
        assert len({one for page in pages for one in ids(page)}) == pages[0]["total"] == 31
        logged = f"SELECT randomized FROM searches WHERE id = '{pages[0]['search_id']}'"
        assert until(lambda: rows(desk, logged)) == [(True,)]

        assert "cannot run the signal “Member's taste” of personal" in api.ask(strategy="personal").text
        with pytest.raises(RankdeskError, match="The API answers from OpenSearch"):
            publish(desk, SYSTEM, "personal")  # by a process that was not told so

        booking = {"home_id": "h0", "available": False} | {name: str(day) for name, day in STAY.items()}
        api.submit("availability", nights=[booking])
        until(lambda: api.health()["opensearch"] == "stale")
        assert (api.health()["status"], api.ask().status_code) == ("degraded", 503)
        with subprocess.Popen([*RANKDESK, "opensearch", "sync", "--follow"]) as follower:
            try:
                until(lambda: api.health()["status"] == "ok", 60)
                assert "h0" not in ids(api.search(**STAY))
                api.submit("availability", nights=[booking | {"available": True}])
                assert "h0" in ids(api.caught_up().search(**STAY))
            finally:
                follower.terminate()

        cluster.ask("POST", f"/{desk.settings.opensearch_index}/_close")
        assert api.ask().status_code == 503
        until(lambda: api.health()["opensearch"] == "away")
        sync_index(desk, rebuild=True)
        until(lambda: api.ask().status_code == 200)
        assert "Traceback" not in server.log()


@contextmanager
def cluster_settings(cluster, settings):
    cluster.ask("PUT", "/_cluster/settings", {"transient": settings})
    try:
        yield
    finally:
        cluster.ask("PUT", "/_cluster/settings", {"transient": dict.fromkeys(settings)})


@pytest.mark.parametrize(("zones", "replicas"), [("a,b", "0-1"), ("a,b,c", "0-2")])
def test_a_cluster_that_balances_zones_gets_a_copy_for_each(desk, cluster, zones, replicas):
    add_homes(desk, town())
    awareness = {"attributes": "zone", "force.zone.values": zones, "balance": True}
    settings = {f"cluster.routing.allocation.awareness.{name}": value for name, value in awareness.items()}
    with cluster_settings(cluster, settings):
        index = sync_index(desk).index
    assert visible(cluster, desk) == 30
    assert cluster.ask("GET", f"/{index}")[index]["settings"]["index"]["auto_expand_replicas"] == replicas


def test_homes_that_get_429_are_sent_again_for_a_while(desk, cluster, monkeypatch):
    add_homes(desk, town())
    index, waits = sync_index(desk).index, []
    add_homes(desk, [home("new")])

    def block(is_blocked):  # as a full disk does: the request gets 200, and each of its items 429
        cluster.ask("PUT", f"/{index}/_settings", {"index.blocks.read_only_allow_delete": is_blocked})

    def sleep(seconds):
        waits.append(seconds)
        block(len(waits) <= BULK_RETRIES)

    block(True)
    monkeypatch.setattr("opensearchpy.helpers.actions.time", SimpleNamespace(sleep=sleep))
    with pytest.raises(UnavailableError, match=r"refused the home “new”.*TOO_MANY_REQUESTS"):
        sync_index(desk)
    assert waits == [1, 2, 4, 8, 16, 32]
    sync_index(desk)
    assert visible(cluster, desk) == 31


def test_every_registered_signal_and_rule_that_opensearch_accepts_ranks_as_in_the_engine(desk):
    world = World(Random(1), "inland", 150)
    add_world(desk, world, "inland")
    sync_index(desk)
    scored = [Strategy(signals=(kind(),)) for kind in SIGNAL_TYPES]
    strategies = [strategy for strategy in scored if not unsupported_signals(strategy)]
    strategies += [
        Strategy(sort="price", rules=(kind(),)) for kind in RULE_KINDS.values() if needs_of(kind())
    ]
    catalog = desk.snapshot().catalog
    search = search_of(catalog, market="inland Here", guests=2, now=NOW + timedelta(days=30))
    with searchable(desk) as index:
        for strategy in strategies:
            assert assert_same(index, catalog, strategy, search, 20) > 5, strategy


class DearRule(Dropping):
    model_config = ConfigDict(title="Dear homes")
    kind: str = "dear"
    most: int
    summary: ClassVar[str] = "Dear homes are hidden."
    reads: ClassVar = ("price",)
    opensearch_needs: ClassVar = OpenSearchNeeds()

    def drops(self, homes):
        return homes.catalog.homes["price"].take(homes.rows) > self.most

    def reason(self, homes, place):
        return "Too dear"


@pytest.mark.parametrize(("most", "total"), [(380, 60), (0, 0)])
@pytest.mark.parametrize("others", [(), (StaleRule(),)])
def test_a_new_rule_that_drops_homes_gives_the_engines_total(desk, others, most, total):
    add_homes(desk, town(120))
    sync_index(desk)
    catalog = desk.snapshot().catalog
    strategy = Strategy(sort="price").model_copy(update={"rules": (*others, DearRule(most=most))})
    with searchable(desk) as index:
        assert assert_same(index, catalog, strategy, search_of(catalog, market="Nashville"), 3) == total

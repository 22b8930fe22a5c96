"""No request holds up the others. The API runs in this process, so that its slow work can be held at will."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx
import pytest
import shapely

from rankdesk.admin.keys import Scope, create_key
from rankdesk.api.app import Api
from rankdesk.core.actors import SYSTEM
from strategies.filters.basic import Guests
from strategies.index import text
from strategies.index.homes import BLOCK_SIZE, Homes, columns_of
from tests.api.callers import body, fault
from tests.strategies.builders import home
from tests.support.stock import add_homes

MEMPHIS = {"lat": 35.15, "lon": -90.05}
NASHVILLE = {"lat": 36.16, "lon": -86.78}
SEARCH = {"keyword": "loft", "tag": "pool", "home_type": "flat"}


@pytest.fixture
def client(desk, monkeypatch):
    """A function that gives a client of an API with two cities, whose homes are in different blocks."""
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    details = {"name": "Loft", "tags": ["Pool"], "home_type": "Flat"}
    add_homes(desk, [home(f"n{n}", n / 1000, **details) for n in range(BLOCK_SIZE)])
    spot = {"latitude": MEMPHIS["lat"], "longitude": MEMPHIS["lon"]}
    add_homes(desk, [{"id": "m", **spot, **details}], "Memphis", tuple(MEMPHIS.values()))
    api, headers = Api(), {"Authorization": f"Bearer {create_key(desk, SYSTEM, 'Site', list(Scope))}"}
    with api.serving(desk):
        yield httpx.AsyncClient(
            transport=httpx.ASGITransport(api.app), base_url="http://127.0.0.1/api/v1", headers=headers
        )


def run(scenario):
    """Run a coroutine in a thread of its own, since Playwright may have a loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, scenario).result()


@asynccontextmanager
async def holding(monkeypatch, owner, name):
    """Make a function wait until the block ends, and give its calls. It must not run on the event loop."""
    function, released, calls = getattr(owner, name), threading.Event(), []
    event_loop = threading.current_thread()

    def held(*arguments, **options):
        calls.append(arguments)
        assert threading.current_thread() is not event_loop, "it ran on the event loop"
        assert released.wait(20)
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, held)
    try:
        yield calls
    finally:
        released.set()


async def begun(calls, requests):
    """Start requests, and wait until one has reached the function that is held, or has ended."""
    tasks = [asyncio.ensure_future(request) for request in requests]
    while not calls and not any(task.done() for task in tasks):
        await asyncio.sleep(0.005)
    return tasks


@pytest.mark.slow
@pytest.mark.parametrize("option", SEARCH)
def test_a_second_citys_index_is_built_once_and_delays_no_other_search(client, monkeypatch, option):
    async def scenario():
        asked = {option: SEARCH[option]}
        body(await client.get("search", params=NASHVILLE | asked))
        async with holding(monkeypatch, text._Postings, "__init__") as builds:
            cold = [client.get("search", params=MEMPHIS | asked | {"cluster_zoom": 3}) for _ in range(6)]
            cold = await begun(builds, [client.get("search", params=MEMPHIS | asked), *cold])
            for more in ({}, {"cluster_zoom": 3}):
                assert (
                    body(await client.get("search", params=NASHVILLE | asked | more))["total"] == BLOCK_SIZE
                )
        assert [body(await answer)["total"] for answer in cold] == [1] * 7
        assert len(builds) == 1

    run(scenario())


@pytest.mark.slow
@pytest.mark.parametrize("step", ["is_valid", "intersects_xy"])
def test_a_polygon_of_many_corners_is_checked_and_searched_off_the_event_loop(client, monkeypatch, step):
    async def scenario():
        corners = [f"{36.1 + n % 2 / 100},{-87 + n / 500:.3f}" for n in range(300)]
        asked = {"polygon": ";".join([*corners, "37,-86", "37,-87"])}
        body(await client.get("search", params=asked))
        async with holding(monkeypatch, shapely, step) as calls:
            (slow,) = await begun(calls, [client.get("search", params=asked)])
            assert body(await client.get("search", params=NASHVILLE))["total"] == BLOCK_SIZE
            assert not slow.done()
        assert body(await slow)["total"] == BLOCK_SIZE

    run(scenario())


@pytest.mark.slow
def test_a_filter_over_many_homes_runs_off_the_event_loop(client, monkeypatch):
    async def scenario():
        body(await client.get("search", params=NASHVILLE))
        monkeypatch.setattr("rankdesk.api.scheduling.INLINE_ROWS", BLOCK_SIZE)
        async with holding(monkeypatch, Guests, "keeps") as calls:
            (slow,) = await begun(calls, [client.get("search", params=NASHVILLE | {"guests": 2})])
            assert body(await client.get("search", params=MEMPHIS))["total"] == 1
        body(await slow)

    run(scenario())


def test_a_body_with_a_flood_of_mistakes_is_refused_by_one(api):
    for field, path, sent in [
        ("body", "rerank", {f"f{n}": 0 for n in range(5000)}),
        ("homes.1.tags", "homes", {"homes": [{"id": "h0"}, {"id": "h1", "tags": [0] * 9000}]}),
    ]:
        assert fault(api.post(path, json=sent)) == (422, field)


def test_a_block_that_is_indexed_after_a_change_serves_the_changed_homes_too():
    spots = [
        {"id": f"h{n}", "name": "Loft", "latitude": n / 100, "longitude": 0} for n in range(2 * BLOCK_SIZE)
    ]
    homes, built = Homes.empty().with_changes(columns_of(spots)), []

    def size_of(table, block):
        return table.derived_per_block(
            "sizes", ["name"], block, lambda rows: built.append(block) or len(rows)
        )

    size_of(homes, 0)
    added = {"id": "new", "latitude": 1, "longitude": 1}
    later = homes.with_changes(columns_of([{"id": "h0", "name": "Barn"}])).with_changes(columns_of([added]))
    size_of(homes, 1)
    assert [size_of(later, block) for block in range(3)] == [BLOCK_SIZE, BLOCK_SIZE, 1]
    assert built == [0, 1, 0, 2]

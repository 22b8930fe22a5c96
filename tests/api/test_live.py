"""Two servers on one database: `rankdesk api`, and the API inside `rankdesk serve`."""

import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import func, select

from models import EventRow, HomeRow, SearchRow
from rankdesk.api.app import Api
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.homes import edit_home
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.store.change_listener import ChangeListener
from tests.api.callers import Caller, body, fault, ids, until
from tests.strategies.builders import home
from tests.support.stock import add_homes

STAY = {"check_in": "2090-06-01", "check_out": "2090-06-04"}
BOOKING = {"event_id": "b1", "type": "booking", "home_id": "h0", "revenue": 900, "search_id": "unheard of"}


def test_a_change_sent_to_one_server_reaches_the_other(api, desk, console):
    with Caller(console, desk, api.token) as other:
        first = other.caught_up().search(**STAY, page_size=29)
        assert "h0" in ids(first)
        assert len(ids(api.search(**STAY, cursor=first["next_cursor"]))) == 1

        night = {"home_id": "h0", "check_in": "2090-06-03", "check_out": "2090-06-04", "available": False}
        assert api.submit("availability", nights=[night])["changed"] == 1
        assert "h0" not in ids(api.search(**STAY))
        until(lambda: "h0" not in ids(other.search(**STAY)))

        new = {"id": "new", "market": "Nashville", "latitude": 36.2, "longitude": -86.8, "capacity": 8}
        assert other.submit("homes", homes=[new])["added"] == 1
        other.submit("priorities", priorities=[{"home_id": "new", "score": 100}], reason="Launch")
        until(lambda: ids(api.search(strategy="priority"))[0] == "new")
    (last,) = list_changes(desk, SYSTEM, limit=1)
    assert (last.actor, last.reason) == ("Everything (key)", "Launch")


def test_searches_and_events_go_on_while_writes_wait_behind_an_import(api, desk):
    with ThreadPoolExecutor(6) as pool, desk.write(SYSTEM, "import") as write:
        write.discard()
        waiting = [pool.submit(api.submit, "homes", homes=[{"id": f"h{n}", "price": 1}]) for n in range(6)]
        queued = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        until(lambda: write.session.connection().exec_driver_sql(queued).scalar() >= 4)
        assert api.search(keyword="loft", cluster_zoom=3)["total"] == 1
        assert api.submit("events", events=[BOOKING, BOOKING]) == {"recorded": 1, "repeated": 1}
        assert fault(api.post("events", json={"events": [BOOKING | {"revenue": 1}]}))[0] == 409
        assert not any(one.done() for one in waiting)
    assert [one.result()["changed"] for one in waiting] == [1] * 6


@contextmanager
def database_away(desk, postgres):
    """Closed to everyone but the connection that this gives."""
    url = desk.settings.database_url.get_secret_value()
    name = conninfo_to_dict(url)["dbname"]
    with psycopg.connect(postgres, autocommit=True) as admin, psycopg.connect(url) as spared:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND pid <> %s"
            admin.execute(others, [name, spared.info.backend_pid])
            yield spared
        finally:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_with_postgres_away_searches_go_on_writes_fail_clearly_and_all_catches_up(
    api, desk, console, postgres
):
    with Caller(console, desk, api.token) as other:
        both, before = (api, other.caught_up()), ids(api.search())
        with database_away(desk, postgres) as spared:
            meanwhile = []
            for caller in both:
                until(lambda caller=caller: caller.health()["database"] == "away")
                assert caller.health()["status"] == "degraded"
                meanwhile.append(caller.search())
                assert ids(meanwhile[-1]) == before
                assert caller.get("search", headers={"Authorization": "Bearer x"}).status_code == 401
                for path, sent in (("events", [BOOKING]), ("homes", [{"id": "h1", "price": 1}])):
                    answer = caller.post(path, json={path: sent})
                    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
                    assert answer.json()["error"].startswith("The database is not available.")
            change = "INSERT INTO changes (actor, action, summary) VALUES ('ada', 'home', '') RETURNING id"
            (revision,) = spared.execute(change).fetchone()
            spared.execute("UPDATE homes SET active = false, revision = %s WHERE id = 'h0'", [revision])
            spared.commit()
        for caller in both:
            until(lambda caller=caller: caller.health()["status"] == "ok")
            assert ids(caller.caught_up().search()) == [one for one in before if one != "h0"]
    assert body(api.post("events", json={"events": [BOOKING]}))["recorded"] == 1

    def are_logged():
        with desk.read() as session:
            return all(session.get(SearchRow, one["search_id"]) for one in meanwhile)

    until(are_logged)
    with desk.read() as session:
        assert session.scalar(select(func.count(EventRow.id))) == 1
        assert session.get(HomeRow, "h1").price == 390


def test_a_change_is_heard_by_notification_and_without_one_by_the_poll(desk, actor, monkeypatch):
    add_homes(desk, [home("a")])
    for price, (name, value) in enumerate(
        [("store.change_listener.POLL_SECONDS", 3600), ("store.desk.CHANNEL", "unheard")]
    ):
        with monkeypatch.context() as patch:
            patch.setattr(f"rankdesk.{name}", value)
            prices = []

            def note(prices=prices):
                prices.append(desk.snapshot().catalog.homes["price"][0])

            with ChangeListener(desk, note):
                until(lambda prices=prices: len(prices) == 2)
                edit_home(desk, actor, "a", {"price": price})
                until(lambda prices=prices, price=price: price in prices)
                patch.undo()
                edit_home(desk, actor, "a", {"name": name})  # ends the listener's long wait


def test_a_small_change_leaves_the_rest_of_a_snapshot_as_it_is(desk, actor):
    add_homes(desk, [home("a"), home("b")])
    first = desk.snapshot()
    edit_home(desk, actor, "a", {"price": 5})
    second = desk.snapshot()
    assert second.registry is first.registry
    assert second.catalog.homes["name"] is first.catalog.homes["name"]
    publish(desk, actor, "price")
    assert desk.snapshot().catalog.homes is second.catalog.homes
    assert len(desk.snapshot().registry.publications) == 2


def test_a_server_lets_go_of_the_catalog_that_it_started_with(desk, monkeypatch):
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    add_homes(desk, [home("first")])
    api = Api()
    with api.serving(desk):
        first = weakref.ref(api.service.warm.snapshot.catalog)
        add_homes(desk, [home("second")])
        until(lambda: first() is None)

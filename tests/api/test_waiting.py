"""Writes over HTTP while another writer, or Postgres itself, does not get on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.locks import Lock, acquire
from tests.api.callers import ids, until
from tests.api.scraping import figure

STAY = {"check_in": "2090-06-01", "check_out": "2090-06-04"}
BOOKING = {"home_id": "h0", "available": False, **STAY}


@pytest.mark.slow
def test_a_booking_leaves_the_results_while_an_import_is_suspended(api, desk):
    with desk.unaudited_transaction() as importer, ThreadPoolExecutor(6) as pool:
        for lock in (Lock.CALENDARS, Lock.HOMES):
            acquire(importer, lock)
        edits = [pool.submit(api.post, "homes", json={"homes": [{"id": "h1", "price": n}]}) for n in range(6)]
        until(lambda: figure(api, "writes_waiting") == 4)
        assert api.submit("availability", nights=[BOOKING])["changed"] == 1
        assert "h0" not in ids(api.search(**STAY))
        assert {(one.result().status_code, one.result().headers["Retry-After"]) for one in edits} == {
            (503, "1")
        }
    assert (api.health()["status"], figure(api, "writes_waiting")) == ("ok", 0)


@pytest.mark.slow
def test_a_booking_that_cannot_be_stored_is_refused_and_health_says_so(api, desk):
    with desk.write(SYSTEM, "restore") as write:
        write.discard()
        answer = api.post("availability", json={"nights": [BOOKING]})
        assert (answer.status_code, api.health()["status"]) == (503, "degraded")
        assert answer.json()["error"].startswith("Nothing was saved")
    assert api.submit("availability", nights=[BOOKING])["changed"] == 1
    assert api.health()["status"] == "ok"

from datetime import date

import pytest

from tests.api.callers import Caller, until
from tests.strategies.builders import home
from tests.support.servers import running_api
from tests.support.stock import add_homes


@pytest.fixture(scope="package")
def _shared_api(_shared_desk, tmp_path_factory):
    url = _shared_desk.settings.database_url.get_secret_value()
    settings = {"RANKDESK_DATABASE_URL": url, "RANKDESK_PUBLIC_ATTRIBUTES": "view, pets"}
    with running_api(tmp_path_factory.mktemp("api"), **settings) as server:
        yield server


@pytest.fixture
def server(desk, _shared_api):
    """`rankdesk api` on `desk`'s database. A traceback in its log fails the test."""
    with _shared_api.without_tracebacks():
        yield _shared_api


@pytest.fixture
def api(desk, server):
    """A caller with every scope, and 30 homes: h0 is the nearest and the dearest. One more is inactive."""
    homes = [
        home(f"h{n}", 0.1 + n * 0.45, 37 * n, capacity=2 + n % 7, price=400 - 10 * n, revenue=7_654_321)
        for n in range(30)
    ]
    homes[1] |= {"name": "Café loft", "tags": ["Pool"], "blocked": [date(2090, 1, 1)]}
    add_homes(desk, [*homes, home("closed", active=False)])
    with Caller(server, desk) as caller:
        yield caller.caught_up()
        until(lambda: not caller.health().get("search_log", {}).get("waiting"))  # not into the next test

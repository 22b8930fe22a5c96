from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest

from rankdesk.console.session import COOKIE
from rankdesk.core.actors import Role
from rankdesk.core.settings import Settings
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from tests.console.access.provider import CLIENT, Provider, running_provider
from tests.console.access.tab import Shown, open_tab
from tests.console.access.town import OWNER, PERSON, build_town
from tests.support.people import add_person, token_for
from tests.support.servers import RANKDESK, Server, free_port, running


@dataclass
class Site:
    """A console on the town, with an account for each role, whose login is the role's name."""

    desk: Desk
    server: Server
    provider: Provider
    client: httpx.Client
    tokens: dict[Role, str]
    first_page: Shown | None = None

    def tab(self, role):
        return open_tab(self.server, self.tokens[role])

    def ask(self, role, method, path, headers=None, **options):
        """One request, by a stranger if `role` is None."""
        self.client.cookies.clear()
        cookie = {"Cookie": f"{COOKIE}={self.tokens[role]}"} if role else {}
        return self.client.request(method, path, headers=cookie | (headers or {}), **options)


@pytest.fixture(scope="session")
def _site(new_database, tmp_path_factory):
    with ExitStack() as stack:
        url, port = new_database(), free_port()
        desk = stack.enter_context(open_desk(Settings(database_url=url)))
        build_town(desk)
        for role in Role:
            add_person(desk, role.value, role, [OWNER] if role is Role.OWNER else [], PERSON)
        provider = stack.enter_context(running_provider())
        serving = running(
            [*RANKDESK, "serve", "--port", str(port)],
            port,
            tmp_path_factory.mktemp("site"),
            RANKDESK_DATABASE_URL=url,
            RANKDESK_PUBLIC_URL=f"http://127.0.0.1:{port}",
            RANKDESK_OIDC_ISSUER=provider.url,
            RANKDESK_OIDC_CLIENT_ID=CLIENT,
            RANKDESK_OIDC_CLIENT_SECRET="secret",
        )
        server = stack.enter_context(serving)
        client = stack.enter_context(httpx.Client(base_url=server.url, timeout=60, trust_env=False))
        site = Site(desk, server, provider, client, {role: token_for(desk, role.value) for role in Role})
        with site.tab(Role.OWNER) as tab:
            site.first_page = tab.open("strategies")
        yield site


@pytest.fixture
def site(_site):
    with _site.server.without_tracebacks():
        yield _site

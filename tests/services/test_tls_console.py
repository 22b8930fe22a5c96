"""The console in Chromium, behind the manual's nginx with TLS."""

import re
import shlex
from pathlib import Path
from uuid import uuid4

import httpx
import pytest
from playwright.sync_api import expect

from rankdesk.admin.accounts.managing import create_account
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import SYSTEM, Role
from tests.api.callers import until
from tests.console.access.provider import CLIENT, running_provider
from tests.console.access.test_signing_in import sign_in, sign_out
from tests.console.town import TOTAL, add_town
from tests.ingest.files import write_rows
from tests.services.nginx import tls_proxy
from tests.support.browsing import enter, press, visit
from tests.support.people import PASSWORD, add_person
from tests.support.servers import free_port, running_console


@pytest.fixture
def page(page):
    """A tab that accepts the certificate which the test makes."""
    page.context.new_cdp_session(page).send("Security.setIgnoreCertificateErrors", {"ignore": True})
    return page


def sign_in_cookie(page):
    return next(cookie for cookie in page.context.cookies() if cookie["name"] == COOKIE)


@pytest.mark.webgl
def test_an_admin_signs_in_and_uses_the_map_files_links_and_keys(page, console, desk, actor, tmp_path):
    add_town(desk, actor)
    add_person(desk, "ada", Role.ADMIN)
    port, asked = free_port(), []
    site = f"https://127.0.0.1:{port}"
    page.on("request", lambda request: asked.append(request.url))
    with (
        tls_proxy(tmp_path, port, console.port, api_port=console.port) as trust,
        httpx.Client(verify=trust, trust_env=False) as stranger,
    ):
        page.goto(f"{site}/search?market=Town")
        sign_in(page, "ada", PASSWORD)
        expect(page.locator(".results")).to_have_attribute("data-total", str(TOTAL))
        expect(page.locator(".results .map")).to_have_attribute("data-drawn", "land borders rings")
        assert page.url.startswith(f"{site}/?market=Town")
        assert sign_in_cookie(page)["secure"] and sign_in_cookie(page)["httpOnly"]

        # Larger than the megabyte that nginx takes unless told otherwise.
        rows = [("id", "latitude", "longitude", "notes"), ("bad", 0, 0, "")]
        rows += [(f"new-{number}", 36, -86, "x" * 60_000) for number in range(20)]
        visit(page, f"{site}/imports?market=Town")
        page.locator("input[type=file]").set_input_files(write_rows(tmp_path / "homes.csv", rows))
        expect(page.get_by_text("20 added")).to_be_visible()
        with page.expect_download() as started:
            page.get_by_role("button", name="Download the bad rows").click()
        assert "is zero" in Path(started.value.path()).read_text("utf-8-sig")

        visit(page, f"{site}/home?home=star")
        press(page, "Share a link")
        press(page, "Make a link")
        link = page.locator("code", has_text="/report/").inner_text().strip()
        assert link.startswith(site) and "Villa" in stranger.get(link).text

        visit(page, f"{site}/access?view=keys")
        press(page, "New key")
        enter(page, "Who uses it", "Website")
        press(page, "Make the key")
        _, _, header, address = shlex.split(page.locator("code", has_text="curl").inner_text())
        assert address.startswith(site)
        until(lambda: stranger.get(address, headers=dict([header.split(": ")])).status_code == 200)
        sign_out(page)
    assert not [url for url in asked if url.startswith("http:")]


def test_single_sign_on_at_another_site_comes_back_through_the_proxy(page, desk, actor, tmp_path):
    add_town(desk, actor)
    add_person(desk, "ada", Role.ADMIN)
    create_account(desk, SYSTEM, "eve@example.com", Role.EXECUTIVE, None)
    port = free_port()
    site = f"https://127.0.0.1:{port}"
    with (
        running_provider("localhost") as provider,
        running_console(
            tmp_path,
            RANKDESK_DATABASE_URL=desk.settings.database_url.get_secret_value(),
            RANKDESK_PUBLIC_URL=site,
            RANKDESK_OIDC_ISSUER=provider.url,
            RANKDESK_OIDC_CLIENT_ID=CLIENT,
            RANKDESK_OIDC_CLIENT_SECRET="secret",
        ) as console,
        console.without_tracebacks(),
        tls_proxy(tmp_path, port, console.port),
    ):
        # A provider can list a person's groups in the token, and nginx refuses an answer with long cookies.
        groups = [str(uuid4()) for _ in range(200)]
        provider.claims = {"sub": "1", "email": "eve@example.com", "email_verified": True, "groups": groups}
        provider.asks_first = True
        page.goto(f"{site}/requests?from=mail")
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.get_by_role("link", name="Allow").click()
        expect(page.get_by_role("heading", name="Requests")).to_be_visible()
        expect(page).to_have_url(f"{site}/requests?from=mail")
        assert sign_in_cookie(page)["secure"]
        sign_out(page)
        assert not [one for one in page.context.cookies() if re.search("rankdesk|user", one["name"])]

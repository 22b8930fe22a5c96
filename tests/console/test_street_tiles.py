"""The map's street tiles, from a stand-in for a tile server on loopback."""

import io
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.api.callers import until
from tests.console.shown import Shown
from tests.console.town import add_town
from tests.support.browsing import choose
from tests.support.servers import running_console

pytestmark = [pytest.mark.webgl, pytest.mark.slow]

CREDIT = "© <b>Green</b> Maps"


class TileServer(ThreadingHTTPServer):
    """Serves light green tiles, unless its `fault` is "refusing", "not an image" or "no CORS"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Tiles)
        self.fault, self.paths, self.referers = None, [], set()


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        fault, tile = self.server.fault, io.BytesIO()
        Image.new("RGB", (256, 256), "#a0ffa0").save(tile, "PNG")
        self.server.referers.add(self.headers["Referer"])
        self.server.paths.append(self.path)
        with suppress(OSError):  # the map drops requests for tiles that have left the view
            self.send_response(403 if fault == "refusing" else 200)
            if fault != "no CORS":
                self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(
                b"<h1>Sign in to the network</h1>" if fault == "not an image" else tile.getvalue()
            )

    def log_message(self, *_):
        pass


@pytest.fixture
def tiles():
    with TileServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def console(desk, actor, tiles, tmp_path):
    add_town(desk, actor)
    settings = {
        "RANKDESK_DATABASE_URL": desk.settings.database_url.get_secret_value(),
        "RANKDESK_TILE_URL": f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}{{r}}.png?key=abc",
        "RANKDESK_TILE_ATTRIBUTION": CREDIT,
    }
    with running_console(tmp_path, **settings) as server, server.without_tracebacks():
        yield server


def expect_streets(shown):
    expect(shown.page.locator(".attribution")).to_have_text(CREDIT)
    assert any(np.median(shown.pixels() @ [-1, 1, 0]) > 12 for _ in range(10))


def test_tiles_show_with_their_credit_follow_the_zoom_and_darken_with_the_theme(page, console, tiles):
    shown = Shown(page, console)
    shown.drawn("tiles borders rings")
    expect_streets(shown)
    assert "/11/534/804.png?key=abc" in tiles.paths

    shown.press("Zoom in", 2)
    page.wait_for_function("() => new Promise(requestAnimationFrame)")
    until(lambda: any(path.startswith("/13/") for path in tiles.paths))
    assert tiles.referers == {console.url + "/"}

    page.emulate_media(color_scheme="dark")
    shown = Shown(page, console)
    shown.drawn("tiles borders rings")
    assert all(np.median(shown.pixels()) < 80 for _ in range(3))


def test_without_tiles_the_map_shows_outlines_and_asks_once_a_place_until_they_come(page, console, tiles):
    tiles.fault = "refusing"
    shown = Shown(page, console)
    for asked, (fault, place) in enumerate(
        [("not an image", "West End"), ("no CORS", "Centre"), (None, "東")]
    ):
        shown.drawn("land borders rings")
        until(lambda asked=asked: len(tiles.paths) > asked)
        shown.press("Zoom in")
        expect(page.locator(".attribution")).to_be_hidden()
        assert len(tiles.paths) == asked + 1
        tiles.fault = fault
        choose(page, "Place", place)
    shown.drawn("tiles borders rings")
    expect_streets(shown)

"""A stand-in for a geocoding service on loopback. It speaks Nominatim's protocol."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.strategies.builders import spot

LONDON = (51.5, -0.12)
PLACES = {
    "1 far & away road": [spot(40)],
    "12 main street": [LONDON, spot(150), spot(1)],
    "10 downing street": [LONDON],
}


class StandIn(ThreadingHTTPServer):
    """`calls` has each request's parameters. The addresses "busy", "drip" and "garbled" misbehave."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.closing, self.hung_up = [], threading.Event(), threading.Event()
        self.is_down = False

    def options(self, **more):
        return {"domain": f"127.0.0.1:{self.server_port}", "scheme": "http", **more}

    def environment(self, **more):
        return {
            "RANKDESK_GEOCODER": "nominatim",
            "RANKDESK_GEOCODER_OPTIONS": json.dumps(self.options(**more)),
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.calls.append(asked := dict(parse_qsl(urlsplit(self.path).query)))
        address = asked["q"].lower()
        if self.server.is_down:
            self.send_error(502)
            return
        if address.startswith("drip"):
            self.drip()
            return
        self.send_response(429 if address == "busy" else 200)
        if address == "busy":
            self.send_header("Retry-After", "3600")
        self.end_headers()
        found = [{"lat": lat, "lon": lon, "display_name": address} for lat, lon in PLACES.get(address, ())]
        self.wfile.write(json.dumps([1] if address == "garbled" else found).encode())

    def drip(self):
        with suppress(OSError):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n[")
            while not self.server.closing.wait(0.02):
                self.wfile.write(b" ")
        self.server.hung_up.set()

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()

"""The least of an OpenID Connect provider. It vouches for whoever is in `claims`."""

import json
import time
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT, ACCESS_TOKEN = "rankdesk", "access"


class Provider(ThreadingHTTPServer):
    """Its `fault` is None, "down", "cancelled", "wrong secret" or "wrong key"."""

    def __init__(self, host):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.fault = f"http://{host}:{self.server_port}", None
        self.key, self.claims, self.nonce = RSAKey.generate_key(2048, auto_kid=True), {}, None
        self.asks_first = False  # with a page of its own, from which the browser then comes back
        self.userinfo = None  # the answer at /userinfo, which fails if there is none


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, url = urlsplit(self.path), self.server.url
        if self.server.fault == "down":
            self.answer({}, 503)
        elif address.path == "/authorize":
            asked = dict(parse_qsl(address.query))
            self.server.nonce = asked["nonce"]
            outcome = {"error": "access_denied"} if self.server.fault == "cancelled" else {"code": "code"}
            back = f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"
            if self.server.asks_first:
                self.send(f'<a href="{escape(back)}">Allow</a>', 200, {"Content-Type": "text/html"})
            else:
                self.answer({}, 302, Location=back)
        elif address.path == "/keys":
            self.answer({"keys": [self.server.key.as_dict(private=False)]})
        elif address.path == "/userinfo":
            is_known = self.server.userinfo and self.headers["Authorization"] == f"Bearer {ACCESS_TOKEN}"
            self.answer(self.server.userinfo if is_known else {}, 200 if is_known else 401)
        else:
            ends = {"authorization_endpoint": f"{url}/authorize", "token_endpoint": f"{url}/token"}
            self.answer(
                {"issuer": url, "jwks_uri": f"{url}/keys", "userinfo_endpoint": f"{url}/userinfo"} | ends
            )

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        server, now = self.server, int(time.time())
        if server.fault == "wrong secret":
            self.answer({"error": "invalid_client"}, 401)
            return
        key = RSAKey.generate_key(2048) if server.fault == "wrong key" else server.key
        claims = {"iss": server.url, "aud": CLIENT, "iat": now, "exp": now + 600, "nonce": server.nonce}
        token = jwt.encode({"alg": "RS256", "kid": server.key.kid}, claims | server.claims, key)
        self.answer({"access_token": ACCESS_TOKEN, "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send(json.dumps(body), status, {"Content-Type": "application/json"} | headers)

    def send(self, text, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_provider(host="127.0.0.1"):
    """To a browser, a provider at "localhost" is another site than a console at 127.0.0.1."""
    with Provider(host) as provider:
        Thread(target=provider.serve_forever, args=[0.05], daemon=True).start()
        yield provider
        provider.shutdown()

"""The least of an OpenID Connect provider. It vouches for whoever is in `claims`, without asking."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT, ACCESS_TOKEN = "rankdesk", "access"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.claims, self.nonce = RSAKey.generate_key(2048, auto_kid=True), {}, None
        self.userinfo = None  # the answer at /userinfo, which fails if there is none


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, url = urlsplit(self.path), self.server.url
        if address.path == "/authorize":
            asked = dict(parse_qsl(address.query))
            self.server.nonce = asked["nonce"]
            back = f"{asked['redirect_uri']}?{urlencode({'code': 'code', 'state': asked['state']})}"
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
        claims = {"iss": server.url, "aud": CLIENT, "iat": now, "exp": now + 600, "nonce": server.nonce}
        token = jwt.encode({"alg": "RS256", "kid": server.key.kid}, claims | server.claims, server.key)
        self.answer({"access_token": ACCESS_TOKEN, "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_provider():
    with Provider() as provider:
        Thread(target=provider.serve_forever, args=[0.05], daemon=True).start()
        yield provider
        provider.shutdown()

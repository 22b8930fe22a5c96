"""One kept-alive HTTP connection on loopback, lean enough that the server is what is timed."""

import socket
from typing import Any

import httptools
import orjson


class Client:
    def __init__(self, port: int, headers: str = "") -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._headers = f"Host: 127.0.0.1\r\n{headers}"
        self._parser = httptools.HttpResponseParser(self)
        self._body, self._status = b"", 0

    def close(self) -> None:
        self._socket.close()

    def on_body(self, part: bytes) -> None:
        self._body += part

    def on_message_complete(self) -> None:
        self._status = self._parser.get_status_code()

    def ask(self, method: str, path: str, *documents: Any) -> Any:
        """Send the documents as lines of JSON, and return the response's JSON.

        Any status other than 200 raises `RuntimeError`.
        """
        body = b"".join(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE) for document in documents)
        body_headers = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n" if body else ""
        self._body, self._status = b"", 0
        self._socket.sendall(f"{method} {path} HTTP/1.1\r\n{self._headers}{body_headers}\r\n".encode() + body)
        while not self._status:
            if not (received := self._socket.recv(65536)):
                raise ConnectionError(f"{method} {path}: the server closed the connection")
            self._parser.feed_data(received)
        if self._status != 200:
            raise RuntimeError(f"{method} {path}: {self._status} {self._body[:1000].decode()}")
        return orjson.loads(self._body)

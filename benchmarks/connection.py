"""One kept-alive connection. The usual clients take longer than the search that they would time."""

import socket


class Connection:
    def __init__(self, port: int, token: str | None = None, timeout: float | None = None) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")
        self._headers = "Host: 127.0.0.1\r\n" + (f"Authorization: Bearer {token}\r\n" if token else "")

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send(self, method: str, path: str, body: bytes = b"") -> tuple[int, bytes]:
        """The status and body of the answer. A body that is sent is JSON."""
        about = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n" if body else ""
        self._socket.sendall(f"{method} {path} HTTP/1.1\r\n{self._headers}{about}\r\n".encode() + body)
        status, length = self._reader.readline(), 0
        while (line := self._reader.readline()).strip():
            if line.startswith(b"content-length:"):
                length = int(line[15:])
        answer = self._reader.read(length)
        if not line or len(answer) < length:
            raise ConnectionResetError
        return int(status[9:12]), answer

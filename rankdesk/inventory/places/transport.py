"""The HTTP transport for geopy. A request can be cancelled at any point, and is never retried."""

import json
from functools import cache
from typing import Any

import httpx
from geopy.adapters import AdapterHTTPError, BaseAsyncAdapter, get_retry_after
from geopy.exc import GeocoderParseError

MAX_RESPONSE_LENGTH = 1_000_000
DEFAULT_PAUSE_SECONDS = 60

_default_ssl_context = cache(httpx.create_ssl_context)


class Transport(BaseAsyncAdapter):  # type: ignore[misc]
    """A geopy adapter over httpx. `retry_after` is the pause in seconds that the service asked for, if any.

    geopy's own adapters time each read but not the whole answer, and one sleeps through any `Retry-After`.
    """

    def __init__(self, *, proxies: dict[str, str] | None, ssl_context: Any) -> None:
        self.retry_after: float | None = None
        proxy = proxies["https"] if proxies else None
        self._client = httpx.AsyncClient(
            proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
            verify=ssl_context or _default_ssl_context(),
            follow_redirects=True,
            timeout=None,
        )

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def get_text(self, url: str, *, timeout: object, headers: dict[str, str]) -> str:
        async with self._client.stream("GET", url, headers=headers) as response:
            if (status := response.status_code) >= 400:
                self.retry_after = get_retry_after(response.headers)
                if status == 429 and self.retry_after is None:
                    self.retry_after = DEFAULT_PAUSE_SECONDS
            text = ""
            async for part in response.aiter_text():
                text += part
                if len(text) > MAX_RESPONSE_LENGTH:
                    raise GeocoderParseError("The answer is too long.")
        if status >= 400:
            raise AdapterHTTPError(
                f"Status {status}", status_code=status, headers=response.headers, text=text
            )
        return text

    async def get_json(self, url: str, *, timeout: object, headers: dict[str, str]) -> Any:
        return json.loads(await self.get_text(url, timeout=timeout, headers=headers))

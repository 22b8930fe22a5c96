"""The client of an OpenSearch cluster. It turns every failure into a one-line error that names the cause."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import orjson

from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.core.settings import Settings

Json = dict[str, Any]

PORTS = {"http": 80, "https": 443}
MAX_CONNECTIONS = 16
SEARCH_SECONDS = 10
WRITE_SECONDS = 120
BULK_BYTES = 5 << 20
BULK_RETRIES, FIRST_BACKOFF_SECONDS = 6, 1  # while the cluster is too busy; each wait is twice the last
ZONE_COUNT_ERROR = re.compile(r"multiple of total awareness attributes \[(\d+)]")
NOT_OPENSEARCH_MESSAGE = "OpenSearch is not available: what answers there is something else."
RESPONSE_FILTER_PATH = ",".join(
    f"responses.{part}" for part in ("error", "timed_out", "_shards", "aggregations", "hits.total.value")
) + "".join(f",responses.hits.hits.{part}" for part in ("fields", "sort", "_source", "matched_queries"))


class _Serializer:
    mimetype = "application/json"
    loads = staticmethod(orjson.loads)

    def dumps(self, data: Any) -> str:
        return data if isinstance(data, str) else orjson.dumps(data).decode()


class Cluster:
    """A client of the configured cluster, which connects only on first use.

    `alias` is the index alias that searches use, and `seconds` the timeout of a request.
    """

    def __init__(self, settings: Settings, seconds: float = SEARCH_SECONDS) -> None:
        if not settings.opensearch_url:
            raise RankdeskError("Set RANKDESK_OPENSEARCH_URL to the cluster's address.")
        url = _validate_url(settings.opensearch_url.get_secret_value())
        try:
            from opensearchpy import OpenSearch
        except ImportError:
            raise RankdeskError("Run pip install opensearch-py in Rankdesk's environment first.") from None

        logging.getLogger("opensearch").setLevel(logging.ERROR)  # or it logs a traceback for each failure
        self.alias = settings.opensearch_index
        self.client = OpenSearch(
            url,
            ca_certs=settings.opensearch_ca_file and str(settings.opensearch_ca_file),
            serializer=_Serializer(),
            pool_maxsize=MAX_CONNECTIONS + 1,
            timeout=seconds,
            max_retries=1,
        )

    def close(self) -> None:
        self.client.close()

    def search(self, bodies: list[Json]) -> list[Json]:
        """Run requests as one multi-search, and return a complete response to each.

        A failed or partial response is retried once, since the alias may just have moved to a rebuilt index.
        """
        lines = [line for body in bodies for line in ({}, body)]
        for _ in range(2):
            with translate_cluster_errors():
                responses = self.client.msearch(
                    body=lines, index=self.alias, filter_path=RESPONSE_FILTER_PATH
                )["responses"]
            if not (failure := next(filter(None, map(_failure_of, responses)), None)):
                return responses
        raise UnavailableError(f"OpenSearch could not run the search: {failure}")

    def create_index(self, name: str, settings: Json, **parts: Json) -> None:
        """Create an index with a replica if there is a second node, or one copy a zone if zones are balanced.

        The refusal gives the number of zones. Reading the cluster's settings would take a further right.
        """
        from opensearchpy import RequestError

        def create(copies: int) -> None:
            replicas = {"auto_expand_replicas": f"0-{copies - 1}"}
            self.client.indices.create(index=name, body={"settings": settings | replicas, **parts})

        with translate_cluster_errors():
            try:
                create(2)
            except RequestError as error:
                if not (zones := ZONE_COUNT_ERROR.search(str(error.info))):
                    raise
                create(int(zones[1]))

    def write(self, alias: str, version: int, documents: Iterable[tuple[str, Json]]) -> None:
        """Bulk-index documents, each given after its id, with `version` as their external version.

        No document replaces a later version. Writing through an alias keeps a deleted index from being
        created again.
        """
        from opensearchpy.helpers import streaming_bulk

        metadata = {"_index": alias, "version": version, "version_type": "external_gte"}
        actions = (
            metadata | {"_id": document_id, "_source": document} for document_id, document in documents
        )
        with translate_cluster_errors():
            for _, failure in streaming_bulk(
                self.client,
                actions,
                chunk_size=2000,
                max_chunk_bytes=BULK_BYTES,
                raise_on_error=False,  # or one document's 429 is raised before it can be retried
                yield_ok=False,
                max_retries=BULK_RETRIES,
                initial_backoff=FIRST_BACKOFF_SECONDS,
                require_alias="true",
            ):
                (refused,) = failure.values()
                cause = _error_text(refused["error"])
                raise UnavailableError(f"OpenSearch refused the home “{refused['_id']}”: {cause}")


def _validate_url(url: str) -> str:
    """Validate a cluster's URL and add its scheme's port. The client would guess a missing host or port."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in PORTS and parts.hostname:
            port = "" if parts.port else f":{PORTS[parts.scheme]}"
            return parts._replace(netloc=parts.netloc.removesuffix(":") + port).geturl()
    raise RankdeskError(
        "RANKDESK_OPENSEARCH_URL should be an address such as https://USER:PASSWORD@HOST:9200"
    )


def _failure_of(response: Json) -> str | None:
    """Say why a search response is incomplete, or return None if it is whole."""
    if "error" in response:
        return _error_text(response["error"])
    shards = response["_shards"]
    if response["timed_out"] or shards["successful"] < shards["total"]:
        return "not every shard answered"
    return None


def _error_text(error: Any) -> str:
    """Put an OpenSearch error's root cause in one line."""
    if not isinstance(error, dict):
        return " ".join(str(error).split())[:200]
    first, *_ = error.get("root_cause") or [error]
    return f"{first.get('reason')} ({first.get('type')})"


@contextmanager
def translate_cluster_errors() -> Iterator[None]:
    """Turn the client's exceptions into `UnavailableError`."""
    from opensearchpy import exceptions

    try:
        yield
    except exceptions.ConnectionError as error:
        raise UnavailableError(f"OpenSearch is not available: {error.info}") from None
    except exceptions.TransportError as error:
        cause = _error_text(error.info.get("error") if isinstance(error.info, dict) else error.error)
        raise UnavailableError(f"OpenSearch refused the request: {error.status_code}, {cause}") from None
    except (exceptions.SerializationError, orjson.JSONDecodeError):
        raise UnavailableError(NOT_OPENSEARCH_MESSAGE) from None

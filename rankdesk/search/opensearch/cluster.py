"""The connection to a cluster. Every failure leaves here as one line that names its cause."""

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
CONNECTIONS = 16
SEARCH_SECONDS = 10
WRITE_SECONDS = 120
BULK_BYTES = 5 << 20
BULK_RETRIES, FIRST_BACKOFF_SECONDS = 6, 1  # while the cluster is too busy; each wait is twice the last
UNBALANCED = re.compile(r"multiple of total awareness attributes \[(\d+)]")
SOMETHING_ELSE = "OpenSearch is not available: what answers there is something else."
ANSWERED = ",".join(
    f"responses.{part}" for part in ("error", "timed_out", "_shards", "aggregations", "hits.total.value")
) + "".join(f",responses.hits.hits.{part}" for part in ("fields", "sort", "_source", "matched_queries"))


class _Serializer:
    mimetype = "application/json"
    loads = staticmethod(orjson.loads)

    def dumps(self, data: Any) -> str:
        return data if isinstance(data, str) else orjson.dumps(data).decode()


class Cluster:
    """`alias` is the name that searches use. Nothing is sent until something is asked."""

    def __init__(self, settings: Settings, seconds: float = SEARCH_SECONDS) -> None:
        if not settings.opensearch_url:
            raise RankdeskError("Set RANKDESK_OPENSEARCH_URL to the cluster's address.")
        url = _checked(settings.opensearch_url.get_secret_value())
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
            pool_maxsize=CONNECTIONS + 1,
            timeout=seconds,
            max_retries=1,
        )

    def close(self) -> None:
        self.client.close()

    def search(self, bodies: list[Json]) -> list[Json]:
        """A whole answer to each. One that meets a rebuilt index taking over is simply asked again."""
        lines = [line for body in bodies for line in ({}, body)]
        for _ in range(2):
            with cluster_errors():
                answers = self.client.msearch(body=lines, index=self.alias, filter_path=ANSWERED)["responses"]
            if not (fault := next(filter(None, map(_fault, answers)), None)):
                return answers
        raise UnavailableError(f"OpenSearch could not run the search: {fault}")

    def create_index(self, name: str, settings: Json, **parts: Json) -> None:
        """Create an index with a replica if there is a second node, or one copy a zone if zones are balanced.

        The refusal gives the number of zones. Reading the cluster's settings would take a further right.
        """
        from opensearchpy import RequestError

        def create(copies: int) -> None:
            replicas = {"auto_expand_replicas": f"0-{copies - 1}"}
            self.client.indices.create(index=name, body={"settings": settings | replicas, **parts})

        with cluster_errors():
            try:
                create(2)
            except RequestError as error:
                if not (zones := UNBALANCED.search(str(error.info))):
                    raise
                create(int(zones[1]))

    def write(self, alias: str, version: int, documents: Iterable[tuple[str, Json]]) -> None:
        """None replaces a later version, and an index that has been deleted is not made anew."""
        from opensearchpy.helpers import streaming_bulk

        about = {"_index": alias, "version": version, "version_type": "external_gte"}
        actions = (about | {"_id": name, "_source": document} for name, document in documents)
        with cluster_errors():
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
                cause = _cause(refused["error"])
                raise UnavailableError(f"OpenSearch refused the home “{refused['_id']}”: {cause}")


def _checked(url: str) -> str:
    """The client would fill in a missing host or port with one of its own."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in PORTS and parts.hostname:
            port = "" if parts.port else f":{PORTS[parts.scheme]}"
            return parts._replace(netloc=parts.netloc.removesuffix(":") + port).geturl()
    raise RankdeskError(
        "RANKDESK_OPENSEARCH_URL should be an address such as https://USER:PASSWORD@HOST:9200"
    )


def _fault(answer: Json) -> str | None:
    if "error" in answer:
        return _cause(answer["error"])
    shards = answer["_shards"]
    if answer["timed_out"] or shards["successful"] < shards["total"]:
        return "not every shard answered"
    return None


def _cause(error: Any) -> str:
    if not isinstance(error, dict):
        return " ".join(str(error).split())[:200]
    first, *_ = error.get("root_cause") or [error]
    return f"{first.get('reason')} ({first.get('type')})"


@contextmanager
def cluster_errors() -> Iterator[None]:
    from opensearchpy import exceptions

    try:
        yield
    except exceptions.ConnectionError as error:
        raise UnavailableError(f"OpenSearch is not available: {error.info}") from None
    except exceptions.TransportError as error:
        cause = _cause(error.info.get("error") if isinstance(error.info, dict) else error.error)
        raise UnavailableError(f"OpenSearch refused the request: {error.status_code}, {cause}") from None
    except (exceptions.SerializationError, orjson.JSONDecodeError):
        raise UnavailableError(SOMETHING_ELSE) from None

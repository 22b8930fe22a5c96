"""Logging to standard error for long-running processes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


def start_logging() -> None:
    """Log Rankdesk's messages from INFO up, and libraries' from WARNING up.

    Libraries' INFO messages would quote URLs, with any secrets in them.
    """
    logging.basicConfig(
        format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z"
    )
    logging.getLogger("rankdesk").setLevel(logging.INFO)


@contextmanager
def log_and_suppress(activity: str) -> Iterator[None]:
    """Log and suppress any exception, so that a background thread survives a failed iteration."""
    try:
        yield
    except Exception:
        logging.getLogger("rankdesk").exception("%s failed, and will be tried again.", activity)

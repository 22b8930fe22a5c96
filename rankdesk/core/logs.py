"""What a process that keeps running tells its operator, on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


def start_logging() -> None:
    """Our own news, and libraries' warnings. Their news would quote addresses, with any secrets in them."""
    logging.basicConfig(
        format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z"
    )
    logging.getLogger("rankdesk").setLevel(logging.INFO)


@contextmanager
def logging_failure(doing: str) -> Iterator[None]:
    """Log an unexpected error and go on, for one round of a thread that has to outlive it."""
    try:
        yield
    except Exception:
        logging.getLogger("rankdesk").exception("%s failed, and will be tried again.", doing)

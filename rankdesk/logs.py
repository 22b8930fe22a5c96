"""What a process that keeps running tells its operator, on standard error."""

import logging


def start_logging() -> None:
    """Our own news, and libraries' warnings. Their news would quote addresses, with any secrets in them."""
    logging.basicConfig(
        format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z"
    )
    logging.getLogger("rankdesk").setLevel(logging.INFO)

"""The desk that this process serves, and the person using the present page."""

from collections.abc import Iterator
from contextlib import contextmanager

from rankdesk.actors import Actor, local_actor
from rankdesk.desk import Desk
from rankdesk.startup import open_desk

_open: list[Desk] = []


@contextmanager
def serving_desk() -> Iterator[Desk]:
    """Open the process's one desk, or join it if it is open."""
    if _open:
        yield _open[0]
        return
    with open_desk() as desk:
        _open.append(desk)
        try:
            yield desk
        finally:
            _open.clear()


def current_desk() -> Desk:
    return _open[0]


def current_actor() -> Actor:
    return local_actor()

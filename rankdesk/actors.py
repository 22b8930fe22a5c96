"""Who is acting."""

import getpass
from dataclasses import dataclass


@dataclass(frozen=True)
class Actor:
    name: str


SYSTEM = Actor("Rankdesk")


def local_actor() -> Actor:
    """The person at this machine, by their login name."""
    return Actor(getpass.getuser())

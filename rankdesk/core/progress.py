"""How long work tells a front where it stands."""

from collections.abc import Callable

# It gets what is being done, and the share of all the work that is behind.
Progress = Callable[[str, float], None]


def quietly(doing: str, share: float) -> None:
    """The progress of work that nobody watches."""

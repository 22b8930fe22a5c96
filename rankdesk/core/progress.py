"""The callback through which long work reports its progress to a front."""

from collections.abc import Callable

# Called with a description of the current step, and the fraction of all the work that is done (0 to 1).
Progress = Callable[[str, float], None]


def ignore_progress(step: str, fraction: float) -> None:
    """Discard a progress report. This is the `Progress` for work that nobody watches."""

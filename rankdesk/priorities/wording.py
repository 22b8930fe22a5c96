"""Priorities as they read in a sentence."""

from datetime import date

from strategies.phrases import long_date
from strategies.priorities import Priority


def describe(priority: Priority) -> str:
    """Such as "80" or "80 until 3 March 2026, for stays from 1 April 2026"."""
    return " ".join(filter(None, [str(priority.score), describe_dates(priority)]))


def describe_dates(priority: Priority) -> str:
    stays = _span(priority.stay_from, priority.stay_until)
    return ", ".join(
        filter(None, [_span(priority.live_from, priority.live_until), stays and f"for stays {stays}"])
    )


def _span(first: date | None, last: date | None) -> str:
    if first and last:
        return f"on {long_date(first)}" if first == last else f"from {long_date(first)} to {long_date(last)}"
    return f"from {long_date(first)}" if first else f"until {long_date(last)}" if last else ""

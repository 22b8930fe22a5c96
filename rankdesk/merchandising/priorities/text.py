"""Describe priorities and their dates in words."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from strategies.base.phrases import count_noun, long_date
from strategies.index.priorities import Priority

MAX_SPANS_NAMED = 3


def describe_priority(priority: Priority) -> str:
    """Describe a priority, such as "80" or "80 until 3 March 2026, for stays from 1 April 2026"."""
    return " ".join(filter(None, [str(priority.score), describe_dates(priority)]))


def describe_in_full(priority: Priority) -> str:
    """Describe a priority, and say so if it never ends, as in "80 with no end date"."""
    return f"{priority.score} {_dates_in_full(priority)}"


def describe_batch_dates(priorities: Iterable[Priority]) -> str:
    """Describe a batch's dates: "until 3 March 2026", or "4 homes until ...; 1 home with no end date"."""
    spans: Counter[str] = Counter()
    for priority, times in Counter(priorities).items():
        spans[_dates_in_full(priority)] += times
    if len(spans) == 1:
        return next(iter(spans))
    named = spans.most_common(MAX_SPANS_NAMED)
    parts = [f"{count_noun(times, 'home')} {span}" for span, times in named]
    if others := spans.total() - sum(times for _, times in named):
        parts.append(f"{count_noun(others, 'home')} with other dates")
    return "; ".join(parts)


def _dates_in_full(priority: Priority) -> str:
    dates = describe_dates(priority)
    if priority.live_until or priority.stay_until:
        return dates
    return f"{dates}, with no end date" if dates else "with no end date"


def describe_dates(priority: Priority) -> str:
    """Describe when a priority is live and which stays it is for. Empty for a base priority."""
    stays = _span(priority.stay_from, priority.stay_until)
    return ", ".join(
        filter(None, [_span(priority.live_from, priority.live_until), stays and f"for stays {stays}"])
    )


def _span(first: date | None, last: date | None) -> str:
    if first and last:
        return f"on {long_date(first)}" if first == last else f"from {long_date(first)} to {long_date(last)}"
    return f"from {long_date(first)}" if first else f"until {long_date(last)}" if last else ""

"""The expressions from which a signal builds its script in Painless, OpenSearch's script language."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class PainlessInputs:
    """The Painless expressions for the home being scored and for the search."""

    value: Callable[[str], str]  # a home's value by its name; NaN where unknown
    miles: str  # from the centre of the search
    priority: str  # the one that applies to this search, 0 to 100
    guests: str  # null if the search does not say
    today: str  # in days since 1970


def literal(number: float) -> str:
    """Write a number as a Painless double, in brackets if negative so that it can follow an operator."""
    return f"({float(number)!r})" if number < 0 else repr(float(number))

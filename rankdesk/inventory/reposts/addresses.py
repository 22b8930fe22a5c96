"""One spelling for an address, however it was typed."""

import re
from functools import lru_cache
from typing import NamedTuple

from strategies.index.text import words


def _spellings(text: str) -> dict[str, str]:
    return {word: group.split()[0] for group in text.split(", ") for word in group.split()}


STREETS = _spellings(
    "st street str, rd road, ave avenue av, blvd boulevard, dr drive, ln lane, ct court, pl place, "
    "sq square, ter terrace, cir circle, pkwy parkway, hwy highway, pike pk, way, cross crs, main mn, marg"
)
SPELLINGS = STREETS | _spellings(
    "n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest, "
    "floor flr, block blk, bldg building, apts apartments, sector sec, nagar ngr, bengaluru bangalore, "
    "1 first, 2 second, 3 third, 4 fourth, 5 fifth, 6 sixth, 7 seventh, 8 eighth, 9 ninth, 10 tenth"
)
UNITS = {"apt", "apartment", "flat", "unit", "suite", "ste", "room", "rm"}
FILLERS = {"no", "num", "number", "the"}
# "Flat no. 4", "Apt #4" and "#4" all name a unit, but an address that starts with "#12" names its house.
HASH = re.compile(r"(?<=\w)([\s,.]*)#")
ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
PIECES = re.compile(r"\d+|\D+")
POSTCODE = re.compile(r"\d{5,6}")


class Address(NamedTuple):
    """`street` runs from the unit to the last number or word for a street. `rest` names the town and such."""

    street: str
    rest: frozenset[str]
    has_unit: bool

    def agrees_with(self, other: "Address") -> bool:
        """One may leave out what follows the street, but they may not say different things."""
        return self.street == other.street and (self.rest <= other.rest or other.rest <= self.rest)


def normalised(address: str) -> Address:
    """Its `street` is empty if the address has no letters or digits."""
    unit: list[str] = []
    others: list[str] = []
    unit_follows = False
    typed = [word for word in words(HASH.sub(r"\1 unit ", address)) if word not in FILLERS]
    for place, word in enumerate(typed):
        if word in UNITS:
            unit_follows = True
        elif unit_follows and (len(word) == 1 or not word.isalpha()):
            unit += _pieces(word)
            # "4 B" and "B 4" are one unit, but in "4 12 Main St" the second number is the house's.
            is_first = typed[place - 1] in UNITS
            unit_follows = is_first and _completes(word, "".join(typed[place + 1 : place + 2]))
        else:
            others += _pieces(word)
            unit_follows = False
    end = _end_of_street(others)
    return Address(" ".join(unit + others[:end]), frozenset(others[end:]), bool(unit))


@lru_cache(maxsize=10_000)
def _pieces(word: str) -> tuple[str, ...]:
    """Its runs of digits and of letters, each in its usual spelling."""
    return tuple(SPELLINGS.get(one, one.lstrip("0") or one) for one in PIECES.findall(ORDINAL.sub("", word)))


def _completes(first: str, second: str) -> bool:
    return first.isalpha() or (first.isdecimal() and len(second) == 1 and second.isalpha())


def _end_of_street(pieces: list[str]) -> int:
    """Without a word for a street there is no telling where the town begins, so only a postcode is cut."""
    end = next((at for at, one in enumerate(pieces) if at > 1 and POSTCODE.fullmatch(one)), len(pieces))
    if STREETS.keys().isdisjoint(pieces[:end]):
        return end
    return 1 + max(at for at, one in enumerate(pieces[:end]) if one in STREETS or one.isdecimal())

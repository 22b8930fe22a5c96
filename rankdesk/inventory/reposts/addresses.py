"""Normalise street addresses, so that different ways of typing one address compare equal."""

import re
from functools import lru_cache
from typing import NamedTuple

from strategies.index.text import tokenize


def _spellings(text: str) -> dict[str, str]:
    """Map each word to the first of its group. Commas separate the groups in `text`."""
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
    """A normalised address.

    `street` runs from the unit to the last number or street word. `rest` has the words after it, such as the
    town.
    """

    street: str
    rest: frozenset[str]
    has_unit: bool

    def agrees_with(self, other: "Address") -> bool:
        """Return whether the streets are equal and one address's `rest` is a subset of the other's."""
        return self.street == other.street and (self.rest <= other.rest or other.rest <= self.rest)


def normalize_address(address: str) -> Address:
    """Normalise an address. The result's `street` is empty if the address has no letters or digits."""
    unit: list[str] = []
    others: list[str] = []
    unit_follows = False
    tokens = [word for word in tokenize(HASH.sub(r"\1 unit ", address)) if word not in FILLERS]
    for index, word in enumerate(tokens):
        if word in UNITS:
            unit_follows = True
        elif unit_follows and (len(word) == 1 or not word.isalpha()):
            unit += _pieces(word)
            # "4 B" and "B 4" are one unit, but in "4 12 Main St" the second number is the house's.
            is_first = tokens[index - 1] in UNITS
            unit_follows = is_first and _continues_unit(word, "".join(tokens[index + 1 : index + 2]))
        else:
            others += _pieces(word)
            unit_follows = False
    end = _end_of_street(others)
    return Address(" ".join(unit + others[:end]), frozenset(others[end:]), bool(unit))


@lru_cache(maxsize=10_000)
def _pieces(word: str) -> tuple[str, ...]:
    """Split a word into runs of digits and of letters, each in its canonical spelling."""
    return tuple(
        SPELLINGS.get(piece, piece.lstrip("0") or piece) for piece in PIECES.findall(ORDINAL.sub("", word))
    )


def _continues_unit(first: str, second: str) -> bool:
    return first.isalpha() or (first.isdecimal() and len(second) == 1 and second.isalpha())


def _end_of_street(pieces: list[str]) -> int:
    """Return the index at which the street part of an address ends.

    Without a street word there is no telling where the town begins, so the cut is only at a postcode.
    """
    end = next(
        (index for index, piece in enumerate(pieces) if index > 1 and POSTCODE.fullmatch(piece)), len(pieces)
    )
    if STREETS.keys().isdisjoint(pieces[:end]):
        return end
    return 1 + max(index for index, piece in enumerate(pieces[:end]) if piece in STREETS or piece.isdecimal())
